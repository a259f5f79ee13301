package analyze

import (
	"cmp"
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// A pathTree adds up the kept calls by their chain of kept callers.
type pathTree struct {
	root   pathNode
	made   int  // nodes
	folded bool // for the calls view: bounded in size, with notes, and direct recursion in one node
}

type pathNode struct {
	parent      *pathNode
	site        int32
	depth       int32 // the root's is 0
	calls       int64
	total, self int64
	first       int64
	children    []*pathNode
	others      map[int32]*pathNode // the children past searchedChildren, by site

	recursive, unfinished, panicked, partial bool
	below                                    int64 // calls inside it that have no node
	notes                                    []pathNote
	noteCount                                int64
}

type pathNote struct {
	time int64
	site int32
	kind trace.Kind
	text string
}

// The bounds of a folded tree. Near the root there is room for more, so that a
// busy start does not crowd out the outline of what follows.
const (
	maxFoldedDepth = 48
	maxFoldedNodes = 4096
	outlineDepth   = 6
	maxFoldedNotes = 3
)

func newPathTree() *pathTree { return &pathTree{} }

func newFoldedTree() *pathTree { return &pathTree{folded: true} }

// searchedChildren is how many of a node's children are found without a map.
const searchedChildren = 8

// find returns nil if n has no such child.
func (n *pathNode) find(site int32) *pathNode {
	for _, child := range n.children[:min(len(n.children), searchedChildren)] {
		if child.site == site {
			return child
		}
	}
	return n.others[site]
}

func (n *pathNode) adopt(child *pathNode) {
	if child.parent, n.children = n, append(n.children, child); len(n.children) > searchedChildren {
		if n.others == nil {
			n.others = map[int32]*pathNode{}
		}
		n.others[child.site] = child
	}
}

// child finds or makes a node. It returns nil if the tree has no room for a new one.
func (t *pathTree) child(parent *pathNode, site int32) *pathNode {
	if node := parent.find(site); node != nil {
		return node
	}
	room := maxFoldedNodes
	if parent.depth < outlineDepth {
		room *= 4
	}
	if t.folded && (parent.depth >= maxFoldedDepth || t.made >= room) {
		return nil
	}
	node := &pathNode{site: site, depth: parent.depth + 1, first: math.MaxInt64}
	parent.adopt(node)
	t.made++
	return node
}

// A pathFrame is an open call's place in a tree.
type pathFrame struct {
	node  *pathNode
	inner bool // its time is part of that of an outer call with this node
	below bool // it has no node: this is the nearest above it
}

// add adds the kept steps. For each site, recent holds a node that may be the right one.
func (t *pathTree) add(in *stretch, open *[]pathFrame, recent []*pathNode) {
	stack := *open
	if len(stack) == 0 {
		stack = append(stack, pathFrame{node: &t.root})
	}
	stack[0].node = &t.root
	for i := range in.kept {
		s, top := &in.kept[i], &stack[len(stack)-1]
		switch {
		case s.isEntry():
			node := recent[s.site]
			if node == nil || node.parent != top.node {
				node = top.node.find(s.site)
				recent[s.site] = node
			}
			if node != nil && !top.below {
				stack = append(stack, pathFrame{node: node})
			} else {
				stack = append(stack, t.enter(*top, s.site))
			}
		case s.isExit():
			top.exit(s)
			stack = stack[:len(stack)-1]
		default:
			if node := top.node; t.folded {
				if node.noteCount++; len(node.notes) < maxFoldedNotes {
					node.notes = append(node.notes, pathNote{s.time, s.site, s.kind, in.keptNotes[s.other].Text})
				}
			}
		}
	}
	*open = stack
}

func (t *pathTree) enter(top pathFrame, site int32) pathFrame {
	parent := top.node
	switch {
	case top.below:
		return top
	case t.folded && parent.site == site && parent.depth > 0:
		parent.recursive = true
		return pathFrame{node: parent, inner: true}
	case parent.depth == MaxPathDepth:
		return pathFrame{node: t.child(parent.parent, site), inner: true}
	}
	node := t.child(parent, site)
	if node == nil {
		return pathFrame{node: parent, below: true}
	}
	return pathFrame{node: node}
}

func (f *pathFrame) exit(s *step) {
	node := f.node
	if f.below {
		node.below++
		return
	}
	node.calls++
	node.self += s.self
	node.first = min(node.first, s.start)
	if !f.inner {
		node.total += s.total
	}
	if s.kind != trace.Return || s.flags&resumed != 0 {
		if s.flags&resumed != 0 {
			node.calls--
		}
		node.unfinished = node.unfinished || s.kind == trace.Unfinished
		node.panicked = node.panicked || s.kind == trace.Panic
		node.partial = node.partial || s.partial()
	}
}

// merge may take over the nodes of a tree that is not folded, since those can be many.
func (t *pathTree) merge(other *pathTree) { t.mergeNode(&t.root, &other.root) }

func (t *pathTree) mergeNode(into, from *pathNode) {
	into.calls += from.calls
	into.total += from.total
	into.self += from.self
	into.below += from.below
	into.first = min(into.first, from.first)
	into.recursive = into.recursive || from.recursive
	into.unfinished = into.unfinished || from.unfinished
	into.panicked = into.panicked || from.panicked
	into.partial = into.partial || from.partial
	into.noteCount += from.noteCount
	into.notes = append(into.notes, from.notes...)
	slices.SortStableFunc(into.notes, func(a, b pathNote) int { return cmp.Compare(a.time, b.time) })
	into.notes = into.notes[:min(len(into.notes), maxFoldedNotes)]
	for _, child := range from.children {
		if !t.folded && into.find(child.site) == nil {
			into.adopt(child)
		} else if node := t.child(into, child.site); node != nil {
			t.mergeNode(node, child)
		} else {
			into.below += child.callsWithin()
		}
	}
}

func (n *pathNode) callsWithin() int64 {
	calls := n.calls + n.below
	for _, child := range n.children {
		calls += child.callsWithin()
	}
	return calls
}

// A pather is the collector for Report.Paths.
type pather struct {
	tree, result *pathTree
	strands      perStrand[[]pathFrame]
	recent       []*pathNode
}

func (c *pather) collect(in *stretch) error {
	c.tree.add(in, c.strands.of(in.strand), c.recent)
	return nil
}

func (c *pather) finish() { c.result.merge(c.tree) }

// paths flattens the tree, with siblings in order of name.
func (t *pathTree) paths(sites []*Site) []Path {
	var paths []Path
	var visit func(n *pathNode, index int)
	visit = func(n *pathNode, index int) {
		slices.SortFunc(n.children, func(a, b *pathNode) int { return compareSites(sites[a.site], sites[b.site]) })
		for _, child := range n.children {
			paths = append(paths, Path{index, sites[child.site], child.calls, max(child.total, child.self), child.self})
			visit(child, len(paths)-1)
		}
	}
	visit(&t.root, -1)
	return paths
}
