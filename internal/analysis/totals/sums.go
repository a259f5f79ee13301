package totals

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A Grouping says which goroutines are added up together.
type Grouping uint8

// The groupings.
const (
	Together Grouping = iota // all of them
	Apart                    // none
	ByOrigin                 // those of one Likeness, but for the first Plan.FirstApart that a shard meets
	Chosen                   // all but Plan.Chosen
	// Alike is Apart for a stable report: goroutines that differ only in ids and times share a group, as its Copies.
	Alike
	// Spooled is Apart without listings or trees, for Sums.EachGoroutine alone. It makes no Groups.
	Spooled
)

// A Plan says how goroutines are grouped, and what is kept of a group besides its totals.
type Plan struct {
	Grouping   Grouping
	FirstApart int
	Chosen     map[calls.GoroutineKey]bool

	Stamps int  // list so many stamps of each goroutine that is kept apart
	Exits  bool // with a row for each exit
	Trees  bool // fold each group's calls into a tree, and give up a listing that overflows

	// Idle is how many goroutines outside all calls a shard holds as they are,
	// under Alike and Spooled. 0 means a few thousand.
	Idle int
}

// Sums adds up calls by function, for groups of goroutines. Every report has this part.
type Sums struct {
	*calls.Selection
	Ranking
	Plan Plan
	// Groups is complete after AddTo, by process and id.
	Groups []*GoroutineGroup
	// Rows are then the report's before Ranking.Top, for views that rank them in their own way.
	Rows struct {
		Functions []model.Function
		Packages  []model.Group
		Lines     []model.Line
	}

	all        subtotalSet
	backtraces []*backtraceCosts // by source; none for a stable report
	archives   []archive         // by source, if the grouping has them
}

// NewSums returns empty sums.
func NewSums(sel *calls.Selection, ranking Ranking, plan Plan) *Sums {
	m := &Sums{Selection: sel, Ranking: ranking, Plan: plan, archives: make([]archive, len(sel.Sources))}
	for i, s := range sel.Sources {
		if !ranking.Stable {
			m.backtraces = append(m.backtraces, newBacktraceCosts(sel, s))
		}
		switch plan.Grouping {
		case Alike:
			m.archives[i] = newShapes()
		case Spooled:
			m.archives[i] = &spooled{source: s}
		case Together, Apart, ByOrigin, Chosen:
		}
	}
	return m
}

// An archive takes the groups of one log's goroutines that are outside all
// calls, and so have probably ended. One that has not is put again, with what it did since.
// Shards share the archive of their log.
type archive interface {
	put([]*GoroutineGroup) error
}

// Close removes any temporary files.
func (m *Sums) Close() {
	for _, a := range m.archives {
		if s, ok := a.(*spooled); ok {
			s.records.Close()
		}
	}
}

// settle completes Groups once the pass is over.
func (m *Sums) settle() {
	for i, a := range m.archives {
		if s, ok := a.(*shapes); ok {
			m.Groups, m.archives[i] = append(m.Groups, s.groups()...), nil
		}
	}
	slices.SortFunc(m.Groups, func(a, b *GoroutineGroup) int {
		return cmp.Or(cmp.Compare(a.Source.Index, b.Source.Index), cmp.Compare(a.First.ID, b.First.ID))
	})
}
