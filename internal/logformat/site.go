package logformat

// Literal is the field of a function literal's descriptor that holds its fingerprint.
const Literal = "literal"

// Inlinable is the field of a function's descriptor that is not empty if probes
// may have raised its allocations, by stopping the compiler from inlining.
const Inlinable = "inlinable"

// The values of Inlinable.
const (
	LooksInlinable = "1"     // format 2 only: a guess from its size
	IsInlinable    = "known" // the compiler inlines it when it has no probe
	// AllocatesAlike, from format 3, says that the compiler inlines it, but that this keeps none of its values off the heap.
	AllocatesAlike = "alike"
	// CallsInlinable, from format 3, says that it hands memory to such a function, and that memory may now escape.
	CallsInlinable = "caller"
)
