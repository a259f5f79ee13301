package diff

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/json"
)

// A costlyLine has the true milliseconds and megabytes of one line of a dependency.
type costlyLine struct {
	function         string
	line             int
	cpu, wait, bytes int64
}

// savedSide samples the lines in each run, and goes through a saved report.
func savedSide(t *testing.T, random *rand.Rand, runs int, lines ...costlyLine) *Side {
	sampled := func(truth, each int64) (sum int64) {
		for range 10 * truth / each {
			if random.IntN(10) == 0 {
				sum += each
			}
		}
		return sum
	}
	var traces []trace.Log
	for run := range runs {
		log := tracetest.NewLog(run + 1)
		log.Go(1, 0).Enter(0, "main.main").Block(0, 1, trace.Descheduled).Exit(1000 * millisecond)
		log.Info.Ended, log.Info.HasPlaces, log.Info.Sampling.Hz = true, true, 250
		for _, l := range lines {
			sums := trace.BacktraceSums{Backtrace: log.Backtrace(trace.Location{Function: l.function, File: "dep/dep.go", Line: l.line}), Waits: 1}
			sums.CPU, sums.Allocated.Bytes = sampled(l.cpu*millisecond, 4*millisecond), sampled(l.bytes*1e6, heapSample)
			sums.Waited[trace.Lock] = l.wait * (millisecond + random.Int64N(millisecond/10))
			sums.Waited[trace.Runnable] = random.Int64N(100 * millisecond)
			log.Info.BacktraceSums = append(log.Info.BacktraceSums, sums)
		}
		traces = append(traces, log)
	}
	analysis, err := engine.New(logs.Join(traces...), views.Options{})
	var file bytes.Buffer
	if err != nil || json.Write(t.Context(), &file, analysis) != nil {
		t.Fatal(err)
	}
	report, err := model.ReadReport(&file)
	if err != nil {
		t.Fatal(err)
	}
	side, err := FromReports("side", []*model.Report{report}, calls.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	return side
}

func TestARiseIsNamedAtItsNewLineAndNoiseIsNot(t *testing.T) {
	old := []costlyLine{{"dep.f", 10, 300, 0, 0}, {"dep.f", 12, 20, 50, 40}, {"dep.g.func1", 30, 100, 0, 5}}
	moved := []costlyLine{{"dep.f", 15, 300, 0, 0}, {"dep.f", 19, 20, 50, 40}, {"dep.g.func2", 41, 100, 0, 5}}
	for want, later := range map[string][]costlyLine{
		"":                              moved,
		"cpu_ns dep.f (dep.go:19)":      {moved[0], {"dep.f", 19, 900, 50, 40}, moved[2]},
		"wait_ns dep.f (dep.go:17)":     append(slices.Clone(moved), costlyLine{"dep.f", 17, 0, 200, 0}),
		"bytes dep.f (dep.go:16)":       append(slices.Clone(moved), costlyLine{"dep.f", 16, 0, 0, 25}), // the costliest line is another
		"bytes dep.g.func2 (dep.go:41)": {moved[0], moved[1], {"dep.g.func2", 41, 100, 0, 20}},
		"cpu_ns dep.fresh (dep.go:50)":  append(slices.Clone(moved), costlyLine{"dep.fresh", 50, 300, 0, 0}),
	} {
		for seed := range uint64(6) {
			random, runs := rand.New(rand.NewPCG(seed, 1)), []int{1, 8}[seed%2]
			none := new(Bound(0))
			c := Compare(savedSide(t, random, runs, old...), savedSide(t, random, runs, later...), Gates{MaxCPU: none, MaxBytes: none})
			var got []string
			for _, rise := range c.Rises {
				got = append(got, fmt.Sprint(rise.Figure, " ", rise.At))
			}
			if strings.Join(got, ", ") != want || len(c.Failures) > 0 {
				t.Errorf("seed %d: got %q and the failures %v, want %q and none", seed, got, c.Failures, want)
			}
		}
	}
}

func TestLinesAreComparedThoughABudgetLoweredFunctions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	before, after := savedSide(t, random, 1, costlyLine{"dep.f", 10, 100, 0, 0}), savedSide(t, random, 1, costlyLine{"dep.f", 12, 600, 0, 0})
	var lowered model.Process
	lowered.Lowered = 3
	after.checkRestraint("It", lowered, false)
	if c := Compare(before, after, Gates{}); len(c.Rises) != 1 || c.Rises[0].At.Line != 12 {
		t.Errorf("got %+v, and the notes %q", c.Rises, c.Notes)
	}
	before.checkRestraint("It", lowered, true) // a filter such as -root misses the lowered calls
	if c := Compare(before, after, Gates{}); len(c.Rises) > 0 {
		t.Errorf("got %+v", c.Rises)
	}
}

func TestALineThatTakesAnothersPlaceIsTheOneThatGained(t *testing.T) {
	at := func(line int) lineIn { return lineIn{model.Place{Function: "dep.f", Line: line}, line - 10} }
	for _, added := range []float64{40, 125, 900} {
		if got, gain := mostGained(map[lineIn]float64{at(14): 76}, map[lineIn]float64{at(14): added, at(17): 78}); got.Line != 14 || gain != added {
			t.Errorf("line 14 is new, with %v, but %d gained %v", added, got.Line, gain)
		}
	}
}

func TestCPUTimeAgainstALogWithoutAThreadClock(t *testing.T) {
	side := func(hasClock bool, cpu, descheduled int64) *Side {
		var traces []trace.Log
		for run := range int64(8) {
			log, cpu := tracetest.NewLog(int(run+1)), cpu*millisecond+run*1e4
			g := log.Go(1, 0).Enter(0, "main.work").Allocate(0, 1, 8)
			if hasClock {
				g.Block(0, descheduled*millisecond, trace.Descheduled)
			}
			g.Exit(cpu + descheduled*millisecond)
			log.Info.Ended, log.Info.UserTime = true, cpu
			traces = append(traces, log)
		}
		s, err := FromLogs(t.Context(), "side", logs.Join(traces...), views.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	for name, c := range map[string]struct {
		before, after *Side
		want          string
	}{
		"both clocks, busier":    {side(true, 100, 0), side(true, 100, 300), "PASS"},
		"both clocks, slower":    {side(true, 100, 300), side(true, 130, 0), "FAIL"},
		"idle old, busy new":     {side(false, 100, 0), side(true, 100, 300), "PASS"},
		"idle old, slower new":   {side(false, 100, 0), side(true, 130, 0), "FAIL"},
		"busy old hides a rise":  {side(false, 100, 300), side(true, 130, 0), "cannot be judged"},
		"busy new feigns a rise": {side(true, 100, 0), side(false, 100, 300), "cannot be judged"},
	} {
		if got := Compare(c.before, c.after, Gates{MaxCPU: new(Bound(0.1))}).Verdict(); len(got) != 1 || !strings.Contains(got[0], c.want) {
			t.Errorf("%s: got %q, want %s", name, got, c.want)
		}
	}
}

func TestCPUTimeIsJudgedByTheRunsThatWereNeverDescheduled(t *testing.T) {
	change := func(hasStates bool) *Change {
		c := newChange([]float64{148e3, 148e3, 149e3, 148e3, 0, 190e3, 260e3, 170e3}, []float64{185e3, 186e3, 185e3, 185e3, 120e3, 233e3, 300e3, 210e3})
		lost := []float64{0, 0, 0, 0, 3e6, 3e6, 3e6, 3e6}
		if c.floor = leastTime; hasStates {
			c.calm = calmRuns(c, newChange(lost, lost))
		}
		judgeTimes([]*Change{c}, 1)
		return c
	}
	if bound := Bound(0.1); !bound.exceededBy(change(true)) || bound.exceededBy(change(false)) {
		t.Errorf("got %+v, and without the states %+v", change(true), change(false))
	}
}

func TestTheHeadlineNamesTheLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	before := savedSide(t, random, 1, costlyLine{"dep.f", 10, 100, 0, 0}, costlyLine{"dep.g", 30, 0, 100, 5})
	after := savedSide(t, random, 1, costlyLine{"dep.f", 12, 600, 0, 0}, costlyLine{"dep.g", 32, 0, 600, 50})
	got := Compare(before, after, Gates{}).Headline
	for _, want := range []string{"dep.f got slower: its CPU time", "at dep.go:12. It is in dep.", "dep.g allocates more", "at dep.go:32."} {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
