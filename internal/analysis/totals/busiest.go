package totals

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
)

// Busiest finds the n goroutines with the most traced time, of those that show anything.
func Busiest(ctx context.Context, sel *calls.Selection, n int) (map[calls.GoroutineKey]bool, error) {
	traced := map[calls.GoroutineKey]int64{}
	err := sel.Scan(ctx, func(s *calls.Source) calls.Collector {
		return &busyCollector{s, map[uint64]int64{}, calls.IDSet{}, traced}
	})
	keys := slices.SortedFunc(maps.Keys(traced), func(a, b calls.GoroutineKey) int {
		return cmp.Or(cmp.Compare(traced[b], traced[a]), a.Process-b.Process, cmp.Compare(a.ID, b.ID))
	})
	chosen := map[calls.GoroutineKey]bool{}
	for _, key := range model.First(n, keys) {
		chosen[key] = true
	}
	return chosen, err
}

// A busyCollector adds up traced time for Busiest.
type busyCollector struct {
	source *calls.Source
	traced map[uint64]int64
	shows  calls.IDSet
	result map[calls.GoroutineKey]int64
}

func (c *busyCollector) Collect(in *calls.Stretch) error {
	var self int64
	for i := range in.Events {
		if s := &in.Events[i]; s.IsExit() && s.Flags&calls.Counted != 0 {
			self += s.Self
		}
	}
	if c.traced[in.ID] += self; len(in.Kept) > 0 {
		c.shows.Add(in.ID)
	}
	return nil
}

func (c *busyCollector) Finish() error {
	for id, traced := range c.traced {
		if isNew := c.shows.Add(id); !isNew {
			c.result[calls.GoroutineKey{Process: c.source.Index, ID: id}] = traced
		}
	}
	return nil
}
