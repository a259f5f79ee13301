package latency

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/requests"
)

// addBranches lists the calls that each transaction caused. One pass finds where they are, and another reads them.
func (p *Transactions) addBranches(ctx context.Context, transactions []model.Transaction) error {
	if len(transactions) == 0 {
		return nil
	}
	claims, err := p.claimsOf(ctx, transactions)
	if err != nil {
		return err
	}
	reaches, found := map[calls.GoroutineKey][]*reach{}, make([][]*reach, len(transactions))
	from, to := int64(math.MaxInt64), int64(1)
	for i, t := range transactions {
		found[i] = p.reachesOf(t.Process, claims[i])
		for _, r := range found[i] {
			reaches[r.who], from, to = append(reaches[r.who], r), min(from, r.from), max(to, r.to)
		}
	}
	// What runs on other goroutines is outside the root, and is wanted all the same.
	around, err := p.Select(calls.Query{
		Requests: p.Requests,
		Filter: calls.Filter{
			Include: p.Include, Exclude: p.Exclude, Projects: p.Projects, Authors: p.Authors, Min: p.Min,
			From: time.Duration(max(0, min(from, to))), To: time.Duration(to),
		},
		Raw: p.Raw, Only: p.Only, Progress: p.Progress,
	})
	if err != nil {
		return err
	}
	err = around.Scan(ctx, func(s *calls.Source) calls.Collector {
		return calls.Collector{Collect: (&branchCollector{p, s, reaches}).Collect}
	})
	for i := range transactions {
		for _, r := range found[i] {
			if transactions[i].Omitted += r.omitted; len(r.Calls) > 0 || r.Link == "root" {
				transactions[i].Branches = append(transactions[i].Branches, r.Branch)
			}
		}
	}
	return err
}

func (p *Transactions) claimsOf(ctx context.Context, transactions []model.Transaction) ([][]requests.Claim, error) {
	// A request is known by its start, since its end has not been read when it is chosen.
	startOf := func(span model.Span) model.Span {
		span.End = 0
		return span
	}
	index, starts := map[model.Span]int{}, map[model.Span]bool{}
	for i, t := range transactions {
		index[t.Span], starts[startOf(t.Span)] = i, true
	}
	found := map[*requests.Request][]requests.Claim{}
	err := requests.Follow(ctx, p.Selection, requests.Visitor{
		Wants: func(r *requests.Request) bool { return starts[startOf(r.Span)] },
		Claim: func(r *requests.Request, claim requests.Claim) error {
			found[r] = append(found[r], claim)
			return nil
		},
	})
	claims := make([][]requests.Claim, len(transactions))
	for r, its := range found {
		if i, ok := index[r.Span]; ok {
			claims[i] = its
		}
	}
	return claims, err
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

// reachesOf returns a transaction's own reach, and then the others in time order, with no time in two.
func (p *Transactions) reachesOf(process int, claims []requests.Claim) []*reach {
	rank := func(c requests.Claim) int {
		if c.Edge == nil {
			return -1
		}
		return int(c.Edge.Kind)
	}
	slices.SortStableFunc(claims, func(a, b requests.Claim) int {
		return cmp.Or(cmp.Compare(a.From, b.From), rank(a)-rank(b), a.Goroutine.Process-b.Goroutine.Process, cmp.Compare(a.Goroutine.ID, b.Goroutine.ID), cmp.Compare(b.To, a.To))
	})
	var reaches []*reach
	covered := map[calls.GoroutineKey]int64{} // until when
	for _, c := range claims {
		r := &reach{
			Branch: model.Branch{Goroutine: c.Goroutine.ID, Link: "root"},
			who:    c.Goroutine, from: c.From, to: c.To, depth: c.Depth,
		}
		if until, ok := covered[c.Goroutine]; ok && c.To <= until {
			continue
		} else if ok {
			r.from = max(r.from, until)
		}
		if s := p.Sources[c.Goroutine.Process]; s.Index != process {
			r.Program, r.PID = s.Program(), s.PID
		}
		switch {
		case c.Edge == nil:
		case c.Edge.Kind == graph.Transfer:
			r.Link, r.From = "network", c.Edge.From.Goroutine.ID
		case c.Edge.Kind == graph.Start:
			r.Link, r.From = "go", c.Edge.From.Goroutine.ID
		default:
			r.Link, r.From, r.Key = "arrow", c.Edge.From.Goroutine.ID, c.Edge.Key
		}
		reaches, covered[c.Goroutine] = append(reaches, r), c.To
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
func (c *branchCollector) add(r *reach, in *calls.Stretch, s *calls.Event) {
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
