package timeline

import (
	"cmp"
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/instrument/instrument/analyze"
)

// A census counts what the filters keep, so that a budget can be shared out.
type census struct {
	start, end                 int64
	calls, messages, arrowEnds int64
	messageBytes               int64

	durations      []histogram // by site
	messagesBySite []int64
	goroutines     map[goroutineKey]*int64 // each one's calls

	current      goroutineKey
	currentCalls *int64
}

type goroutineKey struct {
	process int
	id      uint64
}

func keyOf(s *analyze.Stamp) goroutineKey { return goroutineKey{s.Goroutine.Process, s.Goroutine.ID} }

func newCensus(sites int) *census {
	return &census{
		start: math.MaxInt64, durations: make([]histogram, sites),
		messagesBySite: make([]int64, sites), goroutines: map[goroutineKey]*int64{},
	}
}

func (c *census) add(s *analyze.Stamp) error {
	c.end = max(c.end, s.Time)
	switch s.Kind {
	case analyze.Begin:
		c.start = min(c.start, s.Time)
		c.goroutines[keyOf(s)] = new(int64)
	case analyze.Exit:
		if key := keyOf(s); key != c.current || c.currentCalls == nil {
			c.current, c.currentCalls = key, c.goroutines[key]
		}
		*c.currentCalls++
		c.calls++
		c.durations[s.Site.Index].add(bucketOf(s.Time-s.Start), 1)
	case analyze.Message:
		c.messages++
		c.messagesBySite[s.Site.Index]++
		c.messageBytes += int64(len(s.Text))
	case analyze.Send, analyze.Receive:
		c.arrowEnds++
	}
	return nil
}

// busiest returns the n goroutines that made the most calls.
func (c *census) busiest(n int) map[goroutineKey]bool {
	keys := slices.SortedFunc(maps.Keys(c.goroutines), func(a, b goroutineKey) int {
		return cmp.Or(cmp.Compare(*c.goroutines[b], *c.goroutines[a]), cmp.Compare(a.process, b.process), cmp.Compare(a.id, b.id))
	})
	busiest := map[goroutineKey]bool{}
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
