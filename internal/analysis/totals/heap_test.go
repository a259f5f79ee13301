package totals

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/instrument/instrument/internal/read/trace"
)

// Each shape gives the true megabytes at 16 censuses, to which each trial adds the noise of sampling.
func TestGrowthIsToldFromNoiseAndCaches(t *testing.T) {
	const count, unit, trials = 16, 128 << 10, 200
	for name, c := range map[string]struct {
		grows bool
		at    func(i float64) float64
	}{
		"leak":           {true, func(i float64) float64 { return 2 + 8*i }},
		"late leak":      {true, func(i float64) float64 { return 20 + 30*max(0, i-8) }},
		"doubling map":   {true, func(i float64) float64 { return 8 * math.Exp2(math.Floor(math.Log2(i+1.5))) * (1 - i/1000) }},
		"steady":         {false, func(float64) float64 { return 100 }},
		"tiny":           {false, func(i float64) float64 { return 0.02 * i }},
		"cache":          {false, func(i float64) float64 { return 30 * min(i, 6) }},
		"one step":       {false, func(i float64) float64 { return 1 + 100*math.Floor(i/14) }},
		"batches":        {false, func(i float64) float64 { return 40 * math.Mod(i, 4) }},
		"freed at last":  {false, func(i float64) float64 { return 20 * math.Mod(i, 15) }},
		"fading to rest": {false, func(i float64) float64 { return 200 * (1 - math.Exp(-i)) }},
	} {
		random, wrong := rand.New(rand.NewPCG(1, 2)), 0
		for range trials {
			censuses, bytes := make([]trace.Census, count), make([]int64, count)
			for i := range censuses {
				mean := c.at(float64(i)) * 1e6 / unit
				censuses[i] = trace.Census{Time: int64(i+1) * 1e9, Cycle: int64(4 * i), Unit: unit}
				bytes[i] = unit * int64(max(0, math.Round(mean+random.NormFloat64()*math.Sqrt(mean))))
			}
			if (growthOf(censuses, bytes) != nil) != c.grows {
				wrong++
			}
		}
		if wrong > trials/20 {
			t.Errorf("%s: wrong in %d of %d trials", name, wrong, trials)
		}
	}
}
