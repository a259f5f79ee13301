package logformat

import "unsafe"

// The files named hooks*.go are what the recorder shares with the hooks in the Go runtime.
// The rewriter copies them into package runtime, so they may import only unsafe and refer
// to no other file.

// A State is what a goroutine is doing.
type State uint32

// The states.
const (
	Running State = iota
	Runnable
	Channel
	Lock
	Sync
	Sleep
	Network
	Syscall
	GC
	Other
	Descheduled // from format 3: it had a P, and the kernel did not run its thread
	StateCount
)

// An Activity is what one goroutine is doing now, and so what it was doing at a
// kill. Once the goroutine has ended, another takes the record over.
type Activity struct {
	ID    uint64 // 0 if it has ended
	Since uint64 // when it stopped running; 0 while it runs
	Ready uint64 // when it became runnable; 0 while it is blocked

	// What it has allocated since its last event or, in time mode, its last probe.
	Allocs, Bytes uint64

	Origin uint32 // a TagLocation record, or 0
	State  State  // from Since until Ready

	// The rest is there from format 3.

	Stack      uint32 // where it waits or, while it runs, where it was last seen
	StackBytes uint32 // the size of its stack then
	Cause      Cause
	MoreLocks  uint32 // how many it holds besides Locks

	Objects [4]Object // what it waits on
	Locks   [6]Object // what it holds; any may be 0
	Taken   [6]uint32 // the stack of the line that took each lock, and the flag WasTimed

	// Woken has the bit Stack%64 of each wait on an Object that has ended.
	Woken uint64
}

// WasTimed says that Tracked.LockedAt has the time at which a lock was taken.
const WasTimed = 1 << 31

// Vitals are about the process as a whole. Each part has one writer, and is there
// twice with a checksum, so that a kill can tear only one copy and damage shows.
type Vitals struct {
	Beats       [2]Beat
	Collections [2]Collection
	// Deadlocked is CountStep once the runtime has found that all goroutines are asleep.
	Deadlocked uint64
}

// A Beat is the latest sign of life from the runtime's monitor thread.
type Beat struct {
	Alive        uint64 // in ticks
	User, System int64  // CPU nanoseconds until then, or 0 if they are unknown
	Check        uint64
}

// A Collection adds up the collector's work. Times are in ticks.
type Collection struct {
	Cycles, CycleTicks               uint64
	Pauses, PauseTicks, LongestPause uint64 // with the world stopped, for whatever reason
	Check                            uint64
}

// Sum is the value of Check in an intact Beat.
func (b *Beat) Sum() uint64 { return mix(b.Alive, uint64(b.User), uint64(b.System)) }

// Sum is the value of Check in an intact Collection.
func (c *Collection) Sum() uint64 {
	return mix(c.Cycles, c.CycleTicks, c.Pauses, c.PauseTicks, c.LongestPause)
}

// SetBeat writes both copies.
func (v *Vitals) SetBeat(b Beat) {
	b.Check = b.Sum()
	v.Beats[0] = b
	v.Beats[1] = b
}

// SetCollection writes both copies.
func (v *Vitals) SetCollection(c Collection) {
	c.Check = c.Sum()
	v.Collections[0] = c
	v.Collections[1] = c
}

// CountStep is a large odd number, by which counters go up and checksums are mixed.
const CountStep = 0x9e3779b97f4a7c15

// mix returns a checksum of words.
func mix(words ...uint64) uint64 {
	sum := uint64(CountStep)
	for _, word := range words {
		sum = (sum ^ sum>>32 ^ word) * CountStep
	}
	return sum
}

// A Mapping is whole pages that show a part of the log.
type Mapping struct {
	Start, Length uintptr
	Next          *Mapping
}

// A Reason says why the world was stopped.
type Reason uint32

// The reasons.
const (
	OtherPause Reason = iota
	CycleStart
	CycleEnd
)

// A Stop is one time that the world was stopped.
type Stop struct {
	From, To uint64
	Reason   Reason
}

// Tracked follows each of the runtime's g structs in memory. The runtime changes
// it even without a P, where it may store no pointer, so it holds addresses.
type Tracked struct {
	Activity uintptr        // 0 if the goroutine is not followed
	Recorder unsafe.Pointer // the recorder's own state
	// Gate is the address of the lane in which the fast paths may record the goroutine, or else that
	// of Hooks.Closed. The runtime closes it whenever the goroutine stops running, or leaves work for its next probe.
	Gate uintptr

	Waker uint64 // the goroutine that made this one ready, or 0
	// Stopped is how long the world had been stopped in all when this goroutine
	// became ready. Once it runs, it is how long since then.
	Stopped uint64
	Regions uint32 // how many of the collector's functions it is inside
	Unborn  bool   // it has not run yet
	Sampled bool   // Hooks.Samples holds some that were taken on it

	LeftAt     uint64 // when it was about to stop running, until its status has changed
	WakerStack uint32
	WokenOn    Object // which of its channels ended the wait
	Using      Object // the channel on which it last woke others
	UsingAt    uint32 // the stack at which it did, if that has been taken
	Closing    bool   // by closing it

	// Wants is the lock that it is about to wait for, and the semaphore that it will then sleep on.
	Wants struct {
		Lock      Object
		Semaphore uintptr
		Cause     Cause
	}
	LockedAt [len(Activity{}.Locks)]uint64

	// Latest is the object that it allocated last, which for a go statement is the closure.
	Latest struct {
		Address, Type uintptr
		Cycle         uint32 // how many cycles of the collector had begun
	}
}

// GapsPerReading is after how many LongGaps a thread's clock is read even if it has had none,
// so that brief interruptions do not add up against the next.
const GapsPerReading = 10

// Thread ends each of the runtime's m structs. Only that thread changes it.
type Thread struct {
	ReadAt uint64 // when its CPU clock was last read
	CPU    int64  // what that said, in nanoseconds
	Away   uint64 // the ticks since then in which it may have slept, being busy with no followed goroutine
	LeftAt uint64 // when a followed goroutine last began or ceased to run on it

	UntilSample int64  // the bytes to allocate until the next sample of the heap
	Allocates   bool   // that has been drawn once
	Walks       uint32 // how often it has looked for the user's line above a lock
	Late        int64  // how many nanoseconds ago the timer that it is firing was due
	Overrun     int32  // how many more periods the present signal of the profiler stands for
}

// Callers are the return addresses above a go statement or the arming of a timer, innermost first.
type Callers [6]uintptr

// A Birth says where a goroutine comes from.
type Birth struct {
	Callers Callers
	Given   uintptr // the code of the one function value that its closure holds, or 0
	// Ticket is from Hooks.Armed, if a timer started the goroutine.
	Ticket uint32
}

// Held is added to a thread's lock count while the recorder runs on it. The thread
// then keeps its P, even in a system call, and its allocations are not counted.
const Held = 1 << 20

// Hooks is one variable that both sides declare. A runtime without hooks leaves it zero.
type Hooks struct {
	// The recorder sets these.
	On         bool
	UseCounter bool    // a tick is a step of the cycle counter, and not a nanosecond
	Skew       *uint64 // what the recorder adds to the counter
	Vitals     *Vitals // nil until the monitor thread may write them, in any mode
	Mappings   *Mapping

	Traces       bool // it wants Facts
	TicksPerNano float64
	// LongGap is the least time, in ticks, that could hide a preemption by the kernel.
	LongGap  uint64
	SampleHz int32
	Places   *Places
	Samples  *Samples
	Streams  []Stream // by descriptor; empty unless it wants Called

	// These run on the scheduler's stack, with a P, under no lock of the runtime, and Held.
	Resumed func(g unsafe.Pointer, now uint64)
	Ending  func(g unsafe.Pointer, now uint64)
	Created func(g, creator unsafe.Pointer, birth Birth)
	Armed   func(g unsafe.Pointer, callers Callers) (ticket uint32)
	// Leaving is for a goroutine that stops running after a LongGap, or has been sampled. It returns the time.
	Leaving func(g unsafe.Pointer, now uint64) uint64
	// Intern and Learn add what Places lacks.
	Intern func(g unsafe.Pointer, stack *RawStack) (id uint32)
	Learn  func(g unsafe.Pointer, pc uintptr, takesLock bool) Code
	// Moved is for a Put or a Took. It reports whether the channel should still be followed.
	Moved func(g unsafe.Pointer, fact Fact) bool
	// Released is for a lock that others wait for. Disowned is for any lock that another goroutine had taken.
	Released func(g unsafe.Pointer, lock Object, taken uint32, since uint64, wakes bool)
	Disowned func(g unsafe.Pointer, lock Object, waitedFor bool)
	// Called is for a system call that has returned, or that is about to close a descriptor.
	Called func(g unsafe.Pointer, call SystemCall)
	// Allocated is for the object that has used up Thread.UntilSample.
	Allocated func(g unsafe.Pointer, object, size uintptr, stack uint32, marking bool)
	// Marked runs with the world stopped, just before the sweep, and must not allocate. It sets CensusIsDue.
	Marked func(heap Heap)
	// Count follows once the world runs again, perhaps more than once, and clears that.
	Count       func()
	CensusIsDue bool

	// CPUTime runs on the monitor thread. That has no P, so it may not allocate or wait for a lock.
	CPUTime func() (user, system int64)

	// Closed stays 0. A probe that finds it in the place of a lane's latest time takes the slow path.
	Closed uint64

	// Either side sets these when a page of the log fails. The time is 0 if it is unknown.
	Faulted   bool
	FaultedAt uint64

	// The runtime sets these.
	TrackedAt uintptr // the offset from a g
	ThreadAt  uintptr // and from an m
	// MaySample is false where the profiler's signal could disturb C code that does not expect it.
	MaySample     bool
	Start         func()
	Yield         func()                      // gives up the processor, and keeps the P
	Unwrap        func(entry uintptr) uintptr // sees through the compiler's wrapper for a go statement
	ReturnAddress func() uintptr              // of its caller
	// Describe returns the function at a place in the code, and at greater depths those that it was inlined in.
	Describe func(pc uintptr, depth int) (source Source, ok bool)
	// NextSample frees the previous one, and returns another that is g's or nobody's, or nil.
	NextSample func(g unsafe.Pointer, previous *RawSample) *RawSample
	IsMarked   func(object uintptr) bool

	StopCount uint64
	Stops     [64]Stop // the latest, by StopCount
}
