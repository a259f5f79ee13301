// Package stacks turns call paths into the stacks that flame graphs are made of.
package stacks

import (
	"slices"

	"github.com/instrument/instrument/analyze"
)

// Hidden names the frame for the time that a caller spent in calls that the
// filters hide. Without it the caller would look shorter than it was.
const Hidden = "(hidden)"

// A Stack is the calls that have the same callers.
type Stack struct {
	Frames      []*analyze.Site // root first
	Calls, Self int64
}

// Each yields a stack for each path, and one for what is hidden in it, if
// anything is. Frames is reused. Parents must come before their children.
func Each(paths []analyze.Path, yield func(Stack)) {
	// A path's total is its own, its children's and its hidden time.
	hidden, inside := make([]int64, len(paths)), make([]int64, len(paths))
	depths := make([]int, len(paths))
	for i, p := range paths {
		if depths[i] = 1; p.Parent >= 0 {
			depths[i] += depths[p.Parent]
		}
	}
	for i, p := range slices.Backward(paths) {
		if depths[i] < analyze.MaxPathDepth {
			hidden[i] = max(0, p.Total-p.Self-inside[i])
		}
		if p.Parent >= 0 {
			inside[p.Parent] += p.Self + inside[i] + hidden[i]
		}
	}
	var frames []*analyze.Site
	hiddenSite := &analyze.Site{Index: -1, Name: Hidden}
	for i, p := range paths {
		frames = frames[:0]
		for at := i; at >= 0; at = paths[at].Parent {
			frames = append(frames, paths[at].Site)
		}
		slices.Reverse(frames)
		yield(Stack{frames, p.Calls, p.Self})
		if hidden[i] > 0 {
			frames = append(frames, hiddenSite)
			yield(Stack{frames, 0, hidden[i]})
		}
	}
}
