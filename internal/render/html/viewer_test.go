package html

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/html/internal/browser"
	"github.com/instrument/instrument/internal/table"
)

func serve(t testing.TB, options ViewerOptions) (address string) {
	t.Helper()
	viewer, err := newViewer(options, timeline.Scale{Survey: 250, Picture: 100, Read: 200})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(viewer)
	t.Cleanup(func() {
		server.Close()
		if err := viewer.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.URL + "/"
}

func visit(t testing.TB, address string) window {
	t.Helper()
	needBrowser(t)
	w := window{started.Visit(t, address, 1440, 850), t}
	w.Eval(`ready`, nil)
	if failure := w.text(".failure"); failure != "" {
		t.Fatal(failure)
	}
	return w
}

// loaded waits until the page has what its view needs.
func (w window) loaded() {
	w.t.Helper()
	w.await(`feed.current && !feed.loading`)
}

// awaitFigures returns once the viewer at an address has read its logs.
func awaitFigures(t testing.TB, address string) {
	t.Helper()
	for {
		response, err := http.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		var page strings.Builder
		if err := response.Write(&page); err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); strings.Contains(page.String(), `id="tab-functions"`) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func TestViewerHasEveryCall(t *testing.T) {
	needBrowser(t)
	release := make(chan bool)
	hold := func() {
		select {
		case <-release:
		case <-t.Context().Done():
		}
	}
	w := visit(t, serve(t, ViewerOptions{
		Open: func(bool) (*engine.Analysis, error) { return analysisOf(t, views.Options{}, smallLog()), nil },
		// The viewer is held up after the survey, and again before its last tab.
		Page: func(*engine.Analysis) Options {
			hold()
			return Options{Advise: func(context.Context) (Advice, error) {
				hold()
				return Advice{Tab: table.Section{Name: "Late", Tables: []*table.Table{{Notes: []string{"at last"}}}}, Verdict: "Nothing stands out."}, nil
			}}
		},
	}))
	w.await(`byId('detail').innerText.includes('Adding up the other tabs')`)
	w.Hover(w.at(1, 2, 50*ms))
	w.want("#tooltip", "chart.Scale", "only a preview")

	w.Eval(`view.setRange(50e6, 50.02e6); timeline.draw()`, nil)
	w.loaded()
	w.want("#detail", "Every call in view is here")
	w.ClickAt(w.at(1, 2, 50*ms+7*us), 1)
	w.AwaitReload(func() { release <- true })
	w.Eval(`ready`, nil)
	w.want("nav", "Flame graph")
	w.want("#selection", "chart.Clip", "Duration 2.00µs")
	w.Hover(w.at(1, 1, 50*ms+7*us))
	w.want("#tooltip", "chart.Build", "Duration 40.0ms", "Self 24.0ms")

	release <- true
	w.await(`!model.partial && !feed.frozen && !address.applying`)
	w.want("#selection", "chart.Clip") // the findings have come, and take nobody away from the timeline
	w.Click("nav button", "Findings")
	w.want("#findings-panel", "Nothing stands out.")
	w.Click("nav button", "Late")
	w.want("main > section:not([hidden])", "at last")
	w.Click("nav button", "Timeline")

	w.search("blink")
	w.want("#matches", "2 calls in the run")
	for _, want := range []string{"no blink here", "Duration 3ns", "Duration 0ns", "no blink here"} {
		w.Eval(`search.next(1).then(() => feed.settle())`, nil)
		w.want("#selection", want)
	}
	w.search("Scale")
	w.Click("#longest", "")
	w.await(`byId('selected').innerText.includes('40.0µs')`)
}

func TestViewerRefusesNonsense(t *testing.T) {
	address := serve(t, ViewerOptions{Open: func(bool) (*engine.Analysis, error) { return analysisOf(t, views.Options{}, smallLog()), nil }})
	awaitFigures(t, address)
	for _, c := range []struct {
		what, body string
		want       int
	}{
		{"timeline", `{"edition": 2, "from": 9e99}`, http.StatusBadRequest},
		{"timeline", `{"edition": 2, "from": 9223372036854775807, "to": -5}`, http.StatusOK},
		{"timeline", `{"edition": 7}`, http.StatusNoContent},
		{"find", `{"edition": 2, "calls": [-1, 99999]}`, http.StatusOK},
		{"path", `{"edition": 2, "call": {"process": 5}}`, http.StatusOK},
		{"stamp", `{"edition": 2, "call": {"process": 5}}`, http.StatusBadRequest},
		{"time", `{"edition": 2, "call": {"process": -1}, "stamp": {"pid": 7, "ticks": -5}}`, http.StatusOK},
		{"source", `{"edition": 2, "site": 99999}`, http.StatusBadRequest},
		{"source", `{"edition": 2, "site": "go.mod"}`, http.StatusBadRequest},
		{"go.mod", `{}`, http.StatusNotFound},
	} {
		response, err := http.Post(address+c.what, "", strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != c.want {
			t.Errorf("%s %s gives %s, want %d", c.what, c.body, response.Status, c.want)
		}
	}
}

// TestRealServer goes from a server's source to why its slow requests are slow.
func TestRealServer(t *testing.T) {
	needBrowser(t)
	dir := buildExample(t, "server", "shop", "-select", "server.sel")
	runIn(t, dir, "./shop", "-env:INSTRUMENT_LOG=run", "-env:INSTRUMENT_SAMPLE=250", "-wait", "lock", "-requests", "1500", "-delay", "5ms")
	address, _ := start(t, dir, command(t), "view", "-open=false", "-root", "ServeHTTP", "-slowest", "2", "-band", "p95", ".")
	awaitFigures(t, address)
	w := visit(t, address+"#tab=timeline")
	pictures := func(name string) {
		for i := 0; i < 4 && *screenshots != ""; i++ {
			scheme, width := []string{"dark", "light"}[i%2], []int{900, 1440}[i/2]
			w.Resize(width, 850, 1)
			w.Prefer(scheme)
			w.screenshot(fmt.Sprint("server-", name, "-", scheme, "-", width))
		}
	}
	w.holds(`cyclesBetween(0, Infinity).length > 0`, "there is no cycle of the collector")
	pictures("whole")
	w.checkWindows(dir)

	w.Click("nav button", "Functions")
	w.Click("#function-rows a", "taxRate")
	w.await(`document.querySelector('.source')`)
	w.want("#function-page", "ServeHTTP 1,500", "lock", "func (s *shop) taxRate(item int) int {", "return s.rate")
	pictures("function")

	w.Click("nav button", "Flame graph")
	for weight, want := range map[string]string{"Waits": "taxRate", "Bytes": "MB", "CPU": "render"} {
		w.Click("#weights button", weight)
		w.want("#flames", want)
	}
	w.Eval(`[...byId('weights').children].find(button => button.textContent === 'Samples')?.click()`, nil) // so short a run may have none
	pictures("flame")

	w.Click("nav button", "Transactions")
	pictures("transactions")
	w.Click("section:not([hidden]) .answer button", "slowest call")
	w.await(`critical.pieces?.length > 0`)
	w.want("#selection", "ServeHTTP", "Duration by state", "Critical path")
	pictures("path")
	w.holds(`byId('trouble').hidden`, "a request failed")
}

// TestRelay needs a real program whose waits are known. One build serves all parts.
func TestRelay(t *testing.T) {
	needBrowser(t)
	dir := buildExample(t, "relay", "relay", "-select", "relay.sel")
	t.Run("a wait leads to its waker", func(t *testing.T) { checkWaitLeadsToItsWaker(t, dir) })
	t.Run("its source is found after run -C", func(t *testing.T) { checkSourceFromElsewhere(t, dir) })
	t.Run("the viewer follows it", func(t *testing.T) { checkViewerFollows(t, dir) })
}

func checkWaitLeadsToItsWaker(t *testing.T, dir string) {
	runIn(t, dir, "./relay", "-env:INSTRUMENT_LOG=run")
	runIn(t, dir, command(t), "report", ".", "-root", "request", "-slowest", "1", "-o", "run.html")
	page, err := os.ReadFile(filepath.Join(dir, "run.html"))
	if err != nil {
		t.Fatal(err)
	}
	w := show(t, page)
	w.Click("nav button", "Timeline")
	wait := eval[browser.Point](w, `(box => {
		const {track, start, end} = run.place({wait: run.waits.state.findIndex((state, i) => model.timeline.states[state] === 'channel' && run.waits.time[i] > 2e7)});
		return {x: box.x + view.x((start + end) / 2), y: box.y + view.rowY(track, 0) - 7};
	})(byId('tracks').getBoundingClientRect())`)
	w.Hover(wait)
	w.want("#tooltip", "channel for", "main.request", "At main.request (main.go:", "Woken by goroutine", "Woken at main.answer (main.go:")
	w.ClickAt(wait, 1)
	w.want("#selection", "This call woke goroutine 1", "main.answer", "sleep")
	w.screenshot("waker")

	w.Click("nav button", "Path")
	w.Click("section:not([hidden]) .answer button", "slowest call")
	w.await(`critical.pieces`)
	w.want("#selection", "Critical path hide main.fetch sleep on goroutine")
	w.holds(`critical.pieces.some(piece => piece.goroutine !== 1 && run.findTrack(0, piece.goroutine) >= 0)`, "the path reaches no other lane")
	w.screenshot("path")
}

func checkSourceFromElsewhere(t *testing.T, dir string) {
	// The record of the last run goes to a cache of the test's own, and the go command keeps the user's.
	builds, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOCACHE", strings.TrimSpace(string(builds)))
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	elsewhere := t.TempDir()
	runIn(t, elsewhere, command(t), "run", "-C", dir, "-select", "relay.sel", ".")
	address, _ := start(t, elsewhere, command(t), "view", "-open=false")
	awaitFigures(t, address)
	w := visit(t, address+"#tab=lines")
	w.Click("section:not([hidden]) td.name a", "main.fetch")
	w.await(`document.querySelector('.source')`)
	w.want(".source", "time.Sleep(100 * time.Millisecond)")

	// The standard library is known by the release of Go, and this function of it lies in the runtime.
	w.Eval(`location.hash = 'tab=functions&function=time.Sleep'`, nil)
	w.await(`document.querySelector('.source')?.innerText.includes('gopark')`)
	w.holds(`!/no hash|has changed/.test(byId('function-page').innerText)`, "the standard library's source is in doubt")
}

func checkViewerFollows(t *testing.T, dir string) {
	logs := t.TempDir()
	_, pid := start(t, dir, "./relay", "-env:INSTRUMENT_LOG="+filepath.Join(logs, "run"), "-forever")
	address, _ := start(t, dir, command(t), "view", "-open=false", logs)
	awaitFigures(t, address)
	w := visit(t, address+"#tab=timeline&q=main.fetch")
	w.want("#follow", "Follow")
	w.Eval(`search.next(1)`, nil)
	before := eval[[2]int64](w, `view.fit(), [matches.found.length, model.timeline.end]`)
	w.await(`matches.found.length > %d && view.end > %d && view.fits && !address.applying`, before[0], before[1]+100*ms)
	w.want("#matches", "1 of ")
	w.holds(`choice.selected && state.chosen.stamp.pid === `+fmt.Sprint(pid), "the chosen call has not lasted")

	// Main has no probe. It waits in request, and its file is then edited.
	w.Eval(`location.hash = 'tab=functions&function=main.main'`, nil)
	w.await(`document.querySelector('.source')`)
	w.holds(`/\dm?s.*\s+\d+\s+request\(jobs\)/.test(document.querySelector('.source').innerText)`, "no wait stands beside the call")
	w.holds(`!byId('function-page').innerText.includes('no hash')`, "the build recorded no hash")
	text, err := os.ReadFile(filepath.Join(dir, "main.go"))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "main.go"), bytes.Replace(text, []byte("\tflag.Parse()"), []byte("\n\tflag.Parse()"), 1), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	w.Reload()
	w.await(`document.querySelector('.source')`)
	w.want("#function-page", "The source has changed")

	w.Click("nav button", "Timeline")
	process, err := os.FindProcess(pid)
	if err = errors.Join(err, process.Kill()); err != nil {
		t.Fatal(err)
	}
	w.await(`byId('liveness').innerText.includes('relay %d was killed')`, pid)
}
