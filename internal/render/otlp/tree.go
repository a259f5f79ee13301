package otlp

import (
	"cmp"
	"slices"
	"sort"

	"github.com/instrument/instrument/internal/analysis/rows"
)

// A node is a call of a trace, with its place there.
type node struct {
	*rows.Row
	parent   *node // nil for the root
	around   *node // the nearest kept call around it on its own goroutine
	messages []*rows.Row
}

// arrange returns a trace's calls, the root first. A call whose caller is hidden goes below the nearest
// that is not. One that begins a goroutine's share goes below the call that handed it over.
func arrange(trace []rows.Row) []*node {
	slices.SortFunc(trace, func(a, b rows.Row) int { return cmp.Or(cmp.Compare(a.Goroutine, b.Goroutine), cmp.Compare(a.ID, b.ID)) })
	var nodes []*node
	var root, open *node
	var strays []*rows.Row // messages with no kept call around them
	for i := range trace {
		row := &trace[i]
		for open != nil && (open.Goroutine != row.Goroutine || open.LastID < row.ID) {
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
		return cmp.Or(innermostAt(nodes, row.Handover.From, row.Handover.Left), root)
	}
	for _, n := range nodes {
		if n.parent = n.around; n.parent == nil && n != root {
			n.parent = giverOf(n.Row)
		}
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

// innermostAt returns the call that was innermost at a moment, if any. The nodes are in order of goroutine and start.
// A call that began at that very time does not count, which keeps it from being its own ancestor.
func innermostAt(nodes []*node, goroutine uint64, time int64) *node {
	after := sort.Search(len(nodes), func(i int) bool {
		return nodes[i].Goroutine > goroutine || nodes[i].Goroutine == goroutine && nodes[i].Start >= time
	})
	if after == 0 || nodes[after-1].Goroutine != goroutine {
		return nil
	}
	n := nodes[after-1]
	for n != nil && n.End < time {
		n = n.around
	}
	return n
}
