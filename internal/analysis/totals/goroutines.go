package totals

import (
	"context"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// EachGoroutine yields the totals of each goroutine but those whose calls are all hidden. If they were Spooled
// they come by process and id, and only once. Otherwise they are those of Groups, made stable and in order of what they did.
func (m *Sums) EachGoroutine(ctx context.Context, yield func(model.Goroutine) error) error {
	if m.Plan.Grouping != Spooled {
		return m.eachStable(yield)
	}
	for _, a := range m.archives {
		err := a.(*spooled).drain(ctx, func(group *GoroutineGroup) error {
			if g := m.goroutine(group); len(g.Functions) > 0 || len(group.subtotals) == 0 {
				return yield(g)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Sums) eachStable(yield func(model.Goroutine) error) error {
	type repeated struct {
		model.Goroutine
		copies int
	}
	var distinct []repeated
	for _, group := range m.Groups {
		if g := m.goroutine(group); len(g.Functions) > 0 {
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

func (m *Sums) goroutine(group *GoroutineGroup) model.Goroutine {
	g := group.Source.Describe(group.First)
	g.Start, g.End, g.Functions = group.Start, group.End, model.First(m.Top, m.Functions(group))
	g.Traced, g.SystemTime.Value = group.Times(m.Selection)
	g.SystemTime.Measured = m.HasSystem
	return g
}
