package readback_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/bench"
	"github.com/instrument/instrument/internal/render/folded"
	"github.com/instrument/instrument/internal/render/html"
	jsonformat "github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/render/pprof"
	"github.com/instrument/instrument/internal/render/readback"
	"github.com/instrument/instrument/internal/render/sheet"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

// A function is a row in any format. What is absent is 0.
type function struct {
	Name  string `json:"name"`
	Calls int64  `json:"calls"`
	Total int64  `json:"total_ns"`
	Self  int64  `json:"self_ns"`
	Min   int64  `json:"min_ns"`
	Max   int64  `json:"max_ns"`
	Avg   int64  `json:"avg_ns"`
	P50   int64  `json:"p50_ns"`
	P99   int64  `json:"p99_ns"`
}

func functionOf(name string, total *tracetest.Total) function {
	f := function{Name: name, Calls: total.Calls, Total: total.Total, Self: total.Self, Max: total.Max}
	if n := len(total.Durations); n > 0 {
		for _, d := range total.Durations {
			f.Avg += d
		}
		f.Min, f.Avg = total.Durations[0], f.Avg/int64(n)
		f.P50, f.P99 = total.Durations[(n+1)/2-1], total.Durations[(99*n+99)/100-1]
	}
	return f
}

func (t *trial) functions(rows map[string]*tracetest.Total) (functions []function) {
	for _, name := range t.ranked(rows) {
		functions = append(functions, functionOf(name, rows[name]))
	}
	return functions
}

// sameFunctions allows percentiles to be off by 2%.
func (t *trial) sameFunctions(got, want []function) {
	t.Helper()
	near := func(a, b int64) bool { return 50*max(a-b, b-a) <= b }
	for i := range min(len(got), len(want)) {
		if near(got[i].P50, want[i].P50) && near(got[i].P99, want[i].P99) {
			got[i].P50, got[i].P99 = want[i].P50, want[i].P99
		}
	}
	t.same(strings.Split(fmt.Sprint(got), "} "), strings.Split(fmt.Sprint(want), "} "))
}

func TestJSON(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		var report struct{ Functions []function }
		t.check(json.Unmarshal(t.export(jsonformat.Write), &report))
		t.sameFunctions(report.Functions, t.functions(t.rows))
	})
}

func TestHTML(t *testing.T) {
	embedded := regexp.MustCompile(`type="application/json">([^<]*)<`)
	forRandomLogs(t, 1, 1, func(t *trial) {
		page := t.export(func(ctx context.Context, w io.Writer, a *engine.Analysis) error {
			return html.Write(ctx, w, a, html.Options{})
		})
		var model struct {
			Sites     []function
			Functions int
		}
		t.check(json.Unmarshal(embedded.FindSubmatch(page)[1], &model))
		t.sameFunctions(model.Sites[:model.Functions], t.functions(t.rows))
	})
}

func TestText(t *testing.T) {
	forRandomLogs(t, 1, 1, func(t *trial) {
		t.options.Views = []string{"functions"}
		page := t.export(func(ctx context.Context, w io.Writer, a *engine.Analysis) error {
			doc, err := a.Document(ctx, views.Layout{Fold: true, TotalsOnly: true})
			t.check(err)
			return text.Write(w, doc, text.Style{})
		})
		rest := strings.Join(strings.Fields(string(page)), " ")
		for _, f := range t.functions(t.rows) {
			row := " " + table.FormatCount(f.Calls) + " "
			if f.Total > 0 {
				row += table.FormatDuration(f.Total) + " " + table.FormatDuration(f.Self) + " "
			}
			for _, part := range []string{row, f.Name[strings.LastIndex(f.Name, "/")+1:]} {
				var found bool
				if _, rest, found = strings.Cut(rest, part); !found {
					t.Fatalf("%q is missing or out of place in\n%s", part, page)
				}
			}
		}
	})
}

func TestBench(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		sums, results, timed := map[string]map[string]int64{}, map[string]int{}, map[string]int{}
		for line := range strings.Lines(string(t.export(bench.Write))) {
			fields := strings.Fields(line)
			if name, ok := strings.CutPrefix(fields[0], "BenchmarkFunc/"); ok {
				name = strings.ReplaceAll(name, "%20", " ")
				if results[name]++; sums[name] == nil {
					sums[name] = map[string]int64{}
				}
				for pair := range slices.Chunk(fields[2:], 2) {
					value, err := strconv.ParseInt(pair[0], 10, 64)
					t.check(err)
					if sums[name][pair[1]] += value; pair[1] == "total-ns" {
						timed[name]++
					}
				}
			}
		}
		var got, want lines
		for name, sum := range sums {
			if t.lost[name] == 0 {
				got.add(name, "took", sum["total-ns"], sum["self-ns"])
			} else if timed[name] == results[name] {
				t.Fatalf("%s has sums in every run, although one lacks some of its calls", name)
			}
			if got.add(name, results[name], sum["calls"]); len(t.logs) == 1 {
				got.add(name, sum["ns/op"])
			}
		}
		for _, f := range t.functions(t.rows) {
			if t.lost[f.Name] == 0 {
				want.add(f.Name, "took", f.Total, f.Self)
			}
			if want.add(f.Name, len(t.logs), f.Calls); len(t.logs) == 1 {
				want.add(f.Name, f.Avg)
			}
		}
		t.sameInAnyOrder(got, want)
	})
}

// stacks returns the calls and the self time of each path. What a call spent in
// hidden calls is a path of its own, so that its total is unchanged.
func (t *trial) stacks() (calls, self map[string]int64) {
	calls, self = map[string]int64{}, map[string]int64{}
	for _, n := range t.kept() {
		if !n.IsCall() {
			continue
		}
		path := strings.Join(append(callers(n), n.Site.Name), ";")
		if !n.Resumed {
			calls[path]++
		}
		self[path] += n.Self
		self[path+";(hidden)"] += n.Duration - n.Self
		if above := callers(n); len(above) > 0 {
			self[strings.Join(above, ";")+";(hidden)"] -= n.Duration
		}
	}
	return calls, self
}

func nonZero(values map[string]int64) (all lines) {
	for key, value := range values {
		if value != 0 {
			all.add(key, value)
		}
	}
	return all
}

func TestFolded(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		var got lines
		for line := range strings.Lines(string(t.export(folded.Write))) {
			if !strings.HasSuffix(line, " 0\n") {
				got.add(line)
			}
		}
		_, self := t.stacks()
		t.sameInAnyOrder(got, nonZero(self))
	})
}

func TestPprof(t *testing.T) {
	forRandomLogs(t, 3, 1, func(t *trial) {
		if len(t.options.Roots) > 0 && len(t.nodes)%2 == 0 {
			t.options.Views = []string{"transactions"}
		}
		p, err := profile.Parse(bytes.NewReader(t.export(pprof.Write)))
		t.check(err)
		gotCalls, gotSelf := map[string]int64{}, map[string]int64{}
		for _, s := range p.Sample {
			var names []string
			for _, at := range slices.Backward(s.Location) {
				names = append(names, at.Line[0].Function.Name)
			}
			gotCalls[strings.Join(names, ";")] += s.Value[0]
			gotSelf[strings.Join(names, ";")] += s.Value[1]
		}
		calls, self := t.stacks()
		for name := range t.rows {
			calls["(no events);"+name] = t.lost[name]
		}
		t.sameInAnyOrder(nonZero(gotCalls), nonZero(calls))
		t.sameInAnyOrder(nonZero(gotSelf), nonZero(self))
	})
}

func TestODS(t *testing.T) {
	forRandomLogs(t, 1, 1, func(t *trial) { t.checkSheets(readback.ODS(t, t.export(sheet.WriteODS))) })
}

func TestXLSX(t *testing.T) {
	forRandomLogs(t, 1, 1, func(t *trial) { t.checkSheets(readback.XLSX(t, t.export(sheet.WriteXLSX))) })
}

func whole(value any, scale float64) int64 {
	number, _ := value.(float64)
	return int64(math.Round(number * scale))
}

func (t *trial) checkSheets(sheets []readback.Sheet) {
	functions, stamps := map[string][]function{}, map[string]lines{}
	for _, s := range sheets[1:] {
		for _, r := range s.Records() {
			ns := func(column string) int64 { return whole(r[column+" (ms)"], 1e6) }
			if lane, ok := strings.CutSuffix(s.Name, "calls"); ok {
				rows := stamps[lane]
				rows.add(ns("time"), ns("duration"), whole(r["level"], 1), r["name"])
				stamps[lane] = rows
			} else {
				lane = strings.TrimSuffix(s.Name, "functions")
				functions[lane] = append(functions[lane], function{
					r["function"].(string), whole(r["calls"], 1), ns("total"), ns("self"), ns("min"), ns("max"), ns("average"), ns("p50"), ns("p99"),
				})
			}
		}
	}
	t.sameFunctions(functions[""], t.functions(t.rows))
	delete(functions, "")

	lanes := map[string][]*tracetest.Node{}
	for _, n := range t.nodes {
		lane := fmt.Sprintf("g%d ", n.Goroutine)
		if len(t.logs) > 1 {
			lane = fmt.Sprintf("p%d %s", n.PID, lane)
		}
		lanes[lane] = append(lanes[lane], n)
	}
	for lane, nodes := range lanes {
		var want lines
		for _, n := range nodes {
			if n.Kept {
				want.add(n.Start, n.Duration, len(callers(n)), map[bool]string{false: "| "}[n.IsCall()]+n.Site.Name)
			}
		}
		t.same(stamps[lane], want)
		// With -top, each goroutine has its own first functions.
		if t.options.Top == 0 {
			rows := tracetest.Totals(nodes)
			maps.DeleteFunc(rows, func(_ string, total *tracetest.Total) bool { return !total.Shown })
			t.sameFunctions(functions[lane], t.functions(rows))
		}
	}
}
