package advise

import (
	"context"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/latency"
	"github.com/instrument/instrument/internal/analysis/model"
)

// followTail returns the critical path of the slow calls of one function: the one
// with a tail that takes the most time. That takes a pass, so with no tail it returns nil.
func followTail(ctx context.Context, sel *calls.Selection, functions []model.Function) (*model.CriticalPath, error) {
	var root *model.Function
	for i := range functions {
		if f := &functions[i]; slowCalls(f) > 0 && (root == nil || f.Total.Value > root.Total.Value) {
			root = f
		}
	}
	if root == nil || !sel.Traced() || !sel.Hooked() {
		return nil, nil
	}
	rooted, err := sel.Select(calls.Query{Filter: calls.Filter{Roots: []string{root.Name}}, Progress: sel.Progress})
	if err != nil {
		return nil, err
	}
	// Half a call more keeps rounding from adding a whole one to the band.
	percentile := 100 * (1 - (float64(slowCalls(root))-0.5)/float64(root.Outermost))
	var report model.Report
	err = latency.NewPaths(rooted, latency.PathOptions{Comparison: latency.Comparison{Percentile: percentile}}).AddTo(ctx, &report)
	return report.Path, err
}

// slowCalls counts the calls that take a millisecond, and ten times the median. It is
// 0 unless they matter, and the function is the program's own and no idle loop's.
func slowCalls(f *model.Function) (count int64) {
	const leastCalls, leastTime, leastShare = 20, 1e6, 0.05
	var time int64
	for _, b := range f.Histogram {
		if b.Duration >= max(leastTime, 10*f.P50.Value) {
			count, time = count+b.Count, time+b.Count*b.Duration
		}
	}
	if f.System || f.Outermost < leastCalls || f.Idle > time/2 || float64(time) < leastShare*float64(f.Total.Value) {
		return 0
	}
	return count
}

func wakerRecords(d *dataset) starlark.Value {
	if d.tail == nil {
		return starlark.NewList(nil)
	}
	return listOf(d.tail.Wakers, func(w model.Waker) starlark.Value {
		return record("waker", starlark.StringDict{
			"name": starlark.String(w.Name), "waits": integer(w.Waits), "time": seconds(w.Time),
			"root": starlark.String(d.tail.Roots[0]), "slow_calls": integer(d.tail.Calls), "slow_time": seconds(d.tail.Total),
		})
	})
}
