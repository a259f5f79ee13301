package causal

import "github.com/instrument/instrument/internal/read/trace"

// Kind says what ties the two ends of a link.
type Kind uint8

// The kinds of link.
const (
	Start   Kind = iota // from a go statement to its goroutine's first time stamp
	Handoff             // from a timelog.Send to its timelog.Receive
	WakeUp              // from a channel, lock or sync operation to when the goroutine that it woke runs again
)

// An End is a moment on a goroutine.
type End struct {
	Goroutine uint64
	Time      int64
}

// A Link says that what happened at From led to what happened at To, which is not earlier.
type Link struct {
	Kind      Kind
	Process   int
	From, To  End
	Key       string         // of a Handoff
	Statement trace.Location // of a Start, if known
	State     trace.State    // of a WakeUp: what the goroutine had been waiting for
}
