package html

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/need"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/render/html/internal/browser"
)

var screenshots = flag.String("screenshots", "", "save pictures of the pages in this `folder`")

var (
	started  *browser.Browser
	chromium = sync.OnceValue(func() (err error) {
		started, err = browser.Start()
		return err
	})
)

func TestMain(m *testing.M) {
	// The same cases on every run, unless -rapid.seed says otherwise.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
	os.RemoveAll(commandFolder)
	if started != nil {
		started.Close()
	} else if skipped > 0 {
		announce(fmt.Sprintf("internal/render/html: skipped %d browser tests: %v\n", skipped, chromium()))
	}
}

// announce writes to the terminal itself if there is one, since "go test ./..." hides what a passing package prints.
func announce(text string) {
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		defer terminal.Close()
		fmt.Fprint(terminal, text)
	} else {
		fmt.Print(text)
	}
}

var skipped int

func needBrowser(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts Chromium")
	}
	if err := chromium(); errors.Is(err, browser.ErrAbsent) {
		skipped++
		need.Missing(t, err)
	} else if err != nil {
		t.Fatal(err)
	}
}

func analysisOf(t testing.TB, options views.Options, traces ...trace.Log) *engine.Analysis {
	t.Helper()
	a, err := engine.New(logs.Join(traces...), options)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func render(t testing.TB, a *engine.Analysis, budget timeline.Budget) []byte {
	t.Helper()
	var out bytes.Buffer
	if err := write(t.Context(), &out, a, Options{}, budget); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// A window is a page in the browser.
type window struct {
	*browser.Page
	t testing.TB
}

// open shows the page of some logs, with no filters.
func open(t testing.TB, logs ...trace.Log) window {
	t.Helper()
	return show(t, render(t, analysisOf(t, views.Options{}, logs...), timeline.Standard()))
}

func show(t testing.TB, page []byte) window {
	t.Helper()
	w := load(t, page)
	if failure := w.text(".failure"); failure != "" {
		t.Fatal(failure)
	}
	return w
}

func load(t testing.TB, page []byte) window {
	t.Helper()
	needBrowser(t)
	file := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(file, page, 0o600); err != nil {
		t.Fatal(err)
	}
	w := window{started.Open(t, file, 1400, 800), t}
	w.Eval(`globalThis.ready`, nil)
	w.Settle()
	return w
}

func eval[T any](w window, script string, args ...any) (result T) {
	w.t.Helper()
	w.Eval(fmt.Sprintf(script, args...), &result)
	return result
}

// text returns what can be read in the first element that matches, on one line.
func (w window) text(selector string) string {
	w.t.Helper()
	return eval[string](w, `(node => node?.checkVisibility() ? node.innerText.replace(/\s+/g, ' ').trim() : '')(document.querySelector(%q))`, selector)
}

// rows returns the text of each cell of the visible rows that match.
func (w window) rows(selector string) [][]string {
	w.t.Helper()
	return eval[[][]string](w, `[...document.querySelectorAll(%q)].filter(row => row.checkVisibility())
		.map(row => [...row.cells].map(cell => cell.textContent))`, selector)
}

// at returns the middle of a row of a goroutine, at a time.
func (w window) at(goroutine, level int, time int64) browser.Point {
	w.t.Helper()
	return eval[browser.Point](w, `(box => ({x: box.x + view.x(%d), y: box.y + view.rowY(run.findTrack(0, %d), %d) + ROW / 2}))(byId('tracks').getBoundingClientRect())`,
		time, goroutine, level)
}

// column returns the colours on the canvas, from the top of a row to its bottom.
func (w window) column(goroutine, level int, time int64) []string {
	w.t.Helper()
	return eval[[]string](w, `(data => Array.from({length: ROW - 1}, (_, y) => toHex([...data.subarray(4 * y, 4 * y + 3)])))(
		(copy => (copy.drawImage(byId('tracks'), 0, 0), copy))(new OffscreenCanvas(view.width, view.height).getContext('2d'))
		.getImageData(view.x(%d), view.rowY(run.findTrack(0, %d), %d), 1, ROW - 1).data)`, time, goroutine, level)
}

// colorOf returns the colour that the legend shows for a category.
func (w window) colorOf(name string) string {
	w.t.Helper()
	return eval[string](w, `document.querySelector(%q).value`, `[aria-label="Colour of `+name+`"]`)
}

func (w window) inView() (start, end float64) {
	w.t.Helper()
	both := eval[[2]float64](w, `[view.start, view.end]`)
	return both[0], both[1]
}

func (w window) screenshot(name string) {
	w.t.Helper()
	if *screenshots == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), w.Screenshot(), 0o644); err != nil {
		w.t.Fatal(err)
	}
}
