package timeline

import (
	"cmp"
	"context"
	"math"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/causal"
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
	counted, creators := newCensus(len(sel.Sites)), causal.Creators{}
	var first *summary.Summary
	err = calls.Together(ctx, func(ctx context.Context) (err error) {
		first, err = summary.Make(ctx, sel, summary.Request{Ranking: request.Ranking})
		return err
	}, func(ctx context.Context) error {
		return sel.ScanInOrder(ctx, sel.Walker(counted.add), creators.Collector)
	})
	if err != nil || counted.goroutines == 0 {
		return nil, err
	}
	if request.Ranking.Top > 0 {
		if sel, err = summary.Only(sel, first.Report.Functions); err != nil {
			return nil, err
		}
	}
	counted.total(sel.Only)

	b := newBuilder(sel, counted, first.Report.Functions, request.Budget)
	var links causal.Matcher
	defer links.Close()
	from, to := int64(sel.From), cmp.Or(int64(sel.To), math.MaxInt64)
	waits := newSketcher(newSketch(newRoster(256), from, from+longestPart(sel), request.Budget.Waits, finestSlices, 1))
	if waits.to, waits.onlyWaits = to, true; from > 0 {
		waits.created = map[goroutineKey]int64{}
	}
	query := sel.Query
	query.Landmarks = true
	if sel, err = input.Select(query); err != nil {
		return nil, err
	}
	jobs := []func(context.Context) error{func(ctx context.Context) error { return sel.ScanInOrder(ctx, sel.Walker(b.add), waits.Collector) }}
	if counted.goroutines > 1 || counted.arrowEnds > 0 {
		jobs = append(jobs, func(ctx context.Context) error { return links.Scan(ctx, sel, creators, b.keepsKey) })
	}
	if err := calls.Together(ctx, jobs...); err != nil || b.goroutines == 0 {
		return nil, err
	}
	b.created, b.linksFrom = waits.created, from
	b.addWaits(waits.sketch)
	b.addStops(waits.stops, from, to, request.Budget.Waits)
	if err := links.Match(ctx, b.addLink); err != nil {
		return nil, err
	}
	return b.finish(counted), nil
}

func (b *builder) finish(counted *census) *Timeline {
	own := int64(len(b.own))
	markBusy(b.groups)
	t := b.timeline()
	t.Start, t.End, t.Whole = b.start, b.end, b.budget.Whole
	t.From, t.To = int64(b.sel.From), cmp.Or(int64(b.sel.To), b.end)
	t.Calls = Portion{int64(len(b.calls)), counted.calls}
	t.Messages = Portion{b.keptMessages, counted.messages}
	t.ArrowEnds = Portion{int64(len(b.marks)) - b.keptMessages, counted.arrowEnds}
	t.Goroutines = Portion{own, b.goroutines}
	t.Threshold, t.Omitted = b.picker.threshold(), b.previews.omitted
	if counted.goroutines > int64(b.budget.WholeGoroutines) {
		t.Whole = min(t.Whole, b.budget.WholeGoroutines)
	}
	return t
}

// timeline arranges what b holds, after which nothing can be added.
func (b *builder) timeline() *Timeline {
	// Arranging needs memory, and makes these indexes wrong.
	b.own, b.unlinked, b.previews.index = nil, nil, nil
	b.arrange()
	return &Timeline{
		Groups: append([]Group{}, b.groups...), Codes: codes(), States: stateNames(), kept: b,
		Arrows: len(b.handoffs) + len(b.starts), WaitThreshold: b.waitGrain, Stops: Portion{int64(len(b.stops)), b.allStops},
	}
}
