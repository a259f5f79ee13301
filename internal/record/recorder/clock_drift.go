package recorder

import (
	"sync/atomic"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The cycle counter drifts against the monotonic clock, and can jump: it may run
// on, stop or be reset while the machine sleeps. So the recorder compares the two
// whenever a detour finds that some time has passed, and keeps in the log the
// readings that say most about how they differ.

// markEvery is the least time between two marks, in nanoseconds.
const markEvery = 20e6

// counterOffset is added to the cycle counter, to make up for what that has lost.
// Tests change it, by its link name, to simulate a jump.
//
//go:linkname counterOffset instrument_probe.counterOffset
var counterOffset uint64

// drift is guarded by file's lock.
var drift struct {
	checked, period uint64 // in ticks: the last comparison, and the time until the next
	resumed         uint64 // when the counter was last moved on

	steadyTicks, steadyNanos float64 // the sums over all the time without a jump

	slots []logformat.Mark    // in the log
	order [64]*logformat.Mark // the slots in use, oldest first
	count int
}

// watchDrift starts the comparisons, once the status has two readings that are far enough apart.
func (f *logFile) watchDrift() {
	first, last := f.status.First, f.status.Last
	if !useCounter {
		// There is nothing to compare, but each reading also renews the CPU time.
		drift.checked, drift.period = last.Ticks, markEvery
		return
	}
	if last.Nanos <= first.Nanos || last.Ticks <= first.Ticks {
		return
	}
	const markSize = unsafe.Sizeof(logformat.Mark{})
	size := min(uintptr(len(drift.order)), uintptr(min(f.limit, 1<<20))/256/markSize)
	if slots := f.add(logformat.TagClock, 0, size*markSize, nil, rankCounts); slots != nil {
		drift.slots = unsafe.Slice((*logformat.Mark)(slots), size)
		drift.steadyTicks, drift.steadyNanos = float64(last.Ticks-first.Ticks), float64(last.Nanos-first.Nanos)
		drift.checked, drift.period = last.Ticks, uint64(markEvery*drift.steadyTicks/drift.steadyNanos)
	}
}

func isDriftDue(t uint64) bool { return drift.period != 0 && t-drift.checked >= drift.period }

// watchClock compares the clocks if t is long after the last comparison, or before
// it. It returns t, moved on if it was read from a counter that had fallen behind.
func watchClock(t uint64) uint64 {
	if !isDriftDue(t) {
		return t
	}
	file.acquire()
	if now()-drift.checked >= drift.period {
		file.stamp()
	}
	if int64(t-drift.resumed) < 0 && drift.resumed != 0 {
		t = drift.resumed
	}
	file.release()
	return t
}

// takeReading renews Status.Last.
func (f *logFile) takeReading() {
	before, next := f.status.Last, logformat.Mark{Reading: readClocks()}
	if drift.slots != nil {
		f.judge(before, &next)
	}
	drift.checked, f.status.Last = next.Ticks, next.Reading
}

// judge marks the new reading if that is due, and mends a counter that has fallen behind.
func (f *logFile) judge(before logformat.Reading, next *logformat.Mark) {
	// The clocks may differ by this much, and by the error in the length of a tick.
	const leastJump, mostDrift, readingError = 1e6, 0.005, 5e3
	tick := drift.steadyNanos / drift.steadyTicks
	ticks, nanos := float64(int64(next.Ticks-before.Ticks)), float64(next.Nanos-before.Nanos)
	gain, allowed := ticks*tick-nanos, leastJump+nanos*(mostDrift+readingError/drift.steadyNanos)
	if -allowed <= gain && gain <= allowed {
		drift.steadyTicks, drift.steadyNanos = drift.steadyTicks+ticks, drift.steadyNanos+nanos
		hooks.TicksPerNano = drift.steadyTicks / drift.steadyNanos
		if next.Nanos-f.markBefore(drift.count).Nanos >= markEvery {
			f.addMark(*next)
		}
		return
	}
	if next.Jump = int64(gain); gain < 0 {
		lost := before.Ticks + uint64(nanos/tick) - next.Ticks
		atomic.AddUint64(&counterOffset, lost)
		next.Ticks += lost
		drift.resumed = next.Ticks
	}
	if f.markBefore(drift.count) != before {
		f.addMark(logformat.Mark{Reading: before})
	}
	f.addMark(*next)
}

func (f *logFile) markBefore(i int) logformat.Reading {
	if i == 0 {
		return f.status.First
	}
	return drift.order[i-1].Reading
}

// addMark takes a free slot, or else that of the mark which matters least.
func (f *logFile) addMark(mark logformat.Mark) {
	var slot *logformat.Mark
	if drift.count < len(drift.slots) {
		slot = &drift.slots[drift.count]
	} else {
		slot = f.dropMark()
	}
	mark.Check = mark.Sum()
	*slot, drift.order[drift.count] = mark, slot
	drift.count++
}

// dropMark frees the mark without which times would change least. It is never the newest.
func (f *logFile) dropMark() *logformat.Mark {
	least, leastChange := 0, 0.0
	for i := 0; i < drift.count-1; i++ {
		before, mark, after := f.markBefore(i), drift.order[i], drift.order[i+1]
		share := float64(mark.Ticks-before.Ticks) / float64(after.Ticks-before.Ticks)
		offLine := float64(mark.Nanos-before.Nanos) - share*float64(after.Nanos-before.Nanos)
		change := magnitude(offLine) + magnitude(float64(mark.Jump)) + magnitude(float64(after.Jump))
		if i == 0 || change < leastChange {
			least, leastChange = i, change
		}
	}
	slot, after := drift.order[least], drift.order[least+1]
	if magnitude(float64(slot.Jump)) > magnitude(float64(after.Jump)) {
		after.Jump = slot.Jump
		after.Check = after.Sum()
	}
	for drift.count--; least < drift.count; least++ {
		drift.order[least] = drift.order[least+1]
	}
	return slot
}

func magnitude(x float64) float64 { return max(x, -x) }
