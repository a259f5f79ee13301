package advise

import (
	"cmp"
	"context"
	"slices"

	"go.starlark.net/starlark"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/latency"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/logs"
)

// mostFollowed is how many datasets have their slow calls followed into the other logs. Each takes a pass over all.
const mostFollowed = 8

// followAcross follows the slow calls of the datasets in which they take the most time, if the logs talk to each other.
func followAcross(ctx context.Context, all *logs.Set, datasets []*dataset) error {
	datasets = slices.DeleteFunc(slices.Clone(datasets), func(d *dataset) bool { return d.tail == nil || len(d.tail.Roots) == 0 })
	if len(datasets) == 0 {
		return nil
	}
	slices.SortStableFunc(datasets, func(a, b *dataset) int { return cmp.Compare(b.tail.Total, a.tail.Total) })
	in := calls.NewInput(all, false)
	var paths []string
	for _, s := range in.Sources {
		if s.Service != "" {
			paths = append(paths, s.Path)
		}
	}
	for _, d := range model.First(mostFollowed, datasets) {
		i := slices.IndexFunc(in.Sources, func(s *calls.Source) bool { return s.Path == d.process.Log && s.PID == d.process.PID })
		own := in.Sources[i]
		if own.Service == "" {
			continue
		}
		rooted, err := in.Select(calls.Query{Filter: calls.Filter{Roots: []string{model.InProgram(own.MainPackage, d.tail.Roots[0])}}})
		if err != nil {
			return err
		}
		var report model.Report
		if err := latency.NewPaths(rooted, latency.PathOptions{Comparison: latency.Comparison{Percentile: d.tail.Percentile}, Only: own}).AddTo(ctx, &report); err != nil {
			return err
		}
		d.joinedTail, d.joinedLogs = report.Path, paths
	}
	return nil
}

// peerStepRecords lists the steps of the slow calls that are in another process, or that wait for one.
func peerStepRecords(d *dataset) starlark.Value {
	path, paths := d.tail, []string{d.process.Log}
	if d.joinedTail != nil {
		path, paths = d.joinedTail, d.joinedLogs
	}
	if path == nil || len(path.Roots) == 0 {
		return starlark.NewList(nil)
	}
	steps := slices.DeleteFunc(slices.Clone(path.Steps), func(s model.PathStep) bool { return s.Peer == "" && s.PID == d.process.PID })
	return listOf(steps, func(s model.PathStep) starlark.Value {
		return record("step", starlark.StringDict{
			"name": starlark.String(s.Name), "state": starlark.String(s.State), "at": placeRecord(s.At), "time": seconds(s.Time),
			"program": starlark.String(s.Program), "peer": starlark.String(s.Peer), "uncertain": starlark.Bool(s.Uncertain),
			"root": starlark.String(path.Roots[0]), "slow_calls": integer(path.Calls), "slow_time": seconds(path.Total),
			"logs": listOf(paths, func(path string) starlark.Value { return starlark.String(path) }),
		})
	})
}
