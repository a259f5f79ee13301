package totals

import (
	"context"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
)

// Paths adds up the kept calls by their chain of kept callers.
type Paths struct {
	sel  *calls.Selection
	tree *PathTree
}

// NewPaths returns the part of a report that holds its Paths.
func NewPaths(sel *calls.Selection) *Paths { return &Paths{sel, new(PathTree)} }

// Read adds up the calls of each call path.
func (p *Paths) Read(ctx context.Context) error {
	return p.sel.Scan(ctx, func(s *calls.Source) calls.Collector {
		var stacks calls.PerStack[[]pathFrame]
		tree, recent := &PathTree{blind: !s.Hooked}, make([]*PathNode, len(p.sel.Sites))
		return calls.Collector{
			Collect: func(in *calls.Stretch) error { tree.add(in, stacks.Of(in.Stack), recent); return nil },
			Finish:  func() error { p.tree.merge(tree); return nil },
		}
	})
}

// AddTo fills r.Paths.
func (p *Paths) AddTo(_ context.Context, r *model.Report) error {
	r.Paths = append(p.tree.paths(p.sel.Sites), flatPaths(p.sel)...)
	return nil
}

// paths flattens the tree, with siblings in order of name.
func (t *PathTree) paths(sites []*model.Site) []model.Path {
	var paths []model.Path
	var visit func(n *PathNode, index int)
	visit = func(n *PathNode, index int) {
		slices.SortFunc(n.Children, func(a, b *PathNode) int { return model.CompareSites(sites[a.Site], sites[b.Site]) })
		for _, child := range n.Children {
			path := model.Path{Parent: index, Site: sites[child.Site], Calls: child.Calls, Total: max(child.Total, child.self), Self: child.self}
			if !child.blind {
				path.Usage = child.usage.Figures(child.self)
			}
			if child.usage != nil {
				path.Waited = child.usage.WaitTotal
			}
			paths = append(paths, path)
			visit(child, len(paths)-1)
		}
	}
	visit(&t.Root, -1)
	return paths
}

// flatPaths returns a path for each function in the logs that have no time stamps.
func flatPaths(sel *calls.Selection) []model.Path {
	var subtotals []*subtotal
	for _, s := range sel.Sources {
		if s.Mode != model.ModeTrace {
			subtotals = append(subtotals, recorded(sel, s)...)
		}
	}
	var paths []model.Path
	for _, t := range bySite(subtotals) {
		if site := t.key.site(); t.shown && (sel.Only == nil || sel.Only[site]) {
			path := model.Path{Parent: -1, Site: sel.Sites[site], Calls: t.calls, Total: t.self, Self: t.self}
			if t.timed > 0 && !t.blind {
				path.Usage = t.usage.Figures(t.self)
				path.Allocs, path.Bytes, path.Waited = path.SelfAllocs, path.SelfBytes, path.Wait().Value
			}
			paths = append(paths, path)
		}
	}
	return paths
}
