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
		own, shows := map[uint64]int64{}, calls.IDSet{}
		collect := func(in *calls.Stretch) error {
			var self int64
			for exit := range in.CountedExits {
				self += exit.Self
			}
			if own[in.ID] += self; len(in.Kept) > 0 {
				shows.Add(in.ID)
			}
			return nil
		}
		return calls.Collector{Collect: collect, Finish: func() error {
			for id, time := range own {
				if shows.Has(id) {
					traced[calls.GoroutineKey{Process: s.Index, ID: id}] = time
				}
			}
			return nil
		}}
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
