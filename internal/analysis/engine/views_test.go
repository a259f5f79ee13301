package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func recordedIn(mode string) *tracetest.Log {
	log := tracetest.NewLog(7)
	log.Info.Mode, log.Info.Elapsed, log.Info.Cost = mode, 5000, trace.Cost{Null: 5, Full: 20}
	if mode == "baseline" {
		return log
	}
	site := log.Site("main.f")
	log.Info.Totals[site] = trace.Totals{Calls: 4}
	if mode == "time" {
		log.Info.Totals[site] = trace.Totals{
			Calls: 4, Outermost: 3, Unfinished: 1, Raw: trace.Timing{Total: 999},
			Net: trace.Timing{Total: 900, Self: 800, Min: 100, Max: 500, Buckets: []trace.Bucket{{Duration: 505, Count: 1}, {Duration: 300, Count: 1}, {Duration: 100, Count: 1}}},
		}
	}
	return log
}

func TestFiguresThatAModeDidNotMeasureAreAbsent(t *testing.T) {
	expect(t, jsonOf(views.Options{}, recordedIn("count")), `"name":"main.f".*"calls":4}`, `!total_ns|self_ns|unfinished|samples`, `"goroutines": \[\]`)
	expect(t, jsonOf(views.Options{}, recordedIn("time")),
		`"calls":4,"unfinished":1,"total_ns":900,"self_ns":800,"outermost":3,"min_ns":100,"max_ns":500,"avg_ns":300,"p50_ns":300,"p99_ns":500`,
		`"package":"main","functions":1,"calls":4,"unfinished":1,"self_ns":800}`)
	expect(t, jsonOf(views.Options{Raw: true}, recordedIn("time")), `"total_ns":999`)
	expect(t, jsonOf(views.Options{}, recordedIn("baseline")), `"functions": \[\]`, `"elapsed_ns":5000`)
	expect(t, render(analysisOf(views.Options{}, recordedIn("count"))), `calls function 4 main`, `count mode has totals only`, `!Probes cost`)
	expect(t, render(analysisOf(views.Options{}, recordedIn("baseline"))), `elapsed 5.00µs$`, `probes are off`)
	expect(t, render(analysisOf(views.Options{}, recordedIn("time"), recordedIn("count"))), `processes 2 · runs 2`, `^ 8 900ns`, `counted, but add no time`)

	_, err := engine.New(logs.Join(recordedIn("time")), views.Options{Filter: calls.Filter{Depth: 2}})
	expect(t, fmt.Sprint(err), `-depth needs time stamps`)
}

func TestLostCallsAreCountedAndSaid(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Open(100, trace.Resume, log.Site("main.main")).Call(200, 300, "main.f").Exit(900)
	log.Lose(log.Site("main.f"), 1500)
	expect(t, render(analysisOf(views.Options{}, log)),
		`warning: No events for 1,501 of 1,502 calls`, `main.main \[began before this\]`,
		`1,501 100ns .* main.f 1,500 without events`, `1 800ns 700ns 87.5% main.main 1 partial, 1 without events`)
}

func TestOpenView(t *testing.T) {
	log := tracetest.NewLog(7)
	for id := range uint64(30) {
		log.Go(id+2, 1).Enter(1000, "main.serve").Enter(2000+int64(id), "store.Lock").Close(9000, trace.Unfinished).Close(9000, trace.Unfinished)
	}
	log.Open = append(log.Open, trace.Stack{Goroutine: trace.Goroutine{ID: 1}, Panicked: true, Frames: []trace.Frame{{Site: log.Site("main.crash"), Start: 8000}}})
	expect(t, render(analysisOf(showing("open"), log)),
		`(?s)goroutine 1 \(main\), when it panicked.*main.crash.*open in goroutine 2,`, `0.002ms 7.00µs store \(ann\) store.Lock store.go:20`, `29 more goroutines`)
	expect(t, render(analysisOf(views.Options{Views: []string{"open"}, Filter: calls.Filter{Goroutines: []uint64{9}, Roots: []string{"Lock"}}}, log)),
		`open in goroutine 9,`, `!main.serve|main.crash`)
}

func systemSite(log *tracetest.Log, name string) {
	log.Describe(trace.Site{Name: name, Package: "os", Project: "os", Class: trace.System})
}

func TestSystemView(t *testing.T) {
	log := tracetest.NewLog(7)
	systemSite(log, "os.Read")
	log.Go(1, 0).Enter(0, "main.main").Enter(0, "main.load").
		Enter(100, "os.Read").Call(200, 300, "main.callback").Exit(700).Exit(700).Call(700, 900, "os.Read").Exit(1000)
	expect(t, render(analysisOf(showing("system"), log)),
		`300ns 30.0% application`, `700ns 70.0% system`, `system-dominant`, `waits on channels`,
		`2 700ns 70.0% 350ns os.Read`, `1 500ns 50.0% 500ns os.Read main.load`,
		`700ns 200ns 500ns 71.4% main.load`, `1.00µs 300ns 700ns 70.0% goroutine 1`)
	expect(t, jsonOf(views.Options{}, log), `"system": {"application_ns":300,"system_ns":700,"dominant":"system"`)
	expect(t, render(analysisOf(showing("system"), crowd(1))), `build with -system`)
}

func TestSamples(t *testing.T) {
	log := tracetest.NewLog(7)
	systemSite(log, "os.Read")
	log.Go(1, 0).Call(0, 1000, "main.main")
	log.Info.Sampling.Hz = 100
	for i, stack := range []struct {
		leaves string
		count  int
	}{{"a.io/x%2ey.hot[...]", 5}, {"a.io/x%2ey.hot[...]", 1}, {"", 2}, {"runtime.memmove os.Read", 3}, {"syscall.RawSyscall6", 4}, {"instrument_probe.enter", 9}} {
		var frames []trace.Location
		for _, name := range strings.Fields(stack.leaves + " main.main runtime.main") {
			frames = append(frames, trace.Location{Function: name, File: "/src/f.go", Line: 10 + i})
		}
		log.Sample(int64(100*i), stack.count, frames...)
	}
	log.Sample(900, 1, trace.Location{Function: "runtime.gcDrain"}, trace.Location{Function: "runtime.goexit"})
	expect(t, render(analysisOf(showing("samples"), log)),
		`6 75.0% █+ 75.0% \S*x.y.hot$`, `2 25.0% █+ 100.0% main.main`, `5 62.5% \S+ \S*x.y.hot f.go:10`, `7 in system code, 1 in the scheduler and collector, 9 in probes`, `!memmove|runtime.main`)
	expect(t, jsonOf(views.Options{}, log), `{"name":"a.io/x.y.hot","project":"x.y","author":"","system":false,"package":"a.io/x.y","samples":6}`, `"name":"main.main".*"samples":2`)
	if got := reportOf(views.Options{Filter: calls.Filter{From: 100, To: 200}}, log).Samples; got.Application != 3 || got.System != 0 {
		t.Errorf("between 100 and 200 ns: %+v", got)
	}
}

func transactionsOf(root string, slowest int) views.Options {
	return views.Options{Views: []string{"transactions"}, Slowest: slowest, Filter: calls.Filter{Roots: []string{root}}}
}

func TestTransactionsNameTheCause(t *testing.T) {
	// The second size has too many different durations to keep them exactly.
	for _, requests := range []int64{500, 20_000} {
		log := tracetest.NewLog(7)
		systemSite(log, "os.Read")
		g := log.Go(1, 0)
		for i := range requests {
			start := i * int64(time.Second)
			end := start + 50_000 + i
			g.Enter(start, "web.(*Shop).Serve").Call(start, end, "web.render").Enter(end, "web.price")
			if i%50 == 7 {
				g.Call(end, end+5e6, "os.Read")
				end += 5e6
			}
			g.Exit(end).Exit(end)
		}
		got := reportOf(transactionsOf("Shop.Serve", 0), log).Transactions
		if cause := got.Excess[0]; got.Count != requests || got.Min != 50_000 || len(got.Bands) != 10 || got.Bands[9].Count != requests/10 ||
			cause.Name != "os.Read" || cause.Caller != "web.price" || cause.Extra != 1e6 || cause.SlowCalls != 0.2 || cause.MedianCalls != 0 {
			t.Errorf("got %+v", got)
		}
		expect(t, render(analysisOf(transactionsOf("Serve", 0), log)), `40-50% \(median\)`, `% of that is in os.Read, called by web.price`)
	}
	_, err := engine.New(logs.Join(crowd(1)), transactionsOf("wurk", 0))
	expect(t, fmt.Sprint(err), `-root wurk matches no function .* nearest: main.work`)
}

// The slow calls skip a step, so the two that they take instead add up to ten times the gap.
func TestSharesOfAGapAddUpToAllOfIt(t *testing.T) {
	log := tracetest.NewLog(7)
	g := log.Go(1, 0)
	for i := range int64(100) {
		start := i * 1e6
		if g.Enter(start, "web.Serve"); i%10 == 0 {
			g.Call(start, start+75_000, "web.price").Call(start+75_000, start+100_000, "web.tax").Exit(start + 100_000)
		} else {
			g.Call(start, start+90_000, "web.cached").Exit(start + 90_000)
		}
	}
	options := transactionsOf("Serve", 0)
	expect(t, render(analysisOf(options, log)), `75% of that is in web.price`, `25.0µs 25.0% `, `-90.0µs 0ns `)
	options.Views = []string{"path"}
	expect(t, render(analysisOf(options, log)), `75% of the gap was in web.price`, `25.0µs 25.0% `, `-90.0µs 0ns `)
}

func TestSlowestTransactionFollowsGoroutinesAndArrows(t *testing.T) {
	log := tracetest.NewLog(7)
	arrow := func(key string) trace.Note { return trace.Note{Text: key} }
	log.Go(1, 0).Call(0, 50, "main.serve").Note(60, trace.Send, arrow("other")).
		Enter(100, "main.serve").Note(200, trace.Send, arrow("job")).Exit(900)
	log.Go(2, 1).Call(10, 500, "main.earlier")
	log.Go(3, 1).Enter(300, "main.child").Call(310, 320, "main.leaf").Exit(2000)
	log.Go(4, 3).Call(400, 450, "main.grandchild").Call(950, 960, "main.late")
	log.Go(5, 0).Enter(0, "main.worker").Call(10, 20, "main.before").
		Note(250, trace.Receive, arrow("job")).Call(260, 360, "main.process").
		Note(400, trace.Receive, arrow("other")).Call(410, 420, "main.foreign").Exit(3000)
	var got []string
	for _, branch := range reportOf(transactionsOf("serve", 1), log).Transactions.Slowest[0].Branches {
		for _, c := range branch.Calls {
			if c.Duration.Measured {
				got = append(got, fmt.Sprint(branch.Link, " ", branch.From, " ", c.Name, " ", c.Depth, c.Start, c.Duration.Value, c.Clipped))
			}
		}
	}
	const want = `root 0 main.serve 0 100 800 false
arrow 1 main.worker 0 250 150 true
arrow 1 main.process 1 260 100 false
go 1 main.child 0 300 600 true
go 1 main.leaf 1 310 10 false
go 3 main.grandchild 0 400 50 false`
	if got := strings.Join(got, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestHugeTransactionKeepsItsLongestCalls(t *testing.T) {
	log := tracetest.NewLog(7)
	g := log.Go(1, 0).Enter(0, "main.serve")
	for i := range int64(20_000) {
		g.Enter(10*i, "main.tiny").Message(10*i, "hello").Exit(10*i + 5)
	}
	g.Call(200_000, 300_000, "main.long").Exit(300_000)
	expect(t, render(analysisOf(transactionsOf("serve", 1), log)), `100µs 1 main.long`, `60 of 40,002 rows`)
	if got := len(reportOf(transactionsOf("serve", 1), log).Transactions.Slowest[0].Branches[0].Calls); got != 40_002 {
		t.Errorf("the report has %d calls and messages, want all", got)
	}
}

func TestSavedReportsAreChecked(t *testing.T) {
	whole := jsonOf(views.Options{}, crowd(2))
	for saved, want := range map[string]string{
		whole[:len(whole)/2]: `not a whole JSON report`,
		whole + whole:        `something follows`,
		`{}`:                 `lacks "schema"`,
		`{"schema": 2}`:      `schema 2`,
		`{"schema":1,"processes":[{}],"functions":[{"calls":1}]}`:              `no name`,
		`{"schema":1,"processes":[{}],"functions":[{"name":"f","calls":"x"}]}`: `not a whole number`,
	} {
		_, err := model.ReadReport(strings.NewReader(saved))
		expect(t, fmt.Sprint(err), want)
	}
}

func TestJSONCannotActOnATerminal(t *testing.T) {
	log := tracetest.NewLog(7)
	const name = "a\x1b\u009b\u202e.b"
	log.Go(1, 0).Call(0, 1, name)
	saved := jsonOf(views.Options{}, log)
	if got := must(model.ReadReport(strings.NewReader(saved))).Functions[0].Name; got != name || strings.ContainsAny(saved, "\x1b\u009b\u202e") {
		t.Errorf("read %q from %q", got, saved)
	}
}
