package critical

import (
	"maps"
	"math"

	"github.com/instrument/instrument/internal/analysis/graph"
)

// A request that waits behind a thousand others has all their work on its path, and
// so has each of those. Digests keep that work from being walked a thousand times.

const (
	leastDigested   = 5  // the level of the shortest block that gets a digest
	maxDigestDepth  = 32 // of digests that are being made at once
	maxDigestedKeys = 1 << 19
)

// A digest is the path through a block: a segment, and those of its goroutine back to its Skip.
// It is the same for every request that waits meanwhile, but for those whose Sends the block receives.
type digest struct {
	to      int64
	times   []stepTime
	senders taskRange
}

type stepTime struct {
	step Step
	time int64
}

// A taskRange holds the tasks of some requests, and perhaps others.
type taskRange struct{ least, most graph.TaskID }

func (r *taskRange) include(more taskRange) {
	r.least, r.most = min(r.least, more.least), max(r.most, more.most)
}

type digests struct {
	byLast     map[graph.SegmentID]digest // by the segment that ends the block
	leastLevel uint8                      // leastDigested, but in tests
	keys       int                        // the size of all of them
	sweepAt    int                        // the size at which to drop those that are too old
	spare      []*walk
	depth      int
}

// skipBlock adds the block that a segment ends, if it lies between two times. It returns where the walk goes on.
func (w *walk) skipBlock(who graph.Goroutine, at graph.SegmentID, from, to int64) (next graph.SegmentID, rest int64, skipped bool) {
	s, all := w.graph.At(at), &w.digests
	if next = s.Skip; s.Level < all.leastLevel || next == graph.Nowhere || s.To != to || all.depth == maxDigestDepth {
		return 0, 0, false
	}
	if rest = w.graph.At(next).To; rest < from {
		return 0, 0, false
	}
	d, known := all.byLast[at]
	if !known {
		d = w.digest(who, at)
		all.keep(at, d, w.graph.Floor())
	}
	if d.senders.least <= w.request && w.request <= d.senders.most {
		return 0, 0, false
	}
	for _, spent := range d.times {
		w.Times.add(spent.step, spent.time)
		w.stalls = 0
	}
	w.senders.include(d.senders)
	return next, rest, true
}

// digest walks a block as if for no request.
func (f *Finder) digest(who graph.Goroutine, at graph.SegmentID) digest {
	var w *walk
	all := &f.digests
	if n := len(all.spare) - 1; n >= 0 {
		w, all.spare = all.spare[n], all.spare[:n]
	} else {
		w = &walk{Finder: f, inOwnWait: true}
	}
	w.senders = taskRange{math.MaxInt64, math.MinInt64}
	all.depth++
	last := *f.graph.At(at)
	w.addWhole(who, at)
	for at = last.Previous; at > last.Skip; {
		s := f.graph.At(at)
		previous := s.Previous
		if next, _, skipped := w.skipBlock(who, at, graph.Always, s.To); skipped {
			previous = next
		} else {
			w.addWhole(who, at)
		}
		at = previous
	}
	d := digest{last.To, make([]stepTime, len(w.Times.Keys)), w.senders}
	for i, step := range w.Times.Keys {
		d.times[i] = stepTime{step, w.Times.Of(step)}
	}
	w.Times.clear()
	all.spare, all.depth = append(all.spare, w), all.depth-1
	return d
}

// addWhole adds the path through all of one segment.
func (w *walk) addWhole(who graph.Goroutine, at graph.SegmentID) {
	switch s := *w.graph.At(at); s.Ending {
	case graph.Woken:
		waker, within := w.graph.Waker(who, at)
		w.back(waker, within, s.From, s.To, s.Name)
	case graph.Received:
		w.isOwnSend(s.Work(), who) // which notes the sender
		fallthrough
	case graph.Plain, graph.Returned:
		w.emit(who, stepOf(s.Name, State(s.State)), s.From, s.To)
	}
}

// keep stores a digest. Now and then it drops those that end before the graph's floor, and any that are too many.
func (all *digests) keep(at graph.SegmentID, d digest, floor int64) {
	if all.keys += 1 + len(d.times); all.keys > all.sweepAt {
		all.keys = 0
		maps.DeleteFunc(all.byLast, func(_ graph.SegmentID, d digest) bool {
			needless := d.to < floor || all.keys > maxDigestedKeys/2
			if !needless {
				all.keys += 1 + len(d.times)
			}
			return needless
		})
		all.sweepAt = 2*all.keys + 1<<12
	}
	all.byLast[at] = d
}
