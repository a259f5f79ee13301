package timeline

import (
	"cmp"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
)

// maxCandidates is how many goroutines a census counts the calls of. Past it,
// the half with the fewest calls so far is forgotten.
const maxCandidates = 1 << 14

// A census counts what the filters keep, in a pass that is in order. It tells whether a run must be thinned before any memory is spent on it.
type census struct {
	bySite            []int64 // calls
	goroutines, marks int64
	candidates        map[goroutineKey]int64 // the calls of those that may be the busiest
}

// Collector is a calls.NewCollector.
func (c *census) Collector(s *calls.Source) calls.Collector {
	seen := calls.IDSet{}
	return calls.Collector{Collect: func(in *calls.Stretch) error {
		if len(in.Kept) > 0 && seen.Add(in.ID) {
			c.goroutines++
		}
		var exits int64
		for i := range in.Kept {
			if e := &in.Kept[i]; e.IsExit() {
				c.bySite[e.Site]++
				exits++
			} else if !e.IsEntry() {
				c.marks++
			}
		}
		if c.candidates[goroutineKey{s.Index, in.ID}] += exits; len(c.candidates) > maxCandidates {
			c.keepBusiest(maxCandidates / 2)
		}
		return nil
	}}
}

// calls adds up the sites that are in only, or all sites if that is nil.
func (c *census) calls(only []bool) (sum int64) {
	for site, count := range c.bySite {
		if only == nil || only[site] {
			sum += count
		}
	}
	return sum
}

// keepBusiest forgets all candidates but the n that made the most calls.
func (c *census) keepBusiest(n int) {
	if len(c.candidates) <= n {
		return
	}
	ranked := slices.SortedFunc(maps.Keys(c.candidates), func(a, b goroutineKey) int {
		return cmp.Or(cmp.Compare(c.candidates[b], c.candidates[a]), cmp.Compare(a.process, b.process), cmp.Compare(a.id, b.id))
	})
	for _, key := range ranked[n:] {
		delete(c.candidates, key)
	}
}
