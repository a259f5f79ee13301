package html

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/sourcesums"
)

// nestedLog has two functions that call each other, and a callee that does all the waiting and allocating.
func nestedLog() *tracetest.Log {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Enter(0, "parse.expr").Enter(10*ms, "parse.term").Enter(20*ms, "parse.expr").Enter(30*ms, "parse.term").
		Enter(40*ms, "store.Load").Block(42*ms, 52*ms, trace.Lock).Allocate(55*ms, 3, 5000).
		Exit(60 * ms).Exit(70 * ms).Exit(80 * ms).Exit(90 * ms).Exit(100 * ms)
	return log
}

func TestHiddenAndRecursiveCalleesCount(t *testing.T) {
	hide, err := calls.CompilePattern("store")
	if err != nil {
		t.Fatal(err)
	}
	for _, filter := range []calls.Filter{{Depth: 1}, {Exclude: []calls.Pattern{hide}}, {Projects: []string{"parse"}}} {
		w := show(t, render(t, analysisOf(t, views.Options{Filter: filter}, nestedLog()), timeline.Standard()))
		got := eval[[]int64](w, `[...model.weights.map(weight => weight.total), ...model.paths[0].filter((_, i) => i > 2 && i %% 2)]`)
		if want := slices.Repeat([]int64{100 * ms, 90 * ms, 10 * ms, 5000}, 2); !slices.Equal(got, want) {
			t.Errorf("with %q the flame graph has %d, want %d", filter.Flags(), got, want)
		}
		if filter.Projects != nil {
			w.Click("nav button", "Functions")
			w.Click("#function-rows a", "parse.term")
			w.want("#function-page", "Callees Function Calls Total Share parse.expr 1 60.0ms 75.0%")
		}
	}
}

// One viewer of a log with more calls than its pictures hold, under -root.
func TestViewerShowsCauses(t *testing.T) {
	const source = "package chart\n\nfunc hot() {\n\tspin(\"<img>\")\n\t<-done\n}\n\nfunc spin(string) {}\n"
	log := wideLog(300)
	hot := func(line int) trace.Location {
		return trace.Location{Function: "chart.hot", File: "chart/hot.go", Line: line}
	}
	spin := trace.Location{Function: "chart.spin", File: "chart/hot.go", Line: 8}
	g := log.Go(2, 1).Enter(0, "web.Serve").Enter(ms, "web.Ask").Wait(10*ms, trace.Pause{
		State: trace.Channel, Blocked: 8 * ms, Waker: 9000, Cause: trace.Cause{Backtrace: log.Backtrace(hot(5))},
	})
	g.Fact(11*ms, trace.Fact{Kind: trace.Ran, Backtrace: log.Backtrace(spin, hot(4), hot(4)), Value: 10 * ms})
	g.Exit(12 * ms).Exit(13 * ms)
	log.Info.Sampling.Hz = 100
	log.Go(9000, 1).Enter(4*ms, "store.Answer").Exit(11 * ms)
	chatty := log.Go(9001, 1).Enter(0, "store.Chat")
	for i := range int64(1000) {
		chatty.Message(i*10*us, fmt.Sprint("word ", i, "."))
	}
	chatty.Exit(11 * ms)
	log.Info.Build.Sources = sourcesums.OfFile("chart/hot.go", []byte(source))
	log.Info.Pauses = []trace.Interval{{From: 14 * ms, To: 15 * ms}}

	address := serve(t, ViewerOptions{
		Open: func(bool) (*engine.Analysis, error) {
			return analysisOf(t, views.Options{Filter: calls.Filter{Roots: []string{"Ask"}}}, log), nil
		},
		Source: func(context.Context, string, string) (sourcesums.File, error) {
			return sourcesums.File{Text: []byte(source)}, nil
		},
	})
	awaitFigures(t, address)
	w := visit(t, address+"#tab=timeline")

	// The few tracks that are alive at the wake-up fit on the screen, and those of the whole run do not.
	w.Resize(1440, 1100, 1)
	w.Eval(`run.groups.forEach(group => view.setOpen(group, true)); view.arrange(); timeline.draw(); guide.goToWaker(0)`, nil)
	w.Settle()
	w.loaded()
	w.want("#selection", "This call woke goroutine 2", "store.Answer")
	w.holds(`(y => y >= RULER && y + ROW <= view.height)(view.rowY(run.findTrack(0, 9000), 0))`, "the waker is off the screen")
	if got := w.column(9000, 0, 10*ms); count(got, w.colorOf("store.Answer")) == 0 {
		t.Errorf("the bar of a call outside -root is %v", got)
	}
	w.Resize(1440, 850, 1)

	w.search("word 777.")
	w.Eval(`search.next(1)`, nil)
	w.want("#selection", "word 777.")
	w.want("#matches", "1 message here")

	w.Eval(`view.setRange(14.5e6, 14.6e6); timeline.draw()`, nil)
	w.loaded()
	w.want("#detail", "recording was paused")
	w.holds(`!byId('detail').innerText.includes('Every call')`, "paused time passes for whole")

	w.Click("nav button", "Functions")
	w.Click("#function-rows a", "web.Ask")
	w.want("#function-page", "Callers Function Calls Total Share web.Serve 1")

	w.Click("nav button", "Flame graph")
	w.Click("#weights button", "Samples")
	w.want("#flames", "all samples 10.0ms chart.hot 10.0ms chart.hot 10.0ms chart.spin 10.0ms")
	w.Click("#flames div", "chart.hot")
	w.Click("#selection button", "function's page")
	w.await(`document.querySelector('.source')`)
	if got, want := w.text(".source tbody"), `3 func hot() { 10.0ms 4 spin("<img>") 8.00ms 5 <-done 6 }`; got != want {
		t.Errorf("the source is %q, want %q", got, want)
	}
}
