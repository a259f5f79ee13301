package html

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/judge/advise"
	"github.com/instrument/instrument/internal/read/trace"
)

// A watchedLog remembers the window of each pass.
type watchedLog struct {
	trace.Log
	passes []trace.Window
}

func (l *watchedLog) Events(window trace.Window) (trace.Reader, error) {
	l.passes = append(l.passes, window)
	return l.Log.Events(window)
}

func TestPageReadsItsWindowTwice(t *testing.T) {
	for name, options := range map[string]views.Options{
		"plain":   {},
		"top":     {Top: 2},
		"slowest": {Filter: calls.Filter{Roots: []string{"chart.Build"}}, Slowest: 2},
		"window":  {Filter: calls.Filter{From: 40 * ms, To: 41 * ms, Goroutines: []uint64{1, 18}}},
	} {
		logs := []*watchedLog{{Log: smallLog()}, {Log: wideLog(10)}}
		logs[1].Process().PID++
		a := analysisOf(t, options, logs[0], logs[1])
		var page Options
		if options.From == 0 {
			page.Advise = func(ctx context.Context) (Advice, error) {
				_, err := advise.Run(ctx, a.Logs(), advise.Options{Sources: advise.BuiltIn()})
				return Advice{}, err
			}
		}
		if err := Write(t.Context(), io.Discard, a, page); err != nil {
			t.Fatal(err)
		}
		window := trace.Window{From: int64(options.From), To: int64(options.To)}
		want := []trace.Window{window, window}
		if len(options.Roots) > 0 {
			want = []trace.Window{window, {Everyone: true}, window} // for the critical path
		}
		for _, log := range logs {
			if !slices.Equal(log.passes, want) {
				t.Errorf("%s: the passes read %v", name, log.passes)
			}
		}
	}
}

func TestPageSaysThatGoroutinesShareALane(t *testing.T) {
	budget := smallBudget()
	budget.Whole, budget.WholeGoroutines = timeline.Standard().Whole, 1000
	for requests, shared := range map[int]bool{999: false, 1000: true} {
		page := string(render(t, analysisOf(t, views.Options{}, wideLog(requests)), budget))
		if strings.Contains(page, "of 1,001 goroutines have a lane of their own") != shared || strings.Contains(page, `id="limits"`) != shared {
			t.Errorf("with %d requests, the page does not say that sharing is %v", requests, shared)
		}
	}
}
