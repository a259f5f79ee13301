package recorder

import (
	"github.com/instrument/instrument/internal/logformat"
)

// With INSTRUMENT_KEEP=slow, the calls of a site that has the option slow are watched.
// They take the slow path at both ends, at no cost to other sites: the site's state
// lies beyond every lane's fastSites, and its frames are marked as long from the start.

// watchedSites is added to the id in such a site's state.
const watchedSites = logformat.MaxSites

// slowAfter holds, by id, the ticks from which a call is slow, or 0.
var slowAfter [logformat.MaxSites]float32

// stateFor returns the state of a new site. The caller holds file's lock.
func stateFor(id uint32, descriptor logformat.Fields) *byte {
	if keeper.record == nil || id == logformat.MaxSites-1 {
		return &siteIDs[id]
	}
	nanos := descriptor.Int(logformat.Slow)
	if nanos == 0 || descriptor.Get("class") == string(logformat.LoopBody) {
		return &siteIDs[id]
	}
	// The length of a tick is not yet known exactly, and it is better to keep too much.
	ticks := 0.995 * float64(nanos)
	if first, last := file.status.First, file.status.Last; useCounter && last.Nanos > first.Nanos {
		ticks *= float64(last.Ticks-first.Ticks) / float64(last.Nanos-first.Nanos)
	}
	slowAfter[id] = float32(max(ticks, 1))
	return &siteIDs[watchedSites+id]
}

// number is id, also for a site that is watched.
func (s *Site) number() uintptr {
	if id := s.id() - watchedSites; id < logformat.MaxSites {
		return id
	}
	return s.id()
}

// A watch shows an open call to the keeper. A goroutine has one for each level of watched calls.
type watch struct {
	start  uint64 // 0 while it is unused
	stores uint64 // keeper.stores at the start
	frame  uintptr

	level        int
	outer, inner *watch
	next         *watch // among those of all goroutines
}

// maxWatches bounds the watches that recursion makes. Deeper calls are judged only as they end.
const maxWatches = 8

// watchEntry follows the entry, at t, of a call in trace mode.
func (s *goroutine) watchEntry(id uint32, t uint64) {
	if slowAfter[id] == 0 {
		return
	}
	s.at(s.top).Flags |= longFrame
	if s.watch == nil {
		s.watch = new(watch) // stands for no call
	}
	if s.watch.level == maxWatches {
		return
	}
	if s.watch.inner == nil {
		file.acquire()
		keeper.watches = &watch{level: s.watch.level + 1, outer: s.watch, next: keeper.watches}
		s.watch.inner = keeper.watches
		file.release()
	}
	s.watch = s.watch.inner
	s.watch.start, s.watch.stores, s.watch.frame = t, keeper.stores, s.top
}

// watchExit precedes the exit, at t, of the innermost call.
func (s *goroutine) watchExit(t uint64) {
	frame := *s.at(s.top)
	least := slowAfter[frame.Site%logformat.MaxSites]
	if least == 0 || s.watch == nil {
		return
	}
	w := s.watch
	if t > frame.Start && float32(t-frame.Start) >= least {
		file.acquire()
		chunks := 0
		if w.frame == s.top {
			chunks = int(min(keeper.stores-w.stores, 1<<30))
		}
		keeper.addSlowCall(frame.Start, t, chunks)
		file.release()
	}
	// Only now, so that the call's chunks are never without protection.
	if w.frame == s.top {
		w.start, s.watch = 0, w.outer
	}
}
