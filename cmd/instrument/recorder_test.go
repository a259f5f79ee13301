//go:build linux

package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/need"
)

var countingModes = []string{"trace", "time", "count"}

func TestRecorder(t *testing.T) {
	t.Parallel()
	program := buildWithProbes(t, "recorder", nil)
	for name, test := range map[string]func(*testing.T, string){
		"modes": testModes, "endings": testEndings, "limits": testLimits, "flight": testFlight,
		"full disk": testFullDisk, "deleted log": testDeletedLog, "hung": testHung, "running": testRunning,
		"settings": testSettings, "processes": testProcesses, "scopes": testScopes, "long message": testLongMessage,
		"sampling": testSampling, "own profile": testOwnProfile, "churn": testChurn, "busy at exit": testBusyAtExit,
		"late lanes": testLateLanes, "many procs": testManyProcs, "early stop": testEarlyStop, "clock jumps": testClockJumps,
		"exec": testExec, "stubs": testStubs, "hidden sampler": testHiddenSampler, "message places": testMessagePlaces,
		"unfinished": testUnfinishedInTimeMode, "CPU time": testCPUTimeWithNoOrderlyEnd, "damaged vitals": testDamagedVitals,

		"slow calls": testSlowCallsKept, "least slow": testLeastSlowGoesFirst, "long calls": testCallsThatOutlastTheRing,
		"damaged islands": testDamageAmongIslands, "truncated log": testTruncatedLog, "zeros": testPagesTurnToZeros, "old logs": testOldLogsDeleted,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

func TestPortableRecorder(t *testing.T) {
	t.Parallel()
	for kind, flag := range map[string]string{
		"no assembly":    "-tags=purego",
		"unknown layout": "-ldflags=-X=instrument_probe.distrustLayout=yes",
	} {
		program := buildWithProbes(t, "recorder", nil, flag)
		for name, test := range map[string]func(*testing.T, string){
			"modes": testModes, "flight": testFlight, "hung": testHung, "scopes": testScopes,
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { test(t, program) })
		}
		// Only the slow path gives most calls an overhead event.
		r := record(t, program, "work", "1", "20000")
		if isSlow := r.logSize() > 60_000*20; isSlow != (kind == "unknown layout") {
			t.Errorf("%s: slow is %v", kind, isSlow)
		} else if isSlow {
			wantSlowPathSaid(t, r.report(views.Options{}))
		}
	}
}

// wantSlowPathSaid takes a program that does nothing but make calls, so its probes are nearly all of its time.
func wantSlowPathSaid(t *testing.T, report checkedReport) {
	report.wantWarning("Every probe took the slow path")
	p := report.Processes[0]
	if probes := p.ProbeCost * float64(p.Calls); probes < float64(p.UserTime+p.SystemTime)/2 || probes > float64(p.Elapsed) || !strings.Contains(p.NoHooks, "does not recognise") {
		t.Errorf("got %+v", p)
	}
}

// Without inlining, every helper's entry is a place where the goroutine could be
// preempted, and constant collections make the runtime try all the time.
func TestRecorderUnderPreemption(t *testing.T) {
	t.Parallel()
	for path, flags := range map[string][]string{"assembly": nil, "Go": {"-ldflags=-X=instrument_probe.withoutAssembly=yes"}} {
		program := buildWithProbes(t, "recorder", nil, append(flags, "-gcflags=all=-l")...)
		for _, mode := range countingModes {
			r := record(t, "INSTRUMENT_MODE="+mode, "GOMAXPROCS=4", program, "preempted", "16", "100000")
			report := r.report(views.Options{})
			report.wantCalls(map[string]int64{"branch": 1_600_000, "leaf": 3_200_000})
			if f := report.function("branch"); len(report.Warnings) > 0 || mode != "count" && f.Outermost != 1_600_000 {
				t.Errorf("%s, %s: got %+v, %q", path, mode, f, report.Warnings)
			}
			// Without a steady cycle counter there is only the Go path.
			ranGo := !strings.Contains(r.stdout.String(), "instrument_probe.exitT")
			if mode != "count" && ranGo != (path == "Go" || runtime.GOARCH != "amd64" || !strings.Contains(r.stdout.String(), "counter: true")) {
				t.Errorf("%s, %s: the program printed %s", path, mode, &r.stdout)
			}
		}
	}
}

func testModes(t *testing.T, program string) {
	for _, mode := range countingModes {
		report := record(t, "INSTRUMENT_MODE="+mode, "GOMAXPROCS=4", program, "work", "8", "3000").report(views.Options{})
		report.wantCalls(map[string]int64{"main": 1, "worker": 8, "branch": 24_000, "leaf": 48_000})
		worker, branch, leaf := report.function("worker"), report.function("branch"), report.function("leaf")
		if worker.Total.Measured == (mode == "count") || len(report.warningsButTheSlowPath()) > 0 {
			t.Errorf("%s: got %+v, %q", mode, worker, report.Warnings)
		}
		// Rounding may differ by a nanosecond in each of the four.
		if off := worker.Total.Value - worker.Self.Value - branch.Self.Value - leaf.Self.Value; off < -4 || off > 4 {
			t.Errorf("%s: self times miss the total by %d ns", mode, off)
		}
		if mode == "count" {
			continue
		}
		report = record(t, "INSTRUMENT_MODE="+mode, program, "deep", "700").report(views.Options{Raw: true})
		if f := report.function("recurse"); f.Calls.Value != 700 || f.Outermost != 1 || f.Total != f.Max || f.Total.Value > report.function("main").Total.Value {
			t.Errorf("%s: recursion gave %+v", mode, f)
		}
	}
	report := record(t, "INSTRUMENT_MODE=baseline", program, "work", "2", "10").report(views.Options{})
	if p := report.Processes[0]; len(report.Functions) > 0 || !p.Ended || p.Elapsed <= 0 {
		t.Errorf("baseline gave %+v", report.Report)
	}
}

func testEndings(t *testing.T, program string) {
	for how, status := range map[string]string{
		"exit": "exit status 7", "panic": "exit status 2", "deadlock": "exit status 2",
		"SIGINT": "signal: interrupt", "SIGKILL": "signal: killed",
	} {
		for _, mode := range countingModes {
			t.Run(how+"/"+mode, func(t *testing.T) {
				r := prepareRecording(t, "INSTRUMENT_MODE="+mode, program, "die", how)
				if err := r.Run(); fmt.Sprint(err) != status {
					t.Fatalf("got %v, want %s\n%s", err, status, &r.stderr)
				}
				report := r.report(views.Options{Raw: true})
				report.wantCalls(map[string]int64{"main": 1, "stuck": 1, "nap": 1, "leaf": 80_000, "dive": 3})
				if p := report.Processes[0]; p.Truncated || p.Ended != (how == "exit") || p.Elapsed < 20e6 {
					t.Errorf("got %+v", p)
				}
				if mode == "count" {
					return
				}
				// The program's own readings of the clock lie inside and around the call.
				var least, most float64
				_, _ = fmt.Sscan(r.stdout.String(), &least, &most)
				if nap := float64(report.function("nap").Total.Value); nap < least*0.99 || nap > most*1.01 {
					t.Errorf("nap took %v ns, want %v to %v", nap, least, most)
				}
				if how == "panic" {
					report.wantOpen("main dive dive dive (panic)", "stuck")
				} else {
					report.wantOpen("main dive dive dive", "stuck")
				}
			})
		}
	}
}

func testLimits(t *testing.T, program string) {
	for _, keep := range []string{"first", "last"} {
		for limit, bytes := range map[string]int64{"64KB": 64e3, "300KB": 300e3} {
			r := prepareRecording(t, "INSTRUMENT_LIMIT="+limit, "INSTRUMENT_KEEP="+keep, "GOMAXPROCS=3", program, "die", "SIGKILL")
			_ = r.Run()
			report := r.report(views.Options{})
			report.wantCalls(map[string]int64{"main": 1, "worker": 2, "branch": 40_000, "leaf": 80_000, "dive": 3})
			report.wantOpen("main dive dive dive", "stuck")
			report.wantWarning("reached its limit")
			for name, want := range map[string]int64{"main": 1, "stuck": 1, "dive": 3, "worker": 0} {
				if got := report.function(name).Unfinished.Value; got != want {
					t.Errorf("%s of %s: %s has %d unfinished calls, want %d", keep, limit, name, got, want)
				}
			}
			var entries int64
			err := r.analysis(views.Options{}).Walk(t.Context(), func(s *model.Stamp) error {
				if s.Kind == model.Enter && !s.Resumed {
					entries++
				}
				return nil
			})
			p, kept := report.Processes[0], map[string]string{"first": "nap", "last": "dive"}[keep]
			if err != nil || r.logSize() > bytes || !p.Truncated || p.Damaged || entries == 0 || entries+p.LostCalls != p.Calls || report.function(kept).Lost > 0 {
				t.Errorf("%s of %s: %v, %d bytes, %d entries, %+v", keep, limit, err, r.logSize(), entries, p)
			}
		}
	}
}

func testFlight(t *testing.T, program string) {
	r := record(t, "INSTRUMENT_LIMIT=100KB", "INSTRUMENT_KEEP=last", program, "flight", "10000")
	depths := map[string]string{}
	err := r.analysis(views.Options{}).Walk(t.Context(), func(s *model.Stamp) error {
		if s.Kind == model.Enter && !strings.Contains(depths[s.Site.Name], fmt.Sprint(s.Depth)) {
			depths[s.Site.Name] += fmt.Sprint(s.Depth)
		}
		return nil
	})
	if want := "map[main.branch:4 main.dive:12 main.leaf:5 main.main:0 main.stuck:0 main.worker:3]"; err != nil || fmt.Sprint(depths) != want {
		t.Errorf("calls are at depths %v, want %s (%v)", depths, want, err)
	}
}

func testLateLanes(t *testing.T, program string) {
	r := record(t, "GOMAXPROCS=1", "INSTRUMENT_LIMIT=300KB", "INSTRUMENT_KEEP=last", program, "widen", "100000", "8")
	report := r.report(views.Options{})
	report.wantCalls(map[string]int64{"leaf": 1_800_000})
	if report.Processes[0].Damaged || report.function("nap").Lost > 0 || r.logSize() > 300e3 {
		t.Errorf("the flight recording lacks its last call: %q", report.Warnings)
	}
	report = record(t, "GOMAXPROCS=1", "INSTRUMENT_LIMIT=64KB", "INSTRUMENT_MODE=time", program, "widen", "100000", "12").report(views.Options{})
	report.wantCalls(map[string]int64{"leaf": 2_600_000, "worker": 13, "nap": 1})
	if all := strings.Join(report.Warnings, " "); strings.Contains(all, "damaged") {
		t.Errorf("a full log is called damaged: %s", all)
	}
}

// A limit on the size of files fails writes just as a full disk does.
func testFullDisk(t *testing.T, program string) {
	for _, keep := range []string{"first", "last"} {
		r := prepareRecording(t, "INSTRUMENT_KEEP="+keep, "GOMAXPROCS=2", "sh", "-c", `ulimit -f 1700 && exec "$0" work 2 200000`, program)
		if err := r.Run(); err != nil || strings.Count(r.stderr.String(), "\n") != 1 || !strings.Contains(r.stderr.String(), "the program goes on") {
			t.Fatalf("%v\n%s", err, &r.stderr)
		}
		report := r.report(views.Options{})
		report.wantCalls(map[string]int64{"leaf": 800_000})
		report.wantWarning("full disk")
		if report.Processes[0].Damaged {
			t.Errorf("%s: the write that failed half way counts as damage", keep)
		}
	}

	r := prepareRecording(t, "sh", "-c", `ulimit -f 1 && exec "$0" work 2 10`, program)
	if err := r.Run(); err != nil || !strings.HasPrefix(r.stderr.String(), "instrument: not recording: cannot create ") || len(r.logs()) > 0 {
		t.Errorf("%v, %q\n%s", err, r.logs(), &r.stderr)
	}
}

// startRecording returns once the program is ready. The function lets it end.
func startRecording(t *testing.T, words ...string) (*recording, func()) {
	t.Helper()
	r := prepareRecording(t, words...)
	r.Stdout = nil
	stdin, _ := r.StdinPipe()
	stdout, _ := r.StdoutPipe()
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "ready\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	return r, func() {
		t.Helper()
		stdin.Close()
		if err := r.Wait(); err != nil {
			t.Errorf("%v\n%s", err, &r.stderr)
		}
	}
}

func testDeletedLog(t *testing.T, program string) {
	r, finish := startRecording(t, program, "hang", "50000")
	path := r.logs()[0]
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	finish()
	if want := "instrument: recording stopped: " + path + " was deleted\n"; r.stderr.String() != want || len(r.logs()) > 0 {
		t.Errorf("got %q, and logs %q", &r.stderr, r.logs())
	}
}

func testHung(t *testing.T, program string) {
	for _, mode := range []string{"trace", "time"} {
		r, finish := startRecording(t, "INSTRUMENT_MODE="+mode, program, "hang", "100")
		report := r.report(views.Options{})
		report.wantOpen("main dive dive", "stuck")
		report.wantCalls(map[string]int64{"leaf": 400})
		if f := report.function("dive"); f.Unfinished.Value != 2 {
			t.Errorf("%s: got %+v", mode, f)
		}
		// A process that hangs leaves no stamps, with hooks or without, but its calls go on.
		const pause = 20 * time.Millisecond
		time.Sleep(pause)
		if before, after := report.Open[0].Calls[0], r.report(views.Options{}).Open[0].Calls[0]; after.Duration-before.Duration < int64(pause/2) {
			t.Errorf("%s: an open call lasted %d ns, and later %d", mode, before.Duration, after.Duration)
		}
		finish()
	}
}

func testRunning(t *testing.T, program string) {
	for _, setting := range []string{"INSTRUMENT_KEEP=first", "INSTRUMENT_KEEP=last", "INSTRUMENT_MODE=time"} {
		r, finish := startRecording(t, setting, "INSTRUMENT_LIMIT=8MB", program, "busy")
		for range 5 {
			report := r.report(views.Options{})
			if p := report.Processes[0]; p.Damaged || report.function("leaf").Calls.Value < 100_000 || report.function("stuck").Calls.Value != 1 {
				t.Errorf("%s: got %+v, %q", setting, p, report.Warnings)
			}
		}
		finish()
	}
}

// The end of the process catches the other goroutines at any point in a probe.
func testBusyAtExit(t *testing.T, program string) {
	for i := range 30 {
		report := record(t, "INSTRUMENT_MODE="+countingModes[i%2], "INSTRUMENT_LIMIT=8MB", program, "busy").report(views.Options{})
		if p := report.Processes[0]; p.Damaged || !p.Ended {
			t.Fatalf("got %+v, %q", p, report.Warnings)
		}
	}
}

func testSettings(t *testing.T, program string) {
	silent := record(t, "INSTRUMENT_LOG=", "INSTRUMENT_MODE=bogus", program, "arguments", "-env:OTHER=1")
	if got := silent.stdout.String(); got != "[arguments -env:OTHER=1]\n" || len(silent.logs()) > 0 {
		t.Errorf("got %q, and logs %q", got, silent.logs())
	}

	for _, extension := range []string{".ini", "rc"} {
		link := filepath.Join(t.TempDir(), "app")
		if err := os.Link(program, link); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(link+extension, []byte("INSTRUMENT_MODE=count\r\nINSTRUMENT_KEEP=first\r\nINSTRUMENT_LIMIT=5MB\r\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		r := record(t, "INSTRUMENT_MODE=trace", "INSTRUMENT_KEEP=last", link, "-env:INSTRUMENT_MODE=time", "arguments", "x")
		if p := r.report(views.Options{}).Processes[0]; p.Mode != "time" || p.Keep != "last" || p.Limit != 5e6 || r.stdout.String() != "[arguments x]\n" {
			t.Errorf("%s: got %+v, %q", extension, p, &r.stdout)
		}
	}

	fixed := filepath.Join(t.TempDir(), "log.nopid")
	for range 2 {
		record(t, "INSTRUMENT_LOG=", "RTL_LOGFILE="+fixed, program, "arguments")
	}
	for _, path := range []string{fixed, strings.Replace(fixed, "log.nopid", "log.1.nopid", 1)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}

	for _, bad := range []string{"INSTRUMENT_MODE=fast", "INSTRUMENT_LOG=" + filepath.Join(fixed, "no", "folder")} {
		r := prepareRecording(t, bad, program, "arguments")
		if err := r.Run(); err != nil || r.stdout.String() != "[arguments]\n" || strings.Count(r.stderr.String(), "\n") != 1 {
			t.Errorf("%s: %v, %q, %q", bad, err, &r.stdout, &r.stderr)
		}
	}
}

func testProcesses(t *testing.T, program string) {
	for _, scenario := range []string{"child", "exec"} {
		r := record(t, program, scenario)
		r.report(views.Options{}).wantCalls(map[string]int64{"main": 2, "leaf": 11})
		if _, err := os.Stat(fmt.Sprintf("%s/p_%d.1.log", r.folder, r.Process.Pid)); len(r.logs()) != 2 || (err == nil) != (scenario == "exec") {
			t.Errorf("%s left %q", scenario, r.logs())
		}
	}
}

func testScopes(t *testing.T, program string) {
	r := record(t, program, "scopes")
	var got strings.Builder
	err := r.analysis(views.Options{}).Walk(t.Context(), func(s *model.Stamp) error {
		switch {
		case s.Kind == model.Enter:
			fmt.Fprintln(&got, strings.TrimSpace(fmt.Sprint(s.Depth, " ", s.Site.Subject(), " ", s.Site.Color)))
		case s.Kind == model.Exit && s.Outcome != model.Returned:
			fmt.Fprintln(&got, s.Depth, s.Site.Name, map[model.Outcome]string{model.Cut: "is cut", model.Panicked: "panics"}[s.Outcome])
		case s.Kind == model.Message:
			fmt.Fprintln(&got, s.Depth, s.Site.Subject(), ":", s.Text)
		case s.Kind == model.Send || s.Kind == model.Receive:
			fmt.Fprintln(&got, s.Depth, map[model.StampKind]string{model.Send: "send", model.Receive: "receive"}[s.Kind], s.Text)
		}
		return nil
	})
	// The goroutines interleave, so each has its own list.
	for _, want := range []string{`0 core (ann) main.main
1 store (cd100003) open #1b9e77
1 chart (af119097)  : cache is cold
1 chart (af119097) BuildChart
2 chart (af119097) BuildChart : 3 series
2 store (cd100003) query t0 #d95f02
3 store (cd100003) query t0 : rows=0
2 store (cd100003) query t1 #d95f02
3 store (cd100003) query t1 : rows=10
2 core (ann) main.closeFor
3 core (ann) main.leaf
1 core (ann) main.leaky
2 chart (af119097) leaked
3 core (ann) main.leaf
2 leaked is cut
`, "1 send 42\n", "0 chart (af119097) job\n", "1 receive 42\n0 job panics\n"} {
		if err != nil || !strings.Contains(strings.ReplaceAll(got.String(), ") :", ")  :"), want) {
			t.Errorf("%v; got:\n%s\nwant in it:\n%s", err, &got, want)
		}
	}
	for _, mode := range countingModes {
		report := record(t, "INSTRUMENT_MODE="+mode, program, "scopes").report(views.Options{})
		report.wantCalls(map[string]int64{"open": 1, "BuildChart": 1, "query t1": 1, "leaked": 1, "job": 1, "leaf": 2})
		report.wantOpen()
	}
}

func testLongMessage(t *testing.T, program string) {
	var got string
	err := record(t, program, "shout", "1000000").analysis(views.Options{}).Walk(t.Context(), func(s *model.Stamp) error {
		got += s.Text
		return nil
	})
	if want := string(make([]byte, 8000)) + "…[992000 more bytes]"; err != nil || got != want {
		t.Errorf("%v; got %d bytes ending in %q", err, len(got), got[max(len(got)-30, 0):])
	}
}

func testChurn(t *testing.T, program string) {
	for _, mode := range countingModes {
		r := record(t, "INSTRUMENT_MODE="+mode, program, "churn", "50000", "3")
		r.report(views.Options{}).wantCalls(map[string]int64{"worker": 50_000, "leaf": 300_000})
		if mode != "trace" && r.logSize() > 1e6 {
			t.Errorf("%s: the log has grown to %d bytes", mode, r.logSize())
		}
	}
}

func TestRecorderOnArm64(t *testing.T) {
	if runtime.GOARCH == "arm64" {
		t.Skip("the other tests run on arm64 here")
	}
	need.Program(t, "qemu-aarch64")
	t.Parallel()
	program := buildWithProbes(t, "recorder", []string{"GOARCH=arm64"})
	for _, mode := range countingModes {
		r := record(t, "INSTRUMENT_MODE="+mode, "qemu-aarch64", program, "work", "4", "20000")
		r.report(views.Options{}).wantCalls(map[string]int64{"worker": 4, "leaf": 160_000})
		// The slow path would add an overhead event to every stamp.
		if r.logSize() > 240_000*9+500e3 {
			t.Errorf("%s: %d bytes, so not the fast path", mode, r.logSize())
		}
	}
}
