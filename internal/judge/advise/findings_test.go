package advise

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// at adds a backtrace whose frames are spelled "dep.f:12", innermost first. Each package has one file.
func at(l *tracetest.Log, stack string) trace.BacktraceID {
	var frames []trace.Location
	for frame := range strings.FieldsSeq(stack) {
		function, line, _ := strings.Cut(frame, ":")
		pkg, _, _ := strings.Cut(function, ".")
		location := trace.Location{Function: function, File: pkg + "/" + pkg + ".go"}
		_, _ = fmt.Sscan(line, &location.Line) // a frame may have none
		frames = append(frames, location)
	}
	l.Info.HasPlaces = true
	return l.Backtrace(frames...)
}

func costs(stack string, cpu, bytes int64) scene {
	return func(l *tracetest.Log) {
		l.Info.Sampling.Hz = 250
		sums := trace.BacktraceSums{Backtrace: at(l, stack), CPU: cpu, Allocated: trace.Allocations{Objects: bytes / 1000, Bytes: bytes}}
		l.Info.BacktraceSums = append(l.Info.BacktraceSums, sums)
	}
}

// lives gives a line so many live megabytes at collections that are spread over a second.
func lives(stack string, megabytes ...int64) scene {
	return func(l *tracetest.Log) {
		made := at(l, stack)
		for i, size := range megabytes {
			if i == len(l.Info.Censuses) {
				l.Info.Censuses = append(l.Info.Censuses, trace.Census{Time: int64(i+1) * second / int64(len(megabytes)), Cycle: int64(i + 1), Unit: 1e4})
			}
			census := &l.Info.Censuses[i]
			census.Residents = append(census.Residents, trace.Residents{Backtrace: made, Allocations: trace.Allocations{Objects: 1, Bytes: size * 1e6}})
		}
	}
}

// tickers are a hundred goroutines that wait with a timer until the log ends, and started so far apart.
func tickers(apart int64) scene {
	return func(l *tracetest.Log) {
		cause := trace.Cause{Backtrace: at(l, "dep.refresh:9"), Operation: trace.OnReceive, HasTimer: true}
		for i := range int64(100) {
			g := l.Go(uint64(10+i), 1).Start(i*apart, trace.Pause{})
			l.Info.Activities = append(l.Info.Activities, trace.Activity{Goroutine: g.Goroutine, State: trace.Channel, Since: second - ms, Cause: cause})
		}
	}
}

// served is a hundred requests, each of which runs for a millisecond and then waits.
func served(state trace.State, stack string, wait func(i int64) int64) scene {
	return servedAs("GET /item", 2, state, stack, wait)
}

func servedAs(route string, id uint64, state trace.State, stack string, wait func(i int64) int64) scene {
	return func(l *tracetest.Log) {
		site := l.Describe(trace.Site{Name: route, Class: trace.Request})
		if l.Info.Requests == nil {
			l.Info.Requests = map[uint32]trace.Totals{}
		}
		l.Info.Requests[site] = trace.Totals{Calls: 100}
		g, now, cause := l.Go(id, 1), int64(0), trace.Cause{Backtrace: at(l, stack)}
		for i := range int64(100) {
			g.Open(now, trace.Enter, site).Enter(now, "main.handle")
			now += ms + wait(i)
			g.Wait(now, trace.Pause{State: state, Blocked: wait(i), Cause: cause}).Exit(now).Exit(now)
		}
	}
}

// fourthRequest comes after three quick ones, and may still be open when the log ends.
func fourthRequest(length int64, ends bool) scene {
	return func(l *tracetest.Log) {
		site := l.Describe(trace.Site{Name: "GET /item", Class: trace.Request})
		l.Info.Requests = map[uint32]trace.Totals{site: {Calls: 4}}
		g, now, cause := l.Go(2, 1), int64(0), trace.Cause{Backtrace: at(l, "dep.dial:5")}
		for i, wait := range []int64{ms, ms, ms, length} {
			g.Open(now, trace.Enter, site)
			now += wait
			if g.Wait(now, trace.Pause{State: trace.Network, Blocked: wait, Cause: cause}); i < 3 || ends {
				g.Exit(now)
			} else {
				g.Close(now, trace.Unfinished)
			}
		}
	}
}

func blocked(state trace.State, stack string, length int64) scene {
	return func(l *tracetest.Log) {
		l.Go(1, 0).Enter(0, "main.main").Wait(length, trace.Pause{State: state, Blocked: length, Cause: trace.Cause{Backtrace: at(l, stack)}}).Exit(second)
	}
}

func spelled(findings []Advice) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, fmt.Sprintf("%s %s:%d%s", f.Rule, f.Cause.Function, f.Cause.Line, strings.Repeat("+", len(f.Symptoms))))
	}
	return strings.Join(parts, ", ")
}

func TestFindings(t *testing.T) {
	flat := runs(second).and(costs("dep.a:1", 250*ms, 0)).and(costs("dep.b:11", 250*ms, 0)).and(costs("dep.c:21", 250*ms, 0)).and(costs("dep.d:31", 250*ms, 0))
	hot := runs(second).and(costs("dep.scan:7", 900*ms, 0))
	for name, c := range map[string]struct {
		scene
		want string
	}{
		"an even profile":           {flat, ""},
		"a short run":               {runs(50 * ms).and(costs("dep.scan:7", 48*ms, 0)), ""},
		"a server that awaits a db": {served(trace.Network, "dep.read:5", always(20*ms)), ""},
		"a sleep of the user's own": {blocked(trace.Sleep, "main.main:5", 900*ms), ""},
		"a busy machine":            {served(trace.Descheduled, "", rarelySlow), ""},
		"a pool of tickers":         {flat.and(tickers(us)), ""},

		"the loop round a small function": {runs(second).and(costs("dep.valid:50 dep.scan:7", 600*ms, 0)).and(costs("dep.scan:6", 300*ms, 0)), "hot_line dep.scan:7"},
		"a function with its own loop":    {runs(second).and(costs("dep.valid:50 dep.scan:7", 700*ms, 0)).and(costs("dep.scan:30", 200*ms, 0)), "hot_line dep.valid:50"},
		"one cause with three symptoms": {
			runs(second).and(costs("dep.split:7", 600*ms, 900e6)).and(costs("runtime.gcDrain", 400*ms, 0)).and(collected(200)), "heavy_allocator dep.split:7++",
		},
		"a hang, then growth, then a share": {
			hot.and(lives("dep.put:3", 10, 20, 30, 40, 50)).and(lockHeldBy(waiterID)), "deadlock main.set:5, memory_growth dep.put:3, hot_line dep.scan:7",
		},
		"a limit, and the line that uses it up": {
			waits(trace.Descheduled, 500*ms, 500*ms).and(stoppedFor(480 * ms)).and(costs("dep.scan:7", 500*ms, 0)), "cpu_limit dep.scan:7+",
		},
		"two routes that wait at one line": {
			served(trace.Sleep, "dep.retry:5", always(20*ms)).and(servedAs("GET /cart", 3, trace.Sleep, "dep.retry:5", always(20*ms))), "slow_requests dep.retry:5",
		},
		"a tail": {served(trace.Network, "dep.dial:5", rarelySlow), "latency_tail dep.dial:5"},
	} {
		r := c.advise(t)
		if got := spelled(r.Findings()); got != c.want || strings.HasPrefix(r.Verdict(), "Nothing stands out") != (got == "") {
			t.Errorf("%s: got %q and %q, want %q", name, got, r.Verdict(), c.want)
		}
	}
}

func TestUsersRulesTakePart(t *testing.T) {
	const rules = `
def rule_mine(run):
    line = run.get_metrics("LINES")[0][0]
    advice(99, "cpu", "first")
    advice(60, "cpu", "same line", cause = line)
    advice(51, "cpu", "third")
    advice(50, "cpu", "fourth")
    advice(49, "cpu", "no finding", cause = line)
`
	var asked []string
	r, err := Run(t.Context(), logs.Join(runs(second).and(costs("dep.scan:2", 900*ms, 0)).log()), Options{
		Sources: append(BuiltIn(), Source{"r.star", rules}),
		Source: func(_ context.Context, _ *trace.Process, file string) []byte {
			asked = append(asked, file)
			return []byte("package dep\r\n\tx := " + strings.Repeat("é", 200) + "\r\n")
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	if got := spelled(r.Findings()); got != "mine :0, mine dep.scan:2+, mine :0" || len(r.Advice) != 5 || !strings.Contains(r.Verdict(), "1 more finding") {
		t.Errorf("got %q and %q, of %+v", got, r.Verdict(), r.Advice)
	}
	if f := r.Advice[1]; f.Index != 80 || f.Source != "x := "+strings.Repeat("é", 114)+"…" || !slices.Equal(asked, []string{"dep/dep.go"}) {
		t.Errorf("got %+v, from %q", f, asked)
	}
}

func TestAVerdictSaysWhatCouldNotBeSeen(t *testing.T) {
	for want, s := range map[string]scene{
		"hangs, leaks and hot lines cannot be seen": runs(ms).and(noHooks),
		"in the part of the run that the log kept":  blocked(trace.Sleep, "main.main:5", 990*ms).and(func(l *tracetest.Log) { l.Info.Truncated = true }),
	} {
		if got := s.advise(t).Verdict(); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := scene(func(l *tracetest.Log) { l.Info.Mode = "count" }).advise(t).Verdict(); got != "" {
		t.Errorf("count mode has the verdict %q", got)
	}
}

func TestRulesForOneWakerStillHaveIt(t *testing.T) {
	r := run(t, logs.Join(stalledBy(2).log()), `
def rule_a(run):
    for w in run.get_metrics("WAKERS")[0]:
        advice(1, "cpu", "%s %s %d %d" % (w.root, w.name, w.waits, w.slow_calls))`)
	if len(r.Advice) != 1 || r.Advice[0].Description != "main.serve main.compact 3 3" {
		t.Errorf("got %+v", r)
	}
}
