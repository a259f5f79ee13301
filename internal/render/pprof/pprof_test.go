package pprof_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/pprof"
	"github.com/instrument/instrument/internal/render/readback"
)

func parse(t *testing.T, options views.Options, log trace.Log) *profile.Profile {
	t.Helper()
	p, err := profile.Parse(bytes.NewReader(readback.Export(t, pprof.Write, options, log)))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// expect compares the sample types, the default one, and then each sample.
func expect(t *testing.T, p *profile.Profile, want ...string) {
	t.Helper()
	got := []string{"", p.DefaultSampleType}
	for _, kind := range p.SampleType {
		got[0] = strings.TrimSpace(got[0] + " " + kind.Type + "/" + kind.Unit)
	}
	for _, s := range p.Sample {
		line := fmt.Sprint(s.Value)
		for _, at := range s.Location {
			line += fmt.Sprintf(" %s:%d", at.Line[0].Function.Name, at.Line[0].Line)
		}
		got = append(got, fmt.Sprint(line, " ", s.Label["project"], s.Label["author"], s.Label["class"]))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func readsAFile(log *tracetest.Log) uint32 {
	return log.Describe(trace.Site{Name: "os.ReadFile", Package: "os", Project: "os", Class: trace.System, Line: 5})
}

func TestLabelsAndSamples(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Enter(0, "chart.Draw").Open(10, trace.Enter, readsAFile(log)).Exit(40).Exit(100)
	draw := trace.Location{Function: "chart.Draw", File: "chart/chart.go", Line: 12}
	log.Sample(1, 2, trace.Location{Function: "math.Sin", Line: 3}, draw)
	log.Sample(20, 1, trace.Location{Function: "os.ReadFile"}, draw)
	expect(t, parse(t, views.Options{}, log),
		"calls/count samples/count cpu/nanoseconds wall/nanoseconds", "wall",
		"[1 0 0 70] chart.Draw:10 [chart] [ann] [application]",
		"[1 0 0 30] os.ReadFile:5 chart.Draw:10 [os] [] [system]",
		"[0 2 20000000 0] math.Sin:3 chart.Draw:12 [math] [] [application]")
	if p := parse(t, views.Options{Views: []string{"samples"}}, log); p.DefaultSampleType != "cpu" || !strings.Contains(strings.Join(p.Comments, ""), "1 in system calls") {
		t.Errorf("the samples view shows %s, with comments %q", p.DefaultSampleType, p.Comments)
	}
}

func TestBandsPartSlowTransactionsFromTheRest(t *testing.T) {
	log := tracetest.NewLog(7)
	read := readsAFile(log)
	for i := range uint64(20) {
		if g := log.Go(i+1, 0).Enter(0, "main.serve"); i%10 == 3 {
			g.Open(5, trace.Enter, read).Exit(905).Exit(910)
		} else {
			g.Exit(10)
		}
	}
	got := map[string][2]int64{}
	for _, s := range parse(t, views.Options{Views: []string{"transactions"}, Filter: calls.Filter{Roots: []string{"serve"}}}, log).Sample {
		got[s.Label["band"][0]+" "+s.Location[0].Line[0].Function.Name] = [2]int64(s.Value)
	}
	want := map[string][2]int64{"p90-100 os.ReadFile": {2, 1800}}
	for percent := 0; percent < 100; percent += 10 {
		want[fmt.Sprintf("p%02d-%d main.serve", percent, percent+10)] = [2]int64{2, 20}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestDeepRecursionKeepsItsTimeAndHidesNothing(t *testing.T) {
	log := tracetest.NewLog(7)
	g := log.Go(1, 0)
	for i := range int64(600) {
		g.Enter(i, "main.f")
	}
	for i := range int64(600) {
		g.Exit(600 + i)
	}
	for _, view := range []string{"functions", "transactions"} {
		var count, wall int64
		p := parse(t, views.Options{Views: []string{view}, Filter: calls.Filter{Roots: []string{"f"}}}, log)
		for _, s := range p.Sample {
			count, wall = count+s.Value[0], wall+s.Value[1]
		}
		if count != 600 || wall != 1199 || len(p.Function) != 1 || len(p.Sample) != model.MaxPathDepth {
			t.Errorf("%s: %d calls, %d ns, %d functions and %d samples", view, count, wall, len(p.Function), len(p.Sample))
		}
	}
}

func TestGivesWhatTheModeMeasured(t *testing.T) {
	log := tracetest.NewLog(7)
	site := log.Site("main.f\x1b")
	log.Info.Mode, log.Info.Totals[site] = "time", trace.Totals{Calls: 3, Outermost: 3, Net: trace.Timing{Total: 90, Self: 60}}
	expect(t, parse(t, views.Options{}, log), "calls/count wall/nanoseconds", "wall", `[3 60] main.f\x1b:10 [main] [ann] [application]`)
	log.Info.Mode = "count"
	expect(t, parse(t, views.Options{}, log), "calls/count", "calls", `[3] main.f\x1b:10 [main] [ann] [application]`)
	log.Info.Mode = "baseline"
	if _, err := readback.Try(pprof.Write, views.Options{}, log); err == nil || !strings.Contains(err.Error(), "baseline mode") {
		t.Errorf("got %v", err)
	}
}
