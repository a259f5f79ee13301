package advise

import (
	"cmp"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/stuck"
	"github.com/instrument/instrument/internal/read/trace"
)

// With fewer samples than this, all of them may be in one callee of a loop by chance.
const leastSpinSamples = 10

// A spinner is a goroutine that was computing when the log ends. Its figures are since its last wait.
type spinner struct {
	trace.Goroutine
	leftBehind     bool // the program ended itself without it
	since, samples int64
	at             map[trace.BacktraceID]int64 // how many samples
}

// computes is true of the states that a goroutine is put in without asking to wait.
func computes(state trace.State) bool {
	return state == trace.Running || state == trace.Runnable || state == trace.GC || state == trace.Descheduled
}

func (s *spinner) read(events []trace.Event, batch *trace.Batch, source *calls.Source) {
	for _, e := range events {
		switch e.Kind {
		case trace.Start, trace.Wait:
			// A loop may take a lock, and that is no progress.
			if state := batch.Details[e.Index].Pause.State; e.Kind == trace.Start || !computes(state) && state != trace.Lock {
				s.since, s.samples = e.Time, 0
				clear(s.at)
			}
		case trace.Noted:
			fact := &batch.Facts[e.Index]
			if at := source.Backtrace(fact.Backtrace).At; fact.Kind == trace.Ran && !fact.Flag && at != nil && !at.Standard {
				s.samples++
				s.at[fact.Backtrace]++
			}
		}
	}
}

// loop returns the most sampled line of the innermost function that all samples are inside, and the places of the samples.
func (s *spinner) loop(source *calls.Source) (at model.Place, inside []model.Place) {
	lines, places := map[string]tally{}, tally{}
	for id, samples := range s.at {
		places[placeOf(source.Backtrace(id).At)] += samples
		seen := map[string]bool{}
		for _, frame := range source.Backtrace(id).Frames {
			if !seen[frame.Function] && !frame.Standard {
				seen[frame.Function] = true
				addTo(lines, frame.Function, placeOf(frame), samples)
			}
		}
	}
	for _, frame := range source.Backtrace(slices.Min(slices.Collect(maps.Keys(s.at)))).Frames {
		if line, samples := lines[frame.Function].top(); samples == s.samples {
			return line, slices.SortedFunc(maps.Keys(places), func(a, b model.Place) int { return cmp.Compare(a.String(), b.String()) })
		}
	}
	return model.Place{}, nil
}

// spinners returns those of some goroutines that have enough samples, the longest first. That takes a pass.
func (d *dataset) spinners(all map[uint64]*spinner) []*spinner {
	if len(all) == 0 || d.process.Truncated {
		return nil
	}
	d.succeeds(d.source.EachStretch(d.ctx, trace.Window{Everyone: true, Facts: true}, func(who trace.Goroutine, events []trace.Event, batch *trace.Batch) error {
		if s := all[who.ID]; s != nil {
			s.Parent = cmp.Or(s.Parent, who.Parent)
			s.read(events, batch, d.source)
		}
		return nil
	}))
	maps.DeleteFunc(all, func(_ uint64, s *spinner) bool { return s.samples < leastSpinSamples })
	return slices.SortedFunc(maps.Values(all), func(a, b *spinner) int { return cmp.Or(cmp.Compare(a.since, b.since), cmp.Compare(a.ID, b.ID)) })
}

// An overdueCall is still open, and has lasted far longer than is usual for its function.
type overdueCall struct {
	model.OpenCall
	usual int64
	at    *model.Place // where its goroutine waits
}

// overdueCalls returns the outermost of each goroutine that has any.
func (d *dataset) overdueCalls() map[uint64]*overdueCall {
	const leastCalls, factor, leastTime = 10, 100, 100e6
	usual, overdue := map[string]int64{}, map[uint64]*overdueCall{}
	for _, f := range d.report.Functions {
		if f.Outermost >= leastCalls {
			usual[f.Name] = f.P50.Value
		}
	}
	for _, open := range d.report.Open {
		for _, call := range open.Calls {
			if median, known := usual[call.Name]; known && call.Duration > max(leastTime, factor*median) {
				overdue[open.Goroutine] = &overdueCall{call, median, open.At}
				break
			}
		}
	}
	return overdue
}

func (d *dataset) overdueRecord(call *overdueCall) starlark.Value {
	if call == nil {
		return starlark.None
	}
	at := starlark.Value(starlark.None)
	if call.at != nil {
		at = d.placeRecord(*call.at)
	}
	return record("overdue", starlark.StringDict{"name": starlark.String(d.short(call.Name)), "time": seconds(call.Duration), "usual": seconds(call.usual), "at": at})
}

func spinnerRecords(d *dataset) starlark.Value {
	// After a signal, the main goroutine is still waiting for the work.
	exited := d.process.Ended && slices.ContainsFunc(d.source.Activities, func(a trace.Activity) bool { return calls.IsMain(a.Goroutine) && a.State == trace.Running })
	timedOut := slices.ContainsFunc(d.source.Activities, func(a trace.Activity) bool { return stuck.IsTestAlarm(a.Goroutine) })
	overdue, suspects := d.overdueCalls(), map[uint64]*spinner{}
	for _, a := range d.source.Activities {
		at := d.source.Backtrace(a.Backtrace).At
		leftBehind := exited && !calls.IsMain(a.Goroutine) && (at == nil || !at.Standard)
		if computes(a.State) && (leftBehind || timedOut || len(overdue) > 0) {
			suspects[a.Goroutine.ID] = &spinner{Goroutine: a.Goroutine, leftBehind: leftBehind, at: map[trace.BacktraceID]int64{}}
		}
	}
	var records []starlark.Value
	for _, s := range d.spinners(suspects) {
		if at, inside := s.loop(d.source); at.File != "" {
			records = append(records, record("spinner", starlark.StringDict{
				"at": d.placeRecord(at), "inside": listOf(inside, d.placeRecord), "goroutine": starlark.MakeUint64(s.ID),
				"time": seconds(d.source.Elapsed - s.since), "samples": integer(s.samples),
				"overdue": d.overdueRecord(cmp.Or(overdue[s.ID], overdue[s.Parent])), "left_behind": starlark.Bool(s.leftBehind), "timed_out": starlark.Bool(timedOut),
			}))
		}
	}
	return starlark.NewList(records)
}
