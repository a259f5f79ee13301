package causal

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/model"
)

// withBranches lists the calls that each transaction caused, which takes a pass over their time.
func (p *Transactions) withBranches(ctx context.Context, roots []rootCall) ([]model.Transaction, error) {
	if len(roots) == 0 {
		return nil, nil
	}
	var transactions []model.Transaction
	for _, root := range roots {
		transactions = append(transactions, root.Transaction)
	}
	spans := spansOf(transactions)
	from, to := time.Duration(max(0, spans[0][0])), time.Duration(max(1, spans[len(spans)-1][1]))
	leads, err := p.leadsWithin(ctx, spans, to)
	if err != nil {
		return nil, err
	}
	reaches := map[calls.GoroutineKey][]*reach{}
	found := make([][]*reach, len(transactions))
	for i, t := range roots {
		found[i] = follow(t, leads)
		for _, r := range found[i] {
			reaches[r.who] = append(reaches[r.who], r)
		}
	}
	// What runs on other goroutines is outside the root, and is wanted all the same.
	around, err := p.Select(calls.Query{
		Filter: calls.Filter{Include: p.Include, Exclude: p.Exclude, Projects: p.Projects, Authors: p.Authors, Min: p.Min, From: from, To: to},
		Raw:    p.Raw, Only: p.Only, Progress: p.Progress,
	})
	if err != nil {
		return nil, err
	}
	err = around.Scan(ctx, func(s *calls.Source) calls.Collector { return &branchCollector{p, s, reaches} })
	for i := range transactions {
		for _, r := range found[i] {
			if transactions[i].Omitted += r.omitted; len(r.Calls) > 0 || r.Link == "root" {
				transactions[i].Branches = append(transactions[i].Branches, r.Branch)
			}
		}
	}
	return transactions, err
}

// spans are disjoint ranges of time, in order.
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
func follow(t rootCall, leads []lead) []*reach {
	root := &reach{Branch: model.Branch{Goroutine: t.Goroutine, Link: "root"}, who: calls.GoroutineKey{Process: t.Process, ID: t.Goroutine}, from: t.Start, to: t.End, depth: t.depth}
	reaches, byGoroutine := []*reach{root}, map[calls.GoroutineKey][]*reach{root.who: {root}}
	within := func(who calls.GoroutineKey, time int64) bool {
		return slices.ContainsFunc(byGoroutine[who], func(r *reach) bool { return r.from <= time && time <= r.to })
	}
	start, _ := slices.BinarySearchFunc(leads, t.Start, func(l lead, time int64) int { return cmp.Compare(l.To.Time, time) })
	for _, l := range leads[start:] {
		if l.To.Time > t.End {
			break
		}
		tail, head := calls.GoroutineKey{Process: l.Process, ID: l.From.Goroutine}, calls.GoroutineKey{Process: l.Process, ID: l.To.Goroutine}
		r := &reach{Branch: model.Branch{Goroutine: head.ID, From: tail.ID}, who: head, from: l.To.Time, to: min(l.until, t.End), depth: max(0, l.depth-1)}
		var caused bool
		switch l.Kind {
		case Start:
			r.Link, caused = "go", len(byGoroutine[tail]) > 0
		case Handoff:
			r.Link, r.Key, caused = "arrow", l.Key, within(tail, l.From.Time)
		}
		if caused && !within(head, l.To.Time) {
			reaches, byGoroutine[head] = append(reaches, r), append(byGoroutine[head], r)
		}
	}
	return reaches
}

// A branchCollector lists the calls within reaches.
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
