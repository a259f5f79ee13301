package trace

// A Window is a stretch of time, ends included. The zero value is the whole log.
//
// A pass over a window yields every call that overlaps it, with all that
// happened inside the call, and every note in it. It may yield other events too,
// from outside the window; those calls may lack their callers, or end early as Cut.
type Window struct {
	From int64
	To   int64 // 0 means the end of the log

	// Outline lets the pass leave out what happened outside the window even inside
	// a call that overlaps it. Such a call has its true start and end, but its
	// self time and compensated duration cannot be told. A Wait that began before
	// the window may start too early, and one that ends after it may be missing.
	Outline bool

	// Everyone adds, in a log with hooks, what goroutines did outside all calls, and the
	// goroutines that made none. Where a goroutine's events are missing, or are passed
	// over, it has a Wait in the state Unknown.
	Everyone bool
	// Landmarks adds only the Start and Stopped events of Everyone, and can use the index.
	Landmarks bool
	// Facts adds the events of the kind Noted. To get those of all goroutines, ask for Everyone too.
	Facts bool
	// Waits adds, without Everyone, an OutsideWait for each wait outside all calls that ends in the window. It can use the index.
	Waits bool
	// Requests adds each request, as a call of a site of class Request around the calls that serve it.
	Requests bool
	// Unordered lets a goroutine's unfinished calls end straight after its last stretch, ahead of others'
	// earlier events. The pass and its reader can then forget it.
	Unordered bool
}

// Shift returns the window on a clock whose times are greater by offset.
func (w Window) Shift(offset int64) Window {
	if w.From = max(0, w.From+offset); w.To != 0 {
		w.To = max(1, w.To+offset) // 0 would be the end
	}
	return w
}
