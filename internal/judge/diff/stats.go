package diff

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/mathx"
	"github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"

	"github.com/instrument/instrument/internal/lists"
)

const (
	confidence = 0.95 // of the interval around a median
	// alpha bounds the chance that noise alone marks any row's time as changed,
	// in either direction.
	alpha = 0.01
	// countAlpha is the same for one row's calls, where they vary from run to run.
	countAlpha = 0.05

	// A difference in time counts only if it exceeds leastTime nanoseconds, plus
	// probeDoubt of what the function's probes cost, since that is only estimated.
	leastTime  = 20_000
	probeDoubt = 0.25

	// One in a p99 must exceed leastTail nanoseconds, plus the error of both histograms.
	leastTail = 1000
	tailDoubt = 0.04

	// minPeers is how many rows it takes to learn something about one from the others.
	minPeers = 10
	// maxBorrowed is how many runs' worth of evidence about its noise a row takes from the others.
	maxBorrowed = 30
)

func newChange(before, after []float64) *Change {
	c := &Change{Old: estimate(before), New: estimate(after), before: before, after: after, proven: math.Inf(1)}
	if c.Old.Median > 0 {
		c.Ratio = new(c.New.Median/c.Old.Median - 1)
	}
	return c
}

func (c *Change) hasEnoughRuns() bool { return min(len(c.before), len(c.after)) >= MinRuns }

func sample(values []float64) *benchmath.Sample {
	return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
}

func estimate(values []float64) Estimate {
	e := Estimate{Median: median(values)}
	if len(values) > 1 {
		if s := benchmath.AssumeNothing.Summary(sample(values), confidence); len(s.Warnings) == 0 {
			e.Low, e.High = &s.Lo, &s.Hi
		}
	}
	return e
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	sorted := slices.Clone(values)
	slices.Sort(sorted)
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// judgeCount takes a count at its word unless it varies from run to run. Then
// the two sides must not overlap, or else differ by a rank test.
func (c *Change) judgeCount(rows int) {
	if c.delta() == 0 || len(c.before) == 0 || len(c.after) == 0 {
		return
	}
	low0, high0, low1, high1 := slices.Min(c.before), slices.Max(c.before), slices.Min(c.after), slices.Max(c.after)
	c.Significant = high0 < low1 || high1 < low0
	if (low0 < high0 || low1 < high1) && c.hasEnoughRuns() {
		c.P = new(min(1, float64(rows)*c.rankTest()))
		c.Significant = c.Significant || *c.P <= countAlpha
	}
}

// judgeTimes tests each change that is large enough to tell, allowing for how many there
// are, in each of so many parts of a comparison.
//
// A rank test alone cannot do that: with eight runs a side its least p-value,
// times 200 functions, is already 0.03. So it joins in only where the rows are
// few, and the main test is a t-test on logarithms. That is made three ways: on
// the times as measured; on only the fastest half, for when interference hits many
// runs; and relative to the pace of each run, for when it hits all functions alike.
func judgeTimes(changes []*Change, parts int) {
	testable := lists.Where(changes, func(c *Change) bool { return c.hasEnoughRuns() && max(c.Old.Median, c.New.Median) > c.floor })
	logs := lists.Map(testable, (*Change).logTimes)
	if len(testable) == 0 {
		return
	}
	measured, fastest := testAll(logs, quarter), testAll(logs, half)
	var paced []test
	rows := float64(len(testable) * parts)
	tests := 2 * rows
	if len(testable) >= minPeers {
		paced, tests = testAll(relativeToPace(logs), quarter), tests+rows
	}
	var calm []test
	if slices.ContainsFunc(testable, func(c *Change) bool { return c.calm != nil }) {
		calmLogs := slices.Clone(logs)
		for i, c := range testable {
			if c.calm != nil {
				c.calm.floor = c.floor
				calmLogs[i] = c.calm.logTimes()
			}
		}
		calm, tests = testAll(calmLogs, quarter), tests+rows
	}
	before, after := len(testable[0].before), len(testable[0].after)
	useRanks := 2/mathx.Choose(before+after, before)*(tests+rows) <= alpha
	if useRanks {
		tests += rows
	}
	for i, c := range testable {
		c.P, c.proven = new(1.0), math.Inf(-1)
		weigh := func(p, shift, proves float64) {
			if shift*c.delta() > 0 {
				*c.P = min(*c.P, p*tests)
				if p*tests <= alpha && math.Abs(c.delta()) > c.floor {
					c.Significant, c.proven = true, max(c.proven, proves)
				}
			}
		}
		weigh(measured[i].p, measured[i].shift, math.Inf(1))
		// A busy machine can slow more than half the runs alike, but seldom every one.
		best := slices.Min(logs[i][1]) - slices.Min(logs[i][0])
		if best/fastest[i].shift > 0.5 {
			weigh(fastest[i].p, fastest[i].shift, math.Expm1(best))
		}
		if paced != nil {
			weigh(paced[i].p, paced[i].shift, math.Expm1(paced[i].shift))
		}
		if c.calm != nil {
			weigh(calm[i].p, calm[i].shift, math.Expm1(calm[i].shift))
		}
		if useRanks {
			weigh(c.rankTest(), measured[i].shift, math.Inf(1))
		}
	}
}

// The share of the slowest runs that a test trims, as one in so many.
const quarter, half = 4, 2

func (c *Change) rankTest() float64 {
	return benchmath.AssumeNothing.Compare(sample(c.before), sample(c.after)).P
}

// logTimes is the logarithms of one figure's values, by side and run.
type logTimes [2][]float64

func (c *Change) logTimes() logTimes {
	// Times near zero are mostly rounding, which logarithms would magnify.
	log := func(value float64) float64 { return math.Log(value + c.floor/10) }
	return logTimes{lists.Map(c.before, log), lists.Map(c.after, log)}
}

// relativeToPace subtracts from each run how slow the median function was in it.
func relativeToPace(all []logTimes) []logTimes {
	usual := lists.Map(all, func(logs logTimes) float64 { return median(slices.Concat(logs[0], logs[1])) })
	relative := make([]logTimes, len(all))
	offsets := make([]float64, len(all))
	for side := range 2 {
		for r := range all[0][side] {
			for i, logs := range all {
				offsets[i] = logs[side][r] - usual[i]
			}
			pace := median(offsets)
			for i, logs := range all {
				relative[i][side] = append(relative[i][side], logs[side][r]-pace)
			}
		}
	}
	return relative
}

// A test is the evidence about one figure.
type test struct {
	shift    float64 // new less old
	variance float64 // of shift
	freedom  float64 // the degrees of freedom of variance
	p        float64
}

func testAll(all []logTimes, oneIn int) []test {
	tests := lists.Map(all, func(logs logTimes) test { return trimmedTest(logs, oneIn) })
	usual, weight := usualVariance(tests)
	for i := range tests {
		t := &tests[i]
		// Others may show that a row is noisier than it looks, but never that it is quieter.
		variance := max(t.variance, (weight*usual+t.freedom*t.variance)/(weight+t.freedom))
		t.p = 2 * stats.TDist{V: t.freedom + weight}.CDF(-math.Abs(t.shift)/math.Sqrt(variance))
	}
	return tests
}

// trimmedTest is Yuen's test, trimming only the slowest of each side's runs,
// since interference makes a run slower but never faster.
func trimmedTest(logs logTimes, oneIn int) test {
	// No clock is better than this, and it keeps equal values from dividing by zero.
	const leastVariance = 1e-8
	var means, variances, freedoms [2]float64
	for side, values := range logs {
		values = slices.Clone(values)
		slices.Sort(values)
		n, kept := len(values), len(values)-min(len(values)/oneIn, len(values)-3)
		means[side] = stats.Mean(values[:kept])
		for i := kept; i < n; i++ {
			values[i] = values[kept-1]
		}
		variances[side] = leastVariance + stats.Variance(values)*float64(n-1)/float64(kept*(kept-1))
		freedoms[side] = float64(kept - 1)
	}
	t := test{shift: means[1] - means[0], variance: variances[0] + variances[1]}
	t.freedom = t.variance * t.variance / (variances[0]*variances[0]/freedoms[0] + variances[1]*variances[1]/freedoms[1])
	return t
}

// usualVariance returns the variance that the rows have in common, and its
// weight in degrees of freedom: the more alike their noise, the greater. This is
// Smyth's empirical Bayes estimate, with short series for the gamma functions.
func usualVariance(tests []test) (variance, weight float64) {
	if len(tests) < minPeers {
		return 0, 0
	}
	bias := func(half float64) float64 { return -1/(2*half) - 1/(12*half*half) }
	logs, bySampling := make([]float64, len(tests)), 0.0
	for i, t := range tests {
		half := t.freedom / 2
		logs[i] = math.Log(t.variance) - bias(half)
		bySampling += (1/half + 1/(2*half*half) + 1/(6*half*half*half)) / float64(len(tests))
	}
	weight = maxBorrowed
	if spread := stats.Variance(logs) - bySampling; spread > 0 {
		weight = min(weight, 1+2/spread)
	}
	return math.Exp(stats.Mean(logs) + bias(weight/2)), weight
}
