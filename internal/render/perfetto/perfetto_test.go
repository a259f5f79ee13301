package perfetto_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/perfetto"
	"github.com/instrument/instrument/internal/render/readback"
)

// expect compares what describe says of each slice, where it says anything.
func expect(t *testing.T, options views.Options, logs []trace.Log, describe func(*readback.Slice) string, want ...string) {
	t.Helper()
	var got []string
	for _, s := range readback.Perfetto(t, readback.Export(t, perfetto.Options{}.Write, options, logs...)) {
		if text := describe(s); text != "" {
			got = append(got, text)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestArrows(t *testing.T) {
	log := tracetest.NewLog(7)
	job := trace.Note{Text: "job"}
	// The receiver's events are read first.
	log.Go(2, 1).Enter(10, "main.work").Note(15, trace.Receive, job).Note(40, trace.Receive, job).Note(50, trace.Receive, job).Exit(60)
	log.Go(1, 0).Enter(11, "main.main").Note(20, trace.Send, job).Note(30, trace.Send, job).Exit(70)
	log.Go(3, 1).Call(90, 95, "main.late")
	log.Go(4, 99).Call(91, 96, "main.orphan")
	arrow := func(s *readback.Slice) string {
		if s.From == nil {
			return ""
		}
		return fmt.Sprintf("g%d at %d to g%d at %d", s.From.TID, s.From.Start, s.TID, s.Start)
	}
	expect(t, views.Options{}, []trace.Log{log}, arrow,
		"g1 at 10 to g2 at 10", "g1 at 20 to g2 at 40", "g1 at 30 to g2 at 50", "g1 at 69 to g3 at 90")
	expect(t, views.Options{Filter: calls.Filter{Goroutines: []uint64{2}}}, []trace.Log{log}, arrow)
}

func TestTracksStayApart(t *testing.T) {
	first, second := tracetest.NewLog(1), tracetest.NewLog(1)
	first.Go(1, 0).Call(1, 2, "main.f")
	first.Go(1<<32+1, 1).Call(3, 4, "main.f")
	second.Go(1, 0).Open(5, trace.Enter, second.Describe(trace.Site{Name: "os.Open", Project: "os", Class: trace.System, File: "os/file.go", Line: 9})).Exit(6)
	expect(t, views.Options{}, []trace.Log{first, second}, func(s *readback.Slice) string {
		if s.Instant {
			return ""
		}
		return fmt.Sprint(s.Track, s.Categories, " ", s.Source)
	},
		"{1 1 goroutine 1 (main)} [main (ann)] main/main.go:10",
		"{1 0 goroutine 4294967297 (main.main)} [main (ann)] main/main.go:10",
		"{2147483647 1 goroutine 1 (main)} [os () system] os/file.go:9")
}

func TestSaysWhatIsMissing(t *testing.T) {
	log := tracetest.NewLog(7)
	log.Info.Warnings = []string{"The log is cut off."}
	g := log.Go(1, 0)
	for range 600 {
		g.Enter(1, "main.f")
	}
	g.Message(2, readback.Hostile)
	for range 600 {
		g.Exit(3)
	}
	expect(t, views.Options{}, []trace.Log{log}, func(s *readback.Slice) string {
		if strings.HasPrefix(s.Name, "Warning") || s.Categories[0] == "message" {
			return s.Name
		}
		return ""
	},
		"Warning: The log is cut off.",
		"Warning: 89 calls below level 511 are left out, since Perfetto nests no deeper.",
		strings.ToValidUTF8(readback.Hostile, "\ufffd"))
}
