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
	pathSlow      = iota // before start-up, and where the runtime's layout is unknown
	pathTrace            // with the cycle counter
	pathTraceMono        // with the monotonic clock
	pathTime
	pathCount
	pathCountNested // system code is gated by what is open, so stacks are kept too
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
	var t uint64
	var g unsafe.Pointer
	switch path {
	case pathTrace:
		t, g = ticksAndG()
	case pathTraceMono:
		t, g = uint64(nanotime()), getg()
	case pathTime:
		return enterTimed(site)
	case pathCount:
		if !countQuickly(site) {
			countSlowly(site)
		}
		return nil
	default:
		return enterSlowly(site, 0)
	}
	l, s := attached(g)
	if s == nil {
		return enterSlowly(site, 0)
	}
	id, delta, chunk, top := site.id(), t-l.last, l.chunk, s.top+plainSize
	commit := chunk.Commit
	if id >= l.fastSites || delta > logformat.MaxDelta || uint32(commit) >= l.capacity || top > s.end {
		return enterSlowly(site, 0)
	}
	*counterAt(l.counts, id) += logformat.CountStep
	frame := s.at(top)
	frame.Start, frame.Flags, frame.Site = t, 0, uint32(id)
	event := uint32(id)<<logformat.DeltaBits | uint32(delta)
	*wordAt(chunk, uint32(commit)) = event
	chunk.Commit = commit + uint64(event)<<32 + 1
	s.top, l.last = top, t
	return yes()
}

// exit ends the innermost call. It takes no argument, so that deferring it needs
// no closure.
//
//go:linkname exit instrument_probe.exit
//go:nosplit
func exit() {
	var t uint64
	var g unsafe.Pointer
	switch path {
	case pathTrace:
		t, g = ticksAndG()
	case pathTraceMono:
		t, g = uint64(nanotime()), getg()
	case pathTime:
		if !exitTimed() {
			exitSlowly()
		}
		return
	default:
		exitSlowly()
		return
	}
	l, s := attached(g)
	if s == nil || isPanicking(g) {
		exitSlowly()
		return
	}
	frame, delta, chunk := s.at(s.top), t-l.last, l.chunk
	commit := chunk.Commit
	if frame.Site >= logformat.ShortSites || frame.Flags&scopeFrame != 0 || delta > logformat.MaxDelta || uint32(commit) >= l.capacity {
		exitSlowly()
		return
	}
	event := logformat.ExitBit | frame.Site<<logformat.DeltaBits | uint32(delta)
	*wordAt(chunk, uint32(commit)) = event
	chunk.Commit = commit + uint64(event)<<32 + 1
	frame.Site = 0
	s.top -= plainSize
	l.last = t
}

//go:nosplit
func nowAndG() (uint64, unsafe.Pointer) {
	if useCounter {
		return ticksAndG()
	}
	return uint64(nanotime()), getg()
}

//go:nosplit
func enterTimed(site *Site) word {
	t, g := nowAndG()
	l, s := attached(g)
	id := site.id()
	if s == nil || id >= l.fastSites || s.top == s.end {
		return enterSlowly(site, 0)
	}
	*counterAt(l.counts, id) += logformat.CountStep
	s.pushTimed(uint32(id), 0).Start = t
	return yes()
}

//go:nosplit
func exitTimed() bool {
	t, g := nowAndG()
	l, s := attached(g)
	if s == nil || isPanicking(g) {
		return false
	}
	frame := s.at(s.top)
	if uintptr(frame.Site) >= uintptr(len(l.tallies)) || frame.Flags&scopeFrame != 0 || t < frame.Start {
		return false
	}
	if y := l.tallies[frame.Site]; y == nil || !y.addUp(&s.stack, t) {
		return false
	}
	s.active[uint8(frame.Site)] -= uint16(frame.Flags & logformat.Outermost)
	frame.Site = 0
	s.top -= timedSize
	*counterAt(l.counts, 0) = t
	return true
}

//go:nosplit
func countQuickly(site *Site) bool {
	const stampEvery = 1024 // calls; it bounds the elapsed time of a process that is killed
	c, id := lanes[min(procOf(getg()), sharedLane)].counting, site.id()
	if c == nil || id >= c.size {
		return false
	}
	counter := counterAt(c.base, id)
	if *counter += logformat.CountStep; *counter%stampEvery == 0 {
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
		return enterSlowly(site, systemFrame)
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
