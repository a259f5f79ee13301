package critical

import (
	"math"
	"math/bits"
	"slices"

	"github.com/instrument/instrument/internal/analysis/graph"
)

// In a convoy each goroutine is woken by the one before it, which was waiting too, so a path is a relay through
// thousands of goroutines. Some of those waits are posts, each with a level that its number decides, as in a
// skip list. A leg is the sum of the path from one post to the next whose level is as high.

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

// A leg is where a walk from a post comes to, and what it adds on the way.
type leg struct {
	position
	steps      []Step
	sums       []int64
	latestWait int64 // see openLeg
}

// An openLeg is one that the walk is on.
type openLeg struct {
	post    graph.SegmentID
	level   int
	before  []int64 // the walk's sums at the post
	receipt int64   // and its lastReceipt there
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
			l, known := w.legs[here.at]
			if receipt := w.lastReceipt(here.to); !known {
				r.open = append(r.open, openLeg{here.at, level, w.Times.values(), receipt, math.MinInt64})
			} else if l.to >= from && l.latestWait <= from && l.to > receipt {
				for i, step := range l.steps {
					w.addSkipped(step, l.sums[i])
				}
				began, next, skipped = l.latestWait, l.position, true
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
	n := len(r.open) - 1
	open := r.open[n]
	if r.open = r.open[:n]; n > 0 {
		r.open[n-1].latestWait = max(r.open[n-1].latestWait, open.latestWait)
	}
	if here.to <= open.receipt {
		return
	}
	// Steps are in the order of their first use, so those from before the post come first.
	sums := w.Times.values()
	for i, before := range open.before {
		sums[i] -= before
	}
	w.legs[open.post] = leg{here, slices.Clone(w.Times.Keys), sums, open.latestWait}
	w.grow(len(sums))
}
