package causal

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// withBranches finds the work that each transaction caused. One pass finds the
// links between goroutines, which a log may hold in any order; a second lists the calls.
func (p *Transactions) withBranches(ctx context.Context, roots []rootCall) ([]model.Transaction, error) {
	if len(roots) == 0 {
		return nil, nil
	}
	// What runs on other goroutines is outside the root, and is wanted all the same.
	whole, err := p.Select(calls.Query{
		Filter: calls.Filter{Include: p.Include, Exclude: p.Exclude, Projects: p.Projects, Authors: p.Authors, Min: p.Min},
		Raw:    p.Raw, Only: p.Only, Progress: p.Progress,
	})
	if err != nil {
		return nil, err
	}
	var transactions []model.Transaction
	for _, root := range roots {
		transactions = append(transactions, root.Transaction)
	}
	var links []link
	err = whole.Scan(ctx, func(s *calls.Source) calls.Collector {
		return &linkCollector{source: s, spans: spansOf(transactions), seen: calls.IDSet{}, waiting: map[uint64][]int{}, result: &links}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(links, func(a, b link) int {
		return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.kind, b.kind), cmp.Compare(a.who.ID, b.who.ID))
	})
	reaches := map[calls.GoroutineKey][]*reach{}
	found := make([][]*reach, len(transactions))
	for i, t := range roots {
		found[i] = follow(t, links)
		for _, r := range found[i] {
			reaches[r.who] = append(reaches[r.who], r)
		}
	}
	err = whole.Scan(ctx, func(s *calls.Source) calls.Collector { return &branchCollector{p, s, reaches} })
	for i := range transactions {
		for _, r := range found[i] {
			if transactions[i].Omitted += r.omitted; len(r.Calls) > 0 || r.Link == "root" {
				transactions[i].Branches = append(transactions[i].Branches, r.Branch)
			}
		}
	}
	return transactions, err
}

// A link is a goroutine's first stamp, or an end of an arrow.
type link struct {
	kind   trace.Kind // Enter for a first stamp, Send or Receive
	who    calls.GoroutineKey
	time   int64
	parent uint64
	key    string
	// The work of a Receive lasts until the call around it ends, or the next Receive.
	depth int32
	until int64
}

// spans are disjoint stretches of time, in order.
type spans [][2]int64

func spansOf(transactions []model.Transaction) spans {
	var all spans
	for _, t := range slices.SortedFunc(slices.Values(transactions), func(a, b model.Transaction) int { return cmp.Compare(a.Start, b.Start) }) {
		if last := len(all) - 1; last >= 0 && t.Start <= all[last][1] {
			all[last][1] = max(all[last][1], t.End)
		} else {
			all = append(all, [2]int64{t.Start, t.End})
		}
	}
	return all
}

func (s spans) contain(time int64) bool {
	i, _ := slices.BinarySearchFunc(s, time, func(span [2]int64, time int64) int { return cmp.Compare(span[1], time) })
	return i < len(s) && s[i][0] <= time
}

// A linkCollector is the collector of the links that fall within some spans.
type linkCollector struct {
	source  *calls.Source
	spans   spans
	seen    calls.IDSet
	waiting map[uint64][]int // by goroutine: the Receives whose work goes on
	links   []link
	result  *[]link
}

func (c *linkCollector) Collect(in *calls.Stretch) error {
	who := calls.GoroutineKey{Process: c.source.Index, ID: in.ID}
	if time := in.Steps[0].Time; c.seen.Add(in.ID) && in.Parent != 0 && c.spans.contain(time) {
		c.links = append(c.links, link{kind: trace.Enter, who: who, time: time, parent: in.Parent, until: math.MaxInt64})
	}
	waiting := c.waiting[in.ID]
	for i := range in.Steps {
		s := &in.Steps[i]
		for len(waiting) > 0 {
			last := &c.links[waiting[len(waiting)-1]]
			if ends := s.IsExit() && s.Depth < last.depth || s.Kind == trace.Receive && s.Depth <= last.depth; !ends {
				break
			}
			last.until, waiting = s.Time, waiting[:len(waiting)-1]
		}
		if (s.Kind == trace.Send || s.Kind == trace.Receive) && c.spans.contain(s.Time) {
			if s.Kind == trace.Receive {
				waiting = append(waiting, len(c.links))
			}
			c.links = append(c.links, link{kind: s.Kind, who: who, time: s.Time, key: in.Notes[s.Other].Text, depth: s.Depth, until: math.MaxInt64})
		}
	}
	if c.waiting[in.ID] = waiting; len(waiting) == 0 {
		delete(c.waiting, in.ID)
	}
	return nil
}

func (c *linkCollector) Finish() error {
	*c.result = append(*c.result, c.links...)
	return nil
}

// A reach is the part of a goroutine's time that belongs to a transaction.
type reach struct {
	model.Branch
	who      calls.GoroutineKey
	from, to int64
	depth    int32 // of its outermost calls
	open     []int // for each open kept call, its index in Calls, or -1
	level    int
	omitted  int64
}

// follow returns the transaction's own reach, and those that links tie to it, directly or not.
func follow(t rootCall, links []link) []*reach {
	root := &reach{Branch: model.Branch{Goroutine: t.Goroutine, Link: "root"}, who: calls.GoroutineKey{Process: t.Process, ID: t.Goroutine}, from: t.Start, to: t.End, depth: t.depth}
	reaches, byGoroutine := []*reach{root}, map[calls.GoroutineKey][]*reach{root.who: {root}}
	within := func(who calls.GoroutineKey, time int64) bool {
		return slices.ContainsFunc(byGoroutine[who], func(r *reach) bool { return r.from <= time && time <= r.to })
	}
	type arrow struct {
		process int
		key     string
	}
	senders := map[arrow][]uint64{} // of the arrows under way, oldest first; 0 for another's
	start, _ := slices.BinarySearchFunc(links, t.Start, func(l link, time int64) int { return cmp.Compare(l.time, time) })
	for _, l := range links[start:] {
		if l.time > t.End {
			break
		}
		r := &reach{Branch: model.Branch{Goroutine: l.who.ID}, who: l.who, from: l.time, to: min(l.until, t.End), depth: max(0, l.depth-1)}
		key := arrow{l.who.Process, l.key}
		switch {
		case l.kind == trace.Send && within(l.who, l.time):
			senders[key] = append(senders[key], l.who.ID)
		case l.kind == trace.Send:
			senders[key] = append(senders[key], 0)
		case l.kind == trace.Receive && len(senders[key]) > 0:
			r.Link, r.From, r.Key, senders[key] = "arrow", senders[key][0], l.key, senders[key][1:]
		case l.kind == trace.Enter && len(byGoroutine[calls.GoroutineKey{Process: l.who.Process, ID: l.parent}]) > 0:
			r.Link, r.From = "go", l.parent
		}
		if r.From != 0 && !within(l.who, l.time) {
			reaches, byGoroutine[l.who] = append(reaches, r), append(byGoroutine[l.who], r)
		}
	}
	return reaches
}

// A branchCollector is the collector that lists the calls within reaches.
type branchCollector struct {
	*Transactions
	source  *calls.Source
	reaches map[calls.GoroutineKey][]*reach
}

func (c *branchCollector) Collect(in *calls.Stretch) error {
	for _, r := range c.reaches[calls.GoroutineKey{Process: c.source.Index, ID: in.ID}] {
		for i := range in.Kept {
			c.add(r, in, &in.Kept[i])
		}
	}
	return nil
}

// add lists every call that starts in time, and takes it back if it ends too early.
func (c *branchCollector) add(r *reach, in *calls.Stretch, s *calls.Step) {
	if s.IsExit() {
		at := r.open[len(r.open)-1]
		if r.open = r.open[:len(r.open)-1]; at < 0 {
			return
		}
		if r.level--; s.Time < r.from || s.Time == r.from && s.Start < r.from {
			r.Calls = r.Calls[:at]
			return
		}
		if c.branchRows > 0 && at >= c.branchRows && s.Total <= (r.to-r.from)/int64(c.branchRows) {
			r.omitted, r.Calls = r.omitted+int64(len(r.Calls)-at), r.Calls[:at]
			return
		}
		call := &r.Calls[at]
		call.Start, call.Duration = max(s.Start, r.from), model.Measured(s.Total)
		if call.Clipped = s.Start < r.from || s.Time > r.to; call.Clipped {
			call.Duration = model.Measured(min(s.Total, min(s.Time, r.to)-call.Start))
		}
		return
	}
	site, maxDepth := c.Sites[s.Site], c.Depth
	call := model.Call{Depth: r.level, Start: s.Time, Project: site.Project, Author: site.Author, Name: site.Name}
	inside := s.Depth >= r.depth && (s.Time < r.to || s.Time == r.from) && (maxDepth == 0 || int(s.Depth-r.depth) < maxDepth)
	switch {
	case s.IsEntry() && inside:
		r.open, r.Calls, r.level = append(r.open, len(r.Calls)), append(r.Calls, call), r.level+1
	case s.IsEntry():
		r.open = append(r.open, -1)
	case !inside || s.Time < r.from:
	case c.branchRows > 0 && len(r.Calls) >= c.branchRows:
		r.omitted++
	default:
		call.Message = calls.NoteText(s.Kind, in.KeptNotes[s.Other].Text)
		r.Calls = append(r.Calls, call)
	}
}

func (c *branchCollector) Finish() error { return nil }
