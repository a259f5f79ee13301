package latency

import (
	"fmt"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const rootName = "app.root"

func selectRoot(t *testing.T, log *tracetest.Log) *calls.Selection {
	t.Helper()
	sel, err := calls.NewInput(logs.Join(log), false).Select(calls.Query{Filter: calls.Filter{Roots: []string{rootName}}})
	if err != nil {
		t.Fatal(err)
	}
	return sel
}

// A stall in one request of a hundred shows whole in its band, and as the tail without one.
func TestBandsAndGroups(t *testing.T) {
	log := tracetest.NewLog(1)
	g, now := log.Go(1, 0), int64(0)
	for i := range 1000 {
		g.Enter(now, rootName).Message(now, []string{"get", "put"}[i%2]).Message(now, "ignored")
		if now += 1000; i%100 == 1 {
			now += 30000
			g.Block(now-30000, now, trace.Sleep)
		}
		g.Exit(now)
	}
	for percentile, want := range map[float64]string{0: "1000 30000 put 30000", 99: "10 30000 put 30000", 99.9: "1 30000 put 30000"} {
		var report model.Report
		if err := NewPaths(selectRoot(t, log), PathOptions{Comparison: Comparison{percentile, true}}).AddTo(t.Context(), &report); err != nil {
			t.Fatal(err)
		}
		p := report.Path
		if got := fmt.Sprint(p.Calls, " ", p.Excess[0].Extra, " ", p.Groups[0].Message, " ", p.Groups[0].Excess[0].Extra); got != want || len(p.Groups) != 2 {
			t.Errorf("p%v: got %s in %d groups, want %s", percentile, got, len(p.Groups), want)
		}
	}
}

func TestTooManyGroupsAreRefused(t *testing.T) {
	log := tracetest.NewLog(1)
	g := log.Go(1, 0)
	for i := range int64(MaxGroups + 1) {
		g.Enter(i, rootName).Message(i, fmt.Sprint("order ", i)).Exit(i + 1)
	}
	err := NewPaths(selectRoot(t, log), PathOptions{Comparison: Comparison{ByMessage: true}}).AddTo(t.Context(), new(model.Report))
	if err == nil || !strings.Contains(err.Error(), `"order 1000"`) {
		t.Errorf("got %v", err)
	}
}

func pathOf(t *testing.T, log *tracetest.Log, percentile float64) *model.CriticalPath {
	t.Helper()
	var report model.Report
	if err := NewPaths(selectRoot(t, log), PathOptions{Comparison: Comparison{Percentile: percentile}}).AddTo(t.Context(), &report); err != nil {
		t.Fatal(err)
	}
	return report.Path
}

func TestTheTailAndItsCauses(t *testing.T) {
	type stall struct {
		function string
		time     int64
	}
	for want, stallOf := range map[string]func(i int64) stall{
		"true 1: 1 app.disk": func(i int64) stall { // a hiccup is no part of the tail
			return map[int64]stall{5: {"app.disk", 300_000}, 6: {"app.hiccup", 1000}}[i]
		},
		"true 2: 2 app.disk": func(i int64) stall { // nor are ten of them
			return map[bool]stall{true: {"app.disk", 150_000}, false: {"app.hiccup", 2000 * (i / 90)}}[i < 2]
		},
		"true 4: 1 app.disk 3 app.cache": func(i int64) stall {
			return map[int64]stall{5: {"app.disk", 300_000}, 6: {"app.cache", 50_000}, 7: {"app.cache", 51_000}, 8: {"app.cache", 52_000}}[i]
		},
		"false 10: 10 app.query": func(i int64) stall { return stall{"app.query", 10 * i} },
	} {
		log := tracetest.NewLog(1)
		g, now := log.Go(1, 0), int64(0)
		for i := range int64(100) {
			g.Enter(now, rootName).Note(now, trace.Send, trace.Note{Text: "never received"})
			if stall := stallOf(i); stall.time > 0 {
				g.Call(now, now+stall.time, stall.function)
				now += stall.time
			}
			now += 100
			g.Exit(now)
		}
		path := pathOf(t, log, 0)
		got := fmt.Sprint(path.Tail, " ", path.Slow.Calls, ":")
		for _, cause := range path.Causes {
			got += fmt.Sprint(" ", cause.Calls, " ", cause.Name)
		}
		if inBand := pathOf(t, log, 99).Unreceived; got != want || path.Unreceived != 100 || inBand != 1 {
			t.Errorf("got %s, want %s; %d sends are unreceived, and %d of the band's", got, want, path.Unreceived, inBand)
		}
	}
}

// The backend's wait is logged long after the request has ended.
func TestATimeoutSaysWhatTheOtherSideDid(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Info.HasPlaces, log.RunLength, log.BatchRuns = true, 1, 1
	at := func(function string) trace.BacktraceID { return log.Backtrace(trace.Location{Function: function}) }
	cause := trace.Cause{Backtrace: at("app.query"), Operation: trace.OnSelect, Object: 1, ByClose: true}
	g := log.Go(1, 0).Enter(0, rootName).Wait(100, trace.Pause{State: trace.Channel, Blocked: 90, Waker: 3, Cause: cause, WakerBacktrace: at("context.WithDeadlineCause.func2")}).Exit(100)
	for i := range int64(500) {
		g.Call(200+i, 200+i, "app.other")
	}
	log.Go(2, 1).Start(5, trace.Pause{Waker: 1}).Enter(5, "app.backend").Wait(1000, trace.Pause{State: trace.Network, Blocked: 990, Cause: trace.Cause{Backtrace: at("dep.Read")}}).Exit(1000)
	log.Info.Activities = []trace.Activity{{Goroutine: trace.Goroutine{ID: 2}}} // it never answers
	step := pathOf(t, log, 0).Steps[0]
	if !step.TimedOut || step.At.Function != "app.query" || len(step.OtherSide) != 1 || step.OtherSide[0].State != "network" || step.OtherSide[0].At.Function != "dep.Read" {
		t.Errorf("got %+v", step)
	}
}
