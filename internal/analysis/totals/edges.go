package totals

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

type edgeKey struct{ caller, callee int32 }

type edgeSubtotal struct {
	edgeKey
	calls, total, within, self int64
	unfinished, unfinishedSelf int64 // among calls and self
	shown, blind               bool
	usage                      *calls.Usage
}

type edgeSet map[edgeKey]*edgeSubtotal

func (s edgeSet) get(key edgeKey) *edgeSubtotal {
	e := s[key]
	if e == nil {
		e = &edgeSubtotal{edgeKey: key}
		s[key] = e
	}
	return e
}

// Edges adds up calls by caller and callee.
type Edges struct {
	sel *calls.Selection
	all edgeSet
}

// NewEdges returns the part of a report that holds its Edges, and the callers of system code.
func NewEdges(sel *calls.Selection) *Edges { return &Edges{sel, edgeSet{}} }

// Read adds up the calls of each caller and callee.
func (e *Edges) Read(ctx context.Context) error {
	return e.sel.Scan(ctx, func(s *calls.Source) calls.Collector {
		c := &edgeCollector{edges: edgeSet{}, recent: make([]*edgeSubtotal, len(e.sel.Sites))}
		return calls.Collector{Collect: c.collect, Finish: func() error { e.all.merge(c.edges, s.Hooked); return nil }}
	})
}

// AddTo fills r.Edges, and r.System.Callers.
func (e *Edges) AddTo(_ context.Context, r *model.Report) error {
	for _, t := range e.all.sorted(e.sel.Sites) {
		caller, callee := e.sel.Sites[t.caller], e.sel.Sites[t.callee]
		edge := model.Edge{Caller: caller.Name, Callee: callee.Name, Calls: t.calls, Total: t.total, Within: t.within}
		if !t.blind {
			edge.Usage = t.usage.Figures(t.self)
		}
		r.Edges = append(r.Edges, edge)
		if callee.System && r.System != nil {
			r.System.Callers = append(r.System.Callers, model.SystemCall{
				Caller: caller.Name, Name: callee.Name, Calls: t.calls, Time: t.self, Avg: average(t.self-t.unfinishedSelf, t.calls-t.unfinished),
			})
		}
	}
	return nil
}

type edgeCollector struct {
	edges  edgeSet
	recent []*edgeSubtotal         // by callee
	stacks calls.PerStack[[]int32] // the site of each open call, or -1 if it is not counted
}

func (c *edgeCollector) collect(in *calls.Stretch) error {
	stack := c.stacks.Of(in.Stack)
	for i := range in.Events {
		s := &in.Events[i]
		if s.IsEntry() {
			for len(*stack) <= int(s.Depth) {
				*stack = append(*stack, -1)
			}
			if (*stack)[s.Depth] = s.Site; s.Flags&calls.Counted == 0 {
				(*stack)[s.Depth] = -1
			}
		}
		if !s.IsExit() || s.Flags&calls.Counted == 0 {
			continue
		}
		e := c.recent[s.Site]
		if e == nil || e.caller != s.Other {
			e = c.edges.get(edgeKey{s.Other, s.Site})
			c.recent[s.Site] = e
		}
		if s.Flags&calls.Resumed == 0 {
			e.calls++
		}
		if s.Flags&calls.Outermost != 0 {
			e.total, e.within = e.total+s.Total, e.within+s.Total
		} else if s.Site != s.Other && isFirstInside((*stack)[:s.Depth], s.Other, s.Site) {
			e.within += s.Total
		}
		if e.self += s.Self; s.Kind == trace.Unfinished {
			e.unfinished, e.unfinishedSelf = e.unfinished+1, e.unfinishedSelf+s.Self
		}
		if s.HasUsage() {
			calls.AddUsage(&e.usage, in.Usage(s), s.Flags&calls.Outermost != 0)
		}
		e.shown = e.shown || s.Flags&calls.Shown != 0
	}
	return nil
}

// isFirstInside reports whether no call of callee is open inside the outermost call of caller.
func isFirstInside(open []int32, caller, callee int32) bool {
	outermost := slices.Index(open, caller)
	return outermost >= 0 && !slices.Contains(open[outermost:], callee)
}

func (s edgeSet) merge(more edgeSet, hooked bool) {
	for key, from := range more {
		e := s.get(key)
		e.calls, e.total, e.self = e.calls+from.calls, e.total+from.total, e.self+from.self
		e.within += from.within
		e.unfinished, e.unfinishedSelf = e.unfinished+from.unfinished, e.unfinishedSelf+from.unfinishedSelf
		e.shown, e.blind = e.shown || from.shown, e.blind || !hooked
		calls.AddUsage(&e.usage, from.usage, true)
	}
}

// sorted returns the edges whose callee is shown, most time first.
func (s edgeSet) sorted(sites []*model.Site) []*edgeSubtotal {
	edges := lists.Where(slices.Collect(maps.Values(s)), func(e *edgeSubtotal) bool { return e.shown })
	slices.SortFunc(edges, func(a, b *edgeSubtotal) int {
		return cmp.Or(cmp.Compare(b.total, a.total),
			model.CompareSites(sites[a.caller], sites[b.caller]), model.CompareSites(sites[a.callee], sites[b.callee]))
	})
	return edges
}
