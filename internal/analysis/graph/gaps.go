package graph

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// gaps are the times in which any goroutine may have waited, sent or received
// with no event to say so. They are in order and apart, on the common clock.
type gaps []trace.Interval

func gapsOf(s *calls.Source) (merged gaps) {
	all := slices.Concat(s.Pauses, s.Overwritten)
	if len(s.Pauses) > 0 && s.PauseCount > int64(len(s.Pauses)) { // the earlier ones may have been at any time
		all[0].From = 0
	}
	slices.SortFunc(all, func(a, b trace.Interval) int { return cmp.Compare(a.From, b.From) })
	for _, gap := range all {
		gap.From, gap.To = gap.From+s.Offset, gap.To+s.Offset
		if n := len(merged) - 1; n >= 0 && gap.From <= merged[n].To {
			merged[n].To = max(merged[n].To, gap.To)
		} else {
			merged = append(merged, gap)
		}
	}
	return merged
}

// wholeUntil returns how long the log goes on without a gap, from a time on.
func (g gaps) wholeUntil(from int64) int64 {
	if i := sort.Search(len(g), func(i int) bool { return g[i].To > from }); i < len(g) {
		return max(from, g[i].From)
	}
	return math.MaxInt64
}
