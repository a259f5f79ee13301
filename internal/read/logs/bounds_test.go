package logs

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The traffic lasts a minute, and a byte takes at least 20 µs.
func TestDoubtCoversAClockThatDrifts(t *testing.T) {
	const minute, latency = 60e9, 20e3
	for name, c := range map[string]struct {
		shiftAt          func(time float64) float64
		drift, mostDoubt float64
	}{
		"steady":              {func(float64) float64 { return 4e9 }, 0, 2 * latency},
		"50 in a million":     {func(time float64) float64 { return 4e9 + 50e-6*time }, 50e-6, 2 * latency},
		"too little to tell":  {func(time float64) float64 { return -0.6e-6 * time }, 0, 3 * latency},
		"ahead and then back": {func(time float64) float64 { return 50e-6 * min(time, minute-time) }, 0, 2e6},
	} {
		traffic := func(drift float64) (all bounds) {
			random := rand.New(rand.NewPCG(1, 2))
			for time := 0.0; time < minute; time += 1e7 {
				shift := c.shiftAt(time) - drift*time
				all.lower = append(all.lower, bound{int64(time), int64(shift - latency*(1+random.ExpFloat64()))})
				all.upper = append(all.upper, bound{int64(time), int64(shift + latency*(1+random.ExpFloat64()))})
			}
			return all
		}
		drift := traffic(0).withoutStrays().drift()
		all := traffic(drift)
		shift := (all.least(0) + all.most(0)) / 2
		doubt, off := float64(all.doubt(shift)), 0.0
		for time := 0.0; time < minute; time += 1e9 {
			off = max(off, math.Abs(c.shiftAt(time)-drift*time-float64(shift)))
		}
		if math.Abs(drift-c.drift) > 1e-7 || off > doubt || doubt > c.mostDoubt {
			t.Errorf("%s: a drift of %g leaves it off by %.0f ns, with a doubt of %.0f", name, drift, off, doubt)
		}
	}
}
