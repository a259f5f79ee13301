package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A work is what one function did in a run. Its times are in microseconds.
type work struct {
	name                                 string
	calls, allocs, bytes, cpu, wait, p99 int64
	strays                               int64 // further objects, in every other run
}

func (w work) totals(run int) model.RunTotals {
	jitter := func(micros int64) int64 { return micros * int64(1000+run*7%5) }
	w.allocs += w.strays * int64(run%2)
	self := model.Measured(jitter(w.cpu) + jitter(w.wait))
	t := model.RunTotals{Name: w.name, Project: "app", Calls: model.Measured(w.calls), Total: self, Self: self, P99: model.Measured(jitter(w.p99))}
	t.SelfAllocs, t.SelfBytes, t.Allocs, t.Bytes = model.Measured(w.allocs), model.Measured(w.bytes), model.Measured(w.allocs), model.Measured(w.bytes)
	t.States.Measured, t.States.Time[model.Running], t.States.Time[model.Lock] = true, jitter(w.cpu), jitter(w.wait)
	return t
}

// A recording is some runs that each did the same.
type recording struct {
	runs       int
	outside    []work
	benchmarks []benchmarked
	process    func(*model.Process)
}

type benchmarked struct {
	name               string
	iterations, rounds int64
	timed              []work
}

func once(works ...work) recording  { return recording{runs: 1, outside: works} }
func often(works ...work) recording { return recording{runs: 8, outside: works} }

func (r recording) with(process func(*model.Process)) recording {
	r.process = process
	return r
}

func (r recording) side(t *testing.T, name string) *Side {
	var reports []*model.Report
	for run := range r.runs {
		report := &model.Report{Runs: 1, Processes: []model.Process{{Mode: "time", Ended: true, Hooked: true, Procs: 2, Elapsed: 1e9}}}
		var all []model.RunTotals
		for _, w := range r.outside {
			all = append(all, w.totals(run))
		}
		for _, b := range r.benchmarks {
			saved := model.Benchmark{Name: b.name, Iterations: b.iterations, Rounds: b.rounds, Elapsed: 1e8}
			for _, w := range b.timed {
				saved.Functions = append(saved.Functions, w.totals(run))
			}
			all, report.Benchmarks = append(all, saved.Functions...), append(report.Benchmarks, saved)
			report.Processes[0].Bench, report.Processes[0].Benchmarked = "-count=1 -benchtime=1s", true
		}
		for _, f := range renameTotals(all, nil) {
			report.Functions = append(report.Functions, model.Function{
				Site:    &model.Site{Name: f.Name, Project: f.Project},
				Figures: model.Figures{Calls: f.Calls, Total: f.Total, Self: f.Self, P99: f.P99, Usage: f.Usage},
			})
		}
		if r.process != nil {
			r.process(&report.Processes[0])
		}
		reports = append(reports, report)
	}
	side, err := FromReports(name, reports, calls.Filter{})
	if err != nil {
		t.Fatal(err)
	}
	return side
}

// A gateCase wants a verdict of as many lines, each with that text in it.
type gateCase struct {
	before, after recording
	gates         Gates
	want          string
}

func checkGates(t *testing.T, cases map[string]gateCase) {
	for name, c := range cases {
		got, want := Compare(c.before.side(t, "old"), c.after.side(t, "new"), c.gates).Verdict(), strings.Split(c.want, "\n")
		for i := range got {
			if len(got) != len(want) || !strings.Contains(got[i], want[i]) {
				t.Errorf("%s: got %q, want %q", name, got, want)
				break
			}
		}
	}
}

func TestGatesOnAllocations(t *testing.T) {
	f := func(calls, allocs, bytes int64) work {
		return work{name: "app.f", calls: calls, allocs: allocs, bytes: bytes}
	}
	g := func(calls, allocs, bytes int64) work {
		return work{name: "app.g", calls: calls, allocs: allocs, bytes: bytes}
	}
	both := Gates{MaxAllocs: new(Bound(0)), MaxBytes: new(Bound(0))}
	collects := func(p *model.Process) { p.GC.Cycles = 20 }
	pooled := func(allocs int64) recording {
		return often(work{name: "app.f", calls: 21, allocs: allocs, strays: 3}).with(collects)
	}
	checkGates(t, map[string]gateCase{
		"each, with a pool": {pooled(21), pooled(44), both, "app.f: allocations 23 -> 46"},
		"only the pool":     {pooled(21), pooled(29), both, "PASS"},

		"same":          {once(f(100, 100, 6400)), once(f(100, 100, 6400)), both, "PASS -max-allocs +0% -max-bytes +0%"},
		"one more each": {once(f(10, 10, 640)), once(f(10, 20, 1280)), both, "app.f: allocations 10 -> 20 (+100.0%, limit +0%)\nbytes allocated 640B -> 1.28kB"},
		"one in many":   {once(f(10, 5000, 5e5)), once(f(10, 5010, 5e5)), both, "allocations 5,000 -> 5,010"},
		"the first":     {once(f(50, 0, 0)), once(f(50, 50, 800)), both, "allocations 0 -> 50\nbytes allocated 0B -> 800B"},
		"more calls":    {once(f(10, 10, 640)), once(f(12, 12, 768)), both, "in 12 calls instead of 10\nbytes"},
		"larger":        {once(f(100, 100, 1600)), once(f(100, 100, 3200)), both, "bytes allocated 1.60kB -> 3.20kB"},
		"one huge":      {once(f(1, 3, 100)), once(f(1, 4, 1e8)), both, "bytes allocated 100B -> 100MB"},
		"a thread":      {once(f(1, 3, 100)), once(f(1, 8, 3000)), both, "PASS"},
		"one buffer":    {once(f(8, 1, 64)), once(f(8, 2, 128)), both, "PASS"},
		"agreeing runs": {often(f(1, 3, 100)), often(f(1, 4, 100)), both, "allocations 3 -> 4"},
		"pool refilled": {once(f(1e4, 4, 65e3)).with(collects), once(f(1e4, 44, 6e5)).with(collects), both, "PASS"},
		"tiny block":    {once(f(1e4, 1e4, 0), g(1e4, 1e4, 16e4)), once(f(1e4, 1e4, 16e4), g(1e4, 1e4, 0)), both, "PASS"},
		"code moved":    {once(f(100, 300, 3e4)), once(f(100, 100, 1e4), g(100, 200, 2e4)), both, "PASS"},
		"code added":    {once(f(100, 300, 3e4)), once(f(100, 300, 3e4), g(100, 200, 2e4)), both, "app.g: newly called: allocations 0 -> 200\napp.g"},

		// These are runs of one binary: 14,200 ints, 3,500 large values, and two maps at once.
		"map seed":        {once(f(1, 94, 702712)), once(f(1, 122, 961208)), both, "PASS"},
		"large tables":    {once(f(1, 31, 1048072)), once(f(1, 40, 1572552)), both, "PASS"},
		"two maps":        {once(f(1, 362, 2312960)), once(f(1, 414, 2595904)), both, "PASS"},
		"map doubled":     {once(f(1, 102, 776568)), once(f(1, 190, 1589000)), both, "allocations 102 -> 190\nbytes allocated"},
		"seed and slice":  {once(f(1, 102, 776568)), once(f(1, 115, 887352+256<<10)), both, "bytes allocated 777kB -> 1.15MB"},
		"like buffers":    {once(f(1, 100, 100<<14)), once(f(1, 128, 128<<14)), both, "allocations 100 -> 128\nbytes allocated"},
		"splits for sure": {often(f(1, 81, 591672)), often(f(1, 86, 628856)), both, "allocations 81 -> 86\nbytes allocated"},

		"no hooks":    {once(f(1, 1, 1)), once(f(1, 1, 1)).with(func(p *model.Process) { p.Hooked = false }), both, "-max-allocs cannot be judged. new has no states\n-max-bytes cannot"},
		"count mode":  {once(f(1, 1, 1)).with(func(p *model.Process) { p.Mode = "count" }), once(f(1, 1, 1)), both, "counts no allocations\n-max-bytes cannot"},
		"lost events": {once(f(1, 1, 1)), once(f(1, 1, 1)).with(func(p *model.Process) { p.Truncated = true }), both, "lost events\nlost events"},
	})
}

func TestGatesOnRunningTimeAndP99(t *testing.T) {
	f := func(cpu, wait, p99 int64) work {
		return work{name: "app.f", calls: 1000, cpu: cpu, wait: wait, p99: p99}
	}
	idle := func(p *model.Process) { p.UserTime = p.Elapsed / 100 }
	cpu, tail := Gates{MaxCPU: new(Bound(0.1))}, Gates{MaxP99: new(Bound(0.1))}
	checkGates(t, map[string]gateCase{
		"waits longer":  {often(f(1e5, 1e5, 300)), often(f(1e5, 5e5, 300)), cpu, "PASS"},
		"spins instead": {often(f(1e5, 1e5, 300)), often(f(2e5, 0, 300)), cpu, "app.f: running time 100ms -> 200ms (+100.0%, limit +10%)"},
		"too small":     {often(f(400, 0, 1)), often(f(800, 0, 1)), cpu, "PASS"},
		"but if idle":   {often(f(400, 0, 1)).with(idle), often(f(800, 0, 1)).with(idle), cpu, "running time 401µs -> 802µs"},
		"longer tail":   {often(f(1e5, 0, 10)), often(f(1e5, 0, 20)), tail, "app.f: p99 10.0µs -> 20.0µs"},
		"same tail":     {often(f(1e5, 0, 300)), often(f(2e5, 0, 300)), tail, "PASS"},
		"one run":       {once(f(1, 1, 1)), once(f(1, 1, 1)), Gates{MaxCPU: cpu.MaxCPU, MaxP99: tail.MaxP99}, "-max-cpu cannot be judged. Too few\n-max-p99 cannot be judged. Too few"},
		"no hooks":      {often(f(1, 1, 1)), often(f(1, 1, 1)).with(func(p *model.Process) { p.Hooked = false }), cpu, "without hooks"},
	})
}

func TestBenchmarksAreJudgedPerIteration(t *testing.T) {
	// Each iteration makes so many calls, of so many microseconds. Each of four rounds sets itself up.
	bench := func(name string, iterations, calls, micros int64) benchmarked {
		return benchmarked{name, iterations, 4, []work{
			{name: "app.f", calls: calls * iterations, allocs: calls * iterations, cpu: calls * micros * iterations, p99: micros},
			{name: "app.setUp", calls: 4 * 500},
		}}
	}
	of := func(benchmarks ...benchmarked) recording { return recording{runs: 8, benchmarks: benchmarks} }
	tested := func(calls int64) recording {
		return recording{runs: 8, outside: []work{{name: "app.f", calls: calls}}, benchmarks: []benchmarked{bench("BenchmarkA", 1e5/calls, 1, 20)}}
	}
	unrecorded := func(flags ...string) recording {
		return often(work{name: "app.f", calls: 9}).with(func(p *model.Process) {
			p.Bench = model.BenchFlags(append([]string{"x.test", "-test.bench=."}, flags...))
		})
	}
	gates := Gates{MaxCalls: new(Bound(0)), MaxAllocs: new(Bound(0)), MaxTime: new(Bound(0.1))}
	fast, slow := bench("BenchmarkA", 9000, 1, 20), bench("BenchmarkA", 3000, 1, 60)
	checkGates(t, map[string]gateCase{
		"slower": {of(fast), of(slow), gates, "app.f: self time 20.0µs -> 60.1µs (+200.0%, limit +10%), per iteration of BenchmarkA"},
		"faster": {of(slow), of(fast), gates, "PASS"},
		"more calls": {of(fast), of(bench("BenchmarkA", 4500, 2, 20)), gates,
			"app.f: calls 1 -> 2 (+100.0%, limit +0%), per iteration\nallocations 1 -> 2\nin 2 calls instead of 1"},
		"another mix":     {of(fast, bench("BenchmarkB", 10, 50, 20)), of(bench("BenchmarkA", 900, 1, 20), bench("BenchmarkB", 300, 50, 20)), gates, "PASS"},
		"beside a slower": {of(fast, bench("BenchmarkB", 10, 1, 9000)), of(slow, bench("BenchmarkB", 10, 1, 9000)), gates, "per iteration of BenchmarkA"},
		"tests beside":    {tested(5), tested(6), gates, "app.f: calls 5 -> 6 (+20.0%, limit +0%)"},
		"a new benchmark": {of(fast), of(fast, bench("BenchmarkB", 10, 1, 9000)), gates, "PASS"},
		"p99":             {of(fast), of(slow), Gates{MaxP99: new(Bound(0.1))}, "app.f: p99 20.0µs -> 60.1µs"},

		"mixed p99":      {of(fast, bench("BenchmarkB", 900, 1, 90)), of(fast, bench("BenchmarkB", 90, 1, 90)), Gates{MaxP99: new(Bound(0.1))}, "-max-p99 cannot be judged"},
		"none in common": {of(fast), of(bench("BenchmarkB", 9000, 1, 20)), callsGate, "cannot be judged. old and new have no benchmark in common"},
		"unrecorded":     {unrecorded(), of(fast), callsGate, "cannot be judged. old was given -bench, but holds no iterations"},
		"but fixed":      {unrecorded("-test.benchtime=9x"), unrecorded("-test.benchtime=9x"), callsGate, "PASS"},
	})
}

func TestPerDividesByAFunctionsCalls(t *testing.T) {
	served := func(requests, queries int64) recording {
		return once(work{name: "main.main", calls: 1}, work{name: "app.Handle", calls: requests}, work{name: "db.Query", calls: requests * queries}, work{name: "app.Query", calls: 3})
	}
	verdict := func(name string, before, after recording) string {
		var sides []*Side
		for _, r := range []recording{before, after} {
			side, err := r.side(t, "it").Per(name)
			if err != nil {
				return err.Error()
			}
			sides = append(sides, side)
		}
		return fmt.Sprint(Compare(sides[0], sides[1], Gates{MaxCalls: new(Bound(0))}).Verdict())
	}
	for want, got := range map[string]string{
		"[PASS -max-calls +0%]": verdict("Handle", served(100, 2), served(300, 2)),
		"[PASS":                 verdict("Handle", served(300, 2), served(100, 2)),
		"[FAIL app db.Query: calls 2 -> 3 (+50.0%, limit +0%), per call of app.Handle]": verdict("Handle", served(300, 2), served(100, 3)),
		"did you mean app.Handle?":      verdict("Handel", served(1, 1), served(1, 1)),
		"such as app.Query or db.Query": verdict("Query", served(1, 1), served(1, 1)),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBenchmarkNames(t *testing.T) {
	id := benchmarkID{"example.com/app/store", "BenchmarkGet/small-4"}
	for spelling, want := range map[string]bool{
		"BenchmarkGet": true, "BenchmarkGet/small": true, "BenchmarkGet/small-4": true, "store.BenchmarkGet": true, id.String(): true,
		"Get": false, "BenchmarkG": false, "small": false, "ore.BenchmarkGet": false, "example.com": false, "app": false,
	} {
		if id.isNamed(spelling) != want {
			t.Errorf("%s: want %v", spelling, want)
		}
	}
}
