// Package rows yields one row for each call and message, with ids that tie it to its
// caller and its transaction. The formats for databases and tracing backends are made of these.
package rows

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/table"
)

// A Row is a call or a message.
type Row struct {
	Facts
	Text string // the message, or the first that the call itself recorded
}

// Facts are the part of a row that has a fixed size.
type Facts struct {
	Process, Site int32 // in the analysis
	Goroutine     uint64
	Depth         int32
	IsMessage     bool
	Partial       bool
	Outcome       model.Outcome

	// ID is positive. Parent is the call around this one, hidden or not, and Transaction
	// the call that it works for. Either is 0 if there is none.
	ID, Parent, Transaction int64
	// LastID is the highest id that anything inside the call can have.
	LastID int64

	Start, End     int64 // as measured
	Duration, Self int64
	// These are known if the process has hooks.
	States            [trace.StateCount]int64
	SelfAllocs, Total trace.Allocations
	Longest           calls.LongestWait

	// The rest is set by Follow.

	Order int64 // of the transaction among all, as they began
	// Handover is how the transaction got to this goroutine, unless it began here.
	Handover Handover
}

// A Handover is a go statement, a Send and its Receive, or a write and its read.
type Handover struct {
	Kind    graph.EdgeKind
	Process int32  // of From
	From    uint64 // the goroutine that it came from, or 0 if there was no handover
	Left    int64  // when that one ran the go statement, or sent
	Arrived int64  // when this one first ran, or received
}

// Kind returns "call", "scope", "system", "request" or "message".
func (f *Facts) Kind(site *model.Site) string {
	switch {
	case f.IsMessage:
		return "message"
	case site.System:
		return "system"
	case site.Request:
		return "request"
	case site.Scope:
		return "scope"
	}
	return "call"
}

// Walk visits the rows that the filters keep, one process after another. A transaction is
// an outermost call of the roots, or with no roots of any function. The Row is reused.
func Walk(ctx context.Context, a *engine.Analysis, visit func(*Row) error) error {
	sel, err := a.TopSelection(ctx)
	if err != nil {
		return err
	}
	return scan(ctx, sel, sel.Query, collector{visit: visit})
}

// Follow is Walk, but with roots it visits whole transactions, on whatever goroutines they
// ran, and with Options.Band or Options.Slowest only the slow ones. That takes two more passes.
func Follow(ctx context.Context, a *engine.Analysis, visit func(*Row) error) error {
	if len(a.Selection().Roots) == 0 {
		return Walk(ctx, a, visit)
	}
	return follow(ctx, a, collector{visit: visit})
}

// FollowTrees is Follow for the roots, or else all requests, whose own calls no filter hides.
func FollowTrees(ctx context.Context, a *engine.Analysis, visit func(*Row) error) error {
	return follow(ctx, a, collector{visit: visit, keepsRoots: true})
}

func follow(ctx context.Context, a *engine.Analysis, each collector) error {
	sel, err := a.TopSelection(ctx)
	if err != nil {
		return err
	}
	options := a.Options()
	sel = sel.OrRequests()
	all := newTransactions(sel)
	defer all.close()
	if err := all.find(ctx, choice{options.Band, options.By != "" || len(options.Roots) == 0, int64(options.Slowest)}); err != nil {
		return err
	}
	if all.unranked > 0 {
		a.Warn(fmt.Sprintf("Left out %s whose time is unknown, being only partly in the log.", table.Plural(all.unranked, "transaction")))
	}
	// The filters that choose transactions have done so, and -depth counts from each branch.
	query := sel.Query
	query.Roots, query.Goroutines, query.From, query.To, query.Depth = nil, nil, 0, 0, 0
	each.all = all
	if err := scan(ctx, sel, query, each); err != nil {
		return err
	}
	return all.err()
}

// scan gives each log a copy of a collector.
func scan(ctx context.Context, sel *calls.Selection, query calls.Query, each collector) error {
	query.Numbered = true
	numbered, err := sel.Select(query)
	if err != nil {
		return err
	}
	return numbered.ScanInOrder(ctx, func(s *calls.Source) calls.Collector {
		c := each
		c.sel, c.source, c.base = sel, s, firstID(s, &sel.Processes[s.Index])
		return calls.Collector{Collect: c.collect}
	})
}

// firstID scatters the logs' ranges of ids over the positive numbers. Ids that count up from
// there take a few bits each in a file, where a hash for each would take eight bytes.
// A log that has grown numbers its calls anew, so it gets another range.
func firstID(s *calls.Source, p *model.Process) int64 {
	const mostRows = 1 << 48
	return int64(hash(Identity(s), p.Calls, p.LostCalls, s.Digest) % (math.MaxInt64 - mostRows))
}

// Identity tells a process from all others, on any host. Copies and snapshots of its log share it.
func Identity(s *calls.Source) string {
	var digest uint64
	if s.Start.IsZero() { // else text that has grown would be another process
		digest = s.Digest
	}
	return fmt.Sprintf("%016x", hash(s.Host, s.PID, s.Start.UnixNano(), digest))
}

// RunOf returns the id that the processes of one command share.
func RunOf(s *calls.Source) string {
	if s.Run == "" {
		return Identity(s)
	}
	return s.Run
}

// UnixNano puts a time stamp on the wall clock that the logs were aligned to. It is 0 if the log does not say when it began.
func UnixNano(p *model.Process, stamp int64) int64 {
	if p.Start.IsZero() {
		return 0
	}
	return p.Start.UnixNano() + p.ClockShift + stamp - p.Offset
}

func hash(values ...any) uint64 {
	sum := sha256.Sum256(fmt.Appendln(nil, values...))
	return binary.BigEndian.Uint64(sum[:])
}
