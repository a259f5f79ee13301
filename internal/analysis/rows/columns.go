package rows

import "github.com/instrument/instrument/internal/read/trace"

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

	// The rest need hooks.
	FirstState
	SelfAllocs Column = iota - 1 + Column(trace.StateCount)
	SelfBytes
	Allocs
	Bytes
	ColumnCount
)

func (c Column) String() string {
	if c >= FirstState && c < SelfAllocs {
		return trace.State(c-FirstState).String() + "_ns"
	}
	return [ColumnCount]string{
		Kind: "kind", PID: "pid", Goroutine: "goroutine", Depth: "depth", Start: "start_ns", Duration: "duration_ns",
		Project: "project", Author: "author", Name: "name", Message: "message",
		Self: "self_ns", Outcome: "outcome", Partial: "partial", Host: "host", Unix: "unix_ns",
		Run: "run", WallStart: "wall_start", CallID: "call_id", ParentID: "parent_id", TransactionID: "transaction_id",
		SelfAllocs: "self_allocs", SelfBytes: "self_bytes", Allocs: "allocs", Bytes: "bytes",
	}[c]
}

// Usage returns the value of a column from FirstState on.
func (f *Facts) Usage(c Column) int64 {
	if c < SelfAllocs {
		return f.States[c-FirstState]
	}
	return [...]int64{f.SelfAllocs.Objects, f.SelfAllocs.Bytes, f.Total.Objects, f.Total.Bytes}[c-SelfAllocs]
}
