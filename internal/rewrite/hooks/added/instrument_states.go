//go:build ignore

package runtime

import (
	"unsafe"
)

// These hooks follow each goroutine's state. Those that run when its status changes
// may have no P and no room on the stack, and may hold any lock of the runtime, so
// they only store numbers. The recorder is called later, where that is safe.

//go:linkname instrumentShared instrument_probe.hooks
var instrumentShared = instrumentHooks{TrackedAt: unsafe.Offsetof(instrumentG{}.tracked), ThreadAt: unsafe.Offsetof(m{}.instrument)}

// The runtime is initialised before any other package.
func init() {
	g0.tracked.closeGate()
	instrumentShared.Start = instrumentStart
	instrumentShared.Yield = func() { osyield() }
	instrumentShared.Unwrap = startPCForTrace
	instrumentShared.ReturnAddress = instrumentReturnAddress
	instrumentShared.Describe = instrumentDescribe
	instrumentShared.NextSample = instrumentNextSample
	instrumentShared.IsMarked = instrumentIsMarked
	// Only Linux can aim the signal at Go's own threads, and Windows sends none.
	instrumentShared.MaySample = !islibrary && !isarchive && (!iscgo || GOOS == "linux" || GOOS == "windows")
}

func instrumentStart() {
	debug.malloc, instrumentFollowsLocks, instrumentFollowsStreams = true, true, len(instrumentShared.Streams) > 0
	instrumentStartSampling()
	if GOOS == "windows" && instrumentShared.SampleHz != 0 {
		lock(&sched.lock)
		sched.nmsys++ // or the profiler's thread would hide a deadlock
		unlock(&sched.lock)
	}
}

// An instrumentG leaves g as it is, since libraries read that by offset.
type instrumentG struct {
	g
	tracked instrumentTracked
}

func instrumentNewG() *g {
	made := new(instrumentG)
	made.tracked.closeGate()
	return &made.g
}

//go:nosplit
func (t *instrumentTracked) closeGate() { t.Gate = uintptr(unsafe.Pointer(&instrumentShared.Closed)) }

//go:nosplit
func instrumentTrackedOf(gp *g) *instrumentTracked {
	return &(*instrumentG)(unsafe.Pointer(gp)).tracked
}

// instrumentActivityOf is nil if gp is not followed.
//
//go:nosplit
func instrumentActivityOf(gp *g) *instrumentActivity {
	return (*instrumentActivity)(unsafe.Pointer(instrumentTrackedOf(gp).Activity))
}

// instrumentOwnActivity returns the Activity of the goroutine whose own stack this is, or nil.
//
//go:nosplit
func instrumentOwnActivity() *instrumentActivity { return instrumentActivityOf(getg()) }

// instrumentCounter reads the cycle counter without waiting for earlier instructions, as probes do.
func instrumentCounter() uint64

//go:nosplit
func instrumentNow() uint64 {
	if instrumentShared.UseCounter {
		return instrumentCounter() + *instrumentShared.Skew
	}
	return uint64(nanotime())
}

//go:nosplit
func instrumentIsHeld() bool { return getg().m.locks >= instrumentHeld }

// instrumentSwap stands in for every change of a goroutine's status.
//
//go:nosplit
func instrumentSwap(gp *g, from, to uint32) bool {
	if !gp.atomicstatus.CompareAndSwap(from, to) {
		return false
	}
	// It may next run on another P. That holds after recording has stopped too, while open calls end.
	if from == _Grunning {
		instrumentTrackedOf(gp).closeGate()
	}
	if instrumentShared.On {
		instrumentChanged(gp, from, to)
	}
	return true
}

//go:nosplit
func instrumentChanged(gp *g, from, to uint32) {
	// The collector sets and clears this bit from other threads, while gp goes on.
	if (from|to)&_Gscan != 0 && to != _Gscan|_Gpreempted {
		return
	}
	tracked, activity := instrumentTrackedOf(gp), instrumentActivityOf(gp)
	if activity == nil || tracked.Regions > 0 {
		return
	}
	state := instrumentGC
	switch to {
	case _Grunnable:
		instrumentReadied(gp, from)
		return
	case _Grunning:
		if from == _Gwaiting && gp.waitreason != waitReasonCoroutine {
			activity.Since = 0 // it kept its P, and only let its stack be scanned
		}
		return
	case _Gwaiting:
		if state = instrumentStateOf(gp.waitreason); activity.Cause == instrumentOnDescriptor {
			state = instrumentLock
		}
	case _Gsyscall:
		state = instrumentSyscall
	case _Gscan | _Gpreempted:
	default:
		if from == _Gsyscall { // a thread of C has returned from its call to Go
			instrumentForget(gp)
		}
		return
	}
	if from == _Grunning {
		since := tracked.LeftAt
		if since == 0 {
			since = instrumentNow()
		}
		activity.State, activity.Ready, tracked.Waker, tracked.LeftAt = state, 0, 0, 0
		activity.Since = since
	}
}

//go:nosplit
func instrumentReadied(gp *g, from uint32) {
	tracked, activity, now := instrumentTrackedOf(gp), instrumentActivityOf(gp), instrumentNow()
	if activity.Since == 0 {
		activity.State, activity.Since, tracked.Waker = instrumentRunnable, now, 0
	}
	activity.Ready, tracked.Stopped = now, instrumentStoppedUntil(now)
	if from != _Gwaiting {
		return
	}
	// A timer fires on whichever goroutine happens to be running.
	if mp := getg().m; mp.g0.timer != nil {
		activity.Cause |= instrumentByTimer
		activity.Ready = max(instrumentDue(now), activity.Since)
	} else if activity.State != instrumentChannel && activity.State != instrumentLock && activity.State != instrumentSync {
		return
	} else if mp.curg != nil && mp.curg != gp && instrumentActivityOf(mp.curg) != nil {
		tracked.Waker = mp.curg.goid
	}
}

// instrumentDue returns when the timer that this thread is firing was due.
//
//go:nosplit
func instrumentDue(now uint64) uint64 {
	return now - min(uint64(float64(max(getg().m.instrument.Late, 0))*instrumentShared.TicksPerNano), now)
}

//go:nosplit
func instrumentForget(gp *g) {
	tracked := instrumentTrackedOf(gp)
	instrumentActivityOf(gp).ID, tracked.Activity = 0, 0
	tracked.closeGate()
	if tracked.Sampled {
		instrumentDisownSamples(gp)
	}
}

// An instrumentVisit is a call to the recorder from the scheduler's stack.
type instrumentVisit struct {
	race uintptr
	inC  bool
}

// instrumentEnter makes the scheduler's stack fit to run the recorder on behalf of gp.
func instrumentEnter(gp *g) (visit instrumentVisit) {
	g0 := getg()
	g0.m.locks += instrumentHeld
	if raceenabled {
		visit.race, g0.racectx = g0.racectx, gp.racectx
	}
	// There a system call is a call to C, and those do not nest.
	if visit.inC = GOOS == "windows" && g0.m.incgo; visit.inC {
		osPreemptExtExit(g0.m)
	}
	return visit
}

func (visit instrumentVisit) leave() {
	g0 := getg()
	if visit.inC {
		osPreemptExtEnter(g0.m)
		g0.m.incgo = true
	}
	if raceenabled {
		g0.racectx = visit.race
	}
	g0.m.locks -= instrumentHeld
}

// instrumentLeave notes where gp is about to stop running. It runs on the scheduler's stack.
// A goroutine that was interrupted may be anywhere, even where its frame pointer is not yet set.
func instrumentLeave(gp *g, interrupted bool) {
	if activity := instrumentLeaver(gp); activity != nil {
		stack := instrumentStackOf(gp, interrupted)
		instrumentStopsNow(gp)
		activity.Stack = stack
	}
}

// instrumentLeaver returns nil unless the wait that gp is about to begin is to be recorded.
func instrumentLeaver(gp *g) *instrumentActivity {
	if !instrumentShared.On || instrumentTrackedOf(gp).Regions > 0 {
		return nil
	}
	return instrumentActivityOf(gp)
}

// instrumentStopsNow begins a wait.
func instrumentStopsNow(gp *g) {
	tracked, thread, now := instrumentTrackedOf(gp), &getg().m.instrument, instrumentNow()
	if tracked.Sampled || max(now-thread.LeftAt, (now-thread.ReadAt)/instrumentGapsPerReading) >= instrumentShared.LongGap {
		visit := instrumentEnter(gp)
		now = instrumentShared.Leaving(unsafe.Pointer(gp), now)
		visit.leave()
	}
	instrumentActivityOf(gp).StackBytes = uint32(gp.stack.hi - gp.stack.lo)
	thread.LeftAt, tracked.LeftAt = now, now
}

// instrumentPark passes over the runtime's own waits, as for the next finalizer. Those are entered
// under a lock that the sweeper may need, and the recorder may allocate, and so sweep.
func instrumentPark(gp *g) {
	activity := instrumentLeaver(gp)
	if activity == nil {
		return
	}
	if state := instrumentStateOf(gp.waitreason); activity.Cause == 0 && (state == instrumentOther || state == instrumentGC) && getg().m.waitlock != nil {
		activity.Stack = 0
		return
	}
	// A timer runs on while a new stack is named, so that time is part of the wait, and no overhead.
	instrumentStopsNow(gp)
	activity.Stack = instrumentStackOf(gp, false)
}

func instrumentLeaveCurrent() { instrumentLeave(getg().m.curg, false) }

// instrumentCalling precedes a system call, whose arguments may point into the stack.
//
//go:nosplit
func instrumentCalling() {
	if instrumentShared.On && instrumentOwnActivity() != nil {
		systemstack(instrumentLeaveCurrent)
	}
}

// instrumentResume reports the wait that gp has just ended. It runs on the scheduler's stack.
func instrumentResume(gp *g) {
	tracked, activity := instrumentTrackedOf(gp), instrumentActivityOf(gp)
	if !instrumentShared.On || activity == nil || activity.Since == 0 || tracked.Regions > 0 {
		return
	}
	now := instrumentNow()
	if activity.Ready == 0 {
		tracked.Stopped = 0
	} else {
		tracked.Stopped = instrumentStoppedUntil(now) - tracked.Stopped
	}
	visit := instrumentEnter(gp)
	instrumentShared.Resumed(unsafe.Pointer(gp), now)
	visit.leave()
}

func instrumentResumeCurrent() { instrumentResume(getg().m.curg) }

// instrumentReturned follows a system call, whose arguments may point into the stack.
//
//go:nosplit
func instrumentReturned() {
	if instrumentShared.On && instrumentActivityOf(getg()) != nil {
		systemstack(instrumentResumeCurrent)
	}
}

// instrumentSwitched is instrumentResume for a coroutine, which is never runnable.
func instrumentSwitched(gp *g, partner uint64) {
	tracked, activity := instrumentTrackedOf(gp), instrumentActivityOf(gp)
	if !instrumentShared.On || activity == nil {
		return
	}
	if tracked.Waker = partner; tracked.Unborn {
		activity.Since, activity.Ready = instrumentNow(), 0
	}
	instrumentResume(gp)
}

func instrumentEnding() {
	if instrumentShared.On && instrumentActivityOf(getg()) != nil {
		systemstack(instrumentEndCurrent)
	}
}

func instrumentEndCurrent() {
	gp := getg().m.curg
	visit := instrumentEnter(gp)
	instrumentShared.Ending(unsafe.Pointer(gp), instrumentNow())
	visit.leave()
	instrumentForget(gp)
}
