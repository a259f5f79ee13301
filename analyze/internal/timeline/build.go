package timeline

import (
	"context"

	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/causal"
	"github.com/instrument/instrument/analyze/internal/summary"
	"github.com/instrument/instrument/analyze/internal/totals"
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
	first, err := summary.Make(ctx, sel, summary.Request{
		Ranking: request.Ranking, Collectors: []calls.NewCollector{sel.Walker(counted.add), creators.Collector}, InOrder: true,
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
	jobs := []func(context.Context) error{func(ctx context.Context) error { return sel.ScanInOrder(ctx, sel.Walker(b.add)) }}
	if counted.goroutines > 1 || counted.arrowEnds > 0 {
		jobs = append(jobs, func(ctx context.Context) error { return links.Scan(ctx, sel, creators, b.keepsKey) })
	}
	if err := calls.Together(ctx, jobs...); err != nil || b.goroutines == 0 {
		return nil, err
	}
	if err := links.Match(ctx, b.addLink); err != nil {
		return nil, err
	}
	return b.finish(counted), nil
}

func (b *builder) finish(counted *census) *Timeline {
	t := &Timeline{
		Start: b.start, End: b.end, Whole: b.budget.Whole, Codes: codes(),
		Calls:      Portion{int64(len(b.calls)), counted.calls},
		Messages:   Portion{b.keptMessages, counted.messages},
		ArrowEnds:  Portion{int64(len(b.marks)) - b.keptMessages, counted.arrowEnds},
		Goroutines: Portion{int64(len(b.own)), b.goroutines},
		Arrows:     len(b.handoffs) + len(b.starts),
		Threshold:  b.picker.threshold(), Omitted: b.previews.omitted, kept: b,
	}
	if counted.goroutines > int64(b.budget.WholeGoroutines) {
		t.Whole = min(t.Whole, b.budget.WholeGoroutines)
	}
	// Arranging needs memory, and makes these indexes wrong.
	b.own, b.unlinked, b.previews.index = nil, nil, nil
	b.arrange()
	t.Groups = b.groups
	return t
}
