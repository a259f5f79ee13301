package diff

import (
	"bytes"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/text"
)

func TestStatesAndAllocationsAreCompared(t *testing.T) {
	side := func(name string, locked, size int64) *Side {
		log := tracetest.NewLog(1)
		g := log.Go(1, 0).Enter(0, "main.main").Enter(0, "app.encode")
		if size > 0 {
			g.Block(0, locked, trace.Lock).Allocate(locked, 1, size)
		}
		// A timer more or less is no change.
		if g.Exit(locked + millisecond); size > 0 {
			g.Allocate(locked+millisecond, size%7, size%7*96)
		}
		g.Exit(locked + millisecond)
		s, err := FromLogs(t.Context(), name, logs.Join(log), views.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	for after, want := range map[*Side][]string{
		side("new", 9*millisecond, 17e6): {"1.00ms 1.00ms 2.00ms 9.00ms +350.0% lock +7.00ms app.encode", "name 1 1 2.00MB 17.0MB +750.0% app.encode."},
		side("new", 2*millisecond, 2e6):  {"No function's allocations changed"},
		side("new", 2*millisecond, 0):    {"not compared, since new was recorded without hooks"},
	} {
		doc := Compare(side("old", 2*millisecond, 2e6), after, Gates{}).Document(Layout{})
		var out bytes.Buffer
		if err := text.Write(&out, doc, text.Style{}); err != nil {
			t.Fatal(err)
		}
		for _, part := range want {
			if !strings.Contains(strings.Join(strings.Fields(out.String()), " ")+".", part) {
				t.Errorf("%q is missing from:\n%s", part, &out)
			}
		}
	}
}
