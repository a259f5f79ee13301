package advise

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func TestUsageMetrics(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Info.Collection = trace.Collection{Cycles: 3, CycleTime: 2 * second, Stops: 6, StopTime: second, LongestStop: second / 2}
	log.Go(1, 0).Enter(0, "main.outer").Allocate(0, 1, 16).
		Enter(second, "main.inner").Block(second, 3*second, trace.Lock).Allocate(4*second, 10, 2000).Exit(4 * second).Exit(8 * second)
	log.Go(2, 1).Enter(0, "main.loop").Block(second, 8*second, trace.Channel).Close(8*second, trace.Unfinished)
	for expression, want := range map[string]string{
		`run.get_metrics("RUNNING_TIME", "LOCK_TIME", "CHANNEL_TIME", "GC_TIME", "WAIT_TIME", "IDLE_TIME", "ACTIVE_TIME")`:                     "(7.0, 2.0, 7.0, 0.0, 9.0, 7.0, 9.0)",
		`run.get_metrics("ALLOCS", "BYTES", "GC_CYCLES", "GC_CYCLE_TIME", "PAUSES", "PAUSE_TIME", "MAX_PAUSE")`:                                "(11, 2016, 3, 2.0, 6, 1.0, 0.5)",
		`run.get_histogram("LOCK_TIME", "SELF_BYTES", "ALLOCS")`:                                                                               `([("main.inner", 2.0)], [("main.inner", 2000), ("main.outer", 16)], [("main.outer", 11), ("main.inner", 10)])`,
		`sorted([(f.name, f.cpu, f.wait, f.idle, f.states["channel"], f.waits["channel"], f.bytes) for f in run.get_metrics("FUNCTIONS")[0]])`: `[("main.inner", 1.0, 2.0, 0.0, 0.0, 0.0, 2000), ("main.loop", 1.0, 7.0, 7.0, 7.0, 0.0, 0), ("main.outer", 5.0, 0.0, 0.0, 0.0, 0.0, 2016)]`,
		`[(g.cpu, g.wait, g.allocs, g.bytes, len(g.functions)) for g in run.get_metrics("GOROUTINES")[0]]`:                                     "[(6.0, 2.0, 11, 2016, 2), (1.0, 7.0, 0, 0, 1)]",
		`[(e.cpu, e.wait, e.allocs) for e in run.get_metrics("CALLERS")[0] if e.caller]`:                                                       "[(1.0, 2.0, 10)]",
	} {
		r := run(t, logs.Join(log), fmt.Sprintf("def rule_a(run):\n  advice(1, 'cpu', repr((%s)))", expression))
		if len(r.Advice) != 1 || r.Advice[0].Description != want {
			t.Errorf("%s\n got: %v %v\nwant: %s", expression, r.Advice, r.Errors, want)
		}
	}
}

func TestLinesAndTheClock(t *testing.T) {
	log, older := tracetest.NewLog(1), tracetest.NewLog(1)
	at := log.Backtrace(trace.Location{Function: "x/dep.Keep", File: "x/dep/dep.go", Line: 16})
	log.Info.HasPlaces, log.Info.Quota = true, trace.Quota{CPUs: 0.5, Periods: 20, Throttled: second}
	for i := range int64(6) {
		log.Info.Censuses = append(log.Info.Censuses, trace.Census{
			Time: i * second, Cycle: i + 1, StackBytes: 8192, Unit: 1 << 14, Residents: []trace.Residents{{Backtrace: at, Allocations: trace.Allocations{Objects: 1, Bytes: (i + 1) * 1e7}}},
		})
	}
	log.Go(1, 0).Enter(0, "main.f").Wait(2*second, trace.Pause{State: trace.Lock, Blocked: 2 * second, Cause: trace.Cause{Backtrace: at}}).
		Block(2*second, 3*second, trace.Descheduled).Exit(6 * second)
	older.Go(1, 0).Enter(0, "main.f").Block(0, second, trace.Lock).Exit(second)
	for _, c := range []struct {
		log              *tracetest.Log
		expression, want string
	}{
		{log, `[(l.place, l.wait, l.states["lock"], l.cpu, l.live_bytes, l.growth.to_bytes) for l in run.get_metrics("LINES")[0]]`, `[("dep.Keep (dep.go:16)", 2.0, 2.0, None, 60000000, 60000000)]`},
		{log, `run.get_metrics("LIVE_BYTES", "PEAK_BYTES", "STACK_BYTES", "DESCHEDULED_TIME")`, "(60000000, 60000000, 8192, 1.0)"},
		{log, `run.get_run_info("THREAD_CLOCK", "CPU_LIMITED", "CPU_LIMIT", "CPU_LIMIT_TIME", "CPU_LIMIT_PERIODS")`, "(True, True, 0.5, 1.0, 20)"},
		{older, `[run.get_metrics(name) for name in ("LINES", "LIVE_BYTES", "DESCHEDULED_TIME")], run.get_run_info("CPU_LIMIT")`, "([None, None, None], None)"},
		{older, `"descheduled" in run.get_metrics("FUNCTIONS")[0][0].states`, "False"},
	} {
		r := run(t, logs.Join(c.log), fmt.Sprintf("def rule_a(run):\n  advice(1, 'cpu', repr((%s)))", c.expression))
		if len(r.Advice) != 1 || r.Advice[0].Description != c.want {
			t.Errorf("%s\n got: %v %v\nwant: %s", c.expression, r.Advice, r.Errors, c.want)
		}
	}
}

func TestRulesThatCouldNotRun(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Info.Build.NoHooks = "it was built with -hooks=false"
	log.Go(1, 0).Call(0, second, "main.f")
	r := run(t, logs.Join(log), `
def rule_content(run): run.each("CALLS")
def rule_declines(run): run.skip("it is Sunday")
def rule_falls_back(run): run.get_metrics("BYTES") or run.get_metrics("CALLS")
def rule_locks(run): run.each("CALLS", "LOCK_TIME")
def rule_memory(run): run.get_histogram("BYTES")
def rule_samples(run): run.get_metrics_nth("STACKS", 0)
`)
	var text strings.Builder
	if err := r.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"No advice from 2 rules on 1 log.\n",
		"Could not run, because it is Sunday: declines.\n",
		"Could not run, because the log has no states or allocations (it was built with -hooks=false): locks, memory.\n",
		"Could not run, because the run was made without -sample: samples.\n",
	}
	if got := slices.Collect(strings.Lines(text.String())); !slices.Equal(got, want) || r.Rules != 6 {
		t.Errorf("%d rules gave\n%s", r.Rules, &text)
	}
}
