package timeline

import (
	"fmt"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// No threshold can pick among calls of one length, and the run is long enough to be thinned many times.
func TestEquallyLongCallsFillTheBudget(t *testing.T) {
	const requests = 20_000
	log := tracetest.NewLog(7)
	for i := range int64(requests) {
		g := log.Go(uint64(2+i), 1).Enter(i*1000, "web.Handle").Message(i*1000, strings.Repeat("x", 100)).Enter(i*1000+100, "store.Query")
		if i%1000 == 0 {
			g.Call(i*1000+200, i*1000+201, "store.rare")
		}
		g.Exit(i*1000 + 600).Exit(i*1000 + 900)
	}
	budget := Standard()
	budget.Whole, budget.Longest, budget.PerFunction, budget.Callers, budget.Previews, budget.MessageBytes = 1000, 200, 300, 400, 500, 10_000
	made, err := Build(t.Context(), calls.NewInput(logs.Join(log), false), Request{Budget: budget})
	if err != nil {
		t.Fatal(err)
	}
	l := made.kept
	if made.Calls.Kept < 500 || made.Calls.Kept > 903 || made.Calls.Of != 2*requests+20 || made.Omitted != 0 || made.Messages != (Portion{100, requests}) {
		t.Errorf("it keeps %+v calls, omits %d, and keeps %+v messages", made.Calls, made.Omitted, made.Messages)
	}
	if len(l.previews) < 100 || len(l.previews) > budget.Previews {
		t.Errorf("it has %d previews", len(l.previews))
	}
	onRow, byName, late := map[string]bool{}, map[string]int{}, int64(0)
	for _, c := range l.calls {
		onRow[fmt.Sprint(c.track, c.level)] = true
		if c.level > 0 && !onRow[fmt.Sprint(c.track, c.level-1)] {
			t.Errorf("the call at %d lacks its caller", c.start)
		}
		if byName[l.sel.Sites[c.site].Name]++; c.start > requests*1000/2 {
			late++
		}
	}
	if byName["store.rare"] != 20 || late < made.Calls.Kept/3 || late > made.Calls.Kept*2/3 {
		t.Errorf("it keeps %v, of which %d are in the second half", byName, late)
	}
}
