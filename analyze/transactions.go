package analyze

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/instrument/instrument/analyze/internal/histogram"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// maxExactDurations is how many different durations a ledger tells apart. Past
// it they are rounded by up to 1.6%, so that memory does not grow with transactions.
const maxExactDurations = 4096

// A ledger adds up what transactions spend, by their duration.
type ledger struct {
	cohorts             map[int64]*cohort
	rounded             bool
	unfinished, partial int64
	slowest             []Transaction
	wanted              int // of slowest
}

// A cohort is the transactions of about one duration.
type cohort struct {
	count, sum, min, max int64
	costs                costs
}

// costs are by site. Only a system site's are told apart by caller.
type costs map[edgeKey]cost

type cost struct{ self, calls int64 }

func (c costs) add(key edgeKey, more cost) {
	c[key] = cost{c[key].self + more.self, c[key].calls + more.calls}
}

func (a *Analysis) newLedger() *ledger {
	return &ledger{cohorts: map[int64]*cohort{}, wanted: a.options.Slowest}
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

func (l *ledger) offer(t Transaction) {
	if l.wanted == 0 {
		return
	}
	if l.slowest = append(l.slowest, t); len(l.slowest)/2 > l.wanted+32 {
		l.trim()
	}
}

func (l *ledger) trim() {
	slices.SortFunc(l.slowest, func(a, b Transaction) int {
		return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.Start, b.Start), a.Process-b.Process, cmp.Compare(a.Goroutine, b.Goroutine))
	})
	l.slowest = first(l.wanted, l.slowest)
}

// A bookkeeper is the collector that fills a ledger.
type bookkeeper struct {
	source         *source
	catalog        *catalog
	ledger, result *ledger
	open           perStrand[costs]
}

func (a *Analysis) newBookkeeper(s *source, result *ledger) *bookkeeper {
	return &bookkeeper{source: s, catalog: a.catalog, ledger: a.newLedger(), result: result}
}

func (c *bookkeeper) collect(in *stretch) error {
	open := c.open.of(in.strand)
	if *open == nil {
		*open = costs{}
	}
	for i := range in.steps {
		s := &in.steps[i]
		if !s.isExit() {
			continue
		}
		// A transaction that overlaps -from and -to counts whole.
		if s.flags&rooted != 0 {
			key := edgeKey{callee: s.site}
			if c.catalog.traits[s.site].system {
				key.caller = s.other
			}
			open.add(key, cost{s.self, 1})
		}
		if s.flags&rootCall != 0 {
			if s.flags&inScope != 0 {
				c.book(in.ID, s, *open)
			}
			clear(*open)
		}
	}
	return nil
}

func (c *bookkeeper) book(goroutine uint64, s *step, spent costs) {
	if s.partial() {
		c.ledger.partial++
		return
	}
	if s.kind == trace.Unfinished {
		c.ledger.unfinished++
	}
	c.ledger.add(&cohort{1, s.total, s.total, s.total, spent})
	c.ledger.offer(Transaction{Span: Span{c.source.index, c.source.PID, goroutine, s.start, s.time}, Duration: s.total, depth: s.depth})
}

func (c *bookkeeper) finish() {
	if c.ledger.rounded {
		c.result.round()
	}
	for _, cohort := range c.ledger.cohorts {
		c.result.add(cohort)
	}
	c.result.unfinished += c.ledger.unfinished
	c.result.partial += c.ledger.partial
	c.result.slowest = append(c.result.slowest, c.ledger.slowest...)
}

func (a *Analysis) transactions(ctx context.Context, l *ledger, brief bool) (*Transactions, error) {
	t := &Transactions{Unfinished: l.unfinished, Partial: l.partial, Bands: []Band{}, Excess: []Excess{}}
	cohorts := slices.SortedFunc(maps.Values(l.cohorts), func(a, b *cohort) int { return cmp.Compare(a.min, b.min) })
	if len(cohorts) == 0 {
		return t, nil
	}
	var sum int64
	for _, c := range cohorts {
		t.Count, sum = t.Count+c.count, sum+c.sum
	}
	t.Min, t.Avg, t.Max = cohorts[0].min, sum/t.Count, cohorts[len(cohorts)-1].max
	var median, slow map[edgeKey]meanCost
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
	t.Excess = a.excess(slow, median)
	l.trim()
	t.Slowest = l.slowest
	return t, a.addBranches(ctx, t.Slowest, brief)
}

type meanCost struct{ self, calls float64 }

// bandOf describes the transactions whose rank is in [from, to). A cohort that
// lies across an edge of the band counts in proportion.
func bandOf(cohorts []*cohort, from, to int64) (Band, map[edgeKey]meanCost) {
	band, spent := Band{Count: to - from, Min: math.MaxInt64}, map[edgeKey]meanCost{}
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

func (a *Analysis) excess(slow, median map[edgeKey]meanCost) []Excess {
	keys := maps.Clone(slow)
	maps.Copy(keys, median)
	excess := []Excess{}
	for key := range keys {
		if !a.catalog.traits[key.callee].shown {
			continue
		}
		e := Excess{
			Site: a.catalog.sites[key.callee], Caller: a.catalog.sites[key.caller].Name,
			Slow: int64(math.Round(slow[key].self)), Median: int64(math.Round(median[key].self)),
			SlowCalls: math.Round(slow[key].calls*1e3) / 1e3, MedianCalls: math.Round(median[key].calls*1e3) / 1e3,
		}
		e.Extra = e.Slow - e.Median
		excess = append(excess, e)
	}
	slices.SortFunc(excess, func(a, b Excess) int {
		return cmp.Or(cmp.Compare(b.Extra, a.Extra), compareSites(a.Site, b.Site), cmp.Compare(a.Caller, b.Caller))
	})
	return excess
}
