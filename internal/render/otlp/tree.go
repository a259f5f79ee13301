package otlp

import (
	"cmp"
	"slices"
	"sort"

	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/rows"
)

// A node is a call of a trace, with its place there.
type node struct {
	*rows.Row
	parent   *node // nil for the root
	around   *node // the nearest kept call around it on its own goroutine
	messages []*rows.Row
	isServer bool // its parent is on the other side of a socket or a pipe
}

// arrange returns a trace's calls, the root first. A call whose caller is hidden goes below the nearest
// that is not. One that begins a goroutine's share goes below the call that handed it over.
func arrange(trace []rows.Row) []*node {
	slices.SortFunc(trace, func(a, b rows.Row) int {
		return cmp.Or(cmp.Compare(a.Process, b.Process), cmp.Compare(a.Goroutine, b.Goroutine), cmp.Compare(a.ID, b.ID))
	})
	var nodes []*node
	var root, open *node
	var strays []*rows.Row // messages with no kept call around them
	for i := range trace {
		row := &trace[i]
		for open != nil && (open.Process != row.Process || open.Goroutine != row.Goroutine || open.LastID < row.ID) {
			open = open.around
		}
		switch {
		case !row.IsMessage:
			open = &node{Row: row, around: open}
			if nodes = append(nodes, open); row.ID == row.Transaction {
				root = open
			}
		case open != nil:
			open.messages = append(open.messages, row)
		default:
			strays = append(strays, row)
		}
	}
	giverOf := func(row *rows.Row) *node {
		h := &row.Handover
		giver := innermostAt(nodes, h.Process, h.From, h.Left)
		if giver == nil && (h.Kind == graph.Transfer || root != nil && row.Process != root.Process) {
			giver = callerOf(nodes, row)
		}
		return cmp.Or(giver, root)
	}
	for _, n := range nodes {
		if n.parent = n.around; n.parent == nil && n != root {
			n.parent = giverOf(n.Row)
		}
	}
	for _, n := range nodes {
		n.isServer = n.around == nil && n.parent != nil && (n.Handover.Kind == graph.Transfer || n.parent.Process != n.Process) && !n.isReply()
	}
	for _, message := range strays {
		if giver := giverOf(message); giver != nil {
			giver.messages = append(giver.messages, message)
		}
	}
	rank := func(n *node) int64 {
		if n == root {
			return -1
		}
		return n.Start
	}
	slices.SortStableFunc(nodes, func(a, b *node) int { return cmp.Compare(rank(a), rank(b)) })
	return nodes
}

// isReply reports whether a call takes an answer, in a process that the trace has come from.
func (n *node) isReply() bool {
	for up := n.parent; up != nil && n.parent.Process != n.Process; up = up.parent {
		if up.Process == n.Process {
			return true
		}
	}
	return false
}

// callerOf is for a call that was handed over by a goroutine of a library, which has no calls. It returns
// the latest call that was open by then, in the process that wrote if that has one.
func callerOf(nodes []*node, row *rows.Row) (latest *node) {
	h := &row.Handover
	rank := func(n *node) (inWriter int) {
		if n.Process == h.Process {
			inWriter = 1
		}
		return inWriter
	}
	for _, n := range nodes {
		if n.Start < h.Left && h.Left <= n.End && (latest == nil || cmp.Or(rank(n)-rank(latest), cmp.Compare(n.Start, latest.Start)) >= 0) {
			latest = n
		}
	}
	return latest
}

// innermostAt returns the call that was innermost at a moment, if any. The nodes are in order of process, goroutine and start.
// A call that began at that very time does not count, which keeps it from being its own ancestor.
func innermostAt(nodes []*node, process int32, goroutine uint64, time int64) *node {
	after := sort.Search(len(nodes), func(i int) bool {
		return cmp.Or(cmp.Compare(nodes[i].Process, process), cmp.Compare(nodes[i].Goroutine, goroutine), cmp.Compare(nodes[i].Start, time)) >= 0
	})
	if after == 0 || nodes[after-1].Process != process || nodes[after-1].Goroutine != goroutine {
		return nil
	}
	n := nodes[after-1]
	for n != nil && n.End < time {
		n = n.around
	}
	return n
}
