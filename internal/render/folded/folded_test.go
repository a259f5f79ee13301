package folded_test

import (
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/folded"
	"github.com/instrument/instrument/internal/render/readback"
)

func TestNamesStayOneFrame(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Go(1, 0).Enter(0, "main.main").Call(10, 40, "a;b\nc\x1b 5").Exit(100)
	if got, want := string(readback.Export(t, folded.Write, views.Options{}, log)), "main.main 70\nmain.main;a,b\\nc\\x1b 5 30\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSamples(t *testing.T) {
	log, options := tracetest.NewLog(7), views.Options{Views: []string{"samples"}}
	if _, err := readback.Try(folded.Write, options, log); err == nil || !strings.Contains(err.Error(), "-sample") {
		t.Errorf("got %v", err)
	}
	log.Sample(0, 3, trace.Location{Function: "math.Sin"}, trace.Location{Function: "main.main"})
	if got, want := string(readback.Export(t, folded.Write, options, log)), "main.main;math.Sin 3\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLines(t *testing.T) {
	log := tracetest.NewLog(7)
	at := log.Backtrace(trace.Location{Function: "dep.Fill"}, trace.Location{Function: "main.main"})
	log.Go(1, 0).Fact(10, trace.Fact{Kind: trace.Made, Backtrace: at, Value: 4096, Other: 64})
	for sort, want := range map[string]string{"bytes": "main.main;dep.Fill 4096\n", "cpu": ""} {
		if got := string(readback.Export(t, folded.Write, views.Options{Views: []string{"lines"}, Sort: sort}, log)); got != want {
			t.Errorf("by %s: got %q, want %q", sort, got, want)
		}
	}
}
