package critical

import (
	"math"
	"math/bits"

	"github.com/instrument/instrument/internal/analysis/graph"
)

// In a convoy each goroutine is woken by the one before it, which was waiting too, so a path is a relay through
// thousands of goroutines. Some of those waits are posts, each with a level that its number decides, as in a
// skip list. A leg is the digest of the path from one post to the next whose level is as high.

const (
	leastPost = 3 // the level of the lowest post
	leastHops = 8 // a shorter relay is not worth any legs
)

// A position is where a walk stands: in a segment of a goroutine, at a time.
type position struct {
	who graph.Goroutine
	at  graph.SegmentID
	to  int64
}

// An openLeg is one that the walk is on.
type openLeg struct {
	post    graph.SegmentID
	level   int
	before  []stepTime // the walk's times at the post
	senders taskRange  // and the senders that it had seen
	// latestWait is when the last of its waits began. A walk that goes back further leaves the relay there.
	latestWait int64
}

// A relay follows a walk from waker to waker.
type relay struct {
	hops int
	open []openLeg // the highest first
}

func levelOf(at graph.SegmentID) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	mixed := uint64(at) * goldenRatio
	return bits.LeadingZeros64((mixed ^ mixed>>32) * goldenRatio)
}

// pass is for a wait that began at a time, and so covers all that is left of the walk. If a known leg
// starts there, it adds that, and returns where the walk goes on.
func (r *relay) pass(w *walk, here position, began, from int64) (next position, skipped bool) {
	if r.hops++; r.hops > leastHops {
		if level := levelOf(here.at); level >= leastPost {
			for len(r.open) > 0 && r.open[len(r.open)-1].level <= level {
				r.finish(w, here)
			}
			leg, known := w.digests.byLast[-here.at]
			if known && leg.to >= from && leg.latestWait <= from && !leg.senders.has(w.request) {
				w.addDigest(&leg)
				began, next, skipped = leg.latestWait, position{leg.who, leg.at, leg.to}, true
			} else if !known {
				r.open = append(r.open, openLeg{here.at, level, w.stepTimes(), w.senders, math.MinInt64})
				w.senders = noTasks
			}
		}
	}
	if n := len(r.open) - 1; n >= 0 {
		r.open[n].latestWait = max(r.open[n].latestWait, began)
	}
	return next, skipped
}

// finish keeps the lowest open leg, which ends here.
func (r *relay) finish(w *walk, here position) {
	leg := r.open[len(r.open)-1]
	if !w.senders.has(w.request) {
		// Steps are in the order of their first use, so those from before the post come first.
		times := w.stepTimes()
		for i, before := range leg.before {
			times[i].time -= before.time
		}
		w.digests.keep(-leg.post, digest{here, times, w.senders, leg.latestWait}, w.graph.Floor())
	}
	r.drop(w)
}

func (r *relay) drop(w *walk) {
	n := len(r.open) - 1
	if w.senders.include(r.open[n].senders); n > 0 {
		r.open[n-1].latestWait = max(r.open[n-1].latestWait, r.open[n].latestWait)
	}
	r.open = r.open[:n]
}
