package html

import (
	"sync/atomic"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// A driftingClock runs so many nanoseconds ahead of the ticks.
type driftingClock int64

func (c driftingClock) Time(ticks uint64) int64  { return int64(ticks) + int64(c) }
func (c driftingClock) Ticks(nanos int64) uint64 { return uint64(max(0, nanos-int64(c))) }

// growingLog is a process after so many seconds. Each reading moves its short calls by more than their length.
func growingLog(seconds int64, live bool) *tracetest.Log {
	log, clock := tracetest.NewLog(7), driftingClock(seconds*700)
	at := func(ticks int64) int64 { return clock.Time(uint64(ticks)) }
	worker := log.Go(2, 1)
	for i := range seconds {
		worker.Call(at(i*1000*ms+ms), at(i*1000*ms+ms+300), "work.Tick").Call(at(i*1000*ms+ms+700), at(i*1000*ms+ms+1100), "work.Tock")
	}
	// This overtakes the others in the legend.
	worker.Call(at(seconds*1000*ms-2*ms), at(seconds*1000*ms-2*ms+seconds*seconds*seconds*50), "work.Late")
	end := trace.Return
	if live {
		end = trace.Unfinished
	}
	log.Go(1, 0).Enter(at(ms), "main.wait").Close(at(seconds*1000*ms), end)
	log.Info.Live, log.Info.Ended, log.Info.Clock = live, !live, clock
	return log
}

func TestViewerStaysTrueWhileLive(t *testing.T) {
	needBrowser(t)
	const last = 12
	var seconds atomic.Int64
	seconds.Store(2)
	address := serve(t, ViewerOptions{Open: func(bool) (*engine.Analysis, error) {
		now := seconds.Load()
		return analysisOf(t, views.Options{}, growingLog(now, now < last)), nil
	}})
	awaitFigures(t, address)
	w := visit(t, address+"#tab=timeline")
	reach := func(w window, now int64) {
		t.Helper()
		seconds.Store(now)
		w.await(`model.timeline.end >= %d && !address.applying`, now*1000*ms)
	}
	w.want("#liveness", "Live")

	w.search("Tick")
	w.Press("Enter", "Enter")
	w.Eval(`byId('fit').click(); document.querySelector('[aria-label="Show work.Tock"]').focus()`, nil)
	const legend = `[...document.querySelectorAll('#legend .label')].map(cell => cell.title).join()`
	rows := eval[string](w, legend)
	reach(w, 4)
	w.want("#matches", "2 of 4")
	w.want("#selection", "work.Tick", "Start 1.001002800s")
	w.holds(`document.activeElement.ariaLabel === 'Show work.Tock'`, "the focus is lost")
	if now := eval[string](w, legend); now != rows {
		t.Errorf("the legend went from %s to %s", rows, now)
	}

	w.Click("nav button", "Packages")
	w.Click("section:not([hidden]) th", "calls")
	w.Disconnect(true)
	w.await(`!byId('trouble').hidden`)
	w.want("#liveness", "Not up to date")
	w.Disconnect(false)
	reach(w, 5)
	w.Problems() // the requests that failed
	w.want("section:not([hidden]) th[aria-sort]", "Calls")
	w.want("section:not([hidden]) tbody tr", "work", "11")
	w.Eval(`getSelection().selectAllChildren(document.querySelector('section:not([hidden]) td'))`, nil)
	w.await(`byId('liveness').innerText.includes('Held at 5.00s')`)

	// Another tab follows on, and this one is reloaded.
	w.Eval(`getSelection().empty()`, nil)
	w.Click("nav button", "Timeline")
	w.ClickAt(w.at(1, 0, 3000*ms), 1)
	w.want("#selection", "Duration 5.00s", "had not returned")
	w.Click("#follow", "")
	w.await(`location.hash.includes('stamp=')`)
	t.Run("another tab", func(t *testing.T) {
		other := visit(t, address)
		for now := range int64(3) {
			reach(other, 6+now)
		}
	})
	w.Raise()
	w.Reload()
	w.Eval(`ready`, nil)
	w.want("#liveness", "Frozen at 5.00s")
	w.Eval(`ask('timeline', {from: 0, to: 9e9})`, nil)
	w.want("#selection", "Duration 5.00s")

	w.Click("#follow", "")
	reach(w, last)
	w.want("#selection", "Duration 12.0s")
	w.holds(`!byId('selection').innerText.includes('had not returned')`, "the call still seems to run")
	w.await(`byId('liveness').innerText === 'The process test 7 ended after 12.0s.'`)
}
