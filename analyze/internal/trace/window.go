package trace

// A Window is a stretch of time, ends included. The zero value is the whole log.
//
// A pass over a window yields every call that overlaps it, with all that
// happened inside the call, and every note in it. It may yield more.
type Window struct {
	From int64
	To   int64 // 0 means the end of the log
}
