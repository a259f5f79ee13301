package recorder

import (
	"runtime"
	"unsafe"
)

// Only running time may be taken out as the probes' cost. With hooks a detour
// is never descheduled. Without them it can be, and then reports no overhead.

// A turn changes whenever the goroutine has had to wait for a P.
type turn struct {
	proc, tick uint32
}

// yields stands in for the scheduler's count where the layout is unknown. It may miss some.
var yields uint32

func yield() {
	yields++
	runtime.Gosched()
}

//go:noinline
//go:nosplit
func currentTurn() turn {
	switch {
	case hooked:
		return turn{}
	case !layoutKnown:
		return turn{tick: yields}
	}
	m := threadOf(getg())
	return turn{procOf(m), *(*uint32)(unsafe.Add(*(*unsafe.Pointer)(unsafe.Add(m, offsetP)), offsetSchedTick))}
}

// startDetour returns when a detour counts as having begun. Its probe read the
// clock at began, but the goroutine may have been preempted since.
func (s *goroutine) startDetour(began uint64) uint64 {
	if began == 0 { // count mode
		return 0
	}
	s.turn = currentTurn()
	// Where the layout is unknown, just finding the goroutine takes longer than that.
	if t := now(); layoutKnown && t-began > 8*noticeable || began < s.resumedAt {
		began = t
	}
	if g := getg(); followed(g) == s && trackedOf(g).Regions == 0 {
		owed := s.owed
		began = s.catchUp(g, began)
		// Naming a sample's stack is part of this detour, so that time must not count as overhead twice.
		thread := threadStateOf(g)
		thread.Away, s.owed = thread.Away-min(s.owed-owed, thread.Away), owed
	}
	return began
}

// spentSince returns the ticks from began until t if the goroutine ran all along, and else 0.
func (s *goroutine) spentSince(began, t uint64) uint64 {
	if current := currentTurn(); current != s.turn {
		s.turn = current
		return 0
	}
	spent := max(t, began) - began
	if hooked { // overhead is not the goroutine's own running, whether or not the kernel ran the thread
		goAway(threadStateOf(getg()), spent)
	}
	return spent
}
