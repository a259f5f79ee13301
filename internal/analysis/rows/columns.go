package rows

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A Column is a field of the formats that are tables.
type Column int

// The columns, in order. Scripts read CSV by position, so a new one goes last.
const (
	Kind Column = iota
	PID
	Goroutine
	Depth
	Start
	Duration
	Project
	Author
	Name
	Message
	Self
	Outcome
	Partial
	Host
	Unix
	Run
	WallStart
	CallID
	ParentID
	TransactionID

	// The rest need hooks. The states up to gc begin here, in their own order.
	FirstState
	OtherState Column = iota + Column(trace.GC)
	SelfAllocs
	SelfBytes
	Allocs
	Bytes
	Descheduled
	LongestWait
	WaitedAt
	WokenAt
	ColumnCount
)

// State returns the state whose time the column has, if it is such a column.
func (c Column) State() (trace.State, bool) {
	switch c {
	case OtherState:
		return trace.Other, true
	case Descheduled:
		return trace.Descheduled, true
	default:
		return trace.State(c - FirstState), FirstState <= c && c < OtherState
	}
}

// IsKnownOf reports whether the process's log can tell the column's values.
func (c Column) IsKnownOf(p *model.Process) bool {
	switch {
	case c >= LongestWait:
		return p.HasPlaces
	case c == Descheduled:
		return p.ThreadClock
	}
	return c < FirstState || p.Hooked
}

func (c Column) String() string {
	if state, ok := c.State(); ok {
		return state.String() + "_ns"
	}
	return [ColumnCount]string{
		Kind: "kind", PID: "pid", Goroutine: "goroutine", Depth: "depth", Start: "start_ns", Duration: "duration_ns",
		Project: "project", Author: "author", Name: "name", Message: "message",
		Self: "self_ns", Outcome: "outcome", Partial: "partial", Host: "host", Unix: "unix_ns",
		Run: "run", WallStart: "wall_start", CallID: "call_id", ParentID: "parent_id", TransactionID: "transaction_id",
		SelfAllocs: "self_allocs", SelfBytes: "self_bytes", Allocs: "allocs", Bytes: "bytes",
		LongestWait: "longest_wait_ns", WaitedAt: "waited_at", WokenAt: "woken_at",
	}[c]
}

// Usage returns the value of a column from FirstState to LongestWait.
func (f *Facts) Usage(c Column) int64 {
	if state, ok := c.State(); ok {
		return f.States[state]
	}
	if c == LongestWait {
		return f.Longest.Length
	}
	return [...]int64{f.SelfAllocs.Objects, f.SelfAllocs.Bytes, f.Total.Objects, f.Total.Bytes}[c-SelfAllocs]
}
