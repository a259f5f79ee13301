package html

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/html/internal/browser"
	"github.com/instrument/instrument/internal/table"
)

// await waits until a condition holds in the page.
func (w window) await(condition string, args ...any) {
	w.t.Helper()
	w.Eval(fmt.Sprintf(`(async () => {
		for (const since = Date.now(); !(%[1]s); await new Promise(wake => setTimeout(wake, 20))) if (Date.now() - since > 9e4) throw Error('in vain');
	})()`, fmt.Sprintf(condition, args...)), nil)
	w.Settle()
}

func (w window) holds(condition, complaint string) {
	w.t.Helper()
	if !eval[bool](w, "Boolean(%s)", condition) {
		w.t.Error(complaint)
	}
}

func (w window) search(text string) {
	w.Eval(`document.activeElement.blur()`, nil)
	w.Press("/")
	w.Type(text)
}

// One page serves all of these, and each leaves it as it found it.
func TestControls(t *testing.T) {
	log := smallLog()
	chatty := log.Go(30, 1).Enter(0, "os.(*File).Read")
	for i := range int64(100) {
		chatty.Message(i*us, fmt.Sprint("line ", i))
	}
	chatty.Exit(20 * ms)
	w := open(t, log)
	part := func(name string, check func(w window)) {
		t.Run(name, func(t *testing.T) { check(window{w.Page, t}) })
		w.Eval(`document.activeElement.blur(); address.apply(new URLSearchParams())`, nil)
	}

	part("Esc ends the search", func(w window) {
		before := w.column(1, 0, 90*ms)
		w.search("File.Read")
		w.want("#matches", "1 match")
		faded := w.column(1, 0, 90*ms)
		if w.Press("Escape"); slices.Equal(faded, before) || !slices.Equal(w.column(1, 0, 90*ms), before) {
			w.t.Errorf("a bar is %v, then %v, then %v", before[0], faded[0], w.column(1, 0, 90*ms)[0])
		}
	})
	part("longest first", func(w window) {
		w.search("store.")
		w.Click("#longest", "")
		for _, duration := range []string{"66.0ms", "36.0ms", "29.0ms"} {
			w.want("#selection", "Duration "+duration)
			w.Press("n")
		}
	})
	part("hidden matches", func(w window) {
		w.Click(`[aria-label="Show store.Work"]`, "")
		w.search("Work")
		w.want("#matches", "No matches; 2 in rows that the legend leaves out")
	})
	part("flame graph", func(w window) {
		w.Click("nav button", "Flame graph")
		w.search("store.")
		w.Press("Enter")
		w.want("#matches", "59.0% (131ms)") // of 222 ms; Save is inside Work
		w.want("#flames .match.chosen", "store.Work")
		w.Press("Escape", "ArrowDown", "Enter")
		w.want("#selection", "store.Save", "Total 20.0ms")
		w.holds(`!byId('flames').textContent.includes('main.main')`, "Enter did not zoom")
		w.Click("#flame-reset", "")
		w.want("#flames", "main.main")
		w.Click("#flames div", "Load")
		w.Click("#selection button", "function's page")
		w.want("#function-page", "store.Load", "Callers Function Calls Total Share main.main 1 29.0ms", "os.ReadFile 1 25.0ms 86.2%")
	})
	part("function's page", func(w window) {
		w.Click("nav button", "Functions")
		w.Click("#function-rows a", "chart.Scale")
		w.want("#function-page .axis", "6.00µs", "40.0µs")
		w.Click("#function-page button", "at 63.000ms")
		w.want("#selection", "chart.Scale", "Duration 40.0µs")
	})
	part("open call", func(w window) {
		w.Click("nav button", "Open")
		w.Click("td.time button", "")
		w.want("#selection", "store.Work", "goroutine 19", "Started by main.main, on goroutine 1 At app/main.go:20")
	})
	part("help", func(w window) {
		w.Press("?")
		w.want("#help", "Moving about")
		if w.Press("Escape"); w.text("#help") != "" {
			w.t.Error("Esc left the help open")
		}
	})
	part("address", func(w window) {
		const shown = `JSON.stringify([state.tab, Math.round(view.start), Math.round(view.end), byId('selected').innerText, byId('matches').innerText, sites.map(isHidden)])`
		w.Click(`[aria-label="Show chart.Clip"]`, "")
		w.search("Save")
		w.Press("Enter")
		w.Eval(`view.setRange(40e6, 70e6); timeline.draw()`, nil)
		w.search("Sav")
		w.await(`location.hash.includes('from=40000000') && location.hash.includes('q=Sav&')`)
		before := eval[string](w, shown)
		w.Click("nav button", "Owners")
		w.await(`location.hash.includes('tab=owners')`)
		w.Reload()
		w.Eval(`ready`, nil)
		w.want("main > section:not([hidden])", "bob")
		w.Eval(`history.back()`, nil)
		w.await(`state.tab === 'timeline' && !address.applying`)
		if after := eval[string](w, shown); after != before || !strings.Contains(after, "store.Save") {
			w.t.Errorf("after a reload and Back the page shows\n%s\nand before\n%s", after, before)
		}
		w.Eval(`location.hash = 'tab=x&from=9&to=NaN&call=1_2&wait=9_9_9_9_9&path=0_1_2_3&weight=x&focus=x&function=x&by=x'`, nil)
		w.await(`view.fits && !address.applying`)
	})
	part("address of a call that has moved a little", func(w window) {
		w.Eval(`location.hash = 'call=0_18_1_46000002_66000003'`, nil)
		w.await(`choice.selected`)
		w.want("#selection", "store.Save")
		w.holds(`!run.find({process: 0, goroutine: 18, level: 1, start: 50e6, end: 60e6})`, "another call passes for the one that is named")
	})
	part("Back undoes one search", func(w window) {
		for _, words := range [][]string{{"Lo", "ad"}, {"Save"}} {
			w.search(words[0])
			for _, more := range words[1:] {
				w.await(`location.hash.endsWith('q=%s')`, words[0])
				w.Type(more)
			}
			w.await(`location.hash.endsWith('q=%s')`, strings.Join(words, ""))
		}
		for _, want := range []string{"Load", ""} {
			before := eval[string](w, `state.query`)
			w.Eval(`history.back()`, nil)
			w.await(`state.query !== %q && !address.applying`, before)
			if got := eval[string](w, `byId('query').value`); got != want {
				w.t.Errorf("Back from %q leads to %q, want %q", before, got, want)
			}
		}
	})
	part("the address is the whole view", func(w window) {
		const shown = `JSON.stringify([run.groups.map(group => group.open), state.top, view.bottom, byId('legend').innerText,
			byId('arrows').ariaPressed, [...state.unsearched], byId('selected').innerText])`
		w.Click("#legend th", "count")
		w.Resize(1400, 280, 1)
		w.Click("#arrows", "")
		w.Eval(`choice.select(run.find({process: 0, goroutine: 18, level: 1, start: 46e6}));
			categories.set([0], 'unsearched', true); view.setOpen(run.groupOf(run.findTrack(0, 18)), false); view.arrange(); view.pan(0, 25); timeline.draw()`, nil)
		w.await(`location.hash.includes('collapse=') && location.hash.includes('top=25')`)
		before := eval[string](w, shown)
		w.Click("nav button", "Functions")
		w.Eval(`byId('functions-panel').scrollTop = 60`, nil)
		w.await(`location.hash.includes('scroll=60')`)
		w.Reload()
		w.Eval(`ready`, nil)
		w.holds(`byId('functions-panel').scrollTop === 60`, "the table is not scrolled as it was")
		w.Eval(`history.back()`, nil)
		w.await(`state.tab === 'timeline' && !address.applying`)
		if after := eval[string](w, shown); after != before {
			w.t.Errorf("after a reload and Back the page shows\n%s\nand before\n%s", after, before)
		}
		w.Resize(1400, 800, 1)
	})
	part("regular expression", func(w window) {
		w.Click("nav button", "Flame graph")
		w.search(`(load|SAVE)$`)
		w.want("#matches", "(49.0ms)")
		w.search(`(*File).Read`)
		w.want("#matches", "(20.0ms)")
	})
	part("Copy is near", func(w window) {
		w.search("Save")
		w.Press("Enter")
		for tabs := 0; eval[string](w, `document.activeElement.id`) != "copy-details"; tabs++ {
			if w.Press("Tab"); tabs > 15 {
				w.t.Fatal("Copy is more than 15 tabs from the search")
			}
		}
		w.Eval(`byId('copy-details').textContent = 'Copy'; document.activeElement.blur()`, nil)
		w.Press("c")
		w.want("#copy-details", "Copied")
	})
	part("narrow details", func(w window) {
		w.Resize(900, 700, 1)
		w.Click("#toggle-legend", "")
		w.ClickAt(w.at(30, 0, 10*ms), 1)
		w.want("#selection", "line 99")
		w.Eval(`byId('selection').focus()`, nil)
		w.Press("PageDown")
		w.await(`byId('selection').scrollTop > 0`)
		w.holds(`byId('selection').clientHeight > 200`, "the details have little room")
		w.holds(`byId('copy-details').getBoundingClientRect().top > byId('selection').getBoundingClientRect().top`, "Copy has scrolled away")
		w.Click("#copy-details", "")
		w.want("#copy-details", "Copied")
		w.Click("#toggle-legend", "")
		w.Resize(1400, 800, 1)
	})
	part("widening", func(w window) {
		w.Drag(browser.Point{X: 181, Y: 400}, browser.Point{X: 300, Y: 400})
		w.Drag(browser.Point{X: eval[float64](w, `byId('side').offsetLeft + 3`), Y: 400}, browser.Point{X: 800, Y: 400})
		w.holds(`view.gutter === 300 && byId('side').offsetWidth === 600`, "the panes did not follow their grips")
	})
}

func TestPageOfARange(t *testing.T) {
	options := views.Options{Filter: calls.Filter{From: 65 * ms, To: 75 * ms}}
	log := smallLog()
	log.Go(40, 1).Call(5*ms, 6*ms, "store.Early").Call(70*ms, 71*ms, "store.Late")
	w := show(t, render(t, analysisOf(t, options, log), timeline.Standard()))
	if facts := strings.ToLower(w.text(".facts")); !strings.Contains(facts, "whole run: calls 4,014") || !strings.Contains(facts, "calls in range 7") {
		t.Errorf("the facts are %q", facts)
	}
	w.Eval(`view.setRange(0, 100e6); timeline.draw()`, nil)
	if inside, outside := w.column(18, 0, 72*ms)[0], w.column(18, 0, 21*ms)[0]; inside != "#ffffff" || outside == inside {
		t.Errorf("the range is %s, and the time before it %s", inside, outside)
	}
	w.holds(`run.starts.head.length === 0`, "a goroutine that began before the range seems to start in it")
}

func TestOfferedRangeAtTheFarLeft(t *testing.T) {
	var page bytes.Buffer
	if err := write(t.Context(), &page, analysisOf(t, views.Options{}, smallLog()), Options{Fleeting: true}, smallBudget()); err != nil {
		t.Fatal(err)
	}
	w := show(t, page.Bytes())
	w.Eval(`view.setRange(-9e5, -8e5); timeline.draw()`, nil)
	w.want("#detail", "-from 0us -to 1us", "deletes that log")
}

func TestLargeGroupStaysShort(t *testing.T) {
	log := tracetest.NewLog(7)
	for id := range uint64(112) {
		g := log.Go(id+2, 1)
		for level := range int64(24) {
			g.Enter(level, fmt.Sprint("p.f", level))
		}
		for level := range int64(24) {
			g.Exit(ms + level)
		}
	}
	w := open(t, log)
	w.ClickAt(browser.Point{X: 60, Y: w.at(2, 0, 0).Y}, 1)
	if size := eval[[2]int](w, `[view.slots.length, view.bottom]`); size[0] != 113 || size[1] > 8000 {
		t.Errorf("%d tracks take %d pixels", size[0], size[1])
	}
}

func TestTransactionsLeadAcrossGoroutines(t *testing.T) {
	log := wideLog(100)
	log.Go(500, 1).Enter(0, "web.Handle").Note(ms, trace.Send, trace.Note{Text: "job"}).Exit(30 * ms)
	log.Go(501, 1).Enter(2*ms, "store.Work").Note(2*ms, trace.Receive, trace.Note{Text: "job"}).Call(3*ms, 20*ms, "store.Save").Exit(21 * ms)
	options := views.Options{Filter: calls.Filter{Roots: []string{"Handle"}}, Views: []string{"transactions"}}
	w := show(t, render(t, analysisOf(t, options, log), timeline.Standard()))
	w.want("section:not([hidden]) > .answer:first-of-type", "The slowest band takes")
	w.Click("section:not([hidden]) .answer button", "slowest call")
	w.want("#selection", "goroutine 500")

	options.Slowest = 1
	w = show(t, render(t, analysisOf(t, options, log), timeline.Standard()))
	w.Click("section:not([hidden]) td.time button", "3.000")
	w.want("#selection", "store.Save", "goroutine 501")
}

func TestSamplesTab(t *testing.T) {
	page := func(log *tracetest.Log) string {
		return string(render(t, analysisOf(t, views.Options{}, log), timeline.Standard()))
	}
	log := smallLog()
	if log.Info.Sampling.Hz = 1000; !strings.Contains(page(log), "0 samples of application code") {
		t.Error("a profile with no samples has no tab")
	}
	// The hottest line is not in one of the hottest functions, and the caller has no samples of its own.
	sample := func(function string, line, count int) {
		log.Sample(0, count, trace.Location{Function: function, File: "lib/lib.go", Line: line}, trace.Location{Function: "mine.Caller"})
	}
	for i := range 120 {
		sample(fmt.Sprint("lib.f", i/4), i+1, 2)
	}
	sample("lib.peak", 999, 7)
	log.Info.Sampling.Hz, log.Info.UserTime = 1000, 1000*ms
	_, tab, _ := strings.Cut(page(log), "<h3>samples</h3>")
	tab, _, _ = strings.Cut(tab, "</section>")
	for _, want := range []string{"mine.Caller", "lib.go:999", "at 247 Hz of CPU time, though 1000 Hz was asked for"} {
		if !strings.Contains(tab, want) {
			t.Errorf("the tab lacks %q", want)
		}
	}
}

func noise(change float64) table.Cell { return table.Cell{Float: change, Valid: true, Noise: true} }

func TestComparisonLeavesNoiseUncolored(t *testing.T) {
	changes := &table.Table{Columns: []table.Column{
		{Name: "verdict"}, {Name: "new self", Kind: table.Duration}, {Name: "change", Kind: table.Change},
		{Name: "new total", Kind: table.Duration}, {Name: "change", Kind: table.Change},
	}}
	for _, verdict := range []string{"~", "same calls"} {
		changes.Add(table.String(verdict), table.Int(1), noise(0.9), table.Int(1), noise(-0.9))
	}
	g := newGrid(changes, 0)
	if g.Columns[2].Text != "self change" || g.Columns[4].Text != "total change" {
		t.Errorf("the columns are %v", g.Columns)
	}
	for _, row := range g.Rows {
		if row[2].Class != "num" || row[4].Class != "num" {
			t.Errorf("a row without a change is %v", row)
		}
	}
}
