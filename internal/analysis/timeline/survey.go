package timeline

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/causal"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A Scale bounds the memory of a survey, and the time and size of each picture.
type Scale struct {
	Survey, Picture int   // the calls and waits that each holds, or a quarter of the previews
	Read            int64 // a window with no more calls is read from the logs, however wide it is
}

// StandardScale keeps a survey near 150 MB, and a picture near a tenth of a second.
func StandardScale() Scale { return Scale{Survey: 500_000, Picture: 40_000, Read: 200_000} }

// A picture that is thinned has from leastSlices to mostSlices.
const leastSlices, mostSlices = 128, 512

// A Survey makes the timeline of any window quickly, whatever the size of the logs. It holds a
// sketch of all of them. A wide window is drawn from that. A narrow one is read through the
// logs' index, and takes from the sketch only the long calls and waits that such a reading cannot time.
type Survey struct {
	sel        *calls.Selection
	scale      Scale
	start, end int64
	calls      int64
	*sketcher
	done  bool
	first atomic.Int64 // the start of what it holds, which in a flight recording is long after start
}

// NewSurvey reads nothing. Until Run has ended, pictures of wide windows lack their later part.
func NewSurvey(input *calls.Input, query calls.Query, scale Scale) (*Survey, error) {
	query.Landmarks = true
	sel, err := input.Select(query)
	if err != nil {
		return nil, err
	}
	v := &Survey{sel: sel, scale: scale, start: math.MaxInt64}
	for _, p := range sel.Processes {
		if p.Mode == model.ModeTrace {
			v.start, v.end, v.calls = min(v.start, p.Offset), max(v.end, p.Offset+p.Elapsed), v.calls+p.Calls-p.LostCalls
		}
	}
	v.end = min(v.end, cmp.Or(int64(sel.To), math.MaxInt64))
	v.start = min(max(v.start, int64(sel.From)), v.end)
	v.sketcher = newSketcher(newSketch(newRoster(16), v.start, v.end, scale.Survey, math.MaxInt64, leastSlices))
	v.first.Store(v.start)
	v.reserve(v.calls)
	return v, nil
}

// Blank returns a timeline that has the survey's start and end, and holds nothing.
func (v *Survey) Blank() *Timeline {
	s := newSketch(newRoster(0), v.start, v.start, 0, 1, 1)
	return v.describe(v.lay(s, nil), s)
}

// Run reads the logs once.
func (v *Survey) Run(ctx context.Context) error {
	err := v.sel.ScanInOrder(ctx, v.Collector)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.done = err == nil; v.done {
		markBusy(v.groups)
		first := v.end
		for i := range v.spans {
			first = min(first, v.spans[i].start)
		}
		for i := range v.cells {
			first = min(first, v.cells[i].start)
		}
		for i := range v.notes {
			first = min(first, v.notes[i].time)
		}
		v.first.Store(max(v.start, first))
	}
	return err
}

// Picture returns the timeline of a window. Its To says how much of that it covers. Calls may overlap each other and Run.
func (v *Survey) Picture(ctx context.Context, from, to int64) (*Timeline, error) {
	from = min(max(from, v.start), v.end)
	to = min(max(to, from), v.end)
	v.mu.Lock()
	count := v.estimate(from, to)
	if tooNarrow := v.done && (to-from)/leastSlices < v.grain; count > v.scale.Read && !tooNarrow {
		defer v.mu.Unlock()
		return v.extract(from, to), nil
	}
	k, margin := v.seed(from, to, count)
	done := v.done
	v.mu.Unlock()

	// A call that is shorter than the margin is whole in what is read.
	query := v.sel.Query
	query.From, query.To = time.Duration(max(from-margin, int64(query.From))), time.Duration(max(1, min(to+margin, v.end)))
	query.Outline, query.Progress = true, nil
	sel, err := v.sel.Select(query)
	if err != nil {
		return nil, err
	}
	creators := causal.Creators{}
	if err := sel.ScanInOrder(ctx, k.Collector, creators.Collector); err != nil {
		return nil, err
	}
	stops := k.stops
	if done {
		v.countAsWhole(k.roster)
		stops = v.stops
	}
	b := v.lay(k.sketch, stops)
	if k.grain == 0 && (len(k.created) > 0 || k.arrowEnds > 0 || sel.From == 0) {
		var links causal.Matcher
		defer links.Close()
		if err := links.Scan(ctx, sel, creators, nil); err != nil {
			return nil, err
		}
		if sel.From > 0 {
			b.created, b.linksFrom = k.created, int64(sel.From)
		}
		if err := links.Match(ctx, b.addLink); err != nil {
			return nil, err
		}
	}
	return v.describe(b, k.sketch), nil
}

// estimate returns about how many calls and waits a window has. It stops counting once they are too many to read.
func (v *Survey) estimate(from, to int64) int64 {
	if !v.done {
		return int64(float64(v.calls) * float64(to-from+1) / float64(v.end-v.start+1))
	}
	var count float64
	for i := 0; i < len(v.cells) && count <= float64(v.scale.Read+1); i++ {
		if c := &v.cells[i]; c.start <= to && c.end >= from {
			count += float64(c.count) * float64(min(c.end, to)-max(c.start, from)+1) / float64(c.end-c.start+1)
		}
	}
	for i := range v.spans {
		if one := &v.spans[i]; one.start <= to && one.end >= from {
			count++
		}
	}
	return int64(count)
}

// seed returns a sketcher for a window that has its long spans already, and their least length.
func (v *Survey) seed(from, to, count int64) (*sketcher, int64) {
	k := newSketcher(newSketch(newRoster(256), from, to, v.scale.Picture, mostSlices, leastSlices))
	k.created = map[goroutineKey]int64{}
	if v.done && count > 2*int64(v.scale.Picture) {
		k.coarsen(k.finest)
	} else {
		k.reserve(count)
	}
	if k.outline = !v.done; k.outline {
		return k, 0
	}
	k.below, k.whole = v.grain, v.roster
	groups := map[int32]int32{}
	for i := range v.spans {
		if !k.overlaps(v.spans[i].start, v.spans[i].end) {
			continue
		}
		one := v.spans[i]
		if _, known := groups[one.group]; !known {
			groups[one.group] = k.join(v.groups[one.group])
		}
		one.group = groups[one.group]
		k.addSpan(&one)
		k.makeRoom()
	}
	return k, v.grain
}

// countAsWhole gives groups the size and place that they have in the whole run, so that they stay put as the view moves.
func (v *Survey) countAsWhole(r *roster) {
	for i := range r.groups {
		if at, known := v.index[r.groups[i].key()]; known {
			r.groups[i] = v.groups[at]
		}
	}
}

// extract draws a window from the sketch alone.
func (v *Survey) extract(from, to int64) *Timeline {
	if !v.done {
		markBusy(v.groups)
	}
	s := newSketch(v.roster, from, to, v.scale.Picture, mostSlices, leastSlices)
	s.coarsen(max(s.finest, v.grain))
	for i := range v.cells {
		if c := &v.cells[i]; s.overlaps(c.start, c.end) {
			s.addCell(c.row, c.start, c.end, c.count, c.time)
		}
	}
	for i := range v.spans {
		if one := &v.spans[i]; s.overlaps(one.start, one.end) {
			s.addSpan(one)
		}
	}
	s.makeRoom()
	for _, n := range v.notes {
		if s.overlaps(n.time, n.time) {
			s.addNote(n)
		}
	}
	t := v.describe(v.lay(s, v.stops), s)
	if t.Sampled = t.Sampled || v.noteGap > 1; !v.done {
		t.To = min(max(v.reached, from), to)
	}
	return t
}

// lay gives a sketch's contents their lanes.
func (v *Survey) lay(s *sketch, stops []stop) *builder {
	b := &builder{sel: v.sel, laneSet: newLaneSet(nil), previews: &previewSet{}}
	groups := map[int32]int32{}
	laneOf := func(w who, time int64) int32 {
		group, known := groups[w.group]
		if !known {
			group = int32(len(b.groups))
			groups[w.group], b.groups = group, append(b.groups, s.groups[w.group])
			b.groups[group].Goroutines = max(1, b.groups[group].Goroutines)
		}
		g := goroutine{lane: lane{id: w.id, parent: w.parent, start: time, group: group}, key: s.keyOf(w), index: -1}
		if w.id == 0 {
			return b.sharedLane(&g)
		}
		if g.index = b.laneOf(g.key); s.shares(g.key) {
			g.kind = partialLane
		}
		at := b.ownLane(&g)
		b.lanes[at].start = min(b.lanes[at].start, time)
		return at
	}
	b.calls, b.previews.all = make([]call, 0, len(s.spans)), make([]preview, 0, len(s.cells))
	for i := range s.spans {
		if one := &s.spans[i]; one.level != waitLevel {
			b.calls = append(b.calls, call{one.start, one.end, one.duration, one.self, one.usage, laneOf(one.who, one.start), one.level, one.site, one.flags})
		}
	}
	for i := range s.cells {
		if c := &s.cells[i]; c.level != waitLevel {
			w := who{id: c.id, group: c.group}
			w.parent = s.own[s.keyOf(w)].parent
			b.previews.all = append(b.previews.all, preview{previewKey{laneOf(w, c.start), c.level, c.site, 0}, c.start, c.end, c.count, c.time})
		} else if c.id == 0 {
			// They complete the states of the group as a whole.
			b.waits = append(b.waits, wait{start: c.start, end: c.end, count: c.count, time: c.time, lane: laneOf(who{group: c.group}, c.start), state: c.site})
		}
	}
	byRow := func(x, y call) int {
		return cmp.Or(cmp.Compare(x.lane, y.lane), cmp.Compare(x.level, y.level), cmp.Compare(x.start, y.start), cmp.Compare(x.end, y.end))
	}
	slices.SortFunc(b.calls, byRow)
	slices.SortStableFunc(s.notes, func(x, y note) int { return cmp.Compare(x.time, y.time) })
	for _, n := range s.notes {
		n.lane = laneOf(n.who, n.time)
		latest := call{lane: n.lane, level: n.level - 1, start: n.time, end: math.MaxInt64}
		at := sort.Search(len(b.calls), func(i int) bool { return byRow(b.calls[i], latest) > 0 }) - 1
		if at >= 0 && b.calls[at].lane == n.lane && b.calls[at].level == latest.level && b.calls[at].end >= n.time {
			n.call = int32(at)
		}
		b.marks = append(b.marks, n.mark)
	}
	b.addWaits(s)
	b.addStops(stops, s.from, s.to, v.scale.Picture/4)
	return b
}

func (v *Survey) describe(b *builder, s *sketch) *Timeline {
	t := b.timeline()
	t.Start, t.End, t.From, t.To = v.first.Load(), v.end, s.from, s.to
	t.Threshold, t.Sampled = s.grain, s.noteGap > 1
	t.Calls = Portion{int64(len(b.calls)), int64(len(b.calls))}
	for i := range b.previews.all {
		t.Calls.Of += b.previews.all[i].calls
	}
	return t
}
