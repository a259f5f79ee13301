package html

import (
	"fmt"
	"slices"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// serverLog has a deep start-up, ten idle helpers, and then forty connections that do the work and mostly wait for a lock.
func serverLog() *tracetest.Log {
	log := tracetest.NewLog(7)
	main := log.Go(1, 0).Enter(0, "main.main")
	for level := range int64(15) {
		main.Enter(level*us, fmt.Sprint("conf.parse", level))
	}
	for level := range int64(15) {
		main.Exit((20 + level) * us)
	}
	main.Block(ms, 99*ms, trace.Channel).Exit(100 * ms)
	for i := range 10 {
		helper := log.Go(uint64(2+i), 1)
		helper.Origin.Line += 1 + i
		helper.Enter(ms, "server.helper").Block(ms, 100*ms, trace.Channel).Close(100*ms, trace.Unfinished)
	}
	for id := range uint64(40) {
		conn := log.Go(20+id, 1).Enter(2*ms, "server.(*connection).readLoopOfClient")
		for at := int64(2 * ms); at < 98*ms; at += ms {
			conn.Enter(at, "server.handle").Block(at, at+900*us, trace.Lock).Exit(at + 950*us)
		}
		conn.Exit(98 * ms)
	}
	return log
}

// stripAt returns the colour of a track's states.
func (w window) stripAt(track int, time int64) string {
	w.t.Helper()
	return eval[string](w, `(copy => (copy.drawImage(byId('tracks'), 0, 0), toHex([...copy.getImageData(view.x(%d), view.y(%d) + PAD + 4, 1, 1).data.subarray(0, 3)])))(
		new OffscreenCanvas(view.width, view.height).getContext('2d'))`, time, track)
}

func TestNoStateIsDrawnOutsideTheRange(t *testing.T) {
	w := show(t, render(t, analysisOf(t, views.Options{Filter: calls.Filter{From: 40 * ms, To: 50 * ms}}, serverLog()), timeline.Standard()))
	w.Eval(`view.setRange(0, 100e6); timeline.draw()`, nil)
	if strip, empty := w.stripAt(1, 25*ms), w.column(20, 1, 25*ms)[5]; strip != empty {
		t.Errorf("before the range the strip is %s, and an empty row %s", strip, empty)
	}
}

func TestOverviewHasColorsAfterALongStartUp(t *testing.T) {
	log := tracetest.NewLog(7)
	main := log.Go(1, 0)
	for i := range int64(300) {
		main.Call(i, i+1, fmt.Sprint("conf.init", i))
	}
	main.Call(ms, 100*ms, "server.Serve")
	w := open(t, log)
	got := eval[string](w, `(canvas => toHex([...canvas.getContext('2d').getImageData(canvas.width / 2, canvas.height - 9, 1, 1).data.subarray(0, 3)]))(byId('overview'))`)
	if want := w.colorOf("server.Serve"); got != want {
		t.Errorf("the overview is %s, want %s", got, want)
	}
}

func TestFirstScreenShowsAServersWork(t *testing.T) {
	needBrowser(t)
	address := serve(t, ViewerOptions{Open: func(bool) (*engine.Analysis, error) { return analysisOf(t, views.Options{}, serverLog()), nil }})
	awaitFigures(t, address)
	for name, openPage := range map[string]func(*testing.T) window{
		"file":   func(t *testing.T) window { return open(t, serverLog()) },
		"viewer": func(t *testing.T) window { return visit(t, address) },
	} {
		t.Run(name, func(t *testing.T) {
			w := openPage(t)
			w.Settle()
			w.holds(`run.groups[1].goroutines === 40`, "the busy group does not follow main")
			w.holds(`view.rowsShown(0) === 2 && view.y(1) < 150`, "the start-up's levels keep their room")
			w.holds(`painter.labels.some(({call, site}) => call === undefined && sites[site].bare === 'readLoopOfClient')`, "the collapsed group's band has no name")
			if got, want := w.stripAt(1, 50*ms), eval[string](w, `STATE_COLORS.lock`); got != want {
				t.Errorf("the group's strip is %s, want that of a lock, %s", got, want)
			}
			w.Eval(`view.setRange(0, 40e3); timeline.draw()`, nil)
			w.loaded()
			w.holds(`view.rowsShown(0) === 16`, "zoomed in, the start-up stays folded")

			w.Click("nav button", "Flame graph")
			w.want("#flame-meaning", "Waits are 92.2% of it") // 4,544 of 4,930 ms
			w.Click("nav button", "Summary")
			w.Click("section:not([hidden]) td.name a", "server.handle")
			w.want("#function-page", "calls 3,840")
			w.Click("#function-page button", "All functions")
			w.want("#function-rows", "server.helper idle 10 unfinished")
			for _, width := range []int{900, 1440} {
				w.Resize(width, 850, 1)
				w.holds(`byId('functions-panel').scrollWidth <= byId('functions-panel').clientWidth`, fmt.Sprint("the table is wider than ", width))
			}
		})
	}
}

func TestTimeWithoutDataIsShaded(t *testing.T) {
	log, other := smallLog(), tracetest.NewLog(8)
	other.Go(1, 0).Call(0, ms, "other.First").Call(99*ms, 100*ms, "other.Last")
	log.Info.PauseCount, log.Info.Pauses = 1, []trace.Interval{{From: 70 * ms, To: 80 * ms}}
	log.Info.Unkept = []trace.Interval{{From: 5 * ms, To: 15 * ms}}
	w := open(t, log, other)
	const paper = "#ffffff"
	for time, want := range map[int64]string{11 * ms: "Not kept for 10.0ms", 75 * ms: "Paused for 10.0ms"} {
		if slices.Contains(w.column(18, 0, time), paper) {
			t.Errorf("at %d the lane is not shaded", time)
		}
		w.Hover(w.at(18, 0, time))
		w.want("#tooltip", want)
	}
	if w.column(18, 0, 85*ms)[0] != paper {
		t.Error("the time after the pause is shaded")
	}
	w.Hover(w.at(18, 0, 40*ms))
	w.want("#tooltip", "on goroutine 18 of test 7")
	w.holds(`(written => (gutter.draw(new Proxy(new OffscreenCanvas(9, 9).getContext('2d'), {
		get: (real, key) => key === 'fillText' ? text => written.push(text) : real[key].bind?.(real) ?? real[key], set: (real, key, value) => Reflect.set(real, key, value),
	})), written[written.indexOf('goroutine 18') + 1] === 'test 7'))([])`, "a lane of a group does not name its process")
	w.holds(`!details.gapAt(view.x(75e6), view.rowY(run.findTrack(1, 1), 0))`, "another process seems paused too")
}

func TestThrottledFunctionSaysSo(t *testing.T) {
	log := smallLog()
	save := log.Site("store.Save")
	log.Info.Sites[save].Throttled, log.Info.Totals[save].Counted = trace.Counted, 500
	w := show(t, render(t, analysisOf(t, views.Options{}, log), timeline.Standard()))
	w.ClickAt(w.at(18, 1, 55*ms), 1)
	w.want("#selection", "store.Save", "only counted")
	w.Click("#selection button", "function's page")
	w.want("#function-page", "calls 501", "throttled: counted", "500 not timed")
}
