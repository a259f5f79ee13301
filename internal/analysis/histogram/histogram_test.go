package histogram

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPercentilesAreWithinTwoPercent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, exactLimit, exactLimit + 1, 1000, 100_000} {
		var whole, merged Histogram
		var parts [7]Histogram
		var exact []int64
		for range n {
			d := random.Int64() >> random.IntN(63)
			whole.Add(d)
			parts[random.IntN(len(parts))].Add(d)
			exact = append(exact, d)
		}
		for i := range parts {
			merged.Merge(&parts[i])
		}
		if !slices.Equal(whole.Buckets(), merged.Buckets()) {
			t.Errorf("%d durations: merging gives other buckets", n)
		}
		slices.Sort(exact)
		for percent := 1; percent <= 100; percent++ {
			got, want := Percentile(whole.Buckets(), int64(percent)), exact[(n*percent+99)/100-1]
			if math.Abs(float64(got-want)) > 0.016*float64(want) || n <= exactLimit && got != want {
				t.Errorf("%d durations: p%d is %d, want %d", n, percent, got, want)
			}
		}
	}
}
