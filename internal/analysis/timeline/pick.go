package timeline

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// A spread says yes to a given number of a known number of items, evenly spaced.
type spread struct{ want, of, credit int64 }

func newSpread(want, of int64) spread { return spread{want: min(want, of), of: of, credit: of - 1} }

func (s *spread) next() bool {
	if s.credit += s.want; s.credit < s.of {
		return false
	}
	s.credit -= s.of
	return true
}

// fairShare returns the largest quota that keeps the sum of min(count, quota) within the budget.
func fairShare(counts []int64, budget int64) int64 {
	counts = slices.Sorted(slices.Values(counts))
	for i, count := range counts {
		if quota := budget / int64(len(counts)-i); count > quota {
			return quota
		}
		budget -= count
	}
	return slices.Max(counts)
}

// A cutoff passes the longest calls of a histogram: all above a bucket, and a
// spread of those in it, since millions may be equally long.
type cutoff struct {
	bucket int
	border spread
}

func newCutoff(h histogram, want int64) cutoff {
	for bucket, count := range slices.Backward(h) {
		if count > want {
			return cutoff{bucket, newSpread(want, count)}
		}
		want -= count
	}
	return cutoff{bucket: -1}
}

func (c *cutoff) passes(bucket int) bool {
	return bucket > c.bucket || bucket == c.bucket && c.border.next()
}

// A picker decides at each exit whether the call is kept by itself.
type picker struct {
	whole   bool
	overall cutoff
	bySite  []cutoff
	longest []*model.Span // by site
	callers int           // what is left of Budget.Callers
}

func newPicker(counted *census, functions []model.Function, budget Budget) *picker {
	if counted.calls <= int64(budget.Whole) && counted.goroutines <= int64(budget.WholeGoroutines) {
		return &picker{whole: true}
	}
	p := &picker{callers: budget.Callers, longest: make([]*model.Span, len(counted.durations))}
	var all histogram
	var counts []int64
	for _, h := range counted.durations {
		counts = append(counts, h.total())
		for bucket, count := range h {
			all.add(bucket, count)
		}
	}
	p.overall = newCutoff(all, int64(budget.Longest))
	quota := fairShare(counts, int64(budget.PerFunction))
	for _, h := range counted.durations {
		p.bySite = append(p.bySite, newCutoff(h, quota))
	}
	for _, f := range functions {
		if f.Longest != nil {
			p.longest[f.Index] = f.Longest
		}
	}
	return p
}

func (p *picker) threshold() int64 { return leastOf(p.overall.bucket + 1) }

// keeps is told of every exit. The goroutine's outermost open calls, as many as
// callersToKeep says, will be kept because a call inside them was.
func (p *picker) keeps(s *model.Stamp, callersToKeep *int) bool {
	if p.whole {
		return true
	}
	bucket, span := bucketOf(s.Time-s.Start), p.longest[s.Site.Index]
	// Both cutoffs must see every call, or their spreads would fall short.
	overall, ofSite := p.overall.passes(bucket), p.bySite[s.Site.Index].passes(bucket)
	long := overall || ofSite || span != nil && span.Start == s.Start && span.End == s.Time && span.Goroutine == s.Goroutine.ID
	if s.Level < *callersToKeep {
		*callersToKeep = s.Level
		if long {
			p.callers++
		}
		return true
	}
	if more := s.Level - *callersToKeep; long && more <= p.callers {
		p.callers -= more
		*callersToKeep = s.Level
	}
	return long
}
