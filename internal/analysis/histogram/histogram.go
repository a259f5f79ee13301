// Package histogram keeps a distribution of durations in bounded memory.
package histogram

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/instrument/instrument/internal/spill/spool"
)

// A Bucket is Count durations of about this length.
type Bucket struct{ Duration, Count int64 }

// exactLimit is how many durations are kept as they are.
const exactLimit = 64

// A Histogram is exact for a few durations. Beyond that it has 32 buckets for
// each doubling, whose middles are within 1.6% of all that they hold.
// The zero value is empty.
type Histogram struct {
	counts  []int64 // of the buckets from first on
	first   int
	exact   []Bucket
	rounded []Bucket
}

func index(duration int64) int {
	shift := bits.Len64(uint64(duration) >> 6)
	return shift<<5 + int(duration>>(shift&63))
}

func middle(index int) int64 {
	shift := max(0, index>>5-1)
	return int64(index-shift<<5)<<shift + 1<<shift>>1
}

// Round returns the middle of the bucket that holds a duration.
func Round(duration int64) int64 { return middle(index(duration)) }

// Add adds a duration, which must not be negative.
func (h *Histogram) Add(duration int64) {
	if i := uint(index(duration) - h.first); i < uint(len(h.counts)) {
		h.counts[i]++
		return
	}
	h.add(Bucket{duration, 1})
}

func (h *Histogram) add(b Bucket) {
	if h.counts == nil && len(h.exact) < exactLimit {
		h.exact = append(h.exact, b)
		return
	}
	h.count(index(b.Duration), b.Count)
}

func (h *Histogram) count(i int, n int64) {
	if h.counts == nil {
		h.first = i
	}
	if i < h.first {
		h.counts, h.first = append(make([]int64, h.first-i, h.first-i+len(h.counts)), h.counts...), i
	} else if missing := i + 1 - h.first - len(h.counts); missing > 0 {
		h.counts = append(h.counts, make([]int64, missing)...)
	}
	h.counts[i-h.first] += n
}

// AddBucket adds durations that have been rounded already, without rounding them again.
func (h *Histogram) AddBucket(b Bucket) { h.rounded = append(h.rounded, b) }

// Merge adds all of other.
func (h *Histogram) Merge(other *Histogram) {
	for _, b := range other.exact {
		h.add(b)
	}
	for i, n := range other.counts {
		if n > 0 {
			h.count(other.first+i, n)
		}
	}
	h.rounded = append(h.rounded, other.rounded...)
}

// Buckets returns the distribution, shortest first. The result does not depend
// on the order in which durations were added and merged.
func (h *Histogram) Buckets() []Bucket {
	all := slices.Clone(h.rounded)
	for _, b := range h.exact {
		if h.counts != nil {
			b.Duration = Round(b.Duration)
		}
		all = append(all, b)
	}
	for i, n := range h.counts {
		if n > 0 {
			all = append(all, Bucket{middle(h.first + i), n})
		}
	}
	slices.SortFunc(all, func(a, b Bucket) int { return cmp.Compare(a.Duration, b.Duration) })
	distinct := all[:0]
	for _, b := range all {
		if last := len(distinct) - 1; last >= 0 && distinct[last].Duration == b.Duration {
			distinct[last].Count += b.Count
		} else {
			distinct = append(distinct, b)
		}
	}
	return distinct
}

// Percentile returns the least duration that this percentage of the buckets' durations do not exceed.
func Percentile(buckets []Bucket, percent int64) int64 {
	var total int64
	for _, b := range buckets {
		total += b.Count
	}
	rank := (total*percent + 99) / 100
	for _, b := range buckets {
		if rank -= b.Count; rank <= 0 {
			return b.Duration
		}
	}
	return 0
}

// Append encodes h for MergeEncoded.
func (h *Histogram) Append(data []byte) []byte {
	for _, buckets := range [][]Bucket{h.exact, h.rounded} {
		data = spool.AppendInts(data, int64(len(buckets)))
		for _, b := range buckets {
			data = spool.AppendInts(data, b.Duration, b.Count)
		}
	}
	data = spool.AppendInts(data, int64(h.first), int64(len(h.counts)))
	return spool.AppendInts(data, h.counts...)
}

// MergeEncoded is Merge for the histogram that Append put next in a record.
func (h *Histogram) MergeEncoded(record *spool.Ints) {
	for range record.Next() {
		h.add(Bucket{record.Next(), record.Next()})
	}
	for range record.Next() {
		h.AddBucket(Bucket{record.Next(), record.Next()})
	}
	first := int(record.Next())
	for i := range int(record.Next()) {
		if n := record.Next(); n > 0 {
			h.count(first+i, n)
		}
	}
}
