package timeline

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/arrows"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/analysis/totals"
)

// A Request says which timeline is wanted.
type Request struct {
	// Query holds the window, and the other filters.
	Query calls.Query
	// If Ranking.Top is set, only the first functions have their calls shown.
	Ranking totals.Ranking
	Budget  Budget
}

// Build reads a request's window twice, and shares nothing with other requests,
// which may run at once. It returns nil if the filters keep no time stamp.
func Build(ctx context.Context, input *calls.Input, request Request) (*Timeline, error) {
	sel, err := input.Select(request.Query)
	if err != nil {
		return nil, err
	}
	counted, creators := &census{bySite: make([]int64, len(sel.Sites)), candidates: map[goroutineKey]int64{}}, arrows.Creators{}
	var first *summary.Summary
	err = calls.Together(ctx, func(ctx context.Context) (err error) {
		first, err = summary.Make(ctx, sel, summary.Request{Ranking: request.Ranking})
		return err
	}, func(ctx context.Context) error {
		return sel.ScanInOrder(ctx, counted.Collector, creators.Collector)
	})
	if err != nil || counted.goroutines == 0 {
		return nil, err
	}
	if request.Ranking.Top > 0 {
		if sel, err = summary.Only(sel, first.Report.Functions); err != nil {
			return nil, err
		}
	}
	kept, waits, count := newSketchers(sel, counted, first.Report.Functions, request.Budget)
	var edges arrows.Held
	defer edges.Close()
	query := sel.Query
	query.Landmarks = true
	if sel, err = input.Select(query); err != nil {
		return nil, err
	}
	reserving := func(s *calls.Source) calls.Collector {
		// The memory is taken only now, when the jobs that shared the first pass have let go of theirs.
		if kept.spans == nil {
			kept.reserve(count)
		}
		return kept.callCollector(s)
	}
	jobs := []calls.Job{func(ctx context.Context) error { return sel.ScanInOrder(ctx, reserving, waits.waitCollector) }}
	if counted.goroutines > 1 || counted.marks > 0 {
		jobs = append(jobs, func(ctx context.Context) error {
			_, err := arrows.Find(ctx, sel, arrows.Options{Creators: creators, Keys: kept.keepsKey}, edges.Add)
			return err
		})
	}
	if err := calls.Together(ctx, jobs...); err != nil || kept.enrolled == 0 {
		return nil, err
	}
	kept.finish()
	markBusy(kept.groups)
	l := newLayout(sel, kept.sketch, waits.sketch)
	l.addStops(waits.stops, waits.from, waits.to, request.Budget.Waits)
	if err := edges.Drain(ctx, l.addArrow); err != nil {
		return nil, err
	}
	t := l.timeline(kept.sketch, waits.sketch)
	t.Start = slices.MinFunc(kept.groups, func(x, y Group) int { return cmp.Compare(x.start, y.start) }).start
	t.End, t.From, t.To, t.Whole = kept.reached, int64(sel.From), cmp.Or(int64(sel.To), kept.reached), request.Budget.Whole
	if min(counted.goroutines, count) > int64(request.Budget.WholeGoroutines) {
		t.Whole = min(t.Whole, request.Budget.WholeGoroutines)
	}
	return t, nil
}

// newSketchers returns one for the calls and marks, one for the waits, which have a budget of their own, and the number of calls.
func newSketchers(sel *calls.Selection, counted *census, functions []model.Function, budget Budget) (kept, waits *sketcher, count int64) {
	const finestSlices = 1 << 16
	count = counted.calls(sel.Only)
	thinned := count > int64(budget.Whole) || min(counted.goroutines, count) > int64(budget.WholeGoroutines)
	if thinned {
		budget.Whole = 0
	}
	// Previews are cut by the time that one process takes, since the processes may lie far apart.
	from, to, longest := int64(sel.From), cmp.Or(int64(sel.To), math.MaxInt64), int64(0)
	for _, p := range sel.Processes {
		longest = max(longest, min(p.Offset+p.Elapsed, to)-max(p.Offset, from))
	}
	kept = newSketcher(newSketch(newRoster(0), 0, longest, budget, 1, finestSlices))
	if kept.from, kept.to = math.MinInt64, math.MaxInt64; thinned {
		counted.keepBusiest(budget.OwnPreviews)
		kept.samples, kept.chosen = newSampler(len(sel.Sites), functions), counted.candidates
	}
	waits = newSketcher(newSketch(newRoster(256), 0, longest, budgetFor(budget.Waits), 1, finestSlices))
	waits.from, waits.to = from, to
	return kept, waits, count
}
