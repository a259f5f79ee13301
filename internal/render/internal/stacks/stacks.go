// Package stacks turns call paths into the stacks that flame graphs are made of.
package stacks

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// Hidden names the frame for the time that a caller spent in calls that the
// filters hide. Without it the caller would look shorter than it was.
const Hidden = "(hidden)"

// A Stack is the calls that have the same callers.
type Stack struct {
	Frames      []*model.Site // root first
	Calls, Self int64
	// Usage has no callees in it. That of hidden calls has their allocations, but no states.
	Usage model.Usage
}

// Each yields a stack for each path, and one for what is hidden in it, if
// anything is. Frames is reused. Parents must come before their children.
func Each(paths []model.Path, yield func(Stack)) {
	hidden := hiddenIn(paths, func(p *model.Path) (int64, int64) { return p.Total, p.Self })
	allocs := hiddenIn(paths, func(p *model.Path) (int64, int64) { return p.Allocs.Value, p.SelfAllocs.Value })
	bytes := hiddenIn(paths, func(p *model.Path) (int64, int64) { return p.Bytes.Value, p.SelfBytes.Value })
	var frames []*model.Site
	hiddenSite := &model.Site{Index: -1, Name: Hidden}
	for i, p := range paths {
		frames = frames[:0]
		for at := i; at >= 0; at = paths[at].Parent {
			frames = append(frames, paths[at].Site)
		}
		slices.Reverse(frames)
		yield(Stack{frames, p.Calls, p.Self, p.Usage})
		if hidden[i] > 0 || allocs[i] > 0 {
			frames = append(frames, hiddenSite)
			yield(Stack{frames, 0, hidden[i], model.Usage{SelfAllocs: model.Measured(allocs[i]), SelfBytes: model.Measured(bytes[i])}})
		}
	}
}

// hiddenIn returns, for each path, how much of a figure belongs to hidden callees.
func hiddenIn(paths []model.Path, figures func(*model.Path) (total, self int64)) []int64 {
	// A path's total is its own, its children's and what is hidden.
	hidden, inside, depths := make([]int64, len(paths)), make([]int64, len(paths)), Depths(paths)
	for i := len(paths) - 1; i >= 0; i-- {
		p := &paths[i]
		total, self := figures(p)
		if depths[i] < model.MaxPathDepth {
			hidden[i] = max(0, total-self-inside[i])
		}
		if p.Parent >= 0 {
			inside[p.Parent] += self + inside[i] + hidden[i]
		}
	}
	return hidden
}

// Depths returns how many calls each path has.
func Depths(paths []model.Path) []int {
	depths := make([]int, len(paths))
	for i, p := range paths {
		if depths[i] = 1; p.Parent >= 0 {
			depths[i] += depths[p.Parent]
		}
	}
	return depths
}

// A Tree grows call paths, of which parents come before their children. The zero Tree is empty.
type Tree struct {
	Paths []model.Path
	index map[branch]int
}

type branch struct {
	parent int
	site   *model.Site
}

// Child returns the index of the path that a site adds to another, or to none if parent is -1.
func (t *Tree) Child(parent int, site *model.Site) int {
	key := branch{parent, site}
	i, known := t.index[key]
	if !known {
		if i = len(t.Paths); t.index == nil {
			t.index = map[branch]int{}
		}
		t.index[key], t.Paths = i, append(t.Paths, model.Path{Parent: parent, Site: site})
	}
	return i
}
