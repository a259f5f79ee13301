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

// A stall in one request of a hundred shows whole in its band, and a tenth of it without one.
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
	for percentile, want := range map[float64]string{0: "1000 3000 put 6000", 99: "10 30000 put 30000", 99.9: "1 30000 put 30000"} {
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
