package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/format2"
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

// turnOff is for good. Each site learns of it at its next call, in the slow path.
func turnOff() { off, entryPath, hooks.On = yes(), pathSlow, false }

// path chooses the code that a probe runs. EntryPath is the same until recording stops.
var path, entryPath uint8

func setPath(p uint8) { path, entryPath = p, p }

const (
	pathSlow = iota // before start-up, and where hasFastPaths is false
	pathCount
	pathCountNested // system code is gated by what is open, so stacks are kept too
	pathTrace
	pathTime
)

// pin is procPin without the call. It returns the P's lane, and what to give to unpin.
//
//go:nosplit
func pin(g unsafe.Pointer) (*lane, *int32) {
	m := threadOf(g)
	locks := (*int32)(unsafe.Add(m, offsetLocks))
	*locks++
	return &lanes[min(procOf(m), sharedLane)], locks
}

//go:nosplit
func unpin(locks *int32) { *locks-- }

// attached returns the state of the running goroutine, or nil if that is not the
// last to have recorded on this lane.
//
//go:nosplit
func (l *lane) attached(g unsafe.Pointer) *goroutine {
	if s := l.current; s != nil && s.id == goidOf(g) && s.lane == l {
		return s
	}
	return nil
}

// enter starts a call. If it says yes, exit must follow.
//
//go:linkname enter instrument_probe.enter
//go:nosplit
func enter(site *Site) word {
	if entryPath < pathTrace {
		if entryPath == pathCount {
			l, locks := pin(getg())
			counted := l.counting.tryCount(site.id())
			if unpin(locks); counted {
				return nil
			}
		}
		return enterSlowly(site, 0, stepStart())
	}
	if site.counter != nil {
		countLowered(site)
		return nil
	}
	// This stands in exit too, because a function for it is too large to inline.
	var t uint64
	var g unsafe.Pointer
	if useCounter {
		t, g = ticksAndG()
	} else {
		t, g = uint64(nanotime()), getg()
	}
	l, locks := pin(g)
	s := l.attached(g)
	if s == nil {
		s = l.reattach(g, t)
	}
	switch id := site.id(); {
	case s == nil || id >= l.fastSites || s.top == s.end:
	case path == pathTime:
		if !s.pushPlainly(uint32(id), t) {
			s.pushTimed(uint32(id), 0, t)
		}
		if increment(l.counts, id) {
			l.trialDue, l.current = true, nil // so that the slow path gets a turn
		}
		unpin(locks)
		return yes()
	case l.takes(t):
		increment(l.counts, id)
		s.top += plainSize
		frame := s.at(s.top)
		frame.Start, frame.Flags, frame.Site = t, 0, uint32(id)
		l.putWord(uint32(id)<<logformat.DeltaBits, t)
		unpin(locks)
		return yes()
	}
	unpin(locks)
	return enterSlowly(site, 0, t)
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
	l, locks := pin(g)
	s := l.attached(g)
	if s == nil {
		s = l.reattach(g, t)
	}
	switch {
	case s == nil || isPanicking(g) || s.at(s.top).Flags&(scopeFrame|longFrame) != 0:
	case path == pathTime:
		if s.at(s.top).Flags&format2.Allocating != 0 && !l.passAllocations(s) {
			break
		}
		frame := s.timedAt(s.top)
		y, ticks := l.tallyOf(frame.Site), int64(t-frame.Start)
		if y == nil || ticks < 0 {
			break
		}
		// A leaf, the commonest call and the shortest, is added up without a further call.
		if cell := y.rows[logformat.Leaves].cell(ticks); isLeaf(frame) && cell != nil {
			observe(&y.shared.Series[logformat.Leaves], cell, ticks)
			chargeCaller(frame, ticks, y.addNetLeaf(ticks))
		} else if !y.addUp(frame, ticks) {
			break
		}
		s.active[uint8(frame.Site)] -= uint16(frame.Flags & logformat.Outermost)
		frame.Site = 0
		s.top -= timedSize
		*counterAt(l.counts, 0) = t
		unpin(locks)
		return
	case s.at(s.top).Site < logformat.ShortSites && l.takes(t):
		frame := s.at(s.top)
		l.putWord(logformat.ExitBit|frame.Site<<logformat.DeltaBits, t)
		frame.Site = 0
		s.top -= plainSize
		unpin(locks)
		return
	}
	unpin(locks)
	exitSlowly(t)
}

// takes reports whether an event at t fits in one more word of the chunk.
//
//go:nosplit
func (l *lane) takes(t uint64) bool {
	return t-l.last <= logformat.MaxDelta && uint32(l.chunk.Commit) < l.capacity
}

//go:nosplit
func (l *lane) putWord(event uint32, t uint64) {
	chunk, commit := l.chunk, l.chunk.Commit
	event |= uint32(t - l.last)
	*wordAt(chunk, uint32(commit)) = event
	chunk.Commit, l.last = commit+uint64(event)<<32+1, t
}

// dueEvery is a power of two, so a counter is a multiple of it just when its count is.
const dueEvery = 1 << 12

// increment counts a call. It returns true now and then, for work that is due by calls.
//
//go:nosplit
func increment(counts unsafe.Pointer, id uintptr) bool {
	counter := counterAt(counts, id)
	*counter += logformat.CountStep
	return *counter%dueEvery == 0
}

// tryCount is count mode's fast path. It leaves a call to the slow path now and
// then, whose time stamp bounds the elapsed time of a process that is killed.
//
//go:nosplit
func (c *counters) tryCount(id uintptr) bool {
	if c != nil && id < c.size {
		if counter := counterAt(c.base, id); *counter%dueEvery != 0 {
			*counter += logformat.CountStep
			return true
		}
	}
	return false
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
	s := findState(g)
	if s == nil || s.id != goidOf(g) || !s.admitsSystem() || enter(site) == nil {
		return nil
	}
	s.at(s.top).Flags |= systemFrame
	return yes()
}

func (s *stack) admitsSystem() bool { return s.top > 0 && s.at(s.top).Flags&systemFrame == 0 }
