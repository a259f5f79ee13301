package logformat

// The records of a process whose runtime has hooks. They change in place.
const (
	TagActivity Tag = 'A' | 'C'<<8 | 'T'<<16 | 'V'<<24 // an Activity
	TagPulse    Tag = 'P' | 'U'<<8 | 'L'<<16 | 'S'<<24 // a Pulse
	TagVitals   Tag = 'V' | 'I'<<8 | 'T'<<16 | 'L'<<24 // Vitals, which from format 3 take the place of a Pulse
	TagUsage    Tag = 'U' | 'S'<<8 | 'E'<<16 | ' '<<24 // a Usage; ID is the site
)

// A Pulse is, in format 2, a Beat's time and a Collection with no checksum.
type Pulse struct{ Alive, Cycles, CycleTicks, Pauses, PauseTicks, LongestPause uint64 }

// Further flags of a Status.
const (
	Hooked         Flags = 1 << (20 + iota) // the runtime reports states and allocations
	ActivitiesLost                          // some goroutines' Activity did not fit
)

// The long events of the hooks. Each starts with the ticks since the previous event.
const (
	// Wait is written when a goroutine runs again, and looks back. A short one goes on
	// with: the State and, above StateBits, the waker's id less this goroutine's, signed,
	// or 0; ticks blocked; and ticks runnable, if any. A long one goes on with: the State,
	// the waker (2), and ticks blocked (2), stopped with the world (2) and runnable (2).
	Wait Kind = 16 + iota
	// Start is a goroutine's first event. It is a Wait since its creation, or since the
	// arming of its timer, whose waker is the creator. Before the State comes one more
	// word: the creator's innermost site.
	Start
	End
	// Allocated has: the number of objects above ByteBits, and their bytes; or each in two words.
	Allocated
	// Pause has: the Reason, ticks since it ended (2), and its ticks (2). It is about
	// the whole process.
	Pause
)

// The shapes of those events.
const (
	StateBits = 4
	LongWait  = 9 // words, after the ticks since the previous event
	ByteBits  = 22
)

// A TimedFrame is an open call in time mode.
type TimedFrame struct {
	CallTimes
	// With the flag Allocating: what the call and its finished callees have allocated.
	Allocs, Bytes uint64
}

// Allocating is a flag of a TimedFrame.
const Allocating = 1 << 7

// A Usage is, in time mode, what the calls of a site on one lane did besides running.
type Usage struct {
	Ticks                 [Descheduled]float64 // of their own time; Running stays 0
	SelfAllocs, SelfBytes uint64
	Allocs, Bytes         uint64  // of the finished outermost calls, with their callees
	Descheduled           float64 // from format 3
}

// NoHooks is a key of the TagBuild record: why the runtime has no hooks, in words that follow "because".
const NoHooks = "nohooks"
