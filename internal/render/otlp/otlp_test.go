package otlp_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/otlp"
	"github.com/instrument/instrument/internal/render/readback"
)

type span struct {
	TraceID, SpanID, ParentSpanID, Name string
	Events                              []struct{ Name string }
	DroppedEventsCount                  int
	Status                              struct{ Code int }
}

func linesOf(t *testing.T, hide string, log trace.Log) (lines [][]span) {
	t.Helper()
	hidden, err := calls.CompilePattern(hide)
	if err != nil {
		t.Fatal(err)
	}
	options := views.Options{Filter: calls.Filter{Roots: []string{"serve"}, Exclude: []calls.Pattern{hidden}}}
	for line := range bytes.Lines(readback.Export(t, otlp.Write, options, log)) {
		var data struct {
			ResourceSpans []struct{ ScopeSpans []struct{ Spans []span } }
		}
		if err := json.Unmarshal(line, &data); err != nil || len(line) >= 1<<20 {
			t.Fatalf("a line of %d bytes: %v", len(line), err)
		}
		lines = append(lines, data.ResourceSpans[0].ScopeSpans[0].Spans)
	}
	return lines
}

func TestEachSpanIsBelowTheNearestThatIsShown(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Enter(100, "app.serve").Message(100, readback.Hostile).
		Enter(110, "app.hidden").Call(111, 112, "app.inner").Exit(113).
		Enter(120, "app.push").Note(121, trace.Send, trace.Note{Text: "k"}).Exit(122).
		Enter(130, "app.spawn").Exit(150).Close(200, trace.Panic).
		Call(1000, 1100, "app.serve")
	log.Go(2, 1).Call(140, 160, "app.child")
	log.Go(3, 0).Enter(300, "app.job").Note(300, trace.Receive, trace.Note{Text: "k"}).Call(310, 320, "app.step").Exit(400)

	lines := linesOf(t, "hidden", log)
	names, got := map[string]string{}, []string{}
	for _, s := range lines[0] {
		names[s.SpanID], got = s.Name, append(got, names[s.ParentSpanID]+">"+s.Name)
	}
	const want = "[>app.serve app.serve>app.inner app.serve>app.push app.serve>app.spawn app.spawn>app.child app.push>app.job app.job>app.step]"
	if fmt.Sprint(got) != want || len(lines) != 2 || lines[0][0].TraceID == lines[1][0].TraceID {
		t.Errorf("got %v, and then %v", got, lines[1:])
	}
	if root := lines[0][0]; root.Status.Code != 2 || root.Events[0].Name != strings.ToValidUTF8(readback.Hostile, "\ufffd") {
		t.Errorf("the root is %+v", root)
	}
}

func TestNoFilterHidesTheRoot(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Enter(100, "app.serve").Call(110, 120, "app.a").Call(130, 140, "app.serve").Call(150, 160, "app.b").Exit(200)
	spans := linesOf(t, "serve", log)[0]
	if len(spans) != 3 || spans[0].Name != "app.serve" || spans[1].ParentSpanID != spans[0].SpanID || spans[2].ParentSpanID != spans[0].SpanID {
		t.Errorf("got %+v", spans)
	}
}

func TestALargeTraceFitsTheLinesOfACollector(t *testing.T) {
	const calls, messages = 5000, 300
	log := tracetest.NewLog(1)
	g := log.Go(1, 0).Enter(0, "app.serve")
	for range messages {
		g.Message(0, strings.Repeat("\x00", 8000))
	}
	for i := range int64(calls) {
		g.Call(i, i+1, "app.step")
	}
	g.Exit(calls)
	lines, spans := linesOf(t, "nothing", log), 0
	for _, line := range lines {
		if spans += len(line); line[0].TraceID != lines[0][0].TraceID {
			t.Errorf("a line has the trace %s", line[0].TraceID)
		}
	}
	if root := lines[0][0]; spans != calls+1 || len(root.Events) == 0 || len(root.Events)+root.DroppedEventsCount != messages {
		t.Errorf("%d spans; the root has %d events, and dropped %d", spans, len(root.Events), root.DroppedEventsCount)
	}
}

func TestRefusals(t *testing.T) {
	small, timeless, huge := tracetest.NewLog(1), tracetest.NewLog(1), tracetest.NewLog(1)
	small.Go(1, 0).Call(0, 1, "app.serve")
	timeless.Go(1, 0).Call(0, 1, "app.serve")
	timeless.Info.Start = time.Time{}
	g := huge.Go(1, 0).Enter(0, "app.serve")
	for range 200_000 {
		g.Message(0, "")
	}
	g.Exit(1)
	for want, test := range map[string]struct {
		roots []string
		log   trace.Log
	}{
		"needs -root": {nil, small}, "-root sevre matches no function": {[]string{"sevre"}, small},
		"does not say when it began": {[]string{"serve"}, timeless}, "more than 200,000 calls": {[]string{"serve"}, huge},
	} {
		out, err := readback.Try(otlp.Write, views.Options{Filter: calls.Filter{Roots: test.roots}}, test.log)
		if err == nil || !strings.Contains(err.Error(), want) || len(out) > 0 {
			t.Errorf("got %v and %d bytes, want %q", err, len(out), want)
		}
	}
}
