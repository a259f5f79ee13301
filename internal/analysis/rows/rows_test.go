package rows_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/analysis/rows"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/readback"
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless -rapid.seed says otherwise.
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// followed returns "name@start" or "text@time" for each row, by the same of its transaction's root.
func followed(t readback.T, analysis *engine.Analysis) map[string][]string {
	t.Helper()
	labels, members := map[int64]string{}, map[int64][]string{}
	err := rows.Follow(context.Background(), analysis, func(r *rows.Row) error {
		name := analysis.Selection().Sites[r.Site].Name
		if r.IsMessage {
			name = r.Text
		}
		labels[r.ID] = fmt.Sprint(name, "@", r.Start)
		members[r.Transaction] = append(members[r.Transaction], labels[r.ID])
		return nil
	})
	if err != nil {
		t.Fatalf("%v", err)
	}
	byRoot := map[string][]string{}
	for id, its := range members {
		byRoot[labels[id]] = slices.Sorted(slices.Values(append(its, byRoot[labels[id]]...)))
	}
	return byRoot
}

func analysisOf(t readback.T, options views.Options, traces ...trace.Log) *engine.Analysis {
	t.Helper()
	analysis, err := engine.New(logs.Join(traces...), options)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return analysis
}

func rooted(root string) views.Options {
	return views.Options{Filter: calls.Filter{Roots: []string{root}}}
}

func TestWorkOnOtherGoroutinesBelongsToItsTransaction(t *testing.T) {
	log := tracetest.NewLog(1)
	send := func(g *tracetest.Goroutine, at int64, key string) { g.Note(at, trace.Send, trace.Note{Text: key}) }
	receive := func(g *tracetest.Goroutine, at int64, key string) { g.Note(at, trace.Receive, trace.Note{Text: key}) }
	server := log.Go(1, 0).Enter(100, "app.serve").Enter(101, "app.parse").Call(102, 103, "app.token").Exit(104)
	send(server, 110, "a")
	server.Exit(200).Call(210, 220, "app.between").Enter(300, "app.serve")
	send(server, 310, "b")
	send(server, 311, "c")
	server.Exit(900)
	log.Go(2, 1).Call(120, 130, "app.child").Call(250, 260, "app.late")
	// One worker receives on entry, and the other in its loop.
	onEntry := log.Go(3, 0).Enter(400, "app.job").Message(401, "early")
	receive(onEntry, 402, "a")
	onEntry.Call(410, 420, "app.step").Exit(450).Call(460, 470, "app.unrelated")
	loop := log.Go(4, 0).Enter(0, "app.loop")
	receive(loop, 500, "b")
	loop.Message(501, "got b").Call(510, 520, "app.step")
	receive(loop, 600, "c")
	loop.Call(610, 620, "app.step").Exit(700)

	first := []string{"app.child@120", "app.job@400", "app.parse@101", "app.serve@100", "app.step@410", "app.token@102", "early@401"}
	second := []string{"app.serve@300", "app.step@510", "app.step@610", "got b@501"}
	for name, test := range map[string]struct {
		change func(*views.Options)
		want   map[string][]string
	}{
		"all":      {func(*views.Options) {}, map[string][]string{"app.serve@100": first, "app.serve@300": second}},
		"-slowest": {func(o *views.Options) { o.Slowest = 1 }, map[string][]string{"app.serve@300": second}},
		"-band":    {func(o *views.Options) { o.Band = 50 }, map[string][]string{"app.serve@300": second}},
		"-to":      {func(o *views.Options) { o.To = 150 }, map[string][]string{"app.serve@100": first}},
		"-min":     {func(o *views.Options) { o.Min = 101 * time.Nanosecond }, map[string][]string{"app.serve@300": {"app.serve@300", "got b@501"}}},
		"-depth": {func(o *views.Options) { o.To, o.Depth = 150, 1 }, map[string][]string{
			"app.serve@100": {"app.child@120", "app.job@400", "app.serve@100", "early@401"},
		}},
	} {
		options := rooted("serve")
		test.change(&options)
		if got := followed(t, analysisOf(t, options, log)); fmt.Sprint(got) != fmt.Sprint(test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestBandByMessageTakesTheSlowestOfEachGroup(t *testing.T) {
	log := tracetest.NewLog(1)
	g := log.Go(1, 0)
	for i, took := range []int64{10, 500, 20, 600} {
		start := 1000 * int64(i)
		g.Enter(start, "app.serve").Message(start, []string{"quick", "slow"}[i%2]).Exit(start + took)
	}
	options := rooted("serve")
	options.Band, options.By = 50, "message"
	want := map[string][]string{"app.serve@2000": {"app.serve@2000", "quick@2000"}, "app.serve@3000": {"app.serve@3000", "slow@3000"}}
	if got := followed(t, analysisOf(t, options, log)); fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v", got)
	}
}

func TestRankingSaysHowManyTransactionsItPassedOver(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Open(0, trace.Resume, log.Site("app.serve")).Exit(900).Call(1000, 1010, "app.serve").Enter(1100, "app.serve").Close(2000, trace.Cut)
	for slowest, want := range [][]string{nil, {"Left out 2 transactions whose time is unknown, being only partly in the log."}} {
		var warnings []string
		options := rooted("serve")
		options.Slowest = slowest
		analysis := analysisOf(t, options, log).WarningTo(func(warning string) { warnings = append(warnings, warning) })
		if got := followed(t, analysis); len(got) != 3-2*slowest || !slices.Equal(warnings, want) {
			t.Errorf("-slowest %d: got %v, with the warnings %q", slowest, got, warnings)
		}
	}
}

// In random logs, each call inside a root is in that transaction, and every other one that is
// in any transaction overlaps a claim of it. A call that begins strictly inside a claim is in some.
func TestRowsAgreeWithClaims(t *testing.T) {
	const root = "main.work"
	type key struct {
		pid       int
		goroutine uint64
		start     int64
	}
	rapid.Check(t, func(t *rapid.T) {
		logs := tracetest.Random(t, tracetest.Shape{Processes: 2, Cost: true, Losses: true, Hooks: true})
		analysis := analysisOf(t, rooted(root), logs...)
		claims := map[key][]requests.Claim{}
		err := requests.Follow(t.Context(), analysis.Selection(), requests.Visitor{Claim: func(r *requests.Request, c requests.Claim) error {
			claims[key{r.PID, r.Goroutine, r.Start}] = append(claims[key{r.PID, r.Goroutine, r.Start}], c)
			return nil
		}})
		var found []rows.Row
		roots, exported := map[int64]key{}, map[key]int{}
		err = errors.Join(err, rows.Follow(t.Context(), analysis, func(r *rows.Row) error {
			at := key{analysis.Selection().Processes[r.Process].PID, r.Goroutine, r.Start}
			if r.ID == r.Transaction {
				roots[r.ID] = at
			}
			if !r.IsMessage {
				found = append(found, *r)
				exported[at]++
			}
			return nil
		}))
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range found {
			overlaps := func(c requests.Claim) bool {
				return c.Goroutine.ID == r.Goroutine && c.From <= r.End && r.Start <= c.To && c.Depth <= r.Depth
			}
			if !slices.ContainsFunc(claims[roots[r.Transaction]], overlaps) {
				t.Fatalf("%+v is outside its transaction's claims %+v", r, claims[roots[r.Transaction]])
			}
		}
		for _, n := range tracetest.Model(logs, tracetest.Filter{Root: root}) {
			belongs := n.Counts
			for owner, its := range claims {
				belongs = belongs || owner.pid == n.PID && slices.ContainsFunc(its, func(c requests.Claim) bool {
					return c.Goroutine.ID == n.Goroutine && c.From < n.Start && n.Start < c.To && int(c.Depth) <= n.Depth
				})
			}
			if at := (key{n.PID, n.Goroutine, n.Start}); belongs && n.IsCall() {
				if exported[at]--; exported[at] < 0 {
					t.Fatalf("%+v is missing", n)
				}
			}
		}
	})
}
