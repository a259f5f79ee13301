package trace

import (
	"cmp"
	"iter"
)

// A State is what a goroutine is doing. Only a log with hooks tells.
type State uint8

// The states.
const (
	Running  State = iota // on a P, in Go code
	Runnable              // ready, and waiting for a P
	Channel
	Lock
	Sync
	Sleep
	Network
	Syscall
	GC
	Descheduled // on a P, while the kernel ran something else or throttled the process
	Other
	// Unknown stands for time whose events are not in the log. It is none of the StateCount.
	Unknown
)

// StateCount is the number of states that a goroutine can be in.
const StateCount = int(Unknown)

func (s State) String() string {
	return [...]string{"running", "runnable", "channel", "lock", "sync", "sleep", "network", "syscall", "gc", "descheduled", "other", "unknown"}[s]
}

// A Pause is a stretch of time in which a goroutine did not run. It ends at its
// event, and never begins before the goroutine's previous one. The three parts
// follow each other, and any may be empty.
type Pause struct {
	State    State
	Blocked  int64 // in State
	Stopped  int64 // ready, but stopped with the world
	Runnable int64
	// Waker is the goroutine whose own action ended Blocked: a channel, lock or sync
	// operation, or in a Start the creation. It is 0 for a timer, the poller or the runtime.
	Waker uint64

	Cause
	WakerBacktrace BacktraceID // where the waker released the lock, or sent, received or closed
}

// Duration is the length of all parts.
func (p *Pause) Duration() int64 { return p.Blocked + p.Stopped + p.Runnable }

// Parts yields the state and length of each part that is not empty, in order.
func (p *Pause) Parts() iter.Seq2[State, int64] {
	return func(yield func(State, int64) bool) {
		_ = (p.Blocked == 0 || yield(p.State, p.Blocked)) &&
			(p.Stopped == 0 || yield(GC, p.Stopped)) &&
			(p.Runnable == 0 || yield(Runnable, p.Runnable))
	}
}

// Allocations counts objects on the heap as package testing does: bytes are those of the size class.
type Allocations struct{ Objects, Bytes int64 }

// Add includes more.
func (a *Allocations) Add(more Allocations) {
	a.Objects, a.Bytes = a.Objects+more.Objects, a.Bytes+more.Bytes
}

// Usage is what time mode knows of a site besides its times. It includes unfinished calls.
type Usage struct {
	// Waits is the site's own time in each state but Running, which is the rest.
	Waits [StateCount]int64
	Self  Allocations
	Total Allocations // of the outermost calls, with their callees
}

// A Stop is one time that the world was stopped.
type Stop struct {
	From, To int64
	// A cycle of the collector runs from a stop that starts one to the next that ends one.
	StartsCycle, EndsCycle bool
}

// Collection adds up the collector's cycles, and the stops of the world for any reason.
type Collection struct {
	Cycles, CycleTime            int64
	Stops, StopTime, LongestStop int64
}

// An Activity is what a goroutine was doing at the end.
type Activity struct {
	Goroutine Goroutine // with no Parent, unless it has open calls
	Since     int64     // when it entered State; 0 for Running
	State     State

	// The rest is there from format 3. The Backtrace of a running goroutine is where it was last seen.
	MoreHolds  bool   // it has more locks than are listed
	MayBeWoken bool   // false if no earlier wait of its own on an Object has ended at this Backtrace
	StackBytes uint32 // the size of its stack when it last stopped running
	Cause
	Lists *Lists // nil if they are empty, as for most of a million goroutines
}

// Lists are the parts of an Activity that vary in length.
type Lists struct {
	Others []Use
	Holds  []Hold
}

// Others returns a select's further channels.
func (a *Activity) Others() []Use { return cmp.Or(a.Lists, &Lists{}).Others }

// Holds returns the locks that the goroutine has.
func (a *Activity) Holds() []Hold { return cmp.Or(a.Lists, &Lists{}).Holds }

// A Birth is what the hooks know of how a goroutine was started.
type Birth struct {
	Runs string // the function that it began with, seen through the compiler's wrapper
	// Given is the one function value that Runs held or was passed, if there was just
	// one. For WaitGroup.Go that is the work, but in other code it may be a mere callback.
	Given string
	// Callers are a few frames above the go statement's own, innermost first. For
	// time.AfterFunc they are those that set the timer. A log has room for only so many.
	Callers []Location
}
