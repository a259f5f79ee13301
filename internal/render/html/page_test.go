package html

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/table"
)

func TestFunctionTable(t *testing.T) {
	a := analysisOf(t, views.Options{}, newBusyLog(5000))
	report, err := a.Report(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	w := show(t, render(t, a, timeline.Standard()))
	w.Click("nav button", "Functions")
	w.screenshot("functions")
	rows := w.rows("#function-rows tr")
	calls := eval[[]int64](w, `[...document.querySelectorAll('.histogram')].map(bars => [...bars.children].reduce((sum, bar) => sum + parseInt(bar.title), 0))`)
	if len(rows) != len(report.Functions) {
		t.Fatalf("%d rows for %d functions", len(rows), len(report.Functions))
	}
	for i, f := range report.Functions {
		time := func(figure model.Figure) string { return table.FormatDuration(figure.Value) }
		want := []string{
			f.Short, f.Owner(), table.FormatCount(f.Calls.Value), time(f.Total), time(f.Self),
			table.Share.Format(table.Ratio(f.Self.Value, report.Traced.Value)), time(f.Min), time(f.Avg), time(f.P50), time(f.P99), time(f.Max), "",
		}
		if !slices.Equal(rows[i], want) || calls[i] != f.Outermost {
			t.Errorf("row %d is %q with %d calls in its histogram, want %q with %d", i, rows[i], calls[i], want, f.Outermost)
		}
	}

	w.Click("#function-headings th", "calls")
	most := slices.MaxFunc(report.Functions, func(a, b model.Function) int { return int(a.Calls.Value - b.Calls.Value) })
	w.Click("#function-rows button", "")
	w.want("#selection", most.Name, "Duration "+table.FormatDuration(most.Max.Value), fmt.Sprint("goroutine ", most.Longest.Goroutine))
	if start, end := w.inView(); start > float64(most.Longest.Start) || end < float64(most.Longest.End) || end-start > 2*float64(most.Max.Value) {
		t.Errorf("the view is %.0f to %.0f, and the longest call %+v", start, end, most.Longest)
	}
	w.Click("nav button", "Functions")
	w.Click("#function-filter", "")
	w.Type("pkg3")
	w.want("#function-count", fmt.Sprint(len(w.rows("#function-rows tr")), " of ", len(rows), " functions"))
}

func TestScriptSpellsAsGoDoes(t *testing.T) {
	w := open(t, smallLog())
	values := []int64{0, 999, 1000, 1005, 1125, 1375, 9994, 9995, 10_250, 99_949, 99_950, 100_500, 101_500, 999_499, 999_500, 1_125_000, 999_500_000, 86_400e9}
	got := eval[[]string](w, `%s.map(n => formatDuration(n) + ' ' + formatCount(n))`, strings.ReplaceAll(fmt.Sprint(values), " ", ","))
	for i, n := range values {
		if want := table.FormatDuration(n) + " " + table.FormatCount(n); got[i] != want {
			t.Errorf("got %s, want %s", got[i], want)
		}
	}
}

func TestFlameGraph(t *testing.T) {
	w := open(t, smallLog())
	w.Click("nav button", "Flame graph")
	w.screenshot("flame")
	wantShare := func(name string, want float64) {
		t.Helper()
		got := eval[float64](w, `([...byId('flames').children].find(box => box.textContent.includes(%q))?.offsetWidth ?? 0) / byId('flames').offsetWidth`, name)
		if math.Abs(got-want) > 0.005 {
			t.Errorf("%s takes %.3f of the width, want %.3f", name, got, want)
		}
	}
	wantShare("store.Work", 102.0/202)
	wantShare("ReadFile", 25.0/202)
	w.Click("#flames div", "store.Load")
	wantShare("store.Work", 0)
	wantShare("ReadFile", 25.0/29)
	w.Click("#flames div", "all calls")
	w.Click(`[aria-label="Show store.Work"]`, "")
	wantShare("store.Work", 0)
	wantShare("store.Save", 20.0/120) // it leaves no hole
	wantShare("main.main", 100.0/120)
	w.want("#flame-meaning", "less the 82.0ms of hidden rows")
}

func TestViewsHaveTabs(t *testing.T) {
	log := smallLog()
	log.Sample(40*ms, 2, trace.Location{Function: "chart.hot", File: "chart/hot.go", Line: 9})
	w := open(t, log)
	if strings.Contains(w.text("#legend"), "chart.hot") {
		t.Error("the legend lists a function that has no calls")
	}
	w.want("nav", "Timeline Flame graph Functions Packages Owners Open System Samples Processes")
	for name, want := range map[string]string{"Owners": "bob", "Open": "store.Work", "System": "os.ReadFile", "Samples": "hot.go:9", "Functions": "chart.hot", "Processes": "test_7.log"} {
		w.Click("nav button", name)
		w.screenshot("view-" + name)
		w.want("main > section:not([hidden])", want)
	}

	options := views.Options{Filter: calls.Filter{Roots: []string{"Handle"}}, Views: []string{"transactions"}, Slowest: 1}
	w = show(t, render(t, analysisOf(t, options, wideLog(200)), timeline.Standard()))
	w.screenshot("view-Transactions")
	w.want("main > section:not([hidden])", "90-100%", "store.Query")
	slowest := w.rows("tr:has(td.time)")[0]
	w.Click("td.time button", "")
	w.want("#selection", "web.Handle", "Duration "+slowest[1], "goroutine "+slowest[2])
}

func TestLogsWithoutEvents(t *testing.T) {
	timing := trace.Timing{Total: 9 * ms, Self: 6 * ms, Min: 1 * ms, Max: 5 * ms, Buckets: []trace.Bucket{{Duration: 1 * ms, Count: 4}, {Duration: 5 * ms, Count: 1}}}
	for mode, want := range map[string]string{
		"time":     "chart.Draw chart (ann) 5 9.00ms 6.00ms 100.0% 1.00ms 1.80ms",
		"count":    "chart.Draw chart (ann) 5 100.0%",
		"baseline": "test 7 baseline 12.0ms",
		"trace":    "test 7 trace 12.0ms",
	} {
		t.Run(mode, func(t *testing.T) {
			log := tracetest.NewLog(7)
			log.Info.Mode, log.Info.Elapsed = mode, 12*ms
			switch site := log.Site("chart.Draw"); mode {
			case "time":
				log.Info.Totals[site] = trace.Totals{Calls: 5, Outermost: 5, Raw: timing, Net: timing}
			case "count":
				log.Info.Totals[site].Calls = 5
			}
			var page bytes.Buffer
			if err := Write(t.Context(), &page, analysisOf(t, views.Options{}, log), Options{Advise: adviceOf()}); err != nil {
				t.Fatal(err)
			}
			w := show(t, page.Bytes())
			w.screenshot("mode-" + mode)
			w.want("main", want)
			w.want("#notes", "There is no timeline")
		})
	}
}

func TestSaysWhatIsMissing(t *testing.T) {
	log := smallLog()
	log.Lose(log.Site("chart.Scale"), 1234)
	hide, err := calls.CompilePattern("store")
	if err != nil {
		t.Fatal(err)
	}
	page := render(t, analysisOf(t, views.Options{Filter: calls.Filter{Exclude: []calls.Pattern{hide}}}, log), timeline.Standard())
	if bytes.Contains(page, []byte("store.Save")) {
		t.Error("the page names a function that the filter hides")
	}
	w := show(t, page)
	w.screenshot("lost")
	w.want("#warnings", "1,234 of 5,246 calls")
	w.want("#notes", "Filtered by -hide", "hide 4 of 11 functions")
	w.Click("nav button", "Functions")
	w.want("#function-rows", "1,234 lost")
}

const hostile = `</script><img src=x onerror=alert(1)><!--<script>"'&amp;{{.}}` + "\x1b[31m\u202e\xff\x00"

func TestTextStaysText(t *testing.T) {
	const shown = `</script><img src=x onerror=alert(1)><!--<script>"'&amp;{{.}}\x1b[31m\u202e` + "\ufffd" + `\x00`
	log := tracetest.NewLog(7)
	log.Info.Args, log.Info.Path, log.Info.Warnings = []string{"app", hostile}, hostile, []string{hostile}
	site := log.Describe(trace.Site{Name: hostile, Package: hostile, Project: hostile, Author: "__proto__", File: hostile, Color: "url(x)"})
	g := log.Go(2, 1).Open(0, trace.Enter, site).Message(10, hostile).Message(20, "the next").Close(1000, trace.Unfinished)
	g.Origin.Function, g.Origin.Entry, g.Origin.File = hostile, hostile, hostile
	w := open(t, log)
	w.Hover(w.at(2, 0, 500))
	w.want("#tooltip h4", shown)
	w.want("#tooltip ul", "+10ns "+shown+" +20ns the next")
	w.want("#warnings", shown)
	w.Click("#group-by button", "Author")
	w.want("#legend-rows", "__proto__ 1 100.0% 100.0%")
	for _, name := range []string{"Flame graph", "Functions", "Owners", "Open", "Processes"} {
		w.Click("nav button", name)
		w.want("main > section:not([hidden])", "<img src=x onerror=alert(1)>")
	}
	if images := eval[int](w, `document.images.length`); images > 0 {
		t.Errorf("the text made %d elements", images)
	}
}

// The other tests rest on this: that the browser reports what they must not do.
func TestProblemsAreNoticed(t *testing.T) {
	w := open(t, smallLog())
	for _, script := range []string{`console.error('x')`, `new Promise(done => setTimeout(() => { setTimeout(done); missing(); }))`,
		`new Promise(onerror => Object.assign(new Image(), {onerror, src: 'missing.png'}))`} {
		w.Eval(script, nil)
		if len(w.Problems()) == 0 {
			t.Errorf("%s went unnoticed", script)
		}
	}
}

func TestCutFileSaysSo(t *testing.T) {
	page := render(t, analysisOf(t, views.Options{}, smallLog()), timeline.Standard())
	const opening = `<script id="events" type="text/plain">`
	w := load(t, bytes.Replace(page, []byte(opening), []byte(opening+"AAAA"), 1))
	w.want("main", "cannot be shown")
}

func TestTablesAlone(t *testing.T) {
	changes := &table.Table{Title: "changes", Notes: []string{hostile}, Columns: []table.Column{
		{Name: "function", Kind: table.Name}, {Name: "time", Kind: table.Duration}, {Name: "change", Kind: table.Change},
	}}
	changes.Add(table.String("b"), table.Int(900), table.Float(-0.25))
	changes.Add(table.String("c"), table.Cell{}, table.Float(math.Inf(1)))
	changes.Add(table.String("a"), table.Int(2*ms), table.Float(0.5))
	var page bytes.Buffer
	if err := WriteDocument(&page, &table.Document{Title: "old against new", Sections: []table.Section{{Tables: []*table.Table{changes}}}}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(page.String(), ">2.00ms</td>") {
		t.Error("the figures are not in the markup, where they can be read without scripts")
	}
	w := show(t, page.Bytes())
	for _, step := range [][2]string{{"time", "abc"}, {"time", "bac"}, {"change", "cab"}, {"function", "abc"}} {
		w.Click("th", step[0])
		if rows := w.rows("tbody tr"); rows[0][0]+rows[1][0]+rows[2][0] != step[1] {
			t.Errorf("sorted by %s the rows are %q, want the order %s", step[0], rows, step[1])
		}
	}
	w.want(".better", "-25.0%")
	w.want(".note", "<img src=x")
}

func TestComparisonShowsVerdicts(t *testing.T) {
	changes := &table.Table{View: "diff", Answer: "1 of 2 functions changed.", Columns: []table.Column{
		{Name: "verdict"}, {Name: "change", Kind: table.Change}, {Name: "owner"}, {Name: "name", Kind: table.Name},
	}}
	changes.Add(table.Cell{}, noise(0.9), table.String("p (a)"), table.String(strings.Repeat("Long", 100)))
	changes.Add(table.String("slower"), table.Float(0.3), table.String("p (a)"), table.String("f"))
	var page bytes.Buffer
	doc := &table.Document{
		Verdicts: []table.Verdict{{Outcome: table.Failed, Text: "p (a) f: slower"}, {Outcome: table.Passed, Text: "-max-calls +0%"}},
		Warnings: []string{"FAIL is a folder's name"}, Sections: []table.Section{{Tables: []*table.Table{changes}}},
	}
	if err := WriteDocument(&page, doc); err != nil {
		t.Fatal(err)
	}
	w := show(t, page.Bytes())
	w.want(".FAIL", "FAIL p (a) f: slower")
	w.want(".Warning", "Warning FAIL is a folder's name")
	w.want(".PASS", "PASS -max-calls +0%")
	w.want(".worse", "+30.0%") // and not the noise above it
	w.want(".answer", "1 of 2 functions changed.")
	w.Resize(700, 600, 1)
	w.holds(`(cell => cell.textContent === 'p (a)' && cell.getBoundingClientRect().right < innerWidth)(document.querySelector('td + td'))`, "the owner is out of sight")
}

func adviceOf(tables ...*table.Table) func(context.Context) (Advice, error) {
	return func(context.Context) (Advice, error) {
		return Advice{Tab: table.Section{Name: "Advice", Tables: tables}}, nil
	}
}

func TestAdviceTab(t *testing.T) {
	advice := &table.Table{View: "advice", Columns: []table.Column{{Name: "index", Kind: table.Count}, {Name: "class"}, {Name: "description"}, {Name: "measurement"}}}
	advice.Add(table.Int(80), table.String("io"), table.String("Many small reads"), table.String("instrument run -system . -- 'a  b'"))
	options := Options{Advise: adviceOf(advice), Start: "Advice"}
	var page bytes.Buffer
	if err := Write(t.Context(), &page, analysisOf(t, views.Options{}, smallLog()), options); err != nil {
		t.Fatal(err)
	}
	w := show(t, page.Bytes())
	w.want(".card", "80 Many small reads io")
	w.holds(`document.querySelector('.card code').innerText === "instrument run -system . -- 'a  b'"`, "the command has lost a space")
	w.Click("nav button", "Timeline")
	w.Hover(w.at(1, 1, 10*ms))
	w.want("#tooltip", "store.Load")
}
