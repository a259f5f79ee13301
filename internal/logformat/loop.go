package logformat

// LoopBody is the class of a site that stands for the bodies of a function's
// range-over-func loops, while an iterator with a probe runs them. The rest of
// its descriptor is that function's. Its entries are no calls.
const LoopBody Class = "loop"
