package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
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

func showing(names ...string) views.Options { return views.Options{Views: names} }

func TestSmallRunIsListedInFull(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Info.Cost = trace.Cost{Null: 10, Full: 30}
	log.Go(1, 0).Enter(1000, "main.main").Message(2000, "3 series").
		Enter(3000, "chart.Draw").Call(4000, 4040, "chart.dot").Close(9000, trace.Panic).Exit(20_000)
	log.Go(18, 1).Enter(5000, "store.Wait").Close(20_000, trace.Unfinished)
	const want = `test
pid 7 · mode trace · elapsed 20.0µs · calls 4 · goroutines 2

== goroutine 1 (main)

calls
     time  duration  owner        name           message
  0.001ms    18.9µs  main (ann)   main.main
  0.002ms            main (ann)     | main.main  3 series
  0.003ms    5.96µs  chart (ann)    chart.Draw   [panicked]
  0.004ms      30ns  chart (ann)      chart.dot

== goroutine 18, started by goroutine 1 in main.main (main.go:20)

calls
     time  duration  owner        name        message
  0.005ms    15.0µs  store (ann)  store.Wait  [unfinished]

Probes cost 30ns a call, which is taken out of durations; -raw leaves it in.
`
	if got := render(analysisOf(showing("calls"), log)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	expect(t, render(analysisOf(views.Options{Exits: true, Raw: true}, log)),
		`0.003ms 6.00µs`, `0.009ms chart \(ann\) } chart.Draw`, `chart.dot too short`, `store.Wait 1 unfinished`, `Durations are raw`)
}

func TestRepeatedCallsFold(t *testing.T) {
	log := tracetest.NewLog(7)
	g := log.Go(1, 0).Enter(0, "main.main")
	for i := range int64(5000) {
		g.Enter(100*i, "main.a").Message(100*i, fmt.Sprint("item ", i)).Call(100*i+10, 100*i+20, "main.a").Exit(100*i+40).Call(100*i+50, 100*i+70, "main.b")
	}
	g.Call(500_000, 600_000, "main.last").Exit(600_000)
	text := render(analysisOf(views.Options{}, log))
	expect(t, text, `200µs 10,000 main.a \[recursive\]`, `item 2 \[and 4,997 more messages\]`,
		`100µs 5,000 main.b`, `0.500ms 100µs 1 main.last`, `15,002 calls folded`)
	if lines := strings.Count(text, "\n"); lines > 30 {
		t.Errorf("the report has %d lines", lines)
	}
	expect(t, render(analysisOf(views.Options{All: true}, log)), `item 4999$`, `!folded`)
}

func TestFoldedTreeKeepsTheHeaviestPathsAndCountsTheRest(t *testing.T) {
	log := tracetest.NewLog(7)
	g := log.Go(1, 0).Enter(0, "main.main")
	for i := range int64(900) {
		g.Call(1000*i, 1000*i+i%300, fmt.Sprint("main.f", i%300))
	}
	g.Exit(1e6)
	expect(t, render(analysisOf(showing("calls"), log)), `897ns 3 main.f299$`, `!main.f100$`, `main.main \[663 more calls inside\]`)
}

func crowd(goroutines int) *tracetest.Log {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Call(0, 1e6, "main.main")
	for i := range int64(goroutines) {
		log.Go(uint64(i+2), 1).Enter(i, "main.work").Call(i+1, 2*i+2, "main.job").Exit(2*i + 3)
	}
	return log
}

func TestLikeGoroutinesGroup(t *testing.T) {
	log := crowd(10_000)
	text := render(analysisOf(views.Options{}, log))
	expect(t, text, `goroutines 10,001`, `== 10,000 goroutines like goroutine 2, started in main.main \(main.go:20\)`, `50.0ms 10,000 main.job`, `are grouped`)
	if lines := strings.Count(text, "\n"); lines > 50 {
		t.Errorf("the report has %d lines", lines)
	}
	expect(t, render(analysisOf(views.Options{Filter: calls.Filter{Goroutines: []uint64{5000, 9000}}}, log)), `== goroutine 5000,`, `== goroutine 9000,`, `!grouped`)
}

func TestUnlikeGoroutinesAreCapped(t *testing.T) {
	log := crowd(100)
	for i, g := range log.Goroutines[1:] {
		g.Origin.Line = i
	}
	expect(t, render(analysisOf(views.Options{Views: []string{"calls"}}, log)), `== goroutine 101,`, `!== goroutine 2,`, `81 goroutines with less traced time are left out`)
	expect(t, render(analysisOf(views.Options{}, log)), `== goroutine 1 \(main\)`, `== goroutine 101,`, `!== goroutine 98,`, `sections are brief`, `97 goroutines with less`)
}

func TestLayoutKeepsTheBusiestGoroutines(t *testing.T) {
	doc := must(analysisOf(views.Options{}, crowd(100)).Document(context.Background(), views.Layout{MaxGoroutines: 3, MaxCalls: 1}))
	var names []string
	for _, s := range doc.Sections {
		names = append(names, s.Name)
	}
	expect(t, fmt.Sprint(names, doc.Notes, doc.Sections[1].Tables[0].Notes), `^\[g1 g100 g101 Totals\]`, `include the other 98`, `1 more`)
}

func TestTopAppliesToStampsToo(t *testing.T) {
	analysis := analysisOf(views.Options{Top: 1, Sort: "calls"}, crowd(3))
	expect(t, render(analysis), `!0.000ms 1.00ms`, `0.000ms 1ns main.job`, `first 1 of 3 functions, by calls`)
	entries := 0
	check(analysis.Walk(context.Background(), func(s *model.Stamp) error {
		if s.Kind == model.Enter {
			entries++
		}
		return nil
	}))
	if entries != 3 {
		t.Errorf("walked %d entries, want those of one function", entries)
	}
}

func TestDeepRecursionStaysLinear(t *testing.T) {
	const depth = 40_000
	log := tracetest.NewLog(7)
	log.RunLength = 10
	// Two goroutines take turns, so that a switch which cost the depth would never finish.
	for id := range uint64(2) {
		g := log.Go(id+1, id)
		for i := range int64(depth) {
			g.Open(i, trace.Enter, log.Site([]string{"main.even", "main.odd"}[i%2]))
		}
		for i := range int64(depth) {
			g.Exit(depth + i)
		}
	}
	report := reportOf(views.Options{Filter: calls.Filter{Min: time.Nanosecond}}, log)
	if f := report.Functions[0]; f.Calls.Value != depth || f.Total.Value != 2*(2*depth-1) || len(report.Paths) > model.MaxPathDepth+1 {
		t.Errorf("got %+v and %d paths", f.Figures, len(report.Paths))
	}
	expect(t, render(analysisOf(views.Options{}, log)), `39,952 more calls inside`)
	if text := render(analysisOf(views.Options{Stable: true}, log)); len(text) > 2*depth*120 || !strings.Contains(text, "[39999] ") {
		t.Errorf("the full listing has %d bytes", len(text))
	}
}

// pool has three workers share six jobs as the seed decides, with other ids and times each time.
func pool(seed uint64, shuffleJobs bool) *tracetest.Log {
	random := rand.New(rand.NewPCG(seed, 0))
	log := tracetest.NewLog(int(seed))
	log.Info.Cost.Full = 30 * random.Float64()
	log.Go(1, 0).Enter(0, "main.main").Call(1, 2, "main.z").Call(3, 4+random.Int64N(50), "main.a").Exit(1000)
	var workers []*tracetest.Goroutine
	for _, id := range random.Perm(3) {
		workers = append(workers, log.Go(uint64(id)+10*seed+2, 1))
	}
	for job := range int64(6) {
		worker := workers[job%3]
		if shuffleJobs {
			worker = workers[random.IntN(3)]
		}
		worker.Enter(100*job, "main.job").Message(100*job, fmt.Sprint("job ", min(job%3, 1))).Exit(100*job + random.Int64N(90))
	}
	workers[0].Enter(900, "main.job").Close(1000, []trace.Kind{trace.Return, trace.Unfinished}[seed%2])
	return log
}

func TestStableReportIgnoresScheduling(t *testing.T) {
	for _, pooled := range []bool{false, true} {
		options := views.Options{Stable: true, Pooled: pooled, Views: []string{"calls", "functions", "packages", "owners"}}
		want, wantJSON := render(analysisOf(options, pool(1, pooled))), jsonOf(options, pool(1, pooled))
		for seed := range uint64(20) {
			if got := render(analysisOf(options, pool(seed, pooled))); got != want {
				t.Fatalf("got\n%swant\n%s", got, want)
			}
			if got := jsonOf(options, pool(seed, pooled)); got != wantJSON {
				t.Fatalf("got\n%swant\n%s", got, wantJSON)
			}
		}
		expect(t, want, `main.z main \(ann\) main.a`, `![0-9][nµm]s`, `!main\.go`, map[bool]string{false: `\(2 alike\)`, true: `pooled`}[pooled])
	}
}

func TestStableReportIgnoresWhatIsHidden(t *testing.T) {
	options := views.Options{Stable: true, Filter: calls.Filter{Exclude: []calls.Pattern{must(calls.CompilePattern("retry"))}}}
	quiet, noisy := crowd(0), crowd(0)
	noisy.Go(2, 1).Call(0, 5, "net.retry")
	want := render(analysisOf(options, quiet)) + jsonOf(options, quiet)
	if got := render(analysisOf(options, noisy)) + jsonOf(options, noisy); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestStableRefusesALogThatLostEvents(t *testing.T) {
	log := crowd(1)
	log.Lose(1, 1)
	_, err := engine.New(logs.Join(log), views.Options{Stable: true})
	expect(t, fmt.Sprint(err), `test_7.log: the log lost events`)
}
