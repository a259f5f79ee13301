package timeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
)

// SlowestKept is how many calls of each function a Slowest lists.
const SlowestKept = 10

// A SlowCall is an outermost call, and its compensated duration.
type SlowCall struct {
	Hit
	Duration int64 `json:"duration"`
}

// Slowest lists the longest calls of each site, longest first.
type Slowest [][]SlowCall

func (s Slowest) add(site int, c SlowCall) {
	at, _ := slices.BinarySearchFunc(s[site], c, func(x, y SlowCall) int {
		return cmp.Or(cmp.Compare(y.Duration, x.Duration), x.compare(&y.Hit))
	})
	if at < SlowestKept {
		s[site] = slices.Insert(s[site][:min(len(s[site]), SlowestKept-1)], at, c)
	}
}

// FindSlowest reads the logs once.
func FindSlowest(ctx context.Context, sel *calls.Selection) (Slowest, error) {
	all := make(Slowest, len(sel.Sites))
	return all, sel.Scan(ctx, all.collector)
}

func (s Slowest) collector(source *calls.Source) calls.Collector {
	var levels calls.PerStack[int32]
	found := make(Slowest, len(s))
	collect := func(in *calls.Stretch) error {
		level := levels.Of(in.Stack)
		for i := range in.Kept {
			if e := &in.Kept[i]; e.IsEntry() {
				*level++
			} else if e.IsExit() {
				*level--
				list := found[e.Site]
				if (len(list) < SlowestKept || e.Total >= list[SlowestKept-1].Duration) && e.Flags&calls.Outermost != 0 && !e.Partial() {
					found.add(int(e.Site), SlowCall{Hit{e.Start, source.Index, in.ID, *level, e.Time, false}, e.Total})
				}
			}
		}
		return nil
	}
	return calls.Collector{Collect: collect, Finish: func() error {
		for site, list := range found {
			for _, call := range list {
				s.add(site, call)
			}
		}
		return nil
	}}
}
