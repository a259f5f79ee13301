package totals

import (
	"context"
	"slices"

	"github.com/instrument/instrument/analyze/internal/model"
)

// Goroutines are the totals of each goroutine, of which there may be millions.
type Goroutines struct {
	sums   *Sums
	groups []*GoroutineGroup
}

// Goroutines returns the totals of these groups, less those whose calls are all hidden.
func (m *Sums) Goroutines(groups []*GoroutineGroup) *Goroutines { return &Goroutines{m, groups} }

// Drain yields each goroutine, by process and id, or if stable by what it did. It can be called once.
func (l *Goroutines) Drain(_ context.Context, yield func(model.Goroutine) error) error {
	var stable []model.Goroutine
	for i, group := range l.groups {
		l.groups[i] = nil
		switch g := l.sums.goroutine(group); {
		case len(g.Functions) == 0 && (len(group.tallies) > 0 || l.sums.Stable):
		case l.sums.Stable:
			stable = append(stable, model.StableGoroutine(g))
		default:
			if err := yield(g); err != nil {
				return err
			}
		}
	}
	slices.SortFunc(stable, model.CompareStableGoroutines)
	for _, g := range stable {
		if err := yield(g); err != nil {
			return err
		}
	}
	return nil
}

// Close drops what was not drained.
func (l *Goroutines) Close() { l.groups = nil }
