package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A goroutine that has a P still stands still while the kernel runs something else. Only a long gap
// between two of its events can hide that. So after such a gap the recorder reads the thread's CPU
// clock, and whatever that lacks becomes a wait in the state Descheduled, at the end of the gap.

const (
	// longGapNanos bounds the cost of the readings, which are system calls, to under 1%.
	longGapNanos = 100e3
	// leastShortfall, in nanoseconds, is more than an interrupt takes, or the two clocks differ by.
	leastShortfall = 20e3
)

// longestDelta is the most ticks between two events that the fast paths take. It is set at start-up.
var longestDelta uint64 = logformat.MaxDelta

// startThreadClock does nothing where that clock is missing, or moves in coarse steps.
func startThreadClock() {
	hooks.LongGap = ^uint64(0)
	first, second := threadCPUTime(), threadCPUTime()
	if second <= first || second-first > 1e6 {
		return
	}
	hooks.LongGap = uint64(longGapNanos * hooks.TicksPerNano)
	if assembly[pathTrace].exit == nil { // which has the constant, and runs only where a tick is short
		longestDelta = min(hooks.LongGap/2, logformat.MaxDelta)
	}
	file.status.Flags |= logformat.ThreadClock
	findQuota()
}

//go:nosplit
func threadStateOf(g unsafe.Pointer) *logformat.Thread {
	return (*logformat.Thread)(unsafe.Add(threadOf(g), hooks.ThreadAt))
}

// goAway notes ticks in which the thread ran no code of a followed goroutine. If they are too few to sleep in, they are CPU time.
func goAway(thread *logformat.Thread, ticks uint64) {
	if ticks > hooks.LongGap/32 {
		thread.Away += ticks
	}
}

// resumeClock is for a thread that takes up a goroutine at t. If it has been away for long, it may have slept.
func resumeClock(thread *logformat.Thread, t uint64) {
	goAway(thread, t-min(thread.LeftAt, t))
	if thread.LeftAt = t; thread.Away >= hooks.LongGap {
		thread.ReadAt, thread.CPU, thread.Away = t, threadCPUTime(), 0
	}
}

// catchUp logs what has happened unseen to a goroutine that was running until t.
// It returns t, or the time of the last event that it has written.
func (s *goroutine) catchUp(g unsafe.Pointer, t uint64) uint64 {
	if t = s.checkGap(g, t); hasSamples(g) {
		s.logSamples(g)
	}
	return t
}

// checkGap must come before any event of a running goroutine, which would hide the gap before it.
func (s *goroutine) checkGap(g unsafe.Pointer, t uint64) uint64 {
	thread, previous := threadStateOf(g), s.resumedAt
	if l := ownLane(g); l != nil {
		previous = max(previous, l.last)
	}
	if max(t-min(max(previous, thread.ReadAt), t), (t-min(thread.ReadAt, t))/logformat.GapsPerReading) >= hooks.LongGap {
		return s.logShortfall(g, thread, previous, t)
	}
	return t
}

func (s *goroutine) logShortfall(g unsafe.Pointer, thread *logformat.Thread, previous, t uint64) uint64 {
	// The kernel often preempts a thread just as it has read this clock.
	at, cpu := t, threadCPUTime()
	for tries := 0; tries < 3; tries++ {
		after := now()
		if after-at < hooks.LongGap/2 {
			break
		}
		at, cpu = after, threadCPUTime()
	}
	// Any of the CPU time may have gone to the goroutine, so this is the least that it lacks.
	shortfall := float64(at-thread.ReadAt) - float64(thread.Away) - float64(cpu-thread.CPU)*hooks.TicksPerNano
	isFirst := thread.ReadAt == 0
	thread.ReadAt, thread.CPU, thread.Away, thread.LeftAt = at, cpu, 0, at
	if isFirst || shortfall < leastShortfall*hooks.TicksPerNano || isPaused() {
		return t
	}
	w := wait{state: logformat.Descheduled, blocked: min(uint64(shortfall), at-min(previous, at))}
	if s.resumedAt = at; settings.mode == logformat.Time {
		s.chargeWait(g, &w)
	} else {
		l, held, at := s.laneForHook(g, at)
		l.putWait(s, logformat.Wait, at, &w)
		s.endHook(l, held, at)
	}
	renewQuota(false)
	return at
}

// leaving is the hook for a goroutine that is about to stop running.
func leaving(g unsafe.Pointer, t uint64) uint64 {
	followed(g).catchUp(g, t)
	return now()
}
