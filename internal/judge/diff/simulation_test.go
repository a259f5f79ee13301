package diff

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// A machine is a kind of noise. Each figure is the standard deviation of a logarithm.
type machine struct {
	name        string
	least, most float64 // of one function's time; each function has its own, in this range
	pace        float64 // of a whole run
	spikes      float64 // the chance that a function is interrupted, and takes up to three times as long
}

var machines = []machine{
	{name: "quiet", least: 0.01, most: 0.02, pace: 0.01},
	{name: "noisy", least: 0.05, most: 0.05},
	{name: "uneven", least: 0.005, most: 0.05, pace: 0.02},
	{name: "drifting", least: 0.02, most: 0.03, pace: 0.08},
	{name: "interrupted", least: 0.02, most: 0.03, pace: 0.02, spikes: 0.03},
}

// trial compares 8 runs a side of 200 functions, the first of which takes
// slowdown times as long, and returns those that fail -max-time +10%.
func (m machine) trial(random *rand.Rand, slowdown float64) (failed []int) {
	const runs, functions = 8, 200
	var paces [2 * runs]float64
	for r := range paces {
		paces[r] = m.pace * random.NormFloat64()
	}
	changes := make([]*Change, functions)
	for i := range changes {
		usual, noise := 2e5*math.Pow(500, random.Float64()), m.least+(m.most-m.least)*random.Float64()
		var times [2 * runs]float64
		for r := range times {
			times[r] = usual * math.Exp(paces[r]+noise*random.NormFloat64())
			if random.Float64() < m.spikes {
				times[r] *= 1 + 2*random.Float64()
			}
			if i == 0 && r >= runs {
				times[r] *= slowdown
			}
		}
		changes[i] = newChange(times[:runs], times[runs:])
		changes[i].floor = leastTime
	}
	judgeTimes(changes, 1)
	for i, c := range changes {
		if Bound(0.1).exceededBy(c) {
			failed = append(failed, i)
		}
	}
	return failed
}

// rates returns how many in a hundred comparisons raise a false alarm, and how many catch a slowdown of 25%.
func (m machine) rates(trials int) (falseAlarms, caught float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range trials {
		if len(m.trial(random, 1)) > 0 {
			falseAlarms++
		}
		if slices.Contains(m.trial(random, 1.25), 0) {
			caught++
		}
	}
	return 100 * falseAlarms / float64(trials), 100 * caught / float64(trials)
}

func TestTimeGateOnSimulatedRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("simulates thousands of comparisons")
	}
	for _, m := range machines {
		if falseAlarms, caught := m.rates(100); falseAlarms > 1 || caught < 95 {
			t.Errorf("%s machine: %v%% false alarms and %v%% caught, want at most 1%% and at least 95%%", m.name, falseAlarms, caught)
		}
	}
}

// These microseconds are from an overloaded machine, which slows many runs by a fifth or more.
func TestTimeGateOnABusyMachine(t *testing.T) {
	before := []float64{136, 173, 408, 135, 138, 136, 192, 136}
	for want, after := range map[bool][]float64{
		true:  {173, 298, 172, 172, 171, 207, 195, 170},
		false: {165, 298, 166, 165, 136, 166, 165, 170},
	} {
		c := newChange(before, after)
		if judgeTimes([]*Change{c}, 1); Bound(0.1).exceededBy(c) != want {
			t.Errorf("%v: got %v, with p = %v", after, !want, *c.P)
		}
	}
}

func BenchmarkTargetSimulatedGate(b *testing.B) {
	for _, m := range machines {
		b.Run(m.name, func(b *testing.B) {
			for b.Loop() {
				falseAlarms, caught := m.rates(1000)
				b.ReportMetric(falseAlarms, "%false-alarms")
				b.ReportMetric(caught, "%caught")
			}
		})
	}
}
