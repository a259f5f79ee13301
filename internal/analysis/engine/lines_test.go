package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// placedLog has a call that hashes in a dependency for 100 ms, and waits for a lock for 50 ms. Another
// goroutine allocates outside all calls, and then waits for the lock until the log ends.
func placedLog() *tracetest.Log {
	const ms = 1e6
	log := tracetest.NewLog(7)
	log.Info.Sampling, log.Info.UserTime = trace.Sampling{Hz: 250, Unasked: true}, 130*ms
	at := func(line int, functions string) trace.BacktraceID {
		var frames []trace.Location
		for _, function := range strings.Fields(functions) {
			frames = append(frames, trace.Location{Function: function, File: "dep/dep.go", Line: line})
		}
		return log.Backtrace(frames...)
	}
	hash, lock, made := at(1, "crypto/sha256.block dep.Hash"), at(2, "sync.Lock dep.Get"), at(3, "dep.Fill")
	log.Go(1, 0).Enter(0, "main.serve").
		Fact(100*ms, trace.Fact{Kind: trace.Ran, Backtrace: hash, Value: 100 * ms}).
		Fact(100*ms, trace.Fact{Kind: trace.Ran, Backtrace: at(4, "runtime.gcDrain"), Value: 12 * ms, Flag: true}).
		Fact(100*ms, trace.Fact{Kind: trace.Ran, Backtrace: at(5, "instrument_probe.enter dep.Hash"), Value: 8 * ms}).
		Wait(150*ms, trace.Pause{State: trace.Lock, Blocked: 50 * ms, Cause: trace.Cause{Backtrace: lock}}).Exit(200 * ms)
	other := log.Go(2, 1).Fact(20*ms, trace.Fact{Kind: trace.Made, Backtrace: made, Value: 4e6, Other: 1000})
	log.Info.Activities = []trace.Activity{{Goroutine: other.Goroutine, State: trace.Lock, Since: 170 * ms, Cause: trace.Cause{Backtrace: lock}}}
	for i, bytes := range []int64{3e6, 1e6} {
		log.Info.Censuses = append(log.Info.Censuses, trace.Census{
			Time: int64(i+1) * 80 * ms, Unit: 1, Residents: []trace.Residents{{Backtrace: made, Allocations: trace.Allocations{Bytes: bytes}}},
		})
	}
	return log
}

func TestLinesHonourFilters(t *testing.T) {
	for want, options := range map[string]views.Options{
		"Hash 100 0 0 0 0; Get 0 80 0 0 0; Fill 0 0 4 1 3; ": {},
		"Fill 0 0 4 1 3; Hash 100 0 0 0 0; ":                 {Sort: "live", Top: 2},
		"Hash 100 0 0 0 0; Get 0 50 0 0 0; ":                 {Filter: calls.Filter{Roots: []string{"serve"}}},
		"Get 0 80 0 0 0; ":                                   {Filter: calls.Filter{Roots: []string{"dep.Get"}}},
		"Get 0 30 0 0 0; Fill 0 0 4 0 0; ":                   {Filter: calls.Filter{Goroutines: []uint64{2}}},
		"Get 0 40 0 0 0; Fill 0 0 0 1 1; ":                   {Filter: calls.Filter{From: 120e6, To: 180e6}},
		"":                                                   {Stable: true},
	} {
		got := ""
		for _, l := range reportOf(options, placedLog()).Lines {
			got += fmt.Sprintln(strings.TrimPrefix(l.Function, "dep."), l.CPU.Value/1e6, l.Wait.Value/1e6, l.Bytes.Value/1e6, l.Live.Value/1e6, l.Peak.Value/1e6)
		}
		if got = strings.ReplaceAll(got, "\n", "; "); got != want {
			t.Errorf("%v: got %q, want %q", options.Flags(), got, want)
		}
	}
}

func TestSummaryGivesLines(t *testing.T) {
	expect(t, render(analysisOf(showing("summary"), placedLog())),
		`100ms 89.3% 89.3% dep.go:1 dep.Hash$`, `12.0ms in the background collector, 8.00ms in probes`, `(?s)10.0ms that\s+no sample covers`, `only 25 CPU samples`,
		`80.0ms 100.0% 2 lock dep.go:2 dep.Get$`, `4.00MB 100.0% 4,000 1.00MB dep.go:3 dep.Fill$`, `1.00MB was alive`)
	expect(t, render(analysisOf(showing("memory"), placedLog())), `account for 0B, counted exactly: 0% of`)
	expect(t, jsonOf(views.Options{}, placedLog()),
		`{"function":"dep.Fill","file":"dep/dep.go","line":3,"cpu_ns":0,"wait_ns":0,"bytes":4000000,"allocs":4000,"live_bytes":1000000,"peak_bytes":3000000}`)
	if functions := reportOf(views.Options{}, placedLog()).Functions; len(functions) != 1 {
		t.Errorf("samples have added rows that a gate would judge: %v", functions)
	}
}

func TestLinesOfAFlightRecording(t *testing.T) {
	log := placedLog()
	log.Info.Truncated, log.Info.Unkept = true, []trace.Interval{{From: 0, To: 140e6}}
	expect(t, render(analysisOf(showing("lines"), log)), `40.0ms dep.go:2`, `only those of the time whose events were kept`, `!no sample covers`)
}
