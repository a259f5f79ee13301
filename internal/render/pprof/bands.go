package pprof

import (
	"context"
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/render/internal/stacks"
)

// A band is the call paths of the transactions between two percentiles.
type band struct {
	label string // empty for calls whose transaction is hidden or partial
	stacks.Tree
}

func (b *band) merge(other *band) {
	at := make([]int, len(other.Paths))
	for i, p := range other.Paths {
		if p.Parent >= 0 {
			p.Parent = at[p.Parent]
		}
		at[i] = b.Child(p.Parent, p.Site)
		into := &b.Paths[at[i]]
		into.Calls, into.Total, into.Self = into.Calls+p.Calls, into.Total+p.Total, into.Self+p.Self
		model.AddUsage(&into.Usage, &p.Usage)
	}
}

// A transaction is still running, so its band is not yet known.
type transaction struct {
	band
	open []int // the path of each open call
}

func (t *transaction) add(s *model.Stamp) {
	if s.Kind == model.Enter {
		parent := -1
		if s.Level > 0 {
			parent = t.open[min(s.Level, model.MaxPathDepth-1)-1]
		}
		t.open = append(t.open, t.Child(parent, s.Site))
		return
	}
	p := &t.Paths[t.open[s.Level]]
	model.AddUsage(&p.Usage, &s.Usage)
	if p.Total, p.Self, t.open = p.Total+s.Duration, p.Self+s.Self, t.open[:s.Level]; !s.Resumed {
		p.Calls++
	}
}

// splitByBand returns what Report.Paths holds, band by band.
func splitByBand(ctx context.Context, a *engine.Analysis, ranges []model.Band) ([]band, error) {
	ranges = slices.Clone(ranges)
	bands := make([]band, len(ranges)+1)
	for i, r := range ranges {
		bands[i].label = fmt.Sprintf("p%02d-%d", r.From, r.To)
	}
	running := map[uint64]*transaction{} // processes do not interleave
	return bands, a.Walk(ctx, func(s *model.Stamp) error {
		if s.Kind != model.Enter && s.Kind != model.Exit {
			return nil
		}
		t := running[s.Goroutine.ID]
		if t == nil {
			t = &transaction{}
			running[s.Goroutine.ID] = t
		}
		if t.add(s); len(t.open) == 0 {
			i := len(ranges)
			if a.Selection().Traits[s.Site.Index].Root && !s.Resumed && s.Outcome != model.Cut {
				i = place(ranges, s.Duration)
			}
			bands[i].merge(&t.band)
			delete(running, s.Goroutine.ID)
		}
		return nil
	})
}

// place returns the band for a duration, or len(ranges). Where bands share a
// duration, it picks one that still has room.
func place(ranges []model.Band, duration int64) int {
	best := len(ranges)
	for i, r := range ranges {
		if r.Min > duration || duration > r.Max {
			continue
		}
		if best == len(ranges) || r.Count > ranges[best].Count {
			best = i
		}
	}
	if best < len(ranges) {
		ranges[best].Count--
	}
	return best
}
