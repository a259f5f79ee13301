package totals

import (
	"cmp"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A PathTree adds up the kept calls by their chain of kept callers.
type PathTree struct {
	Root   PathNode
	Made   int  // nodes
	blind  bool // its calls are from a log without hooks
	folded bool // bounded in size, with notes, and direct recursion in one node
}

// A PathNode is the calls of one site that have one chain of callers.
type PathNode struct {
	parent      *PathNode
	Site        int32
	Depth       int32 // the root's is 0
	Calls       int64
	Total, self int64
	usage       *calls.Usage
	blind       bool
	First       int64
	Children    []*PathNode
	others      map[int32]*PathNode // the children past searchedChildren, by site

	Recursive, Unfinished, Panicked, Partial bool
	Below                                    int64 // calls inside it that have no node
	Notes                                    []pathNote
	NoteCount                                int64
}

type pathNote struct {
	Time int64
	Site int32
	Kind trace.Kind
	Text string
}

// The bounds of a folded tree. Near the root there is room for more, so that a
// busy start does not crowd out the outline of what follows.
const (
	maxFoldedDepth = 48
	maxFoldedNodes = 4096
	outlineDepth   = 6
	maxFoldedNotes = 3
)

func newFoldedTree() *PathTree { return &PathTree{folded: true} }

// searchedChildren is how many of a node's children are found without a map.
const searchedChildren = 8

// find returns nil if n has no such child.
func (n *PathNode) find(site int32) *PathNode {
	for _, child := range n.Children[:min(len(n.Children), searchedChildren)] {
		if child.Site == site {
			return child
		}
	}
	return n.others[site]
}

func (n *PathNode) adopt(child *PathNode) {
	if child.parent, n.Children = n, append(n.Children, child); len(n.Children) > searchedChildren {
		if n.others == nil {
			n.others = map[int32]*PathNode{}
		}
		n.others[child.Site] = child
	}
}

// child finds or makes a node. It returns nil if the tree has no room for a new one.
func (t *PathTree) child(parent *PathNode, site int32) *PathNode {
	if node := parent.find(site); node != nil {
		return node
	}
	room := maxFoldedNodes
	if parent.Depth < outlineDepth {
		room *= 4
	}
	if t.folded && (parent.Depth >= maxFoldedDepth || t.Made >= room) {
		return nil
	}
	node := &PathNode{Site: site, Depth: parent.Depth + 1, blind: t.blind, First: math.MaxInt64}
	parent.adopt(node)
	t.Made++
	return node
}

// A pathFrame is an open call's place in a tree.
type pathFrame struct {
	node  *PathNode
	inner bool // its time is part of that of an outer call with this node
	below bool // it has no node: this is the nearest above it
}

// add adds the kept events. For each site, recent holds a node that may be the right one.
func (t *PathTree) add(in *calls.Stretch, open *[]pathFrame, recent []*PathNode) {
	stack := *open
	if len(stack) == 0 {
		stack = append(stack, pathFrame{node: &t.Root})
	}
	stack[0].node = &t.Root
	for i := range in.Kept {
		s, top := &in.Kept[i], &stack[len(stack)-1]
		switch {
		case s.IsEntry():
			node := recent[s.Site]
			if node == nil || node.parent != top.node {
				node = top.node.find(s.Site)
				recent[s.Site] = node
			}
			if node != nil && !top.below {
				stack = append(stack, pathFrame{node: node})
			} else {
				stack = append(stack, t.enter(*top, s.Site))
			}
		case s.IsExit():
			if top.exit(s); s.HasUsage() && !top.below {
				calls.AddUsage(&top.node.usage, in.Usage(s), !top.inner)
			}
			stack = stack[:len(stack)-1]
		default:
			if node := top.node; t.folded {
				if node.NoteCount++; len(node.Notes) < maxFoldedNotes {
					node.Notes = append(node.Notes, pathNote{s.Time, s.Site, s.Kind, in.KeptNotes[s.Other].Text})
				}
			}
		}
	}
	*open = stack
}

func (t *PathTree) enter(top pathFrame, site int32) pathFrame {
	parent := top.node
	switch {
	case top.below:
		return top
	case t.folded && parent.Site == site && parent.Depth > 0:
		parent.Recursive = true
		return pathFrame{node: parent, inner: true}
	case parent.Depth == model.MaxPathDepth:
		return pathFrame{node: t.child(parent.parent, site), inner: true}
	}
	node := t.child(parent, site)
	if node == nil {
		return pathFrame{node: parent, below: true}
	}
	return pathFrame{node: node}
}

func (f *pathFrame) exit(s *calls.Event) {
	node := f.node
	if f.below {
		node.Below++
		return
	}
	node.Calls++
	node.self += s.Self
	node.First = min(node.First, s.Start)
	if !f.inner {
		node.Total += s.Total
	}
	if s.Kind != trace.Return || s.Flags&calls.Resumed != 0 {
		if s.Flags&calls.Resumed != 0 {
			node.Calls--
		}
		node.Unfinished = node.Unfinished || s.Kind == trace.Unfinished
		node.Panicked = node.Panicked || s.Kind == trace.Panic
		node.Partial = node.Partial || s.Partial()
	}
}

// merge may take over the nodes of a tree that is not folded, since those can be many.
func (t *PathTree) merge(other *PathTree) { t.mergeNode(&t.Root, &other.Root) }

func (t *PathTree) mergeNode(into, from *PathNode) {
	into.Calls += from.Calls
	into.Total += from.Total
	into.self += from.self
	into.blind = into.blind || from.blind
	calls.AddUsage(&into.usage, from.usage, true)
	into.Below += from.Below
	into.First = min(into.First, from.First)
	into.Recursive = into.Recursive || from.Recursive
	into.Unfinished = into.Unfinished || from.Unfinished
	into.Panicked = into.Panicked || from.Panicked
	into.Partial = into.Partial || from.Partial
	into.NoteCount += from.NoteCount
	into.Notes = append(into.Notes, from.Notes...)
	slices.SortStableFunc(into.Notes, func(a, b pathNote) int { return cmp.Compare(a.Time, b.Time) })
	into.Notes = into.Notes[:min(len(into.Notes), maxFoldedNotes)]
	for _, child := range from.Children {
		if !t.folded && into.find(child.Site) == nil {
			into.adopt(child)
		} else if node := t.child(into, child.Site); node != nil {
			t.mergeNode(node, child)
		} else {
			into.Below += child.CallsWithin()
		}
	}
}

// CallsWithin counts the calls of n and of all below it.
func (n *PathNode) CallsWithin() int64 {
	count := n.Calls + n.Below
	for _, child := range n.Children {
		count += child.CallsWithin()
	}
	return count
}
