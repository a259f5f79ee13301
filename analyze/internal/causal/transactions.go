package causal

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/histogram"
	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// Transactions compares the outermost calls of a selection's roots.
type Transactions struct {
	*calls.Selection
	ledger     *ledger
	branchRows int
	leads      *leadFinder // if the report's own pass can feed it
}

// NewTransactions returns the part of a report that holds its Transactions, with
// the calls of so many of the slowest. Unless branchRows is 0, a branch that has
// that many rows takes no more messages, and only calls that last at least one such part of it.
func NewTransactions(sel *calls.Selection, slowest, branchRows int) *Transactions {
	p := &Transactions{Selection: sel, ledger: newLedger(slowest), branchRows: branchRows}
	if slowest > 0 && len(sel.Goroutines) == 0 && sel.From == 0 && sel.To == 0 {
		p.leads = new(leadFinder)
	}
	return p
}

// Collector is a calls.NewCollector.
func (p *Transactions) Collector(s *calls.Source) calls.Collector {
	c := &ledgerCollector{source: s, traits: p.Traits, ledger: newLedger(p.ledger.wanted), result: p.ledger}
	if p.leads != nil {
		c.leads = p.leads.collector(s)
	}
	return c
}

// AddTo fills r.Transactions. Listing the slowest takes another pass, or two with -goroutine, -from or -to.
func (p *Transactions) AddTo(ctx context.Context, r *model.Report) (err error) {
	if p.leads != nil {
		defer p.leads.close()
	}
	r.Transactions = p.compare()
	p.ledger.trim()
	r.Transactions.Slowest, err = p.withBranches(ctx, p.ledger.slowest)
	return err
}

// A rootCall is a transaction, and the depth of its call.
type rootCall struct {
	model.Transaction
	depth int32
}

// maxExactDurations is how many different durations a ledger tells apart. Past
// it they are rounded by up to 1.6%, so that memory does not grow with transactions.
const maxExactDurations = 4096

// A ledger adds up what transactions spend, by their duration.
type ledger struct {
	cohorts             map[int64]*cohort
	rounded             bool
	unfinished, partial int64
	least, finishedTime int64 // of the transactions that finished
	slowest             []rootCall
	wanted              int // of slowest
}

// A cohort is the transactions of about one duration.
type cohort struct {
	count, sum, min, max int64
	costs                costs
}

// costs are by site. Only a system site's are told apart by caller.
type costs map[costKey]cost

type costKey struct{ caller, callee int32 }

type cost struct{ self, calls int64 }

func (c costs) add(key costKey, more cost) {
	c[key] = cost{c[key].self + more.self, c[key].calls + more.calls}
}

func newLedger(slowest int) *ledger {
	return &ledger{cohorts: map[int64]*cohort{}, wanted: slowest, least: math.MaxInt64}
}

// add copies from c, whose transactions must all round alike.
func (l *ledger) add(c *cohort) {
	key := c.min
	if l.rounded {
		key = histogram.Round(key)
	}
	into := l.cohorts[key]
	if into == nil {
		into = &cohort{min: c.min, costs: costs{}}
		l.cohorts[key] = into
	}
	into.count, into.sum, into.min, into.max = into.count+c.count, into.sum+c.sum, min(into.min, c.min), max(into.max, c.max)
	for key, cost := range c.costs {
		into.costs.add(key, cost)
	}
	if len(l.cohorts) > maxExactDurations {
		l.round()
	}
}

func (l *ledger) round() {
	if l.rounded {
		return
	}
	exact := l.cohorts
	l.cohorts, l.rounded = map[int64]*cohort{}, true
	for _, c := range exact {
		l.add(c)
	}
}

func (l *ledger) offer(t rootCall) {
	if l.wanted == 0 {
		return
	}
	if l.slowest = append(l.slowest, t); len(l.slowest)/2 > l.wanted+32 {
		l.trim()
	}
}

func (l *ledger) trim() {
	slices.SortFunc(l.slowest, func(a, b rootCall) int {
		return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.Start, b.Start), a.Process-b.Process, cmp.Compare(a.Goroutine, b.Goroutine))
	})
	l.slowest = model.First(l.wanted, l.slowest)
}

// A ledgerCollector fills a ledger.
type ledgerCollector struct {
	source         *calls.Source
	traits         []calls.Traits
	ledger, result *ledger
	open           calls.PerStack[costs]
	leads          calls.Collector // or nil
}

func (c *ledgerCollector) Collect(in *calls.Stretch) error {
	open := c.open.Of(in.Stack)
	if *open == nil {
		*open = costs{}
	}
	for i := range in.Steps {
		s := &in.Steps[i]
		if !s.IsExit() {
			continue
		}
		// A transaction that overlaps -from and -to counts whole.
		if s.Flags&calls.Rooted != 0 {
			key := costKey{callee: s.Site}
			if c.traits[s.Site].System {
				key.caller = s.Other
			}
			open.add(key, cost{s.Self, 1})
		}
		if s.Flags&calls.RootCall != 0 {
			if s.Flags&calls.InScope != 0 {
				c.book(in.ID, s, *open)
			}
			clear(*open)
		}
	}
	if c.leads != nil {
		return c.leads.Collect(in)
	}
	return nil
}

func (c *ledgerCollector) book(goroutine uint64, s *calls.Step, spent costs) {
	if s.Partial() {
		c.ledger.partial++
		return
	}
	if s.Kind == trace.Unfinished {
		c.ledger.unfinished++
	} else {
		c.ledger.least, c.ledger.finishedTime = min(c.ledger.least, s.Total), c.ledger.finishedTime+s.Total
	}
	c.ledger.add(&cohort{1, s.Total, s.Total, s.Total, spent})
	span := model.Span{Process: c.source.Index, PID: c.source.PID, Goroutine: goroutine, Start: s.Start, End: s.Time}
	c.ledger.offer(rootCall{model.Transaction{Span: span, Duration: s.Total}, s.Depth})
}

func (c *ledgerCollector) Finish() error {
	if c.ledger.rounded {
		c.result.round()
	}
	for _, cohort := range c.ledger.cohorts {
		c.result.add(cohort)
	}
	c.result.unfinished += c.ledger.unfinished
	c.result.least, c.result.finishedTime = min(c.result.least, c.ledger.least), c.result.finishedTime+c.ledger.finishedTime
	c.result.partial += c.ledger.partial
	c.result.slowest = append(c.result.slowest, c.ledger.slowest...)
	return nil
}

func (p *Transactions) compare() *model.Transactions {
	l := p.ledger
	t := &model.Transactions{Unfinished: l.unfinished, Partial: l.partial, Bands: []model.Band{}, Excess: []model.Excess{}}
	cohorts := slices.SortedFunc(maps.Values(l.cohorts), func(a, b *cohort) int { return cmp.Compare(a.min, b.min) })
	if len(cohorts) == 0 {
		return t
	}
	for _, c := range cohorts {
		t.Count += c.count
	}
	t.Max = cohorts[len(cohorts)-1].max
	if finished := t.Count - t.Unfinished; finished > 0 {
		t.Min, t.Avg = l.least, l.finishedTime/finished
	}
	var median, slow map[costKey]meanCost
	for percent := 0; percent < 100; percent += 10 {
		from, to := t.Count*int64(percent)/100, t.Count*int64(percent+10)/100
		if from == to {
			continue
		}
		band, spent := bandOf(cohorts, from, to)
		band.From, band.To = percent, percent+10
		if t.Bands, slow = append(t.Bands, band), spent; median == nil && to >= (t.Count+1)/2 {
			median, t.MedianBand = spent, len(t.Bands)-1
		}
	}
	t.Excess = p.excess(slow, median)
	return t
}

type meanCost struct{ self, calls float64 }

// bandOf describes the transactions whose rank is in [from, to). A cohort that
// lies across an edge of the band counts in proportion.
func bandOf(cohorts []*cohort, from, to int64) (model.Band, map[costKey]meanCost) {
	band, spent := model.Band{Count: to - from, Min: math.MaxInt64}, map[costKey]meanCost{}
	var rank int64
	var mean float64
	for _, c := range cohorts {
		inside := min(to, rank+c.count) - max(from, rank)
		if rank += c.count; inside <= 0 {
			continue
		}
		weight := float64(inside) / float64(c.count) / float64(band.Count)
		band.Min, band.Max, mean = min(band.Min, c.min), c.max, mean+weight*float64(c.sum)
		for key, cost := range c.costs {
			spent[key] = meanCost{spent[key].self + weight*float64(cost.self), spent[key].calls + weight*float64(cost.calls)}
		}
	}
	band.Avg = int64(math.Round(mean))
	return band, spent
}

func (p *Transactions) excess(slow, median map[costKey]meanCost) []model.Excess {
	keys := maps.Clone(slow)
	maps.Copy(keys, median)
	excess := []model.Excess{}
	for key := range keys {
		if !p.Traits[key.callee].Shown {
			continue
		}
		e := model.Excess{
			Site: p.Sites[key.callee], Caller: p.Sites[key.caller].Name,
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
