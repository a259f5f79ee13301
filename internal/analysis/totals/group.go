package totals

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A GoroutineGroup is what is known of one goroutine, or of several that are shown as one.
type GoroutineGroup struct {
	Source     *calls.Source
	First      trace.Goroutine
	Count      int
	Copies     int  // how many such groups there are; see Alike
	Rest       bool // it stands for goroutines that have no groups of their own
	Start, End int64

	subtotalSet
	Listing *Listing  // nil unless the plan asks for it
	Tree    *PathTree // likewise

	busy     bool // its last goroutine to be collected is inside a call
	archived bool
}

func newGroup(s *calls.Source, who trace.Goroutine) *GoroutineGroup {
	return &GoroutineGroup{Source: s, First: who, Copies: 1, Start: math.MaxInt64}
}

// Times returns the time inside calls, and the part of it in system code.
func (g *GoroutineGroup) Times(sel *calls.Selection) (traced, system int64) {
	for _, t := range g.subtotals {
		traced += t.self
		if sel.Traits[t.key.site()].System {
			system += t.self
		}
	}
	return traced, system
}

// Merge returns a group for the goroutines of all these, without a listing.
func Merge(groups []*GoroutineGroup) *GoroutineGroup {
	merged := newGroup(groups[0].Source, groups[0].First)
	for _, g := range groups {
		merged.Count += g.Count * g.Copies
		merged.Start, merged.End = min(merged.Start, g.Start), max(merged.End, g.End)
		for range g.Copies {
			merged.merge(g.subtotals)
		}
		if g.Tree != nil {
			if merged.Tree == nil {
				merged.Tree = newFoldedTree()
			}
			merged.Tree.merge(g.Tree)
		}
	}
	return merged
}

// A Likeness is what like goroutines have in common.
type Likeness struct {
	Asker model.Location
	Runs  string
	Test  string // the top-level test, whose subtests are alike
}

// LikenessOf returns what a goroutine is grouped by.
func LikenessOf(who trace.Goroutine) Likeness {
	switch o := who.Origin; {
	case o != nil:
		test, _, _ := strings.Cut(o.Test, "/")
		return Likeness{model.Location(cmp.Or(o.AskedBy, o.Location)), o.Runs, test}
	case calls.IsMain(who):
		return Likeness{Asker: model.Location{Line: -1}}
	}
	return Likeness{}
}

// ShowsAnything reports whether the filter keeps any call or note of the group.
func (g *GoroutineGroup) ShowsAnything() bool {
	return g.Listing != nil && len(g.Listing.Rows) > 0 || g.Tree != nil && g.Tree.Root.NoteCount > 0 ||
		slices.ContainsFunc(g.subtotals, func(t *subtotal) bool { return t.shown })
}
