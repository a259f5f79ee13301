//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/logformat"
)

// wantCommand runs instrument, which must end with that status and say that.
func wantCommand(t *testing.T, status int, says string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "instrument", args...)
	if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != status || !bytes.Contains(out, []byte(says)) {
		t.Errorf("%q ended with %v, want status %d and %q in:\n%s", args, cmd.ProcessState, status, says, out)
	}
}

func testEarlyStop(t *testing.T, program string) {
	whole := record(t, program, "lose", "nothing")
	own := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(own, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ how, mode, cause string }{
		{"closed", "trace", "closed the log's file descriptor"},
		{"reused", "trace", "closed the log's file descriptor"},
		{"deleted", "trace", "the log was deleted"},
		{"deleted", "count", "the log was deleted"},
	} {
		r := prepareRecording(t, "INSTRUMENT_RUN=one", "INSTRUMENT_MODE="+c.mode, program, "lose", c.how, own)
		if err := r.Run(); err != nil {
			t.Fatalf("%v: %v\n%s", c, err, &r.stderr)
		}
		report := r.report(views.Options{})
		report.wantWarning(c.cause)
		if all := strings.Join(report.Warnings, " "); strings.Contains(all, "limit") || strings.Contains(all, "damaged") {
			t.Errorf("%v: a false cause in: %s", c, all)
		}
		wantCommand(t, 1, c.cause, "diff", whole.folder, r.folder, "-max-calls", "+0%")
		wantCommand(t, 1, c.cause, "report", r.folder, "-golden", filepath.Join(t.TempDir(), "golden"), "-update")
	}
	if data, _ := os.ReadFile(own); len(data) > 0 {
		t.Errorf("the recorder wrote to the program's own file: %.100q", data)
	}
}

func testClockJumps(t *testing.T, program string) {
	if log, _ := os.ReadFile(record(t, program, "arguments").logs()[0]); !bytes.Contains(log, []byte("CLCK")) {
		t.Skip("this machine's cycle counter is not used")
	}
	for ticks, how := range map[string]string{"1000000000000": "ran ahead", "-10000000000": "fell behind", "0": ""} {
		for _, mode := range []string{"trace", "time"} {
			later := map[string]string{"trace": "10", "time": "0"}[mode]
			r := record(t, "INSTRUMENT_MODE="+mode, "INSTRUMENT_LIMIT=64KB", program, "jump", ticks, later)
			report := r.report(views.Options{Raw: true})
			var least, most float64
			_, _ = fmt.Sscan(r.stdout.String(), &least, &most)
			if naps := float64(report.function("nap").Total.Value); naps < least*0.99 || naps > most*1.01 {
				t.Errorf("%s by %s: the naps took %v ns, want %v to %v", mode, ticks, naps, least, most)
			}
			// So small a log has room for few whole stacks, whatever the clock does.
			report.Warnings = slices.DeleteFunc(report.Warnings, func(w string) bool { return strings.Contains(w, "table of stacks is full") })
			if running := report.Usage.CPU().Value; running > 1e9 && report.Processes[0].ThreadClock {
				t.Errorf("%s by %s: the jump counts as %d ns of CPU time", mode, ticks, running)
			}
			p := report.Processes[0]
			if p.Damaged || p.Skewed != (mode == "time" && how != "") || (len(report.Warnings) == 0) != (how == "") {
				t.Errorf("%s by %s: got %+v, %q", mode, ticks, p, report.Warnings)
			}
			report.wantWarning(how)
			if whole := report.function("main").Total.Value; p.Elapsed > 100e9 || mode == "trace" && (whole > p.Elapsed || float64(whole) < least+250e6) {
				t.Errorf("%s by %s: main took %d ns of %d", mode, ticks, whole, p.Elapsed)
			}
		}
	}
}

func testExec(t *testing.T, program string) {
	r := record(t, "INSTRUMENT_RUN=one", "INSTRUMENT_SAMPLE=100", program, "exec")
	wantCommand(t, 0, "", "diff", r.folder, r.folder, "-max-calls", "+0%")

	r = prepareRecording(t, "INSTRUMENT_SAMPLE=100", program, "failed exec")
	_ = r.Run()
	if report := r.report(views.Options{}); report.Processes[0].Ended || report.function("burn").Samples.Value < 10 {
		t.Errorf("after an exec that failed: %+v, and %+v", report.Processes[0], report.function("burn"))
	}

	if got := record(t, "INSTRUMENT_SAMPLE=1000", program, "raw exec").stdout.String(); got != "finished\n" {
		t.Errorf("the next program printed %q", got)
	}
}

func testStubs(t *testing.T, program string) {
	r := record(t, program, "work", "1", "5")
	golden := filepath.Join(t.TempDir(), "golden")
	wantCommand(t, 0, "", "report", r.folder, "-golden", golden, "-update")
	log, _ := os.ReadFile(r.logs()[0])
	// What a kill leaves after the file is created, filled with zeros, and given half a text.
	for i, stub := range [][]byte{nil, make([]byte, 16<<10), append(log[:10:10], make([]byte, 4096-10)...)} {
		path := filepath.Join(r.folder, fmt.Sprintf("p_1.%d.log", i+1))
		if err := os.WriteFile(path, stub, 0o600); err != nil {
			t.Fatal(err)
		}
		wantCommand(t, 1, "its process ended as it started", "report", path)
	}
	wantCommand(t, 0, "p_1.2.log: its process ended as it started", "report", r.folder)
	wantCommand(t, 0, "", "report", r.folder, "-golden", golden)
	wantCommand(t, 0, "", "diff", r.folder, r.folder, "-max-calls", "+0%")

	// A log that has lost its header is no stub.
	clear(log[:432])
	if err := os.WriteFile(filepath.Join(r.folder, "p_2.log"), log, 0o600); err != nil {
		t.Fatal(err)
	}
	wantCommand(t, 1, "p_2.log", "diff", r.folder, r.folder, "-max-calls", "+0%")
}

func testHiddenSampler(t *testing.T, program string) {
	if got := record(t, "INSTRUMENT_SAMPLE=100", program, "leaks").stdout.String(); got != "1 1\n" {
		t.Errorf("leak checks count %q goroutines, want 1 each", got)
	}
}

func testManyProcs(t *testing.T, program string) {
	for _, settings := range []string{
		"GOMAXPROCS=64 INSTRUMENT_LIMIT=64KB INSTRUMENT_MODE=count",
		"GOMAXPROCS=64 INSTRUMENT_LIMIT=64KB",
		"GOMAXPROCS=64 INSTRUMENT_LIMIT=64KB INSTRUMENT_KEEP=last",
		"GOMAXPROCS=1 INSTRUMENT_LIMIT=500KB INSTRUMENT_KEEP=last",
	} {
		report := record(t, append(strings.Fields(settings), program, "crowd", "100")...).report(views.Options{})
		report.wantCalls(map[string]int64{"worker": 640, "leaf": 128_000, "nap": 1})
		if report.Processes[0].Damaged || strings.HasSuffix(settings, "last") && report.function("nap").Lost > 0 {
			t.Errorf("%s: got %q", settings, report.Warnings)
		}
	}
	// Time mode's sums may not fit, and then must not read as zero.
	report := record(t, "GOMAXPROCS=64", "INSTRUMENT_LIMIT=64KB", "INSTRUMENT_MODE=time", program, "crowd", "100").report(views.Options{})
	report.wantCalls(map[string]int64{"worker": 640, "leaf": 128_000, "nap": 1})
	if nap := report.function("nap").Total; !nap.Measured {
		report.wantWarning("totals are missing")
	} else if nap.Value < 19e6 {
		t.Errorf("nap took %d ns", nap.Value)
	}
}

func testMessagePlaces(t *testing.T, program string) {
	var lines []int
	err := record(t, program, "messages").analysis(views.Options{}).Walk(t.Context(), func(s *model.Stamp) error {
		if s.Kind == model.Message && s.Site.File == "recorder/mishaps.go" {
			lines = append(lines, s.Site.Line)
		}
		return nil
	})
	if err != nil || len(lines) != 4 || lines[1] != lines[0]+1 || lines[2] != lines[0] || lines[3] != lines[1] {
		t.Errorf("messages on two adjacent lines are at %v (%v)", lines, err)
	}
}

func testUnfinishedInTimeMode(t *testing.T, program string) {
	for _, raw := range []bool{false, true} {
		report := record(t, "INSTRUMENT_MODE=time", program, "unfinished").report(views.Options{Raw: raw})
		if f := report.function("dive"); f.Calls.Value != 3 || f.Unfinished.Value != 1 || f.Min.Value < 19e6 || f.Avg.Value < f.Min.Value {
			t.Errorf("dive has %+v", f)
		}
		if f := report.function("main"); f.Min.Measured || f.Avg.Measured || f.Total.Value < 38e6 || f.Max != f.Total {
			t.Errorf("main has %+v", f)
		}
	}
}

// The program burns 600 ms in a function with no probe.
func testCPUTimeWithNoOrderlyEnd(t *testing.T, program string) {
	for _, mode := range []string{"trace", "count"} {
		r := prepareRecording(t, "INSTRUMENT_MODE="+mode, program, "spin", "kill")
		_ = r.Run()
		p, used := r.report(views.Options{}).Processes[0], r.ProcessState.UserTime()+r.ProcessState.SystemTime()
		if got := time.Duration(p.UserTime + p.SystemTime); got < used*3/4 || got > used {
			t.Errorf("%s: the log has %v of CPU time, and the kernel %v", mode, got, used)
		}
	}
}

func testDamagedVitals(t *testing.T, program string) {
	r := record(t, program, "preempted", "1", "1000")
	want := r.report(views.Options{}).Processes[0].GC
	log, _ := os.ReadFile(r.logs()[0])
	sums := bytes.Index(log, []byte("VITL")) + int(unsafe.Sizeof(logformat.Record{})+unsafe.Offsetof(logformat.Vitals{}.Collections))
	for copies := range 2 {
		log[sums+copies*int(unsafe.Sizeof(logformat.Collection{}))] ^= 4
		if err := os.WriteFile(r.logs()[0], log, 0o600); err != nil {
			t.Fatal(err)
		}
		if report := r.report(views.Options{}); copies == 1 {
			report.wantWarning("The log is damaged")
		} else if got := report.Processes[0].GC; !reflect.DeepEqual(got, want) {
			t.Errorf("with one copy damaged the sums are %+v, want %+v", got, want)
		}
	}
}
