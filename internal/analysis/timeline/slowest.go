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
	return all, sel.Scan(ctx, func(source *calls.Source) calls.Collector {
		return &slowestCollector{found: make(Slowest, len(all)), result: all, process: source.Index}
	})
}

type slowestCollector struct {
	found, result Slowest
	process       int
	levels        calls.PerStack[int32]
}

func (c *slowestCollector) Collect(in *calls.Stretch) error {
	level := c.levels.Of(in.Stack)
	for i := range in.Kept {
		if s := &in.Kept[i]; s.IsEntry() {
			*level++
		} else if s.IsExit() {
			*level--
			list := c.found[s.Site]
			if (len(list) < SlowestKept || s.Total >= list[SlowestKept-1].Duration) && s.Flags&calls.Outermost != 0 && !s.Partial() {
				c.found.add(int(s.Site), SlowCall{Hit{s.Start, c.process, in.ID, *level, s.Time, false}, s.Total})
			}
		}
	}
	return nil
}

func (c *slowestCollector) Finish() error {
	for site, list := range c.found {
		for _, call := range list {
			c.result.add(site, call)
		}
	}
	return nil
}
