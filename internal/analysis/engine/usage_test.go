package engine_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const milli = 1_000_000

// serverLog has a loop that waits for jobs, a handler that waits for a lock, and a loop that never ends.
func serverLog(pid int) *tracetest.Log {
	log := tracetest.NewLog(pid)
	g := log.Go(2, 1).Enter(0, "srv.readLoop")
	for i := range int64(5) {
		at := i * 200 * milli
		g.Block(at, at+180*milli, trace.Network).Enter(at+180*milli, "srv.handle").Block(at+180*milli, at+196*milli, trace.Lock)
		g.Enter(at+196*milli, "srv.parse").Allocate(at+200*milli, 3, 4000).Exit(at + 200*milli).Exit(at + 200*milli)
	}
	g.Exit(1000 * milli)
	log.Go(3, 1).Enter(0, "srv.tick").Block(0, 1000*milli, trace.Sleep).Close(1000*milli, trace.Unfinished)
	return log
}

func TestTheFirstReportLeadsWithCPUAndWaits(t *testing.T) {
	text := render(analysisOf(views.Options{}, serverLog(1)))
	expect(t, text,
		`(?s)owner srv \(ann\)$.*where calls ran: 20.0ms.*100.0% 5 4.00ms srv.parse`+
			`.*where calls waited: 80.0ms[^\n]* waited [^\n]* 80.0ms 100.0% 5 16.0ms lock srv.handle`+
			` Left out is 1.90s of idle waiting for work, most of all in srv.tick. who allocated: 20.0kB in 15 objects`+
			`.*^functions$.*srv.handle.*srv.parse.*srv.tick idle.*srv.readLoop idle.*^== goroutine 2`)
	if n := strings.Count(text, "(ann)"); n != 1 {
		t.Errorf("the owner is named %d times:\n%s", n, text)
	}
	// The summary ranks all functions, not just those that are first by total.
	expect(t, render(analysisOf(views.Options{Top: 1}, serverLog(1))), `4.00ms srv.parse`, `lock srv.handle`)
	expect(t, render(analysisOf(views.Options{Stable: true}, serverLog(1))), `!CPU|idle|allocat`, `(?s)== goroutine.*== all goroutines`)
}

func TestAWaitOfTheMainGoroutineIsNotIdle(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Enter(0, "main.main").Enter(0, "main.fetch").Block(0, 100*milli, trace.Network).Exit(100 * milli).Exit(100 * milli)
	expect(t, render(analysisOf(views.Options{}, log)), `100ms network main.fetch`, `!idle`)
}

func TestTheCallersOfAnIdleLoopAreIdleToo(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Enter(0, "main.main").Call(0, milli, "main.load").Enter(milli, "main.serve").Block(milli, 100*milli, trace.Network).
		Close(100*milli, trace.Unfinished).Close(100*milli, trace.Unfinished)
	expect(t, render(analysisOf(views.Options{Views: []string{"functions"}}, log)), `(?s)main.load.*main.main idle.*main.serve idle`)
}

func TestALoopThatWaitsForJobsInACalleeIsIdle(t *testing.T) {
	// Each letter is a call of 10 ms: p and q wait for a channel, r calls p, and h waits for a lock.
	// The process ends in the middle of a last P.
	loop := func(callees string) *tracetest.Log {
		log, at := tracetest.NewLog(1), int64(0)
		g := log.Go(2, 1).Enter(0, "srv.loop")
		for _, callee := range callees {
			switch end := at + 10*milli; callee {
			case 'h':
				g.Enter(at, "srv.h").Block(at, end, trace.Lock).Exit(end)
			case 'r':
				g.Enter(at, "srv.r").Enter(at, "srv.p").Block(at, end, trace.Channel).Exit(end).Exit(end)
			case 'P':
				g.Enter(at, "srv.p").Block(at, at+milli, trace.Channel).Close(at+milli, trace.Unfinished).Close(at+milli, trace.Unfinished)
				return log
			default:
				g.Enter(at, "srv."+string(callee)).Block(at, end, trace.Channel).Exit(end)
			}
			at += 10 * milli
		}
		g.Exit(at)
		return log
	}
	idleOf := func(options views.Options, callees string) map[string]int64 {
		idle := map[string]int64{}
		for _, f := range reportOf(options, loop(callees)).Functions {
			if f.Idle != 0 {
				idle[f.Name] = f.Idle / milli
			}
		}
		return idle
	}
	for callees, want := range map[string]map[string]int64{
		"phphphphp": {"srv.p": 50}, "pqpqpqpqp": {"srv.p": 50}, "rhrhrhrhr": {"srv.p": 50},
		"phphp": {"srv.p": 30}, "phphphphP": {"srv.p": 41}, "qph": {}, "qpp": {},
	} {
		if got := idleOf(views.Options{}, callees); !maps.Equal(got, want) {
			t.Errorf("%s: the idle milliseconds are %v, want %v", callees, got, want)
		}
	}
	var late views.Options
	late.From = 55 * milli
	if got := idleOf(late, "phphphphp")["srv.p"]; got != 20 {
		t.Errorf("%d ms are idle in a window that has 20 ms of waits", got)
	}
	expect(t, render(analysisOf(views.Options{}, loop("phphphphp"))), `(?s)where calls waited: 40.0ms.*50.0ms of idle waiting for work, most of all in srv.p`)
}

func TestIdleTimeIsTakenFromItsOwnState(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Enter(0, "main.main").Block(0, 90*milli, trace.Sleep).Block(90*milli, 100*milli, trace.Sync).Close(100*milli, trace.Unfinished)
	expect(t, render(analysisOf(views.Options{}, log)), `90.0ms sleep main.main`, `10.0ms of idle waiting`)
}

func TestViewsOfStatesAndMemory(t *testing.T) {
	log := serverLog(1)
	parse, readLoop := log.Site("srv.parse"), log.Site("srv.readLoop")
	log.Info.Sites[parse].Small, log.Info.Sites[readLoop].Small = true, true
	log.Info.Collection = trace.Collection{Cycles: 2, CycleTime: 3 * milli, Stops: 4, StopTime: 5000, LongestStop: 2000}
	expect(t, render(analysisOf(views.Options{Views: []string{"states", "memory"}}, log)),
		`calls self running lock sleep network function note 5 80.0ms 80.0ms srv.handle`, `1.90s of that is idle`,
		`5 20.0kB 100.0% 15 20.0kB 15 4.00kB 3 srv.parse`, `1 0B 0.0% 0 20.0kB 15 20.0kB 15 srv.readLoop`,
		`collector ran 2 times, for 3.00ms. The world stopped for 5.00µs in 4 pauses, the longest 2.00µs`, `inlining of up to 2 small functions`, `!upper bounds`)
	log.Info.Sites[parse].Inlinable, log.Info.Sites[parse].AllocsAtMost = true, true
	expect(t, render(analysisOf(views.Options{Views: []string{"memory"}}, log)), `(?s)upper bounds: .*5 20.0kB 15 srv.parse inlinable`, `!readLoop inlinable`)
	for key, first := range map[string]string{"cpu": "srv.parse", "wait": "srv.tick", "allocs": "srv.readLoop", "bytes": "srv.readLoop"} {
		if got := reportOf(views.Options{Sort: key}, log).Functions[0].Name; got != first {
			t.Errorf("-sort %s puts %s first, want %s", key, got, first)
		}
	}
}

func TestReportsSayWhatStatesLack(t *testing.T) {
	plain := tracetest.NewLog(2)
	plain.Info.Build.NoHooks = "of -hooks=false"
	plain.Go(1, 0).Call(0, 5, "srv.parse")
	for _, names := range [][]string{nil, {"summary"}, {"states"}, {"memory"}} {
		expect(t, render(analysisOf(views.Options{Views: names}, plain)), `unknown: the Go runtime had no hooks, because of -hooks=false`)
	}
	expect(t, jsonOf(views.Options{}, plain), `!"states"|allocs|"bytes"|"gc"`)
	expect(t, render(analysisOf(views.Options{Views: []string{"states"}}, serverLog(1), plain)), `Hooks are missing from 1 of 2 logs`, `srv.handle`, `!srv.parse`)

	gap := tracetest.NewLog(3)
	gap.Info.UserTime = 10 * milli
	gap.Go(1, 0).Enter(0, "main.main").Block(0, 7*milli, trace.Unknown).Exit(107 * milli)
	expect(t, render(analysisOf(views.Options{}, gap)), `Events are missing for 7.00ms`, `7.00ms other main.main`, `running for 100ms, but got at most 10.0ms of CPU time`)
}

func TestOnlyRunningTimeIsProbeCost(t *testing.T) {
	traced := tracetest.NewLog(1)
	traced.Go(1, 0).Enter(0, "main.read").Block(1, 201, trace.Runnable).Note(209, trace.Overhead, trace.Note{Duration: 181}).Exit(209)

	timed := tracetest.NewLog(1)
	timed.Info.Mode, timed.Info.Hooked = "time", true
	site := timed.Site("main.read")
	timed.Info.Totals[site] = trace.Totals{Calls: 1, Outermost: 1, Raw: trace.Timing{Total: 209, Self: 209}, Net: trace.Timing{Total: 28, Self: 28}, Usage: trace.Usage{Waits: [trace.StateCount]int64{trace.Runnable: 200}}}

	for _, log := range []trace.Log{traced, timed} {
		expect(t, jsonOf(views.Options{}, log), `"total_ns":200,"self_ns":200,.*"states":\{"running":0,"runnable":200\}`)
	}
}

func TestALoopBodysUsageIsItsFunctions(t *testing.T) {
	log := tracetest.NewLog(1)
	site := log.Site("main.sum")
	body := log.Info.Sites[site]
	body.Class = trace.LoopBody
	log.Go(1, 0).Enter(0, "main.sum").Enter(10, "list.All").Block(10, 20, trace.Lock).Allocate(20, 1, 8).
		Open(20, trace.Enter, log.Describe(body)).Block(20, 70, trace.Sleep).Allocate(80, 2, 64).Exit(80).Exit(90).Exit(100)
	expect(t, jsonOf(views.Options{}, log),
		`"main.sum".*"states":\{"running":30,"sleep":50\},"self_allocs":2,"self_bytes":64,"allocs":3,"bytes":72`,
		`"list.All".*"states":\{"running":10,"lock":10\},"self_allocs":1,"self_bytes":8,"allocs":1,"bytes":8`)
}
