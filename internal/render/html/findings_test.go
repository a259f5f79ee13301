package html

import (
	"bytes"
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/sourcesums"
)

const (
	troubledRoute  = "GET /<img src=x>"
	troubledSource = "package app\n\nfunc work() {\n\ta.Lock()\n\tb.Lock()\n\tc.Lock()\n\tc.Lock()\n\tkeep(\"<img>\")\n}\n"
)

func inWork(line int) trace.Location {
	return trace.Location{Function: "app.work", File: "app/app.go", Line: line}
}

// troubledLogs have a deadlock, a contended lock, a heap that grows, and 700 requests, of which one waits for another process.
// Each reading moves the requests a little, as that of a live log does.
func troubledLogs(reading int64) []trace.Log {
	const end = 2000 * ms
	log, clock := tracetest.NewLog(7), driftingClock(reading*700)
	log.Info.HasPlaces, log.Info.Clock, log.Info.Sampling.Hz = true, clock, 100
	log.Info.Build.Sources = sourcesums.OfFile("app/app.go", []byte(troubledSource))
	log.Describe(trace.Site{Name: "app.work", File: "app/app.go", Line: 3})
	at := func(line int) trace.BacktraceID { return log.Backtrace(inWork(line)) }
	for i := range trace.Object(2) {
		cause := trace.Cause{Object: 16 - 8*i, Operation: trace.OnMutex, Backtrace: at(5)}
		g := log.Go(20+uint64(i), 1).Enter(0, "app.work").Wait(end, trace.Pause{State: trace.Lock, Blocked: end, Cause: cause}).Close(end, trace.Unfinished)
		holds := []trace.Hold{{Lock: 8 + 8*i, Taken: at(4)}}
		log.Info.Activities = append(log.Info.Activities, trace.Activity{Goroutine: g.Goroutine, State: trace.Lock, Cause: cause, Lists: &trace.Lists{Holds: holds}})
	}
	contended := trace.Cause{Object: 64, Operation: trace.OnMutex, Backtrace: log.Backtrace(trace.Location{Function: "app.get", File: "app/get.go", Line: 7})}
	log.Go(30, 1).Enter(0, "app.get").Wait(300*ms, trace.Pause{State: trace.Lock, Blocked: 300 * ms, Cause: contended}).Exit(301 * ms)
	log.Go(31, 1).Enter(0, "app.work").Fact(ms, trace.Fact{Kind: trace.Ran, Backtrace: at(8), Value: 10 * ms}).Exit(11 * ms)
	for i := range int64(3) {
		log.Info.Censuses = append(log.Info.Censuses, trace.Census{Time: (i + 1) * 500 * ms, Cycle: i + 1, Unit: 1e4, Residents: []trace.Residents{
			{Backtrace: at(8), Allocations: trace.Allocations{Objects: 1, Bytes: (i + 1) * 10e6}}, {Backtrace: at(4), Allocations: trace.Allocations{Objects: 1, Bytes: 5e6}},
		}})
	}

	moved := func(kind trace.FactKind, stream trace.Object) trace.Fact {
		return trace.Fact{Kind: kind, Peer: 1, Object: stream, Other: 4}
	}
	route := log.Describe(trace.Site{Name: troubledRoute, Class: trace.Request})
	log.Info.Requests = map[uint32]trace.Totals{route: {Calls: 700}}
	server, now := log.Go(2, 1), int64(clock)
	for range 699 {
		server.Open(now, trace.Enter, route).Enter(now+us, "app.handle").Exit(now + ms - us).Exit(now + ms)
		now += 2 * ms
	}
	server.Open(now, trace.Enter, route).Enter(now+us, "app.handle").
		Fact(now+ms, moved(trace.Wrote, 7)).Wait(now+98*ms, trace.Pause{State: trace.Network, Blocked: 97 * ms, Cause: trace.Cause{Object: 8, Peer: 1}}).Fact(now+98*ms, moved(trace.Read, 8)).
		Exit(now + 100*ms - us).Exit(now + 100*ms)
	backend := tracetest.NewLog(8)
	backend.Go(2, 1).Enter(now, "store.answer").Wait(now+ms+us, trace.Pause{State: trace.Network, Blocked: ms, Cause: trace.Cause{Object: 7, Peer: 1}}).
		Fact(now+ms+us, moved(trace.Read, 7)).Fact(now+98*ms-us, moved(trace.Wrote, 8)).Exit(now + 99*ms)
	for _, l := range []*tracetest.Log{log, backend} {
		l.Info.HasStreams, l.Info.Peers = true, map[trace.PeerID]trace.Peer{1: {Kind: "tcp", Accepted: l == backend}}
	}
	backend.Info.Start, log.Info.Live = log.Info.Start, reading > 0
	return []trace.Log{log, backend}
}

func troubledOptions(*engine.Analysis) Options {
	at := func(line int) model.Place { return model.Place(inWork(line)) }
	return Options{Advise: func(context.Context) (Advice, error) {
		return Advice{Findings: []model.Advice{
			{Rule: "deadlock", Description: "A <b>deadlock</b>", Cause: at(4)},
			{Rule: "lock", Description: "A lock", Cause: model.Place{Function: "app.get", File: "app/get.go", Line: 7}},
			{Rule: "growth", Description: "Memory grows", Class: "memory", Cause: at(8), Source: `keep("<img>")`},
			{Rule: "tail", Description: "A tail", Root: troubledRoute},
		}}, nil
	}}
}

func checkEvidence(w window) {
	w.t.Helper()
	const shown = ".evidence:not([hidden])"
	w.want("#findings-panel", "A <b>deadlock</b>")
	w.Click(".card h4", "deadlock")
	w.want(".hang", "goroutine 20", "app.work (app.go:4) waits at app.work (app.go:5) waits for goroutine 21")
	w.holds(`document.querySelector('.back')`, "the cycle is not closed")
	w.Click(".card h4", "A lock")
	w.want(shown, "waiter 300ms 100.0% 1", "app.get (get.go:7)")
	w.Click(".card h4", "Memory")
	w.holds(`[...document.querySelectorAll('.chart title')].map(dot => dot.textContent.split(' ')[0]).join() === '15.0MB,25.0MB,35.0MB,10.0MB,20.0MB,30.0MB'`,
		"the curves are not those of the heap and the line")
	w.await(`document.querySelector('%s .cause')`, shown)
	w.want(shown+" .cause", `10.0ms 8 keep("<img>")`)
	w.screenshot("evidence-memory")
	w.Click(".card h4", "A tail")
	w.await(`document.querySelector('.waterfall')`)
	w.want(shown, "700 requests", "which took 100ms", "goroutine 2 of test 7", "store.answer running on goroutine 2 of test 8 97.0ms")
	w.holds(`!document.querySelector('main img')`, "a name has become markup")
}

func TestSavedPageHasEvidence(t *testing.T) {
	a := analysisOf(t, views.Options{}, troubledLogs(0)...)
	var page bytes.Buffer
	if err := Write(t.Context(), &page, a, troubledOptions(a)); err != nil {
		t.Fatal(err)
	}
	w := show(t, page.Bytes())
	checkEvidence(w)
	w.Click(".evidence button", "Show it on the timeline")
	w.await(`critical.pieces?.length`)
	w.want("#selection", "critical path hide store.answer")
	w.Click("#selection button", "store.answer")
	w.await(`state.chosen.process === 1`)

	w.Click("nav button", "Findings")
	w.Click(".histogram [role=button]", "")
	w.want("#findings-panel", "This file leaves out 200 more")
	w.Click(".requests button", "at 4.000ms")
	w.want("#findings-panel", "request at 4.000ms, which took 1.00ms")

	page.Reset()
	healthy := Options{Advise: func(context.Context) (Advice, error) { return Advice{Verdict: "Nothing stands out."}, nil }}
	if err := Write(t.Context(), &page, analysisOf(t, views.Options{}, smallLog()), healthy); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); !strings.Contains(text, `data-start="findings"`) || !strings.Contains(text, `"answer">Nothing stands out.`) {
		t.Error("the page of a healthy program does not open on that verdict")
	}
}

func TestViewerKeepsEvidenceWhileLive(t *testing.T) {
	needBrowser(t)
	var reading atomic.Int64
	reading.Store(1)
	address := serve(t, ViewerOptions{
		Open: func(bool) (*engine.Analysis, error) {
			return analysisOf(t, views.Options{}, troubledLogs(reading.Load())...), nil
		},
		Page: troubledOptions,
		Source: func(context.Context, string, string) (sourcesums.File, error) {
			return sourcesums.File{Text: []byte(troubledSource)}, nil
		},
	})
	awaitFigures(t, address)
	w := visit(t, address)
	w.await(`!model.partial && !address.applying`)
	checkEvidence(w)

	// The last request of the bin is not among those that the page came with.
	w.Eval(`state.follow = false; announce('everything')`, nil)
	w.await(`(await (await ask('status', {hold: true})).json()).edition === edition() && !address.applying`)
	w.Click("nav button", "Requests")
	w.want("#route h2", troubledRoute)
	w.Click("#route .histogram [role=button]", "")
	w.Click("#route button", "other 200")
	w.await(`document.querySelectorAll('#route tbody tr').length === 699`)
	w.Click("#route .requests tr:last-child button", "")
	w.await(`byId('route').innerText.includes('request at 1.396001s, which took 1.00ms')`)

	reading.Store(10)
	w.Eval(`state.follow = true; announce('everything')`, nil)
	w.want("#liveness", "while a long list of requests is open")
	w.await(`location.hash.includes('request=') && !location.search`)
	w.Reload()
	w.Eval(`ready`, nil)
	const isAt = `byId('route').innerText.includes('request at %s, which took 1.00ms')`
	w.await(isAt, "1.396007s")
	reading.Store(13)
	w.await(isAt, "1.396009s")
	w.Click("#route button", "Show it on the timeline")
	w.await(`location.hash.includes('path=request') && critical.pieces?.length`)
	reading.Store(20)
	w.await(`critical.pieces[0]?.start_ns === 1396014000`)
	w.Click("nav button", "Findings")
	w.want(".evidence:not([hidden])", "700 requests")
}

func TestViewerMovesOnToLateFindings(t *testing.T) {
	needBrowser(t)
	reading, release := context.WithCancel(t.Context())
	defer release()
	w := visit(t, serve(t, ViewerOptions{
		Open: func(bool) (*engine.Analysis, error) { return analysisOf(t, views.Options{}, smallLog()), nil },
		Page: func(a *engine.Analysis) Options {
			<-reading.Done()
			return troubledOptions(a)
		},
	}))
	w.holds(`state.tab === 'timeline' && model.draft`, "the first picture is not the timeline")
	w.AwaitReload(release)
	w.await(`document.body.dataset.tab === 'findings'`)
	w.want("#findings-panel", "A tail")
}
