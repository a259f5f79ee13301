package tracetest

import (
	"math"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// A Filter is the model's form of analyze.Filter, with Raw besides.
type Filter struct {
	Goroutines    []uint64
	Root          string // a full name
	From, To, Min int64
	Depth         int
	// Keep, if set, stands for the filters on names and owners. Subject is
	// "project (author) name", plus " : message" for a message.
	Keep func(site trace.Site, subject string) bool
	Raw  bool
}

// A Node is a call or a note.
type Node struct {
	PID       int
	Goroutine uint64
	Site      trace.Site
	Kind      trace.Kind // of a call's exit, or of the note
	Text      string
	Resumed   bool
	Depth     int

	Start, End, Duration, Self int64
	Outermost                  bool // among the calls that count
	Counts                     bool // it is in the part of the run that totals add up
	Kept                       bool // it is shown
	Usage                      Usage

	Parent   *Node
	Children []*Node // calls only
	overhead int64
}

// IsCall is false for a note.
func (n *Node) IsCall() bool { return !n.Kind.IsNote() }

// Partial reports whether the log lacks the call's entry or exit.
func (n *Node) Partial() bool { return n.Resumed || n.Kind == trace.Cut }

// Inside reports whether any call around n passes the test.
func (n *Node) Inside(test func(*Node) bool) bool {
	return n.Parent != nil && (test(n.Parent) || n.Parent.Inside(test))
}

// Model returns every call and note of logs that this package made, goroutine
// by goroutine, in order of their start. The first log must be the earliest.
func Model(logs []trace.Log, filter Filter) []*Node {
	var nodes []*Node
	for _, l := range logs {
		log := l.(*Log)
		cost := log.Info.Cost
		for _, g := range log.Goroutines {
			own := g.nodes(int64(log.Info.Start.Sub(logs[0].Process().Start)))
			for _, n := range slices.Backward(own) {
				n.time(cost, filter.Raw)
			}
			nodes = append(nodes, own...)
		}
	}
	for _, n := range nodes {
		filter.apply(n)
	}
	return nodes
}

func (g *Goroutine) nodes(offset int64) []*Node {
	var nodes []*Node
	var open *Node
	for _, e := range g.events {
		n := &Node{PID: g.log.Info.PID, Goroutine: g.ID, Kind: e.Kind, Start: e.Time + offset, End: e.Time + offset, Parent: open}
		if open != nil {
			n.Depth = open.Depth + 1
		}
		switch {
		case e.Kind.IsEntry():
			n.Site, n.Resumed = g.log.Info.Sites[e.Index], e.Kind == trace.Resume
			n.Usage.Blind = !g.log.Info.Hooked
			if open != nil {
				open.Children = append(open.Children, n)
			}
			nodes, open = append(nodes, n), n
		case e.Kind.IsExit():
			open.End, open.Kind, open = n.End, e.Kind, open.Parent
		case e.Kind.Role() == trace.Observes:
			if open != nil {
				open.Usage.observe(g.details[e.Index])
			}
		case e.Kind == trace.Overhead:
			open.overhead += g.notes[e.Index].Duration
		default:
			note := g.notes[e.Index]
			if n.Text, n.Site = note.Text, g.log.Info.Sites[note.Site]; note.Site == 0 && open != nil {
				n.Site = open.Site
			}
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// time needs the children's durations.
func (n *Node) time(cost trace.Cost, raw bool) {
	if !n.IsCall() {
		return
	}
	n.Self = n.End - n.Start
	for _, child := range n.Children {
		n.Self -= child.End - child.Start
		n.Duration += child.Duration
		n.Usage.Total.Add(child.Usage.Total)
	}
	var waited int64
	for _, time := range n.Usage.States {
		waited += time
	}
	if !raw {
		n.Self = max(waited, n.Self-n.overhead-int64(math.Round(cost.Null+float64(len(n.Children))*(cost.Full-cost.Null))))
	}
	n.Duration += n.Self
	n.Usage.States[trace.Running] = n.Self - waited
}

func (f *Filter) apply(n *Node) {
	var root *Node
	for around := n; around != nil; around = around.Parent {
		if around.IsCall() && around.Site.Name == f.Root {
			root = around
		}
	}
	n.Counts = (len(f.Goroutines) == 0 || slices.Contains(f.Goroutines, n.Goroutine)) &&
		(f.Root == "" || root != nil) && n.End >= f.From && (f.To == 0 || n.Start <= f.To)
	n.Outermost = n.IsCall() && !n.Inside(func(around *Node) bool { return around.Counts && around.Site.Name == n.Site.Name })

	// A note goes with the call around it.
	call, subject := n, n.Site.Project+" ("+n.Site.Author+")"
	if n.Site.Name != "" {
		subject += " " + n.Site.Name
	}
	if !n.IsCall() {
		call = n.Parent
	}
	if n.Kind == trace.Message {
		subject += " : " + n.Text
	}
	n.Kept = n.Counts && (f.Keep == nil || f.Keep(n.Site, subject))
	if call != nil {
		level := call.Depth
		if root != nil {
			level -= root.Depth
		}
		n.Kept = n.Kept && call.Duration >= f.Min && (f.Depth == 0 || level < f.Depth)
	}
}

// A Total is what the model makes of one function's calls.
type Total struct {
	Calls, Unfinished, Partial, Total, Self, Max int64
	Durations                                    []int64 // of the outermost calls that are whole and finished, shortest first
	Shown                                        bool
	Usage                                        Usage
}

// Totals adds up the calls that count, by name. It knows nothing of lost calls.
func Totals(nodes []*Node) map[string]*Total {
	return TotalsBy(nodes, func(site trace.Site) string { return site.Name })
}

// TotalsBy is Totals for any grouping of sites.
func TotalsBy(nodes []*Node, key func(trace.Site) string) map[string]*Total {
	totals := map[string]*Total{}
	for _, n := range nodes {
		if !n.IsCall() || !n.Counts {
			continue
		}
		t := totals[key(n.Site)]
		if t == nil {
			t = &Total{}
			totals[key(n.Site)] = t
		}
		t.Shown, t.Self = t.Shown || n.Kept, t.Self+n.Self
		if !n.Resumed {
			t.Calls++
		}
		if n.Kind == trace.Unfinished {
			t.Unfinished++
		}
		if n.Partial() {
			t.Partial++
		}
		outermost := !n.Inside(func(around *Node) bool { return around.Counts && key(around.Site) == key(n.Site) })
		if t.Usage.Add(n, outermost); outermost {
			if t.Total += n.Duration; !n.Partial() {
				t.Max = max(t.Max, n.Duration)
			}
			if !n.Partial() && n.Kind != trace.Unfinished {
				t.Durations = append(t.Durations, n.Duration)
				slices.Sort(t.Durations)
			}
		}
	}
	return totals
}
