package latency

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/read/trace"
)

// Transactions compares the outermost calls of a selection's roots, by what they do on their own goroutines.
type Transactions struct {
	*calls.Selection
	Comparison
	books      *books
	slowest    podium
	branchRows int
	nested     map[model.Span]bool // the root calls that served others
}

// NewTransactions returns the part of a report that holds its Transactions, with
// the calls of so many of the slowest. Unless branchRows is 0, a branch that has
// that many rows takes no more messages, and only calls that last at least one such part of it.
func NewTransactions(sel *calls.Selection, comparison Comparison, slowest, branchRows int) *Transactions {
	return &Transactions{sel, comparison, newBooks(comparison.ByMessage), podium{wanted: slowest}, branchRows, map[model.Span]bool{}}
}

// Read adds up the requests. If logs talk, an earlier pass finds those that are part of others.
func (p *Transactions) Read(ctx context.Context) error {
	if p.Talks() {
		quiet := *p.Selection
		quiet.Progress = nil
		if err := requests.Follow(ctx, &quiet, requests.Visitor{Nested: func(r *requests.Request) { p.nested[r.Span] = true }}); err != nil {
			return err
		}
	}
	return p.Scan(ctx, func(s *calls.Source) calls.Collector {
		c := &transactionCollector{result: p, source: s, books: newBooks(p.ByMessage), slowest: podium{wanted: p.slowest.wanted}}
		return calls.Collector{Collect: c.Collect, Finish: c.Finish}
	})
}

// AddTo fills r.Transactions. Listing the slowest takes two more passes.
func (p *Transactions) AddTo(ctx context.Context, r *model.Report) (err error) {
	whole := p.compare(p.books.all)
	whole.Roots, whole.Nested, r.Transactions = rootsOf(p.Selection), int64(len(p.nested)), &whole
	for _, message := range p.books.messages() {
		group := p.compare(p.books.groups[message])
		group.Message = message
		whole.Groups = append(whole.Groups, group)
	}
	p.slowest.trim()
	whole.Slowest, err = p.slowest.calls, p.addBranches(ctx, p.slowest.calls)
	return err
}

// A podium keeps the slowest transactions.
type podium struct {
	calls  []model.Transaction
	wanted int
}

func (p *podium) offer(t model.Transaction) {
	if p.wanted == 0 {
		return
	}
	if p.calls = append(p.calls, t); len(p.calls)/2 > p.wanted+32 {
		p.trim()
	}
}

func (p *podium) trim() {
	slices.SortFunc(p.calls, func(a, b model.Transaction) int { return compareSlowest(a.Duration, a.Span, b.Duration, b.Span) })
	p.calls = model.First(p.wanted, p.calls)
}

type transactionCollector struct {
	result  *Transactions
	source  *calls.Source
	books   *books
	slowest podium
	open    calls.PerStack[openTransaction]
}

type openTransaction struct {
	// spent is by site. The kind of a system site's cost is its caller.
	spent      costs
	depth      int32
	message    string
	hasMessage bool
}

func (c *transactionCollector) Collect(in *calls.Stretch) error {
	open := c.open.Of(in.Stack)
	for i := range in.Events {
		switch s := &in.Events[i]; {
		case s.IsEntry() && s.Flags&calls.RootCall != 0:
			open.depth, open.message, open.hasMessage = s.Depth, "", false
			if site := c.result.Sites[s.Site]; site.Request { // requests are grouped by their names
				open.message, open.hasMessage = site.Name, true
			}
		case s.Kind == trace.Message && !open.hasMessage && s.Depth == open.depth+1:
			open.message, open.hasMessage = in.Notes[s.Other].Text, true
		case s.IsExit() && s.Flags&calls.Rooted != 0: // a transaction that overlaps -from and -to counts whole
			key := costKey{what: s.Site}
			if c.result.Traits[s.Site].System {
				key.kind = s.Other
			}
			if open.spent.add(key, cost{s.Self, 1}); s.Flags&calls.RootCall == 0 {
				continue
			}
			if s.Flags&calls.Counted != 0 {
				if err := c.book(in.ID, s, open); err != nil {
					return err
				}
			}
			open.spent.clear()
		}
	}
	return nil
}

func (c *transactionCollector) book(goroutine uint64, s *calls.Event, t *openTransaction) error {
	span := model.Span{Process: c.source.Index, PID: c.source.PID, Goroutine: goroutine, Start: s.Start, End: s.Time}
	if c.result.nested[span] {
		return nil
	}
	ledgers, err := c.books.of(t.message)
	for _, l := range ledgers {
		if s.Partial() {
			l.partial++
			continue
		}
		l.book(s.Total, s.Kind == trace.Unfinished).addAll(&t.spent)
	}
	if !s.Partial() {
		c.slowest.offer(model.Transaction{Span: span, Duration: s.Total})
	}
	return err
}

func (c *transactionCollector) Finish() error {
	c.result.slowest.calls = append(c.result.slowest.calls, c.slowest.calls...)
	return c.result.books.merge(c.books)
}

func (p *Transactions) compare(l *ledger) model.Transactions {
	ranks := l.rank()
	t := model.Transactions{
		Count: ranks.count, Unfinished: l.unfinished, Partial: l.partial, Percentile: p.Percentile, Bands: []model.Band{}, Excess: []model.Excess{},
	}
	if t.Count == 0 {
		return t
	}
	t.Max = ranks.cohorts[len(ranks.cohorts)-1].max
	if finished := t.Count - t.Unfinished; finished > 0 {
		t.Min, t.Avg = l.least, l.finishedTime/finished
	}
	var median, slow map[costKey]meanCost
	add := func(b band, from, to int) {
		var described model.Band
		described, slow = describeBand(ranks, b)
		described.From, described.To = from, to
		t.Bands = append(t.Bands, described)
	}
	for n := range 10 {
		if n == ranks.medianTenth() {
			add(ranks.tenth(n), 10*n, 10*n+10)
			median, t.MedianBand = slow, len(t.Bands)-1
		} else if p.Percentile == 0 && ranks.tenth(n).count() > 0 {
			add(ranks.tenth(n), 10*n, 10*n+10)
		}
	}
	if p.Percentile != 0 {
		add(ranks.slow(p.Percentile), int(p.Percentile), 100)
	}
	t.Excess = p.excess(slow, median)
	return t
}

type meanCost struct{ self, calls float64 }

// describeBand counts a cohort that lies across an edge of the band in proportion.
func describeBand(ranks ranking, b band) (model.Band, map[costKey]meanCost) {
	described, spent := model.Band{Count: b.count(), Min: math.MaxInt64}, map[costKey]meanCost{}
	var mean float64
	ranks.each(b, func(c *cohort, share float64) {
		weight := share / float64(described.Count)
		described.Min, described.Max, mean = min(described.Min, c.min), c.max, mean+weight*float64(c.sum)
		for key, cost := range c.costs.all() {
			spent[key] = meanCost{spent[key].self + weight*float64(cost.time), spent[key].calls + weight*float64(cost.count)}
		}
	})
	described.Avg = int64(math.Round(mean))
	return described, spent
}

func (p *Transactions) excess(slow, median map[costKey]meanCost) []model.Excess {
	keys := maps.Clone(slow)
	maps.Copy(keys, median)
	excess := []model.Excess{}
	for key := range keys {
		if !p.Traits[key.what].Shown {
			continue
		}
		e := model.Excess{
			Site: p.Sites[key.what], Caller: p.Sites[key.kind].Name,
			Slow: int64(math.Round(slow[key].self)), Median: int64(math.Round(median[key].self)),
			SlowCalls: math.Round(slow[key].calls*1e3) / 1e3, MedianCalls: math.Round(median[key].calls*1e3) / 1e3,
		}
		e.Extra = e.Slow - e.Median
		excess = append(excess, e)
	}
	slices.SortFunc(excess, func(a, b model.Excess) int {
		return cmp.Or(cmp.Compare(b.Extra, a.Extra), model.CompareSites(a.Site, b.Site), cmp.Compare(a.Caller, b.Caller))
	})
	return excess
}
