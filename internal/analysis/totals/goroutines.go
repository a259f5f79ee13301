package totals

import (
	"context"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// Goroutines are the totals of each goroutine, of which there may be millions.
type Goroutines struct {
	sums   *Sums
	stable []*GoroutineGroup
}

// Goroutines returns the totals of each goroutine of sums that are Spooled.
func (m *Sums) Goroutines() *Goroutines { return &Goroutines{sums: m} }

// StableGoroutines returns the totals of these groups, without what differs from run to run.
func (m *Sums) StableGoroutines(groups []*GoroutineGroup) *Goroutines { return &Goroutines{m, groups} }

// Drain yields each goroutine but those whose calls are all hidden: by process
// and id, or if stable by what it did. It can be called once.
func (l *Goroutines) Drain(ctx context.Context, yield func(model.Goroutine) error) error {
	for _, a := range l.sums.archives {
		if s, ok := a.(*spooled); ok {
			err := s.drain(ctx, func(group *GoroutineGroup) error {
				if g := l.sums.goroutine(group); len(g.Functions) > 0 || len(group.subtotals) == 0 {
					return yield(g)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return l.drainStable(yield)
}

func (l *Goroutines) drainStable(yield func(model.Goroutine) error) error {
	type repeated struct {
		model.Goroutine
		copies int
	}
	var distinct []repeated
	for _, group := range l.stable {
		if g := l.sums.goroutine(group); len(g.Functions) > 0 {
			distinct = append(distinct, repeated{model.StableGoroutine(g), group.Copies})
		}
	}
	slices.SortFunc(distinct, func(a, b repeated) int { return model.CompareStableGoroutines(a.Goroutine, b.Goroutine) })
	for _, g := range distinct {
		for range g.copies {
			if err := yield(g.Goroutine); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close drops what was not drained.
func (l *Goroutines) Close() { l.sums.Close() }
