package html

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/filtertest"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/perfetto"
	"github.com/instrument/instrument/internal/render/readback"
)

// An arrow has no key if it is a start.
type arrow struct {
	PID              int
	From, To         uint64
	FromTime, ToTime int64
	Key              string
}

// naiveArrows works out the links by searching, and returns those with both ends shown.
func naiveArrows(logs []trace.Log, filter tracetest.Filter) map[arrow]int {
	arrows, all := map[arrow]int{}, tracetest.Model(logs, filter)
	for _, log := range logs {
		pid := log.Process().PID
		nodes := slices.DeleteFunc(slices.Clone(all), func(n *tracetest.Node) bool { return n.PID != pid })
		for _, g := range log.(*tracetest.Log).Goroutines {
			if a, shown := naiveStart(nodes, g.Goroutine); shown {
				arrows[a]++
			}
		}
		slices.SortStableFunc(nodes, func(a, b *tracetest.Node) int { return cmp.Compare(a.Start, b.Start) })
		taken := map[*tracetest.Node]bool{}
		for _, head := range nodes {
			i := slices.IndexFunc(nodes, func(n *tracetest.Node) bool {
				return n.Kind == trace.Send && n.Text == head.Text && n.Start <= head.Start && !taken[n]
			})
			if head.Kind != trace.Receive || i < 0 {
				continue
			}
			if taken[nodes[i]] = true; nodes[i].Kept && head.Kept {
				arrows[arrow{pid, nodes[i].Goroutine, head.Goroutine, nodes[i].Start, head.Start, head.Text}]++
			}
		}
	}
	return arrows
}

func naiveStart(nodes []*tracetest.Node, g trace.Goroutine) (a arrow, shown bool) {
	shows := func(id uint64) bool {
		return slices.ContainsFunc(nodes, func(n *tracetest.Node) bool { return n.Goroutine == id && n.Kept })
	}
	if !shows(g.ID) || !shows(g.Parent) {
		return a, false
	}
	first := nodes[slices.IndexFunc(nodes, func(n *tracetest.Node) bool { return n.Goroutine == g.ID })]
	var possible []int64
	for _, n := range nodes {
		if n.Goroutine == g.Parent && n.IsCall() && n.Site.Name == g.Origin.Function && n.Start <= first.Start {
			possible = append(possible, min(first.Start, max(n.Start, n.End-1)))
		}
	}
	a = arrow{first.PID, g.Parent, g.ID, first.Start, first.Start, ""}
	if len(possible) > 0 {
		a.FromTime = slices.Max(possible)
	}
	return a, !first.Resumed
}

const readArrows = `(async (page, events) => {
	if (!page.timeline) return [];
	const {tracks, marks, handoffs, starts} = unpack(await inflate(events));
	const pids = page.timeline.groups.flatMap(group => Array(group.tracks).fill(page.processes[group.process].pid));
	const arrow = (tail, head, fromTime, toTime, key) => ({pid: pids[tail], from: tracks.id[tail], to: tracks.id[head], fromTime, toTime, key});
	return [
		...Array.from(starts.tail, (tail, i) => arrow(tail, starts.head[i], starts.tailTime[i], starts.headTime[i], '')),
		...Array.from(handoffs.tail, (tail, i) => arrow(ownerOf(marks.first, tail), ownerOf(marks.first, handoffs.head[i]),
			marks.time[tail], marks.time[handoffs.head[i]], marks.text[tail])),
	];
})(%s, %q)`

func (w window) arrowsOf(page []byte) map[arrow]int {
	arrows := map[arrow]int{}
	for _, a := range eval[[]arrow](w, readArrows, embedded(page, "model"), embedded(page, "events")) {
		arrows[a]++
	}
	return arrows
}

func perfettoArrows(t readback.T, options views.Options, logs []trace.Log) map[arrow]int {
	arrows := map[arrow]int{}
	for _, s := range readback.Perfetto(t, readback.Export(t, perfetto.Options{}.Write, options, logs...)) {
		if s.From != nil {
			_, key, _ := strings.Cut(s.From.Name, "send ")
			arrows[arrow{int(s.PID), s.From.TID, s.TID, s.From.Start, s.Start, key}]++
		}
	}
	return arrows
}

// checkBranches wants an arrow for each branch, and a branch for each arrow that leaves the root's call.
func checkBranches(t readback.T, call model.Transaction, arrows map[arrow]int) {
	within := func(time int64) bool { return call.Start <= time && time <= call.End }
	inside := slices.DeleteFunc(slices.Collect(maps.Keys(arrows)), func(a arrow) bool {
		return a.PID != call.PID || a.ToTime < call.Start || a.Key == "" && !within(a.ToTime)
	})
	for _, b := range call.Branches[1:] {
		if !slices.ContainsFunc(inside, func(a arrow) bool { return a.From == b.From && a.To == b.Goroutine && a.Key == b.Key }) {
			t.Fatalf("no arrow leads to %+v: %v", b, inside)
		}
	}
	for _, a := range inside {
		// At the very ends of the call, only the order of events tells what is inside it.
		leaves := a.FromTime
		if a.Key == "" {
			leaves = a.ToTime
		}
		if a.From == call.Goroutine && call.Start < leaves && leaves < call.End && !slices.ContainsFunc(call.Branches, func(b model.Branch) bool { return b.Goroutine == a.To }) {
			t.Fatalf("%+v leads to no branch of %+v", a, call)
		}
	}
}

func TestTimelinePerfettoAndTransactionsAgreeOnLinks(t *testing.T) {
	w := open(t, smallLog())
	var handoffs, branches int
	rapid.Check(t, func(rt *rapid.T) {
		traces := tracetest.Random(rt, anyShape)
		options, filter := filtertest.Random(rt, 1)
		window := calls.Filter{From: options.From, To: options.To}
		options.From, filter.From = 0, 0 // what came before a window is not known to the arrows
		want := naiveArrows(traces, filter)
		if got := w.arrowsOf(render(t, analysisOf(t, options, traces...), timeline.Standard())); !maps.Equal(got, want) {
			rt.Fatalf("the timeline has\n%v\nwant\n%v", got, want)
		}
		if got := perfettoArrows(rt, options, traces); !maps.Equal(got, want) {
			rt.Fatalf("Perfetto has\n%v\nwant\n%v", got, want)
		}

		all := naiveArrows(traces, tracetest.Filter{})
		for a := range all {
			handoffs += min(1, len(a.Key))
		}
		window.Roots = []string{"main.main", "main.work"}
		a, err := engine.New(logs.Join(traces...), views.Options{Filter: window, Slowest: 5})
		if err != nil {
			return // neither root was called
		}
		report, err := a.Report(t.Context(), 0)
		if err != nil {
			rt.Fatal(err)
		}
		for _, call := range report.Transactions.Slowest {
			checkBranches(rt, call, all)
			branches += len(call.Branches) - 1
		}
	})
	if handoffs == 0 || branches == 0 {
		t.Errorf("the logs had only %d handoffs and %d branches", handoffs, branches)
	}
}
