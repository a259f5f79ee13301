package trace

import (
	"slices"
	"strings"
)

// A BacktraceID is an index into Process.Backtraces. 0 stands for an unknown backtrace.
type BacktraceID uint16

// A Backtrace is all the calls that a goroutine was inside at some moment, selected or not.
type Backtrace struct {
	Frames []*Place // innermost first, with inlined calls spelled out and the probes' own left out
	// At is the place of the backtrace: its innermost frame outside the standard library, or
	// else the function that the goroutine was started with. It is nil if there are no Frames.
	At     *Place
	Probes bool // a CPU sample with this backtrace is the cost of the probes or the hooks
	Whole  bool // it reaches to the start of the goroutine
}

// HasFrame reports whether the name of any function on the stack starts with a prefix.
func (b *Backtrace) HasFrame(prefix string) bool {
	return slices.ContainsFunc(b.Frames, func(frame *Place) bool { return strings.HasPrefix(frame.Function, prefix) })
}

// IsInHTTPClient reports whether the goroutine is making a request with package net/http.
func (b *Backtrace) IsInHTTPClient() bool {
	return b.HasFrame("net/http.send") || b.HasFrame("net/http.(*Transport).roundTrip")
}

// A Place is a line of a function. A process has one for each, so they can be compared by pointer.
type Place struct {
	Location         // as the binary has it; the function's type arguments are "[...]"
	Package   string // the function's import path, or "main"
	Portable  string // the import path of the file's folder, then its name
	StartLine int    // of the function; 0 if unknown
	Standard  bool   // it is in the standard library
	Inlined   bool   // in the next frame's function
}

// Backtrace returns an empty one for an id that the log lacks.
func (p *Process) Backtrace(id BacktraceID) *Backtrace {
	if int(id) >= len(p.Backtraces) {
		return &Backtrace{}
	}
	return &p.Backtraces[id]
}

// BacktraceSums are, in time mode, what happened at one backtrace on all goroutines. They
// leave out the waits that had not ended, which Process.Activities has.
type BacktraceSums struct {
	Backtrace BacktraceID
	Waits     int64
	Waited    [StateCount]int64
	CPU       int64       // estimated from samples
	Allocated Allocations // estimated from samples
}

// A Census is the live heap at the start of one collection.
type Census struct {
	Time  int64 // when the collection ended
	Cycle int64
	// Marked is the runtime's own figure for the bytes. It includes all that was allocated during the collection.
	Marked     int64
	StackBytes int64 // of all goroutines
	Unit       int64 // the bytes that one sample stands for, unless its object is larger
	Residents  []Residents
}

// Residents are the live objects that were allocated at one backtrace, estimated from samples.
type Residents struct {
	Backtrace BacktraceID
	Allocations
}

// A Quota is the CPU limit of the process's container or control group, and how long that has stopped
// the group since the process began. The kernel adds that time up over all processors.
type Quota struct {
	CPUs      float64 // 0 if there is no limit
	Periods   int64   // in how many it was stopped
	Throttled int64
}
