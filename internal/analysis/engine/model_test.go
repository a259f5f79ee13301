package engine_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/filtertest"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/table"
)

// A trial is random logs under random filters, beside the naive model of them.
type trial struct {
	*rapid.T
	logs    []trace.Log
	options views.Options
	nodes   []*tracetest.Node
}

func forRandomLogs(t *testing.T, rounds int, test func(*trial)) {
	rapid.Check(t, func(t *rapid.T) {
		for range rounds {
			logs := tracetest.Random(t, tracetest.Shape{Processes: 3, Cost: true, Losses: true, Hooks: true})
			options, filter := filtertest.Random(t, 1)
			test(&trial{t, logs, options, tracetest.Model(logs, filter)})
		}
	})
}

func (t *trial) analysis() *engine.Analysis {
	return must(engine.New(logs.Join(t.logs...), t.options))
}

func (t *trial) same(what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s under %v:\ngot\n%s\nwant\n%s", what, t.options.Flags(), strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (t *trial) sameSet(what string, got, want []string) {
	t.Helper()
	t.same(what, slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func (t *trial) where(test func(*tracetest.Node) bool) []*tracetest.Node {
	return slices.DeleteFunc(slices.Clone(t.nodes), func(n *tracetest.Node) bool { return !test(n) })
}

// totals is the model's, with lost calls where the report must count them.
func (t *trial) totals(key func(trace.Site) string) map[string]*tracetest.Total {
	totals, o := tracetest.TotalsBy(t.nodes, key), &t.options
	if len(o.Goroutines)+len(o.Roots) > 0 || o.From+o.To > 0 {
		return totals
	}
	for _, log := range t.logs {
		for i, site := range log.Process().Sites {
			if lost := log.Process().Totals[i].Lost; lost > 0 {
				total := cmp.Or(totals[key(site)], &tracetest.Total{})
				kept := must(o.Keeps(&model.Site{Name: site.Name, Project: site.Project, Author: site.Author}))
				total.Calls, total.Shown = total.Calls+lost, total.Shown || kept && o.Min == 0 && o.Depth == 0
				totals[key(site)] = total
			}
		}
	}
	return totals
}

func byName(site trace.Site) string { return site.Name }

func (t *trial) checkFigures(what string, got map[string]model.Figures, want map[string]*tracetest.Total) {
	var gotRows, wantRows []string
	for name, f := range got {
		gotRows = append(gotRows, fmt.Sprint(name, " ", f.Calls.Value, f.Unfinished.Value, f.Partial, f.Total.Value, f.Self.Value, f.Outermost, f.Min.Value, f.Max.Value, f.Avg.Value))
	}
	for name, w := range want {
		var least, sum int64
		n := int64(len(w.Durations))
		for _, d := range w.Durations {
			least, sum = w.Durations[0], sum+d
		}
		if !w.Shown {
			continue
		}
		wantRows = append(wantRows, fmt.Sprint(name, " ", w.Calls, w.Unfinished, w.Partial, w.Total, w.Self, n, least, w.Max, sum/max(n, 1)))
		for share, figure := range map[float64]model.Figure{0.5: got[name].P50, 0.99: got[name].P99} {
			if n == 0 {
				continue
			}
			if exact := float64(w.Durations[int(math.Ceil(share*float64(n)))-1]); math.Abs(float64(figure.Value)-exact) > 0.02*exact {
				t.Fatalf("%s: %s has %d as its %v quantile, want %v", what, name, figure.Value, share, exact)
			}
		}
	}
	t.sameSet(what, gotRows, wantRows)
}

func figuresOf(functions []model.Function) map[string]model.Figures {
	figures := map[string]model.Figures{}
	for _, f := range functions {
		figures[f.Name] = f.Figures
	}
	return figures
}

func TestJSONAgreesWithTheModel(t *testing.T) {
	forRandomLogs(t, 5, func(t *trial) {
		var saved bytes.Buffer
		check(json.Write(context.Background(), &saved, t.analysis()))
		report := must(model.ReadReport(&saved))
		t.checkFigures("functions", figuresOf(report.Functions), t.totals(byName))

		packages, owners := map[string]model.Figures{}, map[string]model.Figures{}
		for _, g := range report.Packages {
			packages[g.Package] = g.Figures
		}
		for _, g := range report.Owners {
			owners[g.Project+"/"+g.Author] = g.Figures
		}
		t.checkFigures("packages", packages, t.totals(func(s trace.Site) string { return cmp.Or(s.Package, "(scopes)") }))
		t.checkFigures("owners", owners, t.totals(func(s trace.Site) string { return s.Project + "/" + s.Author }))

		for _, log := range t.logs {
			for id := range uint64(6) {
				var got []model.Function
				for _, g := range report.Goroutines {
					if g.PID == log.Process().PID && g.ID == id {
						got = append(got, g.Functions...)
					}
				}
				own := t.where(func(n *tracetest.Node) bool { return n.PID == log.Process().PID && n.Goroutine == id })
				t.checkFigures(fmt.Sprint("goroutine ", id), figuresOf(got), tracetest.Totals(own))
			}
		}
	})
}

func level(n *tracetest.Node) int {
	depth := 0
	for n = n.Parent; n != nil; n = n.Parent {
		if n.Kept {
			depth++
		}
	}
	return depth
}

func TestWalkAgreesWithTheModel(t *testing.T) {
	forRandomLogs(t, 5, func(t *trial) {
		type who struct {
			pid int
			id  uint64
		}
		got, want, open, last := map[who][]string{}, map[who][]string{}, map[who][]int{}, map[who]int64{}
		check(t.analysis().Walk(context.Background(), func(s *model.Stamp) error {
			g := who{s.Process.PID, s.Goroutine.ID}
			if _, begun := last[g]; begun == (s.Kind == model.Begin) || s.Time < last[g] {
				t.Fatalf("out of order: %+v", s)
			}
			switch last[g] = s.Time; s.Kind {
			case model.Begin:
			case model.Enter:
				open[g], got[g] = append(open[g], len(got[g])), append(got[g], fmt.Sprint(s.Site.Name, " ", s.Depth, s.Level, s.Time))
			case model.Exit:
				got[g][open[g][s.Level]] += fmt.Sprint(" ", s.Start, s.Time, s.Duration, s.Self, s.Outermost, s.Resumed, int(s.Outcome))
				open[g] = open[g][:s.Level]
			default:
				got[g] = append(got[g], fmt.Sprint(s.Site.Name, " ", s.Depth, s.Level, s.Time, s.Text))
			}
			return nil
		}))
		for _, n := range t.where(func(n *tracetest.Node) bool { return n.Kept }) {
			line := fmt.Sprint(n.Site.Name, " ", n.Depth, level(n), n.Start, n.Text)
			if n.IsCall() {
				line += fmt.Sprint(" ", n.Start, n.End, n.Duration, n.Self, n.Outermost, n.Resumed, int(n.Kind-trace.Return))
			}
			want[who{n.PID, n.Goroutine}] = append(want[who{n.PID, n.Goroutine}], line)
		}
		for _, n := range t.nodes {
			t.same("stamps", got[who{n.PID, n.Goroutine}], want[who{n.PID, n.Goroutine}])
		}
	})
}

func TestPathsAndEdgesAgreeWithTheModel(t *testing.T) {
	forRandomLogs(t, 5, func(t *trial) {
		report := must(t.analysis().Report(context.Background(), model.Paths|model.Edges))
		got, want, chains := map[string][3]int64{}, map[string][3]int64{}, map[int]string{}
		for i, p := range report.Paths {
			chains[i] = chains[p.Parent] + ";" + p.Site.Name
			got[chains[i]] = [3]int64{p.Calls, p.Total, p.Self}
		}
		for _, e := range report.Edges {
			got[e.Caller+">"+e.Callee] = [3]int64{e.Calls, e.Total}
		}
		add := func(key string, n *tracetest.Node, total, self int64) {
			sum := want[key]
			if !n.Resumed {
				sum[0]++
			}
			want[key] = [3]int64{sum[0], sum[1] + total, sum[2] + self}
		}
		edge := func(n *tracetest.Node) string {
			return cmp.Or(n.Parent, &tracetest.Node{}).Site.Name + ">" + n.Site.Name
		}
		for _, n := range t.where(func(n *tracetest.Node) bool { return n.IsCall() && n.Kept }) {
			chain := ""
			for around := n; around != nil; around = around.Parent {
				if around.Kept {
					chain = ";" + around.Site.Name + chain
				}
			}
			add(chain, n, n.Duration, n.Self)
			want[edge(n)] = [3]int64{}
		}
		for _, n := range t.where(func(n *tracetest.Node) bool { return n.IsCall() && n.Counts }) {
			if _, shown := want[edge(n)]; shown && n.Outermost {
				add(edge(n), n, n.Duration, 0)
			} else if shown {
				add(edge(n), n, 0, 0)
			}
		}
		t.same("paths and edges", strings.Split(fmt.Sprint(got), "] "), strings.Split(fmt.Sprint(want), "] "))
	})
}

func TestTextAgreesWithTheModel(t *testing.T) {
	forRandomLogs(t, 2, func(t *trial) {
		t.options.All = true
		var calls, functions, wantCalls, wantFunctions []string
		var section, title string
		for line := range strings.Lines(render(t.analysis())) {
			switch fields := strings.Fields(line); {
			case strings.HasPrefix(line, "=="):
				section = line
			case !strings.HasPrefix(line, " "):
				title = strings.TrimSpace(line)
			case fields[0][0] < '0' || fields[0][0] > '9':
			case title == "calls" && !strings.Contains(line, " |"):
				calls = append(calls, fields[0]+" "+fields[1])
			case title == "calls":
				calls = append(calls, fields[0])
			case title == "functions" && section == "== all goroutines\n" && strings.HasSuffix(fields[1], "s") && fields[1] != "os":
				functions = append(functions, strings.Join(fields[:3], " "))
			}
		}
		for _, n := range t.where(func(n *tracetest.Node) bool { return n.Kept }) {
			line := fmt.Sprintf("%.3fms", float64(n.Start)/1e6)
			if n.IsCall() {
				line += " " + table.FormatDuration(n.Duration)
			}
			wantCalls = append(wantCalls, line)
		}
		timed := tracetest.Totals(t.nodes)
		for name, w := range t.totals(byName) {
			if w.Shown && timed[name] != nil {
				wantFunctions = append(wantFunctions, table.FormatCount(w.Calls)+" "+table.FormatDuration(w.Total)+" "+table.FormatDuration(w.Self))
			}
		}
		t.same("calls", calls, wantCalls)
		t.sameSet("functions", functions, wantFunctions)
	})
}

func TestTransactionsAgreeWithTheModel(t *testing.T) {
	forRandomLogs(t, 5, func(t *trial) {
		if len(t.options.Roots) == 0 {
			return
		}
		t.options.Slowest = 3
		got := must(t.analysis().Report(context.Background(), 0)).Transactions
		roots := t.where(func(n *tracetest.Node) bool {
			return n.Counts && n.Outermost && !n.Partial() && n.Site.Name == t.options.Roots[0]
		})
		slices.SortStableFunc(roots, func(a, b *tracetest.Node) int { return cmp.Compare(a.Duration, b.Duration) })
		if int(got.Count) != len(roots) || len(got.Slowest) != min(3, len(roots)) {
			t.Fatalf("got %d transactions and %d trees, want %d", got.Count, len(got.Slowest), len(roots))
		}
		var least, sum int64
		finished := slices.DeleteFunc(slices.Clone(roots), func(n *tracetest.Node) bool { return n.Kind == trace.Unfinished })
		for _, n := range finished {
			least, sum = finished[0].Duration, sum+n.Duration
		}
		if avg := sum / int64(max(1, len(finished))); got.Min != least || got.Avg != avg {
			t.Fatalf("got min %d and average %d, want %d and %d", got.Min, got.Avg, least, avg)
		}
		for i, slow := range got.Slowest {
			if want := roots[len(roots)-1-i].Duration; slow.Duration != want {
				t.Fatalf("slowest %d takes %d, want %d", i, slow.Duration, want)
			}
			for _, branch := range slow.Branches {
				for _, call := range branch.Calls {
					// Only work that was sent to a queue may outlast the transaction.
					if call.Start < slow.Start || call.Start+call.Duration.Value > slow.End && branch.Link != "arrow" || call.Duration.Value < 0 {
						t.Fatalf("%+v is outside %+v", call, slow.Span)
					}
				}
			}
		}
		for _, band := range got.Bands {
			members := roots[len(roots)*band.From/100 : len(roots)*band.To/100]
			if int(band.Count) != len(members) || band.Min != members[0].Duration || band.Max != members[len(members)-1].Duration {
				t.Fatalf("wrong band %+v", band)
			}
		}
	})
}

// Caps and folding must not fail, whatever the logs hold.
func TestEveryViewRendersWithItsFiltersDisclosed(t *testing.T) {
	forRandomLogs(t, 1, func(t *trial) {
		t.options.Views = slices.DeleteFunc(views.Names(), func(v string) bool {
			return slices.Contains([]string{"transactions", "path", "callers"}, v) && len(t.options.Roots) == 0
		})
		t.options.Top, t.options.Slowest = rapid.IntRange(0, 3).Draw(t.T, "top"), 2
		text := strings.Join(strings.Fields(render(t.analysis())), " ")
		for _, flag := range t.options.Flags() {
			if !strings.Contains(text, flag) {
				t.Fatalf("the report does not mention %s:\n%s", flag, text)
			}
		}
	})
}
