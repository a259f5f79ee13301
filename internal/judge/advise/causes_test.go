package advise

import (
	"fmt"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// overdue has twenty quick calls on goroutine 2, and then one that waits until the log ends.
var overdue scene = func(l *tracetest.Log) {
	g, cause := l.Go(2, 1), trace.Cause{Backtrace: at(l, "dep.token:64 main.check:3"), Operation: trace.OnReceive, HasTimer: true}
	for i := range int64(20) {
		g.Call(i*ms, (i+1)*ms, "main.check")
	}
	g.Enter(100*ms, "main.check").Wait(second, trace.Pause{State: trace.Channel, Blocked: 900 * ms, Cause: cause}).Close(second, trace.Unfinished)
	l.Info.Activities = append(l.Info.Activities, trace.Activity{Goroutine: g.Goroutine, State: trace.Channel, Since: 100 * ms, Cause: cause})
}

var exits = runs(second).and(func(l *tracetest.Log) {
	l.Info.Ended, l.Info.Activities = true, append(l.Info.Activities, trace.Activity{Goroutine: trace.Goroutine{ID: 1}})
})

// spins has a child of goroutine 2 compute in a loop, mostly in a callee, and be in some state for a moment after each few passes.
func spins(loop string, pause trace.State) scene {
	return func(l *tracetest.Log) {
		l.Info.Sampling.Hz = 250
		g := l.Go(3, 2).Start(100*ms, trace.Pause{})
		stacks := []trace.BacktraceID{at(l, "dep.follow:103 "+loop), at(l, "dep.follow:104 "+loop), at(l, "dep.peek:90 "+loop)}
		for i := range int64(220) {
			now := 104*ms + i*4*ms
			if g.Fact(now, trace.Fact{Kind: trace.Ran, Backtrace: stacks[i%3], Value: 4 * ms}); i%20 == 0 {
				g.Block(now, now+us, pause)
			}
		}
		l.Info.Activities = append(l.Info.Activities, trace.Activity{Goroutine: g.Goroutine})
	}
}

// overlapping is a hundred goroutines, each of which parses once in a call that lasts so long.
func overlapping(length int64) scene {
	return func(l *tracetest.Log) {
		for i := range int64(100) {
			l.Go(uint64(10+i), 1).Enter(i*ms, "main.process").Call(i*ms, i*ms+us, "main.parse").Exit(i*ms + length)
		}
	}
}

func TestCausesBehindTheirSymptoms(t *testing.T) {
	standard := func(l *tracetest.Log) {
		for i := range l.Info.Backtraces {
			b := &l.Info.Backtraces[i]
			for j := len(b.Frames) - 1; j >= 0; j-- {
				f := b.Frames[j]
				if f.Standard = strings.HasPrefix(f.Function, "http.") || strings.HasPrefix(f.Function, "runtime."); !f.Standard || j == len(b.Frames)-1 {
					b.At = f
				}
			}
		}
	}
	sampled := runs(second).and(costs("dep.a:1", 10*ms, 0))
	requests := sampled.and(lives("http.readRequest:1 http.serve:5", 10, 20, 30, 40, 50))
	parsed := sampled.and(lives("main.parse:3", 10, 20, 30, 40, 50))
	for name, c := range map[string]struct {
		scene
		want string
	}{
		"an endless loop, and its hot callee": {overdue.and(spins("dep.lex:7", trace.Runnable)), "endless_loop dep.lex:7+"},

		"a map that keeps what the standard library made": {
			requests.and(lives("runtime.mapassign:1 dep.set:23 http.serve:9", 1, 1, 2, 2, 2)).and(standard), "memory_growth dep.set:23",
		},
		"a slice that does": {requests.and(lives("runtime.growslice:1 dep.add:8 http.serve:9", 1, 1, 2, 2, 2)).and(standard), "memory_growth dep.add:8"},
		"a map of one size": {requests.and(lives("runtime.mapassign:1 dep.set:23 http.serve:9", 2, 2, 2, 2, 2)).and(standard), "memory_growth http.serve:5"},
		"a map that is filled afterwards": {
			requests.and(lives("runtime.mapassign:1 dep.set:23 http.serve:9", 0, 0, 0, 0, 2)).and(standard), "memory_growth http.serve:5",
		},
		"a slice elsewhere": {requests.and(lives("runtime.growslice:1 main.load:8", 1, 1, 2, 2, 2)).and(standard), "memory_growth http.serve:5"},

		"work in progress":           {parsed.and(overlapping(800 * ms)), ""},
		"what outlives its requests": {parsed.and(overlapping(ms)), "memory_growth main.parse:3"},
	} {
		if got := spelled(c.advise(t).Findings()); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestACrowdDoesNotMultiplyTheCollectorsCost(t *testing.T) {
	crowd := collected(9).and(func(l *tracetest.Log) {
		for id := range uint64(300) {
			l.Go(10+id, 1).Enter(0, "main.work").Block(0, 600*ms, trace.GC).Block(600*ms, 990*ms, trace.Runnable).Exit(995 * ms)
		}
	})
	for _, a := range crowd.advise(t).Advice {
		if a.Rule == "collector_assists" {
			t.Errorf("got %q", a.Description)
		}
	}
}

func TestAQueueIsNotBlamedOnAProgramThatHardlyComputes(t *testing.T) {
	if got := waits(trace.Runnable, 785*ms, 3*ms).advise(t).Advice; len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestATailAcrossTestsIsNoFinding(t *testing.T) {
	for tests, want := range map[int]bool{1: true, 5: false} {
		r := scene(func(l *tracetest.Log) {
			g, now, cause := l.Go(2, 1), int64(0), trace.Cause{Backtrace: at(l, "dep.load:5 main.fetch:3")}
			for i := range int64(100) {
				g.Enter(now, "main.fetch")
				now += ms + rarelySlow(i)
				g.Wait(now, trace.Pause{State: trace.Syscall, Blocked: rarelySlow(i), Cause: cause}).Exit(now)
			}
			l.Info.Requests = map[uint32]trace.Totals{}
			for i := range tests {
				site := l.Describe(trace.Site{Name: fmt.Sprint("TestCase", i), Class: trace.Request})
				l.Info.Requests[site] = trace.Totals{Calls: 1}
				l.Go(uint64(20+i), 1).Open(0, trace.Enter, site).Exit(us)
			}
		}).advise(t)
		if got := spelled(r.Findings()); strings.Contains(got, "latency_tail") != want {
			t.Errorf("%d tests: got %q, of %+v", tests, got, r.Advice)
		}
	}
}

func TestCallsThatLostTheirCPUHaveNoTail(t *testing.T) {
	r := scene(func(l *tracetest.Log) {
		l.Info.HasPlaces, l.Info.ThreadClock = true, true
		g, now := l.Go(1, 0), int64(0)
		for i := range int64(100) {
			end := now + ms + rarelySlow(i)
			g.Enter(now, "main.parse").Block(now+ms, end, trace.Descheduled).Exit(end)
			now = end
		}
	}).advise(t)
	for _, a := range r.Advice {
		if a.Rule == "latency_tail" {
			t.Errorf("got %q", a.Description)
		}
	}
}
