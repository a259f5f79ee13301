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
	position   // where a leg ends; of a block, only the time of its end is set
	times      []stepTime
	senders    taskRange
	latestWait int64 // of a leg; see openLeg
}

type stepTime struct {
	step Step
	time int64
}

// A taskRange holds the tasks of some requests, and perhaps others.
type taskRange struct{ least, most graph.TaskID }

var noTasks = taskRange{math.MaxInt64, math.MinInt64}

func (r *taskRange) has(task graph.TaskID) bool { return r.least <= task && task <= r.most }

func (r *taskRange) include(more taskRange) {
	r.least, r.most = min(r.least, more.least), max(r.most, more.most)
}

type digests struct {
	byLast     map[graph.SegmentID]digest // by the segment that ends the block, or by the negative of a leg's post
	leastLevel uint8                      // leastDigested, but in tests
	keys       int                        // the size of all of them
	sweepAt    int                        // the size at which to drop those that are too old
	spare      []*walk
	depth      int
}

// leastLevelOf is lower for a lock, each of whose segments is a walk through a holder's.
func (all *digests) leastLevelOf(who graph.Goroutine) uint8 {
	if who.ID == 0 {
		return min(all.leastLevel, 2)
	}
	return all.leastLevel
}

// skipBlock adds the block that a segment ends, if it lies between two times. It returns where the walk goes on.
func (w *walk) skipBlock(who graph.Goroutine, at graph.SegmentID, from, to int64) (next graph.SegmentID, rest int64, skipped bool) {
	s, all := w.graph.At(at), &w.digests
	if next = s.Skip; s.Level < all.leastLevelOf(who) || next == graph.Nowhere || s.To != to || all.depth == maxDigestDepth {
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
	if d.senders.has(w.request) {
		return 0, 0, false
	}
	w.addDigest(&d)
	return next, rest, true
}

func (w *walk) addDigest(d *digest) {
	for _, spent := range d.times {
		if spent.time != 0 {
			w.Times.add(w.atCaller(spent.step), spent.time)
			w.stalls = 0
		}
	}
	w.senders.include(d.senders)
}

func (w *walk) stepTimes() []stepTime {
	times := make([]stepTime, len(w.Times.Keys))
	for i, step := range w.Times.Keys {
		times[i] = stepTime{step, w.Times.Of(step)}
	}
	return times
}

// digest walks a block as if for no request.
func (f *Finder) digest(who graph.Goroutine, at graph.SegmentID) digest {
	var w *walk
	all := &f.digests
	if n := len(all.spare) - 1; n >= 0 {
		w, all.spare = all.spare[n], all.spare[:n]
	} else {
		w = &walk{Finder: f, own: graph.Goroutine{Process: -1}, inOwnWait: true}
	}
	w.senders = noTasks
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
	d := digest{position: position{to: last.To}, times: w.stepTimes(), senders: w.senders}
	w.Times.clear()
	all.spare, all.depth = append(all.spare, w), all.depth-1
	return d
}

// addWhole adds the path through all of one segment.
func (w *walk) addWhole(who graph.Goroutine, at graph.SegmentID) {
	s := *w.graph.At(at)
	if s.Ending == graph.Woken {
		waker, within := w.graph.Waker(at)
		w.explain(&s, waker, within, s.From)
		return
	}
	if s.Ending == graph.Delivered {
		w.delivery(position{who, at, s.To}, &s, s.From, false)
		return
	}
	if s.Ending == graph.Received {
		w.isOwnSend(s.Work(), who) // which notes the sender
	}
	w.addPlain(who, &s, s.From, s.To)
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
