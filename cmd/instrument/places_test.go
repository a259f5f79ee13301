//go:build linux

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/instrument/instrument/internal/read/binlog"
	"github.com/instrument/instrument/internal/read/trace"
)

// These tests read what the hooks recorded of testdata/places, below all views.

func TestPlaces(t *testing.T) {
	t.Parallel()
	program := buildWithProbes(t, "places", []string{"CGO_ENABLED=0"}) // with cgo the runtime finds no deadlock
	wantPlaces(t, program)
	for name, test := range map[string]func(*testing.T, string){
		"own profile": testProfileUnharmed, "stopped": testStoppedIsDescheduled, "unnoticed": testPlacesGoUnnoticed, "small log": testPlacesInASmallLog,
		"lines": testLines, "heap profile": testHeapProfile, "PGO": testProfileGuidesCompiler,
		"streams": testStreamsAgree,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

// wantPlaces is the part that other builds repeat.
func wantPlaces(t *testing.T, command ...string) {
	for _, mode := range []string{"trace", "time"} {
		run := func(scenario string) *placed {
			return readPlaced(t, slices.Concat([]string{"INSTRUMENT_MODE=" + mode}, command, []string{scenario})...)
		}
		wantHang(t, run("hang"))
		wantHeap(t, run("heap"))
		if burn := run("burn"); burn.cpu["hash"] < burn.cpuInAll*8/10 || !near(burn.cpuInAll, 300e6, 0.25) || burn.stdout != "1 goroutine\n" {
			t.Errorf("%s: the CPU went to %v, and it printed %q", mode, burn.cpu, burn.stdout)
		}
		if mode == "trace" {
			wantHandoffs(t, run("handoffs"))
		}
	}
}

// placed is a log, with its places under the names that the source gives them.
type placed struct {
	*trace.Process
	stdout   string
	names    map[string]string // by file:line
	waits    map[string][]trace.Pause
	facts    []trace.Fact
	cpu      map[string]int64
	bytes    map[string]int64
	waited   [trace.StateCount + 1]int64
	cpuInAll int64
}

func (p *placed) name(id trace.BacktraceID) string {
	at := p.Backtrace(id).At
	if at == nil {
		return "nowhere"
	}
	line := fmt.Sprint(at.Portable, ":", at.Line)
	return cmp.Or(p.names[line], line)
}

func readPlaced(t *testing.T, words ...string) *placed {
	t.Helper()
	r := prepareRecording(t, words...)
	_ = r.Run() // some scenarios end in a kill
	return readPlacedLog(t, r, r.logs()[0])
}

func readPlacedLog(t *testing.T, r *recording, path string) *placed {
	t.Helper()
	log, err := binlog.Open(path)
	if err != nil {
		t.Fatalf("%v\n%s", err, &r.stderr)
	}
	defer log.Close()
	p := &placed{Process: log.Process(), stdout: r.stdout.String(), names: placeNames(t), waits: map[string][]trace.Pause{}, cpu: map[string]int64{}, bytes: map[string]int64{}}
	if !p.HasPlaces || p.Damaged || strings.Contains(r.stderr.String(), "DATA RACE") || strings.Contains(r.stderr.String(), "runtime stack:") {
		t.Fatalf("%v gave %q\n%s", r.Args, p.Warnings, &r.stderr)
	}
	for _, sums := range p.BacktraceSums {
		p.cpu[p.name(sums.Backtrace)] += sums.CPU
		p.bytes[p.name(sums.Backtrace)] += sums.Allocated.Bytes
		for state, nanos := range sums.Waited {
			p.waited[state] += nanos
		}
	}
	reader, err := log.Events(trace.Window{Everyone: true, Facts: true})
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var batch trace.Batch
	for err = reader.Read(&batch); err == nil; err = reader.Read(&batch) {
		p.add(&batch)
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	for _, nanos := range p.cpu {
		p.cpuInAll += nanos
	}
	return p
}

func (p *placed) add(batch *trace.Batch) {
	for _, e := range batch.Events {
		if e.Kind == trace.Wait {
			pause := batch.Details[e.Index].Pause
			p.waits[p.name(pause.Backtrace)] = append(p.waits[p.name(pause.Backtrace)], pause)
			p.waited[pause.State] += pause.Blocked
		}
	}
	for _, fact := range batch.Facts {
		if p.facts = append(p.facts, fact); fact.Kind == trace.Ran {
			p.cpu[p.name(fact.Backtrace)] += fact.Value
		} else if fact.Kind == trace.Made {
			p.bytes[p.name(fact.Backtrace)] += fact.Value
		}
	}
}

func placeNames(t *testing.T) map[string]string {
	names := map[string]string{}
	for _, file := range []string{"places/waits.go", "places/dep/dep.go"} {
		text, err := os.ReadFile(filepath.Join("..", "..", "testdata", file))
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if _, name, ok := strings.Cut(line, "// at:"); ok {
				names[fmt.Sprint(file, ":", i+1)] = name
			}
		}
	}
	return names
}

func near(got, want int64, share float64) bool {
	return math.Abs(float64(got-want)) <= share*float64(want)
}

func wantHang(t *testing.T, p *placed) {
	t.Helper()
	holders := map[trace.Object][]string{}
	for _, a := range p.Activities {
		for _, hold := range a.Holds() {
			holders[hold.Lock] = append(holders[hold.Lock], p.name(hold.Taken))
		}
	}
	for _, left := range p.LeftLocks {
		holders[left.Lock] = append(holders[left.Lock], "ended "+p.name(left.Taken))
	}
	got := map[string]string{}
	for _, a := range p.Activities {
		slices.Sort(holders[a.Object])
		got[p.name(a.Backtrace)] = fmt.Sprint(a.State, a.Operation, holders[a.Object], len(a.Holds()), len(a.Others()), a.Sending, a.HasTimer)
	}
	for name, want := range map[string]string{
		"receive":    fmt.Sprint(trace.Channel, trace.OnReceive, " [] 2 0 false false"), // and not the lock that another has released
		"send":       fmt.Sprint(trace.Channel, trace.OnSend, " [] 0 0 true false"),
		"select":     fmt.Sprint(trace.Channel, trace.OnSelect, " [] 0 1 true true"),
		"nothing":    fmt.Sprint(trace.Channel, trace.OnNothing, " [] 1 0 false false"),
		"mutex":      fmt.Sprint(trace.Lock, trace.OnMutex, " [mutex-taken] 0 0 false false"),
		"left":       fmt.Sprint(trace.Lock, trace.OnMutex, " [ended left-taken] 0 0 false false"),
		"once":       fmt.Sprint(trace.Lock, trace.OnMutex, " [once-taken] 0 0 false false"),
		"writer":     fmt.Sprint(trace.Lock, trace.OnReaders, " [read-taken writer] 1 0 false false"),
		"reader":     fmt.Sprint(trace.Lock, trace.OnWriter, " [read-taken writer] 0 0 false false"),
		"descriptor": fmt.Sprint(trace.Lock, trace.OnDescriptor, " [descriptor-taken] 0 0 false false"),
		"group":      fmt.Sprint(trace.Sync, trace.OnWaitGroup, " [] 0 0 false false"),
		"cond":       fmt.Sprint(trace.Sync, trace.OnCond, " [] 0 0 false false"),
		"syscall":    fmt.Sprint(trace.Syscall, trace.OnOther, " [] 0 0 false false"),
	} {
		if got[name] != want {
			t.Errorf("%s: at %s got %q, want %q; all: %q", p.Mode, name, got[name], want, got)
		}
	}
}

func wantHandoffs(t *testing.T, p *placed) {
	t.Helper()
	blockedAt := func(name string) trace.Pause {
		waits := slices.DeleteFunc(p.waits[name], func(w trace.Pause) bool { return w.Operation == trace.OnOther })
		if len(waits) == 0 {
			t.Fatalf("no wait at %s", name)
		}
		return waits[0]
	}
	lock, either, timeout := blockedAt("contended"), blockedAt("either"), blockedAt("timeout")
	if p.name(lock.WakerBacktrace) != "contended-released" || p.name(either.WakerBacktrace) != "closer" || !either.ByClose || either.Object == timeout.Object {
		t.Errorf("got %+v and %+v", lock, either)
	}
	// However late the timer fires, the wait was over when it was due.
	if !timeout.ByTimer || timeout.Waker != 0 || timeout.Blocked > 20.2e6 {
		t.Errorf("got %+v", timeout)
	}
	var got []string
	for _, fact := range p.facts {
		switch name := p.name(fact.Backtrace); {
		case fact.Kind == trace.Unlocked && fact.Object == lock.Object:
			got = append(got, fmt.Sprint(name, " timed:", fact.Value >= 5e6))
		case fact.Kind == trace.AlsoAwaited && fact.Object == timeout.Object:
			got = append(got, "also")
		case name == "put" && fact.Kind == trace.Put, name == "took" && fact.Kind == trace.Took:
			got = append(got, fmt.Sprint(name, " ", fact.Value, " for another:", fact.Other != 0))
		}
	}
	// Goroutines' events come in the order in which their stretches began.
	slices.Sort(got)
	want := []string{
		"contended-taken timed:false", "contended-taken timed:true", "also", "put 0 for another:false", "put 1 for another:false",
		"took 0 for another:false", "put 0 for another:true", "took 1 for another:false", "took 0 for another:false",
	}
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func wantHeap(t *testing.T, p *placed) {
	t.Helper()
	var last, peak map[string]int64
	for _, census := range p.Censuses {
		last = map[string]int64{}
		for _, r := range census.Residents {
			last[p.name(r.Backtrace)] += r.Bytes
		}
		if last["passing"] > peak["passing"] {
			peak = last
		}
	}
	if !near(last["small"], 64<<20, 0.2) || last["large"] != 24<<20 || last["passing"] != 0 || last["garbage"] > 1<<20 || peak["passing"] != 32<<20 {
		t.Errorf("%s: live bytes are %v, and were %v", p.Mode, last, peak)
	}
	if !near(p.bytes["garbage"], 256<<20, 0.1) || !near(p.bytes["small"], 64<<20, 0.2) || p.bytes["large"] != 24<<20 {
		t.Errorf("%s: allocated %v", p.Mode, p.bytes)
	}
}

func testProfileUnharmed(t *testing.T, program string) {
	p := readPlaced(t, program, "profile")
	own, err := profile.Parse(bytes.NewBufferString(p.stdout))
	if err != nil {
		t.Fatal(err)
	}
	var cpu int64
	for _, sample := range own.Sample {
		cpu += sample.Value[1]
	}
	if own.Period != 10e6 || !near(cpu, 200e6, 0.4) || !near(p.cpuInAll, 600e6, 0.2) || len(p.Warnings) > 0 {
		t.Errorf("its profile has %d ns in steps of %d, and the log %d; %q", cpu, own.Period, p.cpuInAll, p.Warnings)
	}
}

// The monitor thread is stopped too, so the goroutine is running at that moment unless it has just been preempted.
func testStoppedIsDescheduled(t *testing.T, program string) {
	for _, mode := range []string{"trace", "time"} {
		p := readPlaced(t, "INSTRUMENT_MODE="+mode, program, "stopped")
		for try := 0; try < 5 && p.waited[trace.Descheduled] < 280e6; try++ {
			p = readPlaced(t, "INSTRUMENT_MODE="+mode, program, "stopped")
		}
		if !p.ThreadClock || p.waited[trace.Descheduled] < 280e6 || p.waited[trace.Descheduled] > p.Elapsed-p.UserTime/2 {
			t.Errorf("%s: waited %v of %d", mode, p.waited, p.Elapsed)
		}
	}
}

func testPlacesGoUnnoticed(t *testing.T, program string) {
	for scenario, want := range map[string]string{"allocations": "1 1048576\n", "exec": "survived\n"} {
		if got := record(t, "GOGC=off", program, scenario).stdout.String(); got != want {
			t.Errorf("%s printed %q", scenario, got)
		}
	}
	if !readPlaced(t, program, "asleep").Deadlocked || readPlaced(t, program, "hang").Deadlocked {
		t.Error("the runtime's verdict is not in the log")
	}
}

func testPlacesInASmallLog(t *testing.T, program string) {
	p := readPlaced(t, "INSTRUMENT_LIMIT=256KB", "INSTRUMENT_KEEP=last", program, "hang")
	if wantHang(t, p); !slices.ContainsFunc(p.Warnings, func(w string) bool { return strings.Contains(w, "only their place") }) {
		t.Errorf("got %q", p.Warnings)
	}
}

// Each of four conversations has a stream of 7 bytes and one of 5, which is then closed.
func testStreamsAgree(t *testing.T, program string) {
	type tally struct{ wrote, read, closes, ends int64 }
	r, streams, peers := record(t, program, "converse"), map[trace.Object]*tally{}, map[string]bool{}
	for _, path := range r.logs() {
		p := readPlacedLog(t, r, path)
		for _, fact := range p.facts {
			if fact.Kind != trace.Wrote && fact.Kind != trace.Read {
				continue
			}
			streams[fact.Object] = cmp.Or(streams[fact.Object], &tally{})
			bytes, empties := &streams[fact.Object].read, &streams[fact.Object].ends
			if fact.Kind == trace.Wrote {
				bytes, empties = &streams[fact.Object].wrote, &streams[fact.Object].closes
			}
			if *bytes = max(*bytes, fact.Value+int64(fact.Other)); fact.Other == 0 {
				*empties = 1
			}
			peer := p.Peers[fact.Peer]
			peers[fmt.Sprint(peer.Kind, " ", strings.TrimRight(peer.Name, "0123456789"), " ", peer.Dialed, peer.Accepted)] = true
		}
	}
	var questions, answers int
	for _, stream := range streams {
		if stream.wrote == 7 && stream.read == 7 {
			questions++
		} else if *stream == (tally{5, 5, 1, 1}) {
			answers++
		}
	}
	want := "[pipe  false false pipe  false true tcp  false true tcp 127.0.0.1: true false unix  false false unix @places false true unix @places true false]"
	if got := fmt.Sprint(slices.Sorted(maps.Keys(peers))); questions != 4 || answers != 4 || got != want {
		t.Errorf("%d questions and %d answers, with %s", questions, answers, got)
	}
}
