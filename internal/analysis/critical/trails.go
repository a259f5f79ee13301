package critical

import (
	"maps"
	"sort"

	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/requests"
)

// A request that waits behind a thousand others has all their work on its path, and so has each
// of those. Trails keep that work from being walked a thousand times: the path through a goroutine's
// segments is added up once, and any part of it is the difference between the sums at two marks.

const (
	leastMarked   = 4       // a segment of this level gets a mark
	maxTrailDepth = 32      // of trails that are being extended at once
	maxKept       = 1 << 21 // words in all marks and legs
	wordsPerEntry = 8       // what a mark or a leg takes besides its sums
)

// A trail is the path through some consecutive segments of a goroutine or a lock. It is
// the same for every request that waits meanwhile, but for those whose Sends it receives.
type trail struct {
	steps      []Step
	marks      []mark // earliest first
	since      int64  // no segment before the first mark ends after this time
	isExtended bool   // by a walk that is under way
}

// A mark has the sums of a trail's steps up to the end of a segment. It lacks the steps that came later.
type mark struct {
	at   graph.SegmentID
	to   int64
	sums []int64
}

// A trailKey has a task only for a lock, since locks have no ids.
type trailKey struct {
	who  graph.Goroutine
	lock graph.TaskID
}

// shortcuts are what walks have left for later ones.
type shortcuts struct {
	trails        map[trailKey]*trail
	legs          map[graph.SegmentID]leg // by their posts
	leastLevel    uint8                   // leastMarked, but in tests
	most          int                     // maxKept, likewise
	size, sweepAt int                     // in words
	spare         []*walk
	depth         int
}

// leastLevelOf is lower for a lock, each of whose segments is a walk through a holder's.
func (all *shortcuts) leastLevelOf(who graph.Goroutine) uint8 {
	if who.ID == 0 {
		return min(all.leastLevel, 2)
	}
	return all.leastLevel
}

// lastReceipt returns the latest time, up to a given one, at which a Send of the request may have been received.
// The request's path may turn there, so no shortcut leads past it.
func (w *walk) lastReceipt(until int64) int64 {
	switch n := sort.Search(len(w.receipts), func(i int) bool { return w.receipts[i] > until }); n {
	case 0:
		return graph.Always
	case requests.MaxReceipts:
		return until
	default:
		return w.receipts[n-1]
	}
}

// alongTrail adds the path from the end of a segment back to the first mark after a time, and returns where that is.
func (w *walk) alongTrail(here position, from int64) (next position, skipped bool) {
	s, key := *w.graph.At(here.at), trailKey{who: here.who}
	// A trail is not worth its marks for fewer segments than one skip passes.
	if from = max(from, w.lastReceipt(here.to)); s.Skip == graph.Nowhere || s.To != here.to || w.graph.At(s.Skip).To <= from {
		return here, false
	}
	if here.who.ID == 0 {
		key.lock = s.Task
	}
	t := w.trailOver(key, here, from)
	last := searchFromEnd(len(t.marks), func(i int) bool { return t.marks[i].at >= here.at })
	first := searchFromEnd(last, func(i int) bool { return t.marks[i].to > from })
	if first == last || last == len(t.marks) || t.marks[last].at != here.at {
		return here, false
	}
	before := t.marks[first]
	for i, sum := range t.marks[last].sums {
		if i < len(before.sums) {
			sum -= before.sums[i]
		}
		w.addSkipped(t.steps[i], sum)
	}
	return position{here.who, before.at, before.to}, true
}

// searchFromEnd is sort.Search for an answer that is usually near the end.
func searchFromEnd(n int, isLate func(int) bool) int {
	const near = 8
	if from := n - near; from > 0 && !isLate(from) {
		return from + sort.Search(near, func(i int) bool { return isLate(from + i) })
	}
	return sort.Search(n, isLate)
}

func (w *walk) addSkipped(step Step, time int64) {
	if time != 0 {
		w.Times.add(w.atCaller(step), time)
		w.stalls = 0
	}
}

// trailOver returns a trail, which it has made to reach from a time to a position unless it is too deep in other trails.
func (f *Finder) trailOver(key trailKey, end position, from int64) *trail {
	t := f.trails[key]
	if t == nil {
		t = &trail{}
		f.trails[key] = t
	}
	if t.isExtended || f.depth == maxTrailDepth {
		return t
	}
	// Beginning again throws work away. So a trail at least doubles when it has to begin
	// earlier, and is led across any unwanted time that is shorter than itself.
	if len(t.marks) == 0 {
		t.begin(f.graph, end.at, from)
	} else if last := t.marks[len(t.marks)-1]; from < t.since {
		end.at = max(end.at, last.at)
		t.begin(f.graph, end.at, max(f.graph.Floor(), min(from, t.since-(last.to-t.since))))
	} else if last.to < f.graph.Floor() || from-last.to > last.to-t.since {
		t.begin(f.graph, end.at, from)
	}
	if end.at > t.marks[len(t.marks)-1].at {
		f.extend(t, end)
	}
	return t
}

func (t *trail) begin(g *graph.Graph, end graph.SegmentID, since int64) {
	first := g.Back(end, since+1)
	*t = trail{marks: []mark{{at: first, to: g.At(first).To}}, since: since}
}

// extend walks from a trail's last mark to a position, as if for no request.
func (f *Finder) extend(t *trail, end position) {
	var w *walk
	if n := len(f.spare) - 1; n >= 0 {
		w, f.spare = f.spare[n], f.spare[:n]
	} else {
		w = &walk{Finder: f, own: graph.Goroutine{Process: -1}, inOwnWait: true}
	}
	last := t.marks[len(t.marks)-1]
	for i, sum := range last.sums {
		w.Times.add(t.steps[i], sum)
	}
	t.isExtended, f.depth = true, f.depth+1
	w.lay(t, end.who, last.at, end.at)
	t.isExtended, f.depth = false, f.depth-1
	w.Times.clear()
	f.spare = append(f.spare, w)
}

// lay adds the segments after one and up to another to a trail, earliest first. Skips keep the recursion shallow.
func (w *walk) lay(t *trail, who graph.Goroutine, after, at graph.SegmentID) {
	s := *w.graph.At(at)
	if s.Skip > after {
		w.lay(t, who, after, s.Skip)
		after = s.Skip
	}
	if s.Previous > after {
		w.lay(t, who, after, s.Previous)
	}
	switch s.Ending {
	case graph.Woken:
		waker, within := w.graph.Waker(at)
		w.explain(&s, waker, within, s.From)
	case graph.Delivered:
		w.delivery(position{who, at, s.To}, &s, s.From, false)
	default:
		w.addPlain(who, &s, s.From, s.To)
	}
	if s.Level >= w.leastLevelOf(who) {
		t.steps = append(t.steps, w.Times.Keys[len(t.steps):]...)
		t.marks = append(t.marks, mark{at, s.To, w.Times.values()})
		w.grow(len(t.steps))
	}
}

// grow counts a new mark or leg. Now and then it drops those that end before the graph's floor. If too many are left,
// it drops all legs and every other mark, so that the oldest marks are the furthest apart.
func (f *Finder) grow(sums int) {
	if f.size += wordsPerEntry + sums; f.size <= f.sweepAt {
		return
	}
	floor, isFull := f.graph.Floor(), f.size > f.most
	f.size = 0
	maps.DeleteFunc(f.legs, func(_ graph.SegmentID, l leg) bool { return isFull || l.to < floor })
	for _, l := range f.legs {
		f.size += wordsPerEntry + len(l.sums)
	}
	maps.DeleteFunc(f.trails, func(_ trailKey, t *trail) bool {
		f.size += t.prune(floor, isFull)
		return len(t.marks) == 0
	})
	f.sweepAt = f.size + max(f.size/2, f.most>>7)
}

// prune returns the words that are left. A trail that is being extended keeps its last mark.
func (t *trail) prune(floor int64, thins bool) (size int) {
	kept := t.marks[:0]
	for i, m := range t.marks {
		later := len(t.marks) - 1 - i
		if later == 0 && t.isExtended || m.to >= floor && (!thins || later%2 == 0 && len(t.marks) > 1) {
			kept, size = append(kept, m), size+wordsPerEntry+len(m.sums)
		}
	}
	clear(t.marks[len(kept):])
	t.marks, t.since = kept, max(t.since, floor)
	return size
}
