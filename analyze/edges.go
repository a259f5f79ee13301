package analyze

import (
	"cmp"
	"slices"
)

type edgeKey struct{ caller, callee int32 }

type edgeTally struct {
	edgeKey
	calls, total, self int64
	shown              bool
}

type edgeSet map[edgeKey]*edgeTally

func (s edgeSet) get(key edgeKey) *edgeTally {
	e := s[key]
	if e == nil {
		e = &edgeTally{edgeKey: key}
		s[key] = e
	}
	return e
}

// An edger is the collector for Report.Edges.
type edger struct {
	edges, result edgeSet
	recent        []*edgeTally // by callee
}

func (c *edger) collect(in *stretch) error {
	for i := range in.steps {
		s := &in.steps[i]
		if !s.isExit() || s.flags&inScope == 0 {
			continue
		}
		e := c.recent[s.site]
		if e == nil || e.caller != s.other {
			e = c.edges.get(edgeKey{s.other, s.site})
			c.recent[s.site] = e
		}
		if s.flags&resumed == 0 {
			e.calls++
		}
		if s.flags&outermost != 0 {
			e.total += s.total
		}
		e.self += s.self
		e.shown = e.shown || s.flags&shown != 0
	}
	return nil
}

func (c *edger) finish() {
	for key, from := range c.edges {
		e := c.result.get(key)
		e.calls, e.total, e.self = e.calls+from.calls, e.total+from.total, e.self+from.self
		e.shown = e.shown || from.shown
	}
}

// sorted returns the edges whose callee is shown, most time first.
func (s edgeSet) sorted(sites []*Site) []*edgeTally {
	var edges []*edgeTally
	for _, e := range s {
		if e.shown {
			edges = append(edges, e)
		}
	}
	slices.SortFunc(edges, func(a, b *edgeTally) int {
		return cmp.Or(cmp.Compare(b.total, a.total),
			compareSites(sites[a.caller], sites[b.caller]), compareSites(sites[a.callee], sites[b.callee]))
	})
	return edges
}
