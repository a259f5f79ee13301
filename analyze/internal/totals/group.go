package totals

import (
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// A GoroutineGroup is what is known of one goroutine, or of several that are shown as one.
type GoroutineGroup struct {
	Source     *calls.Source
	First      trace.Goroutine // the first
	Count      int
	Rest       bool // it stands for goroutines that have no groups of their own
	Start, End int64

	tallies []*tally
	byKey   map[tallyKey]*tally // once there are too many to search
	Listing *Listing            // nil unless the plan asks for it
	Tree    *PathTree           // likewise
}

func newGroup(s *calls.Source, who trace.Goroutine) *GoroutineGroup {
	return &GoroutineGroup{Source: s, First: who, Start: math.MaxInt64}
}

func (g *GoroutineGroup) tally(s tallyKey) *tally {
	if t := g.byKey[s]; t != nil {
		return t
	}
	if g.byKey == nil {
		for _, t := range g.tallies {
			if t.key == s {
				return t
			}
		}
	}
	t := &tally{key: s}
	g.tallies = append(g.tallies, t)
	if g.byKey != nil {
		g.byKey[s] = t
	} else if len(g.tallies) > 16 {
		g.byKey = map[tallyKey]*tally{}
		for _, t := range g.tallies {
			g.byKey[t.key] = t
		}
	}
	return t
}

// Times returns the time inside calls, and the part of it in system code.
func (g *GoroutineGroup) Times(sel *calls.Selection) (traced, system int64) {
	for _, t := range g.tallies {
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
		merged.Count += g.Count
		merged.Start, merged.End = min(merged.Start, g.Start), max(merged.End, g.End)
		for _, t := range g.tallies {
			merged.tally(t.key).merge(t)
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

// GoStatement is what like goroutines have in common.
func GoStatement(who trace.Goroutine) model.Location {
	switch {
	case who.Origin != nil:
		return model.Location(who.Origin.Location)
	case calls.IsMain(who):
		return model.Location{Line: -1}
	}
	return model.Location{}
}

// ShowsAnything reports whether the filter keeps any call or note of the group.
func (g *GoroutineGroup) ShowsAnything() bool {
	return g.Listing != nil && len(g.Listing.Rows) > 0 || g.Tree != nil && g.Tree.Root.NoteCount > 0 ||
		slices.ContainsFunc(g.tallies, func(t *tally) bool { return t.shown })
}
