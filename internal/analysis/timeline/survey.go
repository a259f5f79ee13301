package timeline

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/instrument/instrument/internal/analysis/arrows"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A Scale bounds the memory of a survey, and the time and size of each picture.
type Scale struct {
	Survey, Picture int   // the calls and waits that each holds, besides four times as many previews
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
	first atomic.Int64 // the time of its earliest event; a flight recorder has overwritten all from start until then
}

// NewSurvey reads nothing. Until Fill has ended, pictures of wide windows lack their later part.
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
	v.sketcher = newSketcher(newSketch(newRoster(16), v.start, v.end, budgetFor(scale.Survey), leastSlices, math.MaxInt64))
	v.first.Store(v.start)
	v.reserve(v.calls)
	return v, nil
}

// Blank returns a timeline that has the survey's start and end, and holds nothing.
func (v *Survey) Blank() *Timeline {
	s := newSketch(newRoster(0), v.start, v.start, Budget{}, 1, 1)
	return v.describe(v.lay(s, nil), s)
}

// Fill reads the logs once.
func (v *Survey) Fill(ctx context.Context) error {
	err := v.sel.ScanInOrder(ctx, v.callCollector, v.waitCollector)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.done = err == nil; v.done {
		markBusy(v.groups)
		first := v.end
		for i := range v.spans {
			first = min(first, v.spans[i].start)
		}
		for i := range v.previews {
			first = min(first, v.previews[i].start)
		}
		for i := range v.marks {
			first = min(first, v.marks[i].time)
		}
		v.first.Store(max(v.start, first))
	}
	return err
}

// Picture returns the timeline of a window. Its To says how much of that it covers. Calls may overlap each other and Fill.
func (v *Survey) Picture(ctx context.Context, from, to int64) (*Timeline, error) {
	from = min(max(from, v.start), v.end)
	to = min(max(to, from), v.end)
	v.mu.Lock()
	count := v.estimate(from, to)
	if tooNarrow := v.done && (to-from)/leastSlices < max(v.threshold, v.slice()); count > v.scale.Read && !tooNarrow {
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
	creators := arrows.Creators{}
	if err := sel.ScanInOrder(ctx, k.callCollector, k.waitCollector, creators.Collector); err != nil {
		return nil, err
	}
	stops := k.stops
	if done {
		v.countAsWhole(k.roster)
		stops = v.stops
	}
	l := v.lay(k.sketch, stops)
	if k.threshold == 0 && (k.sawStart || k.arrowEnds.Of > 0 || sel.From == 0) {
		if _, err := arrows.Find(ctx, sel, arrows.Options{Creators: creators}, l.addArrow); err != nil {
			return nil, err
		}
	}
	return v.describe(l, k.sketch), nil
}

// estimate returns about how many calls and waits a window has. It stops counting once they are too many to read.
func (v *Survey) estimate(from, to int64) int64 {
	if !v.done {
		return int64(float64(v.calls) * float64(to-from+1) / float64(v.end-v.start+1))
	}
	var count float64
	for i := 0; i < len(v.previews) && count <= float64(v.scale.Read+1); i++ {
		if c := &v.previews[i]; c.start <= to && c.end >= from {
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

// seed returns a sketcher for a window, which already holds the survey's spans there, and the least length of those spans.
func (v *Survey) seed(from, to, count int64) (*sketcher, int64) {
	k := newSketcher(newSketch(newRoster(256), from, to, budgetFor(v.scale.Picture), leastSlices, mostSlices))
	if v.done && count > 2*int64(v.scale.Picture) {
		k.threshold = k.finest
	} else {
		k.reserve(count)
	}
	if k.outline = !v.done; k.outline {
		return k, 0
	}
	k.below, k.whole = v.threshold, v.roster
	groups := map[int32]int32{}
	for i := range v.spans {
		if !k.overlaps(v.spans[i].start, v.spans[i].end) {
			continue
		}
		one := v.spans[i]
		if _, known := groups[one.group]; !known {
			groups[one.group] = k.join(v.groups[one.group])
		}
		one.group, one.serial = groups[one.group], 0
		k.addSpan(&one)
		k.makeRoom()
	}
	return k, v.threshold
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
	s := newSketch(v.roster, from, to, budgetFor(v.scale.Picture), leastSlices, mostSlices)
	s.threshold, s.shift = max(s.finest, v.threshold), max(s.shift, v.shift)
	for i := range v.previews {
		if c := &v.previews[i]; s.overlaps(c.start, c.end) {
			s.addPreview(c.row, c.start, c.end, c.count, c.time)
		}
	}
	for i := range v.spans {
		if one := &v.spans[i]; s.overlaps(one.start, one.end) {
			s.addSpan(one)
		}
	}
	s.makeRoom()
	for i := range v.marks {
		if m := &v.marks[i]; s.overlaps(m.time, m.time) {
			s.addMark(m)
		}
	}
	t := v.describe(v.lay(s, v.stops), s)
	if t.Sampled = t.Sampled || v.sampled(); !v.done {
		t.To = min(max(v.reached, from), to)
	}
	return t
}

func (v *Survey) lay(s *sketch, stops []stop) *layout {
	l := newLayout(v.sel, s, s)
	l.addStops(stops, s.from, s.to, v.scale.Picture/4)
	return l
}

func (v *Survey) describe(l *layout, s *sketch) *Timeline {
	t := l.timeline(s, s)
	t.Start, t.End, t.Sampled = v.first.Load(), v.end, s.sampled()
	return t
}
