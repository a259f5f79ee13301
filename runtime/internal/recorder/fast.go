package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/runtime/logformat"
)

// A word is a probe's yes or no: rewritten code cannot count on bool.
type word = unsafe.Pointer

// off is set when probes need not call in at all.
//
//go:linkname off instrument_probe.off
var off word

// yes points to nothing that is ever read.
//
//go:nosplit
func yes() word { return word(&siteIDs) }

func turnOff() { off = yes() }

// path chooses the code that a probe runs.
var path uint8

const (
	pathSlow = iota // before start-up, and where hasFastPaths is false
	pathCount
	pathCountNested // system code is gated by what is open, so stacks are kept too
	pathTrace
	pathTime
)

// attached returns the lane and the state of the running goroutine, or a nil
// state if it is not the last to have recorded on this P.
//
//go:nosplit
func attached(g unsafe.Pointer) (*lane, *goroutine) {
	l := &lanes[min(procOf(g), sharedLane)]
	if s := l.current; s != nil && s.id == goidOf(g) && s.lane == l {
		return l, s
	}
	return l, nil
}

// enter starts a call. If it says yes, exit must follow.
//
//go:linkname enter instrument_probe.enter
//go:nosplit
func enter(site *Site) word {
	if path < pathTrace {
		if path != pathCount {
			return enterSlowly(site, 0, stepStart())
		}
		if c, id := countersOf(getg()), site.id(); c == nil || id >= c.size {
			countSlowly(site)
		} else if increment(c.base, id) {
			*counterAt(c.base, 0) = now()
		}
		return nil
	}
	var t uint64
	var g unsafe.Pointer
	if useCounter {
		t, g = ticksAndG()
	} else {
		t, g = uint64(nanotime()), getg()
	}
	l, s := attached(g)
	id := site.id()
	if s == nil || id >= l.fastSites || s.top == s.end {
		return enterSlowly(site, 0, t)
	}
	if path == pathTime {
		if !s.pushPlainly(uint32(id), t) {
			s.pushTimed(uint32(id), 0, t)
		}
		if increment(l.counts, id) {
			l.trialDue, l.current = true, nil // so that the slow path gets a turn
		}
		return yes()
	}
	delta, chunk := t-l.last, l.chunk
	commit := chunk.Commit
	if delta > logformat.MaxDelta || uint32(commit) >= l.capacity {
		return enterSlowly(site, 0, t)
	}
	increment(l.counts, id)
	s.top += plainSize
	frame := s.at(s.top)
	frame.Start, frame.Flags, frame.Site = t, 0, uint32(id)
	event := uint32(id)<<logformat.DeltaBits | uint32(delta)
	*wordAt(chunk, uint32(commit)) = event
	chunk.Commit, l.last = commit+uint64(event)<<32+1, t
	return yes()
}

// exit ends the innermost call. It takes no argument, so that deferring it needs
// no closure.
//
//go:linkname exit instrument_probe.exit
//go:nosplit
func exit() {
	if path < pathTrace {
		exitSlowly(stepStart())
		return
	}
	var t uint64
	var g unsafe.Pointer
	if useCounter {
		t, g = ticksAndG()
	} else {
		t, g = uint64(nanotime()), getg()
	}
	l, s := attached(g)
	if s == nil || isPanicking(g) || s.at(s.top).Flags&scopeFrame != 0 {
		exitSlowly(t)
		return
	}
	frame := s.at(s.top)
	if path == pathTime {
		// A leaf, the commonest call and the shortest, is added up without a further call.
		timed, ticks := s.timedAt(s.top), int64(t-frame.Start)
		y := l.tallyOf(frame.Site)
		if y == nil || ticks < 0 {
			exitSlowly(t)
			return
		}
		if cell := y.rows[logformat.Leaves].cell(ticks); isLeaf(timed) && cell != nil {
			observe(&y.shared.Series[logformat.Leaves], cell, ticks)
			chargeCaller(timed, ticks, y.addNetLeaf(ticks))
		} else if !y.addUp(timed, ticks) {
			exitSlowly(t)
			return
		}
		s.active[uint8(frame.Site)] -= uint16(frame.Flags & logformat.Outermost)
		frame.Site = 0
		s.top -= timedSize
		*counterAt(l.counts, 0) = t
		return
	}
	delta, chunk := t-l.last, l.chunk
	commit := chunk.Commit
	if frame.Site >= logformat.ShortSites || delta > logformat.MaxDelta || uint32(commit) >= l.capacity {
		exitSlowly(t)
		return
	}
	event := logformat.ExitBit | frame.Site<<logformat.DeltaBits | uint32(delta)
	*wordAt(chunk, uint32(commit)) = event
	chunk.Commit, l.last = commit+uint64(event)<<32+1, t
	frame.Site = 0
	s.top -= plainSize
}

//go:nosplit
func countersOf(g unsafe.Pointer) *counters { return lanes[min(procOf(g), sharedLane)].counting }

// increment counts a call. It returns true now and then, for work that is due by calls.
//
//go:nosplit
func increment(counts unsafe.Pointer, id uintptr) bool {
	counter := counterAt(counts, id)
	*counter += logformat.CountStep
	return *counter%(1<<12) == 0
}

// countQuickly is count mode's fast path, for callers that are not nosplit.
//
//go:nosplit
//go:noinline
func countQuickly(site *Site) bool {
	c, id := countersOf(getg()), site.id()
	if c == nil || id >= c.size {
		return false
	}
	if increment(c.base, id) {
		*counterAt(c.base, 0) = now()
	}
	return true
}

// enterSystem is enter for system code, which is recorded only when a selected
// function is the innermost open call.
//
//go:linkname enterSystem instrument_probe.enterSystem
func enterSystem(site *Site) word {
	if path == pathSlow {
		return enterSlowly(site, systemFrame, stepStart())
	}
	g := getg()
	s := find(uint64(uintptr(g)))
	if s == nil || s.id != goidOf(g) || !s.admitsSystem() || enter(site) == nil {
		return nil
	}
	s.at(s.top).Flags |= systemFrame
	return yes()
}

func (s *stack) admitsSystem() bool { return s.top > 0 && s.at(s.top).Flags&systemFrame == 0 }
