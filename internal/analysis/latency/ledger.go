package latency

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/histogram"
)

// A Comparison says which requests are set against the median ones.
type Comparison struct {
	// Percentile chooses those at or above it. With 0 they are the slowest tenth, or for paths the tail.
	Percentile float64
	// ByMessage also compares within each group of requests whose root has the same first message.
	ByMessage bool
}

// How many different durations a ledger tells apart. Past that they are rounded
// by up to 1.6%, so that memory does not grow with requests.
const (
	maxExactDurations = 4096
	maxExactInGroup   = 256
)

// MaxGroups is how many different first messages a Comparison takes.
const MaxGroups = 1000

// TooManyGroups returns the error for a first message past MaxGroups.
func TooManyGroups(message string) error {
	return fmt.Errorf("-by message takes up to %d different first messages, and the root has more, such as %.60q; make its first one a kind of request, such as a route", MaxGroups, message)
}

// CallsInBand returns how many of so many requests are at or above a percentile, as the views count them.
func CallsInBand(count int64, percentile float64) int64 {
	return ranking{count: count}.slow(percentile).count()
}

// A ledger adds up what requests spend, by their duration.
type ledger struct {
	cohorts             map[int64]*cohort
	maxExact            int
	rounded             bool
	unfinished, partial int64
	least, finishedTime int64 // of the requests that finished
}

// A cohort is the requests of about one duration.
type cohort struct {
	count, sum, min, max int64
	costs                costs
}

func newLedger(maxExact int) *ledger {
	return &ledger{cohorts: map[int64]*cohort{}, maxExact: maxExact, least: math.MaxInt64}
}

// cohortOf returns the cohort for a duration, for use until the next call.
func (l *ledger) cohortOf(duration int64) *cohort {
	key := duration
	if l.rounded {
		key = histogram.Round(duration)
	}
	c := l.cohorts[key]
	if c == nil {
		if !l.rounded && len(l.cohorts) == l.maxExact {
			l.round()
			return l.cohortOf(duration)
		}
		c = &cohort{min: duration}
		l.cohorts[key] = c
	}
	return c
}

// book counts a request, and returns the costs to add its own to.
func (l *ledger) book(duration int64, unfinished bool) *costs {
	if unfinished {
		l.unfinished++
	} else {
		l.least, l.finishedTime = min(l.least, duration), l.finishedTime+duration
	}
	c := l.cohortOf(duration)
	c.count, c.sum, c.min, c.max = c.count+1, c.sum+duration, min(c.min, duration), max(c.max, duration)
	return &c.costs
}

// add copies from c, whose requests must all round alike.
func (l *ledger) add(c *cohort) {
	into := l.cohortOf(c.min)
	into.count, into.sum, into.min, into.max = into.count+c.count, into.sum+c.sum, min(into.min, c.min), max(into.max, c.max)
	into.costs.addAll(&c.costs)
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

func (l *ledger) merge(from *ledger) {
	if from.rounded {
		l.round()
	}
	for _, c := range from.cohorts {
		l.add(c)
	}
	l.unfinished, l.partial = l.unfinished+from.unfinished, l.partial+from.partial
	l.least, l.finishedTime = min(l.least, from.least), l.finishedTime+from.finishedTime
}

// books are a ledger of all requests, and perhaps one for each first message.
type books struct {
	all    *ledger
	groups map[string]*ledger // nil unless they are wanted
	both   [2]*ledger
}

func newBooks(byMessage bool) *books {
	b := &books{all: newLedger(maxExactDurations)}
	if byMessage {
		b.groups = map[string]*ledger{}
	}
	return b
}

// of returns the ledgers that take a request, for use until the next call.
func (b *books) of(message string) ([]*ledger, error) {
	if b.both[0] = b.all; b.groups == nil {
		return b.both[:1], nil
	}
	if b.both[1] = b.groups[message]; b.both[1] == nil {
		if len(b.groups) == MaxGroups {
			return nil, TooManyGroups(message)
		}
		b.both[1] = newLedger(maxExactInGroup)
		b.groups[message] = b.both[1]
	}
	return b.both[:], nil
}

func (b *books) merge(from *books) error {
	b.all.merge(from.all)
	for message, group := range from.groups {
		into, err := b.of(message)
		if err != nil {
			return err
		}
		into[1].merge(group)
	}
	return nil
}

// messages returns those of the groups, the most time first.
func (b *books) messages() []string {
	times := map[string]int64{}
	for message, group := range b.groups {
		times[message] = 0
		for _, c := range group.cohorts {
			times[message] += c.sum
		}
	}
	return slices.SortedFunc(maps.Keys(times), func(x, y string) int { return cmp.Or(cmp.Compare(times[y], times[x]), cmp.Compare(x, y)) })
}

// A ranking is a ledger's cohorts, fastest first.
type ranking struct {
	cohorts []*cohort
	count   int64
}

func (l *ledger) rank() ranking {
	r := ranking{cohorts: slices.SortedFunc(maps.Values(l.cohorts), func(a, b *cohort) int { return cmp.Compare(a.min, b.min) })}
	for _, c := range r.cohorts {
		r.count += c.count
	}
	return r
}

// A band is the requests whose rank is from one number up to another.
type band struct{ from, to int64 }

func (b band) count() int64 { return b.to - b.from }

func (r ranking) tenth(n int) band { return band{r.count * int64(n) / 10, r.count * int64(n+1) / 10} }

// medianTenth returns the number of the tenth that holds the median.
func (r ranking) medianTenth() (n int) {
	for r.tenth(n).to < (r.count+1)/2 {
		n++
	}
	return n
}

// slow returns the requests at or above a percentile, which are never none; with 0, the slowest tenth.
func (r ranking) slow(percentile float64) band {
	if percentile == 0 {
		return r.tenth(9)
	}
	const rounding = 1e-9 // 99.9% of 1000 must not be 998.99...
	return band{max(0, min(int64(float64(r.count)*percentile/100+rounding), r.count-1)), r.count}
}

// each visits the cohorts in a band, with the share of each that lies inside.
func (r ranking) each(b band, visit func(c *cohort, share float64)) {
	var rank int64
	for _, c := range r.cohorts {
		inside := min(b.to, rank+c.count) - max(b.from, rank)
		if rank += c.count; inside > 0 {
			visit(c, float64(inside)/float64(c.count))
		}
	}
}
