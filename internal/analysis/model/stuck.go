package model

import "github.com/instrument/instrument/internal/lists"

// Stuck says why a goroutine will never go on. It is empty for one that is healthy or idle, or if the log cannot tell.
type Stuck string

// The ways to be stuck, gravest first.
const (
	Deadlock  Stuck = "deadlock"  // it is on a cycle of waits, perhaps with itself
	Abandoned Stuck = "abandoned" // the lock's holder has ended, or went on without it
	Leak      Stuck = "leak"      // nothing is left that would wake it
	Behind    Stuck = "behind"    // it waits for a goroutine that is stuck
)

// MaxHolders is the most holders that an Activity lists.
const MaxHolders = 16

// A Holder has a lock, or a slot of a channel that is used as a semaphore or a pool.
type Holder struct {
	Goroutine uint64 `json:"goroutine"`
	At        Place  `json:"at"` // where it took it
	Ended     bool   `json:"ended"`
	Reader    bool   `json:"reader,omitempty"`
}

// A Hang is one cause of stuck goroutines. Cases with the same lines are one Hang, which describes the oldest.
type Hang struct {
	Process int   `json:"process"`
	PID     int   `json:"pid"`
	Kind    Stuck `json:"kind"`   // never Behind
	Proven  bool  `json:"proven"` // it follows from recorded holders or the runtime's verdict; if not, it is inferred
	Cause   Place `json:"cause"`  // the place to open first

	Headline string   `json:"headline"` // a sentence, without its full stop
	Evidence []string `json:"evidence"` // whole sentences

	// Members are the goroutines of a cycle, each of which waits for the next, or else the one that is stuck.
	Members    []HangMember `json:"members"`
	Cases      int64        `json:"cases"`
	Goroutines int64        `json:"goroutines"` // the members of all cases
	For        int64        `json:"for_ns"`     // how long the oldest case has lasted
	// Growth is how many cases there were at the end of each quarter of the run.
	Growth     [4]int64  `json:"growth"`
	StackBytes int64     `json:"stack_bytes"`      // of all members
	Behind     []Victims `json:"behind,omitempty"` // most first
}

// A HangMember is a goroutine at the root of a Hang.
type HangMember struct {
	Goroutine uint64  `json:"goroutine"`
	Origin    *Origin `json:"origin,omitempty"`
	At        Place   `json:"at"`
	// WaitsFor holds what it waits for, or was meant to wake it. Its At is where that one took the lock or last used the channel, if known.
	WaitsFor *Holder `json:"waits_for,omitempty"`
}

// Victims are the goroutines that wait at one place because of a Hang.
type Victims struct {
	At         Place `json:"at"`
	Goroutines int64 `json:"goroutines"`
}

// Affected counts the members and the victims.
func (h *Hang) Affected() int64 {
	return h.Goroutines + lists.Sum(h.Behind, func(v Victims) int64 { return v.Goroutines })
}
