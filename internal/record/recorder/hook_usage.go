package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Time mode adds each wait, and what was allocated between two probes, to the innermost call's site.

//go:nosplit
func (l *lane) usageOf(site uint32) *logformat.Usage {
	if uintptr(site) >= uintptr(len(l.usages)) {
		return nil
	}
	return l.usages[site]
}

// makeUsage needs the lane to be held.
func (l *lane) makeUsage(site uint32) *logformat.Usage {
	if uintptr(site) >= uintptr(len(l.usages)) {
		l.usages = grown(l.usages, int(site)*3/2+16)
	}
	if l.usages[site] == nil {
		l.usages[site] = (*logformat.Usage)(allocate(logformat.TagUsage, site, unsafe.Sizeof(logformat.Usage{}), nil, rankTimes))
	}
	return l.usages[site]
}

// chargeWait adds a wait that ended at s.resumedAt to the sums of its stack and of the innermost call.
func (s *goroutine) chargeWait(g unsafe.Pointer, w *wait) {
	if !isPaused() {
		sums := sumsOf(w.stack)
		addTo(&sums.Waits, 1)
		addTo(&sums.Ticks[w.state%logformat.StateCount], w.blocked)
		addTo(&sums.Ticks[logformat.GC], w.stopped)
		addTo(&sums.Ticks[logformat.Runnable], w.runnable)
	}
	l := ownLane(g)
	if l != nil {
		l.last = s.resumedAt
	}
	if s.top == 0 {
		return
	}
	site := s.at(s.billed()).Site
	if l != nil && l.usageOf(site) != nil {
		w.addTo(l.usageOf(site))
		return
	}
	l = holdLane()
	w.addTo(l.makeUsage(site))
	l.letGo(nil)
}

func (w *wait) addTo(usage *logformat.Usage) {
	if w.state >= logformat.Descheduled {
		usage.Descheduled += float64(int64(w.blocked))
		return
	}
	usage.Ticks[w.state] += float64(int64(w.blocked))
	usage.Ticks[logformat.GC] += float64(int64(w.stopped))
	usage.Ticks[logformat.Runnable] += float64(int64(w.runnable))
}

//go:nosplit
func (s *stack) addAllocations(offset uintptr, allocs, bytes uint64) {
	frame := (*logformat.TimedFrame)(unsafe.Add(s.frames, offset))
	if frame.Flags&logformat.Allocating != 0 {
		allocs, bytes = allocs+frame.Allocs, bytes+frame.Bytes
	}
	frame.Allocs, frame.Bytes = allocs, bytes
	frame.Flags |= logformat.Allocating
}

// chargeAllocations gives the innermost call what has been allocated since the last
// probe. If its site has no Usage it changes nothing and returns false.
func (l *lane) chargeAllocations(s *goroutine) bool {
	if s.activity == nil || s.activity.Allocs == 0 {
		return true
	}
	allocs, bytes := s.activity.Allocs, s.activity.Bytes
	if s.top == 0 {
		s.activity.Allocs, s.activity.Bytes = 0, 0
		return true
	}
	billed := s.billed()
	usage := l.usageOf(s.at(billed).Site)
	if usage == nil {
		return false
	}
	s.activity.Allocs, s.activity.Bytes = 0, 0
	usage.SelfAllocs, usage.SelfBytes = usage.SelfAllocs+allocs, usage.SelfBytes+bytes
	s.addAllocations(billed, allocs, bytes)
	return true
}

// passAllocations hands what the innermost call has allocated to its caller, as it
// ends. If its site has no Usage it changes nothing and returns false.
func (l *lane) passAllocations(s *goroutine) bool {
	frame := (*logformat.TimedFrame)(unsafe.Add(s.frames, s.top))
	usage := l.usageOf(frame.Site)
	if usage == nil {
		return false
	}
	frame.Flags &^= logformat.Allocating
	if frame.Flags&(logformat.Outermost|loopFrame) == logformat.Outermost {
		usage.Allocs, usage.Bytes = usage.Allocs+frame.Allocs, usage.Bytes+frame.Bytes
	}
	s.addAllocations(s.top-timedSize, frame.Allocs, frame.Bytes)
	return true
}

// settleAllocations is the slow path's, on a held lane, before a call begins or ends.
func (l *lane) settleAllocations(s *goroutine, ends bool) {
	if !l.chargeAllocations(s) {
		l.makeUsage(s.at(s.billed()).Site)
		l.chargeAllocations(s)
	}
	if ends && s.at(s.top).Flags&logformat.Allocating != 0 {
		l.makeUsage(s.at(s.top).Site)
		l.passAllocations(s)
	}
}
