package timeline

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// maxCandidates is how many goroutines a census counts the calls of. Past it,
// the half with the fewest calls so far is forgotten.
const maxCandidates = 1 << 14

// A census counts the stamps that the filters keep, so that a budget can be shared out.
type census struct {
	durations                               []histogram // by site
	messagesBySite, bytesBySite, endsBySite []int64

	goroutines                               int64
	calls, messages, messageBytes, arrowEnds int64 // set by total

	candidates map[goroutineKey]int64 // the calls of those that may be the busiest

	current      goroutineKey
	currentCalls int64 // not yet in candidates
}

func newCensus(sites int) *census {
	return &census{
		durations:      make([]histogram, sites),
		messagesBySite: make([]int64, sites), bytesBySite: make([]int64, sites), endsBySite: make([]int64, sites),
		candidates: map[goroutineKey]int64{},
	}
}

func (c *census) add(s *model.Stamp) error {
	if key := keyOf(s); key != c.current {
		c.credit()
		c.current = key
	}
	switch s.Kind {
	case model.Begin:
		c.goroutines++
	case model.Enter:
	case model.Exit:
		c.currentCalls++
		c.durations[s.Site.Index].add(bucketOf(s.Time-s.Start), 1)
	case model.Message:
		c.messagesBySite[s.Site.Index]++
		c.bytesBySite[s.Site.Index] += int64(len(s.Text))
	case model.Send, model.Receive:
		c.endsBySite[s.Site.Index]++
	}
	return nil
}

// total adds up the sites. If only is not nil, it first forgets those that are not in it.
func (c *census) total(only []bool) {
	for site := range c.durations {
		if only != nil && !only[site] {
			c.durations[site], c.messagesBySite[site] = nil, 0
			continue
		}
		c.calls += c.durations[site].total()
		c.messages += c.messagesBySite[site]
		c.messageBytes += c.bytesBySite[site]
		c.arrowEnds += c.endsBySite[site]
	}
	c.goroutines = min(c.goroutines, c.calls+c.messages+c.arrowEnds)
}

// credit gives the current goroutine its calls.
func (c *census) credit() {
	if c.currentCalls == 0 {
		return
	}
	c.candidates[c.current] += c.currentCalls
	if c.currentCalls = 0; len(c.candidates) > maxCandidates {
		for _, key := range c.ranked()[maxCandidates/2:] {
			delete(c.candidates, key)
		}
	}
}

// ranked returns the candidates, busiest first.
func (c *census) ranked() []goroutineKey {
	type entry struct {
		goroutineKey
		calls int64
	}
	entries := make([]entry, 0, len(c.candidates))
	for key, calls := range c.candidates {
		entries = append(entries, entry{key, calls})
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.calls, a.calls), cmp.Compare(a.process, b.process), cmp.Compare(a.id, b.id))
	})
	keys := make([]goroutineKey, len(entries))
	for i, e := range entries {
		keys[i] = e.goroutineKey
	}
	return keys
}

// busiest returns the n goroutines that made the most calls.
func (c *census) busiest(n int) map[goroutineKey]bool {
	c.credit()
	keys, busiest := c.ranked(), map[goroutineKey]bool{}
	for _, key := range keys[:min(n, len(keys))] {
		busiest[key] = true
	}
	return busiest
}

// A histogram counts durations in buckets, of which each doubling has eight.
type histogram []int64

func bucketOf(duration int64) int {
	shift := max(0, bits.Len64(uint64(duration))-4)
	return shift*8 + int(uint64(duration)>>shift)
}

// leastOf returns the shortest duration in a bucket.
func leastOf(bucket int) int64 {
	shift := max(0, bucket/8-1)
	return int64(bucket-shift*8) << shift
}

func (h *histogram) add(bucket int, count int64) {
	for len(*h) <= bucket {
		*h = append(*h, 0)
	}
	(*h)[bucket] += count
}

func (h histogram) total() (sum int64) {
	for _, count := range h {
		sum += count
	}
	return sum
}
