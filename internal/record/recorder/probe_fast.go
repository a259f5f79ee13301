package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A word is a probe's yes or no: rewritten code cannot count on bool.
type word = unsafe.Pointer

// off is set when probes need not call in at all.
//
//go:linkname off instrument_probe.off
var off word

// yes points to nothing that is ever read. Any other word but nil says the same.
//
//go:nosplit
func yes() word { return word(&siteIDs) }

// turnOff is for good. Each site learns of it at its next call, in the slow path.
func turnOff() { off, entryPath, countsPlainly, hooks.On = yes(), pathSlow, false, false }

// path chooses the code that a probe runs. EntryPath is the same until recording stops.
var path, entryPath uint8

func setPath(p uint8) {
	trialSite.enter, deferredExit = enterFor(p, &trialSite, trialID), exit
	if assembly[p].exit != nil {
		deferredExit = assembly[p].exit
	}
	path, entryPath = p, p
}

// deferredExit is what a probe defers. It is set before any is told to.
//
//go:linkname deferredExit instrument_probe.exit
var deferredExit func()

// assembly has, by path, the quicker ways into enter and exit that this processor has.
var assembly [pathTime + 1]struct {
	enter uintptr // the address of the code
	exit  func()
}

// A doorway is a closure that is made by hand: its address is a function value, and the code finds the other fields.
type doorway struct {
	code  uintptr
	site  uintptr // of a Site, which its caller keeps alive; as a pointer it would have the collector scan doorways
	id    uintptr
	event uint64 // an entry to the site, without its ticks; above it, one word for Commit's count
}

// doorways are set aside, so that a function's first call allocates nothing.
var doorways [1 << 16]doorway // by the site's number

// enterFor returns what the probe of a site should call.
func enterFor(p uint8, site *Site, id uintptr) func(*Site) word {
	if assembly[p].enter == 0 {
		return enter
	}
	var d *doorway
	if number := id % watchedSites; number < uintptr(len(doorways)) && site != &trialSite {
		d = &doorways[number]
	} else {
		d = new(doorway)
	}
	*d = doorway{assembly[p].enter, uintptr(unsafe.Pointer(site)), id, 1<<32 | uint64(id)<<logformat.DeltaBits}
	return functionAt[func(*Site) word](&d.code)
}

func functionAt[F any](code *uintptr) F { return *(*F)(unsafe.Pointer(&code)) }

const (
	pathSlow = iota // before start-up, and where hasFastPaths is false
	pathCount
	pathCountNested // system code is gated by what is open, so stacks are kept too
	pathTrace
	pathTime
)

// pin is procPin without the call. It returns the thread, which is what to give to unpin.
//
//go:nosplit
func pin(g unsafe.Pointer) unsafe.Pointer {
	m := threadOf(g)
	*(*int32)(unsafe.Add(m, offsetLocks))++
	return m
}

//go:nosplit
func unpin(m unsafe.Pointer) { *(*int32)(unsafe.Add(m, offsetLocks))-- }

// laneOf returns the lane of a pinned thread's P.
//
//go:nosplit
func laneOf(m unsafe.Pointer) *lane { return &lanes[min(procOf(m), sharedLane)] }

// likelyState returns what may be the state of the running goroutine. With hooks
// that takes one load and not five in a row, for which the rest of a probe would wait.
//
//go:nosplit
func likelyState(g, m unsafe.Pointer) *goroutine {
	if hooked {
		return (*goroutine)(trackedOf(g).Recorder)
	}
	return laneOf(m).current
}

// attachment returns the lane of this P, if s is the running goroutine's state and
// the last to have recorded there. Otherwise it returns nil. S may be nil.
//
//go:nosplit
func (s *goroutine) attachment(g, m unsafe.Pointer) *lane {
	if l := laneOf(m); s != nil && s.id == goidOf(g) && l.current == s && s.isOn(l) {
		return l
	}
	return nil
}

// enter starts a call. If it says yes, exit must follow.
//
//go:linkname enter instrument_probe.enter
//go:nosplit
func enter(site *Site) word {
	var t uint64
	var g unsafe.Pointer
	switch {
	case site.counter != nil:
		if countsPlainly {
			// No call may come between finding the thread and pinning it.
			m := getm()
			*(*int32)(unsafe.Add(m, offsetLocks))++
			if laneOf(m).counting.tryCount(idOf(site.counter)) {
				unpin(m)
				return nil
			}
			unpin(m)
		}
		return enterAside(site)
	case entryPath < pathTrace:
		return enterAside(site)
	case useCounter:
		t, g = ticksAndG()
	default:
		t, g = uint64(nanotime()), getg()
	}
	return enterAt(site, t, g)
}

// enterAt goes on once the clock has been read.
//
//go:nosplit
func enterAt(site *Site, t uint64, g unsafe.Pointer) word {
	m := pin(g)
	s := likelyState(g, m)
	l := s.attachment(g, m)
	if l == nil {
		if s, l = reattach(g, m, t); l == nil {
			unpin(m)
			return enterSlowly(site, 0, t)
		}
	}
	switch id, top := site.id(), s.top; {
	case id >= l.fastSites || top == s.end || t-l.last > longestDelta:
	case path == pathTime:
		l.last = t
		s.pushTimed(uint32(id), 0, t)
		if increment(l.counts, id) {
			l.trialDue = true
			l.detach() // so that the slow path gets a turn
		}
		unpin(m)
		return yes()
	default:
		chunk, delta := l.chunk, t-l.last
		commit := chunk.Commit
		if uint32(commit) >= l.capacity {
			break
		}
		increment(l.counts, id)
		frame := s.at(top + plainSize)
		frame.Start, frame.Flags, frame.Site = t, 0, uint32(id)
		s.top, l.last = top+plainSize, t
		putWord(chunk, commit, uint32(id)<<logformat.DeltaBits|uint32(delta))
		unpin(m)
		return yes()
	}
	unpin(m)
	return enterSlowly(site, 0, t)
}

// countsPlainly is true while a site with a counter needs no more than its count.
// It is false once recording has stopped, or a goroutine may be muted.
var countsPlainly bool

// enterAside is enter where no call is timed on the fast path.
func enterAside(site *Site) word {
	if entryPath < pathTrace {
		return enterSlowly(site, 0, detourStart())
	}
	g := getg()
	if s := findState(g); s == nil || !s.muted || s.id != goidOf(g) {
		countNested(uint32(idOf(site.counter)))
	}
	return nil
}

// exit ends the innermost call. It takes no argument, so that deferring it needs
// no closure.
//
//go:nosplit
func exit() {
	var t uint64
	var g unsafe.Pointer
	switch {
	case path < pathTrace:
		exitSlowly(detourStart(), 0)
		return
	case useCounter:
		t, g = ticksAndG()
	default:
		t, g = uint64(nanotime()), getg()
	}
	exitAt(t, g)
}

// exitAt goes on once the clock has been read. The deferred function is its caller.
//
//go:nosplit
func exitAt(t uint64, g unsafe.Pointer) {
	m := pin(g)
	s := likelyState(g, m)
	l := s.attachment(g, m)
	if l == nil {
		if s, l = reattach(g, m, t); l == nil {
			unpin(m)
			exitSlowly(t, 1)
			return
		}
	}
	top := s.top
	switch frame := s.timedAt(top); { // in trace mode, only its Frame is there
	case isPanicking(g) || frame.Flags&(scopeFrame|longFrame) != 0 || t-l.last > longestDelta:
	case path == pathTime:
		if frame.Flags&logformat.Allocating != 0 && !l.passAllocations(s) {
			break
		}
		y, ticks := l.tallyOf(frame.Site), int64(t-frame.Start)
		if y == nil || ticks < 0 || !y.addUp(frame, ticks) {
			break
		}
		*s.outermosts.of(frame.Site) = uint32(frame.Below)
		frame.Site = 0
		s.top, l.last = top-timedSize, t
		*counterAt(l.counts, 0) = t
		unpin(m)
		return
	default:
		chunk, delta, site := l.chunk, t-l.last, frame.Site
		commit := chunk.Commit
		if site >= logformat.ShortSites || uint32(commit) >= l.capacity {
			break
		}
		putWord(chunk, commit, logformat.ExitBit|site<<logformat.DeltaBits|uint32(delta))
		frame.Site = 0
		s.top, l.last = top-plainSize, t
		unpin(m)
		return
	}
	unpin(m)
	exitSlowly(t, 1)
}

// putWord adds an event to a chunk that has that Commit, and room.
//
//go:nosplit
func putWord(chunk *logformat.Chunk, commit uint64, event uint32) {
	*wordAt(chunk, uint32(commit)) = event
	chunk.Commit = commit + uint64(event)<<32 + 1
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
		return enterSlowly(site, systemFrame, detourStart())
	}
	g := getg()
	s := findState(g)
	if s == nil || s.id != goidOf(g) || !s.admitsSystem() || site.enter(site) == nil {
		return nil
	}
	s.at(s.top).Flags |= systemFrame
	return yes()
}

func (s *stack) admitsSystem() bool { return s.top > 0 && s.at(s.top).Flags&systemFrame == 0 }
