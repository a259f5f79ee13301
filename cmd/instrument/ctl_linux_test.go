package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/logformat"
)

// A steered is a running testdata/steered.
type steered struct {
	*recording
	input   io.WriteCloser
	answers *bufio.Reader
}

func steer(t *testing.T, words ...string) *steered {
	t.Helper()
	s := &steered{recording: prepareRecording(t, words...)}
	s.Stdout = nil
	s.input, _ = s.StdinPipe()
	answers, _ := s.StdoutPipe()
	s.answers = bufio.NewReader(answers)
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.kill)
	s.do("nothing", 0)
	return s
}

func (s *steered) do(command string, n int) {
	s.t.Helper()
	fmt.Fprintln(s.input, command, n)
	if _, err := s.answers.ReadString('\n'); err != nil {
		s.t.Fatalf("%s: %v\n%s", command, err, &s.stderr)
	}
}

func (s *steered) end() checkedReport {
	s.t.Helper()
	s.input.Close()
	if err := s.Wait(); err != nil || s.stderr.Len() > 0 {
		s.t.Fatalf("%v\n%s", err, &s.stderr)
	}
	return s.report(views.Options{})
}

func (s *steered) kill() {
	_ = s.Process.Kill()
	_ = s.Wait()
}

func (s *steered) ctl(want string, args ...string) {
	s.t.Helper()
	wantOutcome(s.t, 0, want, append([]string{"ctl", s.logs()[0]}, args...)...)
}

// wantOutcome runs the command, and checks its status and a part of what it prints.
func wantOutcome(t testing.TB, status int, want string, args ...string) (output string) {
	t.Helper()
	cmd := exec.Command("instrument", args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), want) {
		t.Fatalf("%v: %v, want status %d and %q in:\n%s", args, cmd.ProcessState, status, want, out)
	}
	return string(out)
}

func selectorFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "live.sel")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func (r checkedReport) wantThrottled(want map[string]string) {
	r.t.Helper()
	for _, f := range r.Functions {
		if name := strings.TrimPrefix(f.Name, "main."); f.Throttled != want[name] {
			r.t.Errorf("%s is throttled %q, want %q", name, f.Throttled, want[name])
		}
	}
}

func TestSteering(t *testing.T) {
	t.Parallel()
	program := buildWithProbes(t, "steered", nil, "-budget", "10%")
	for _, mode := range countingModes {
		t.Run("pause and select/"+mode, func(t *testing.T) { testPauseAndSelect(t, program, mode) })
		t.Run("budget/"+mode, func(t *testing.T) { testBudget(t, program, mode) })
	}
	for name, test := range map[string]func(*testing.T, string){
		"start paused": testStartPaused, "states": testStatesAcrossPause, "snapshots": testSnapshots,
		"refusals": testControlRefusals, "counted": testCountedCalls, "incidents": testIncidents, "blame": testBlame,
	} {
		t.Run(name, func(t *testing.T) { test(t, program) })
	}
}

func testPauseAndSelect(t *testing.T, program, mode string) {
	s := steer(t, "INSTRUMENT_MODE="+mode, "INSTRUMENT_BUDGET=off", program)
	s.do("work", 1)
	s.do("hold", 0)
	s.ctl("paused for", "pause")
	s.do("work", 10)
	s.do("release", 0) // ends a call that began before the pause
	s.do("hold", 0)    // and this one is never recorded
	s.ctl(": recording", "resume")
	s.do("release", 0)
	s.do("work", 100)
	s.ctl("live.sel:3:1: warning", "select", selectorFile(t, "work\nparse\nabsent\n"))
	s.do("work", 1000)
	s.do("late", 0) // has not been called yet, so the log has no site for it
	s.ctl("selected", "select", selectorFile(t, "*\n!parse\n"))
	s.do("work", 10000)
	s.do("late", 0)
	s.ctl("selected", "select", "-all")
	s.do("work", 20)
	r := s.end()
	r.wantCalls(map[string]int64{"work": 5, "parse": 1121, "store": 10121, "late": 1, "hold": 1})
	r.wantWarning("Recording was paused from")
	if f := r.function("hold"); f.Unfinished.Value != 0 || f.Partial != 0 {
		t.Errorf("the call that was open across the pause is not whole: %+v", f)
	}
	for _, f := range r.Functions {
		if (f.Throttled == "") != (f.Name == "main.work") {
			t.Errorf("%s is throttled %q", f.Name, f.Throttled)
		}
	}
	wantOutcome(t, 1, "was paused, so its counts are lower bounds", "report", s.folder, "-golden", filepath.Join(t.TempDir(), "g"), "-update")
	wantOutcome(t, 1, "was paused, so its counts are lower bounds", "diff", s.folder, s.folder, "-max-calls", "+0%")
}

func testStartPaused(t *testing.T, program string) {
	s := steer(t, "INSTRUMENT_START=paused", program)
	s.do("work", 5)
	s.do("chatter", 20000)
	if size := s.logSize(); size > 100<<10 {
		t.Errorf("the log has grown to %d bytes", size)
	}
	wantOutcome(t, 0, "paused for", "ctl", s.folder, "status")
	wantOutcome(t, 0, "No call was recorded", "report", s.folder)
	// As from a shell's wildcard: the log of a process that has ended, and a link to this one's.
	links := t.TempDir()
	if err := os.Symlink(s.logs()[0], filepath.Join(links, "link.log")); err != nil {
		t.Fatal(err)
	}
	wantOutcome(t, 0, "link.log: recording", "ctl", record(t, program).logs()[0], links, "resume")
	s.do("work", 3)
	s.end().wantCalls(map[string]int64{"main": 0, "work": 1, "parse": 3, "chatter": 0})
}

func testStatesAcrossPause(t *testing.T, program string) {
	const length = 100 * time.Millisecond
	for _, ending := range []string{"resume", "kill"} {
		s := steer(t, program)
		s.do("hold", 0)
		s.ctl("paused", "pause")
		s.do("nothing", 0)
		before := s.logSize()
		s.do("chatter", 20000)
		time.Sleep(length)
		s.do("chatter", 1)
		if grown := s.logSize() - before; grown > 200<<10 { // one more lane's buffer
			t.Errorf("the paused log grew by %d bytes", grown)
		}
		var r checkedReport
		if ending == "kill" {
			s.kill()
			r = s.report(views.Options{})
		} else {
			s.ctl("recording", "resume")
			s.do("release", 0)
			r = s.end()
		}
		// One wait spans the pause. The main goroutine's were not recorded, and must not pass for running.
		if got := r.function("hold").States.Time[model.Channel]; got < int64(length) {
			t.Errorf("%s: hold waited %v for its channel", ending, time.Duration(got))
		}
		if got := r.function("main").States.Time[model.Other]; got < int64(length)*9/10 || r.Unknown < got {
			t.Errorf("%s: main has states %v, and %v are unknown", ending, r.function("main").States.Time, time.Duration(r.Unknown))
		}
	}
}

func testSnapshots(t *testing.T, program string) {
	for _, setting := range []string{"INSTRUMENT_KEEP=last", "INSTRUMENT_MODE=time"} {
		s := steer(t, setting, "INSTRUMENT_LIMIT=8MB", "INSTRUMENT_BUDGET=off", program)
		s.do("work", 7)
		s.do("busy", 3)
		copied := &recording{t: t, folder: t.TempDir()}
		path := filepath.Join(copied.folder, "copy.log")
		for range 3 {
			s.ctl("a snapshot of process", "snapshot", "-o", path)
			r := copied.report(views.Options{})
			r.wantCalls(map[string]int64{"parse": 7})
			r.wantWarning("is a snapshot")
			if p := r.Processes[0]; p.Damaged || p.PauseCount > 0 || !p.Truncated && r.function("busy").Partial+r.function("outer").Partial > 0 {
				t.Errorf("%s: the snapshot is not whole: %q", setting, r.Warnings)
			}
		}
		if got := wantOutcome(t, 0, "is a snapshot", "report", path); strings.Contains(got, "crashed") {
			t.Errorf("%s: the report on a snapshot suggests a crash:\n%s", setting, got)
		}
		wantOutcome(t, 1, "went on after this snapshot", "diff", path, path, "-max-calls", "+0%")
		wantOutcome(t, 1, "this is a snapshot", "ctl", path, "pause")
		wantOutcome(t, 1, "will not be overwritten", "ctl", s.folder, "snapshot", "-o", s.logs()[0])
		s.kill()
	}
}

func testControlRefusals(t *testing.T, program string) {
	s := steer(t, program)
	log := s.logs()[0]
	wantOutcome(t, 1, "takes none of the", "ctl", log, "select", selectorFile(t, "absent\n"))
	wantOutcome(t, 1, "live.sel:2:", "ctl", log, "select", selectorFile(t, "work\n  nonsense\n"))
	wantOutcome(t, 1, "live.sel:1:1: file needs the program's source", "ctl", log, "select", selectorFile(t, "file main.go\n"))
	wantOutcome(t, 2, `did you mean "pause"`, "ctl", log, "pasue")
	wantOutcome(t, 2, "the log comes first", "ctl", "pause", log)
	wantOutcome(t, 2, "either a selector file or -all", "ctl", log, "select")
	wantOutcome(t, 2, "snapshot needs -o", "ctl", log, "snapshot")
	copied := filepath.Join(t.TempDir(), "copy.log")
	if data, _ := os.ReadFile(log); os.WriteFile(copied, data, 0o600) != nil {
		t.Fatal("cannot copy the log")
	}
	wantOutcome(t, 1, "a copy of its log", "ctl", copied, "pause")
	moveToAnotherKernel(t, log)
	wantOutcome(t, 1, "runs on another machine", "ctl", log, "pause")
	s.kill()
	wantOutcome(t, 1, "began on another machine", "ctl", log, "status")
	moveToAnotherKernel(t, log) // and back
	wantOutcome(t, 1, "has died", "ctl", log, "status")
	wantOutcome(t, 1, "no live process to control: the folder holds 1 log", "ctl", s.folder, "pause")
	wantOutcome(t, 1, "has ended", "ctl", record(t, program).logs()[0], "pause")
	wantOutcome(t, 1, "not an instrument log", "ctl", "ctl.go", "status")
	released, _ := filepath.Glob("../../testdata/logs/*1*/*.log")
	wantOutcome(t, 1, "has format 1", "ctl", released[0], "pause")
}

func testBudget(t *testing.T, program, mode string) {
	const calls = 5_000_000
	s := steer(t, "INSTRUMENT_MODE="+mode, "INSTRUMENT_BUDGET=0.1%", program)
	s.do("work", 3)
	s.do("hot", calls)
	s.do("named", 50_000)
	s.ctl("0 lowered to counting, 2 to off", "status")
	r := s.end()
	r.wantCalls(map[string]int64{"hot": 1, "named": 50_000, "awaited": 50_000, "parse": 3, "tiny": 0, "tinyNamed": 3})
	r.wantThrottled(map[string]string{"leaf": "off", "warm": "off"})
	r.wantWarning("budget of 0.1%")
	if got := r.function("leaf").Calls.Value; got == 0 || got >= calls {
		t.Errorf("leaf has %d calls", got)
	}
	wantOutcome(t, 0, `"throttled":"off"`, "report", s.folder, "-format", "json")
	wantOutcome(t, 0, "throttled: off", "report", s.folder, "-view", "packages")
	wantOutcome(t, 0, "# main.leaf has partial figures", "report", s.folder, "-format", "bench")
	wantOutcome(t, 0, "# the run's budget switched it off", "tune", s.folder, "-select", selectorFile(t, "*\n"))
	if mode == "trace" {
		wantOutcome(t, 0, "leaf [throttled: off]", "report", s.folder, "-view", "callers", "-root", "hot")
		// Without its probes' time, leaf can have so small a share on a busy machine that its row is left out.
		wantOutcome(t, 0, "leaf [throttled: off]", "report", s.folder, "-view", "path", "-root", "hot", "-raw")
	}
	wantOutcome(t, 1, "lower bounds", "report", s.folder, "-golden", filepath.Join(t.TempDir(), "g"), "-update")
	wantOutcome(t, 1, "whose count is a lower bound", "diff", s.folder, s.folder, "-max-calls", "+0%")
	wantOutcome(t, 0, "PASS", "diff", s.folder, s.folder, "-max-calls", "+0%", "-match", "main.named")
}

// testCountedCalls has a budget that counting fits, and timing does not.
func testCountedCalls(t *testing.T, program string) {
	for _, mode := range []string{"trace", "time"} {
		s := steer(t, "INSTRUMENT_MODE="+mode, "INSTRUMENT_BUDGET=100%", program)
		s.do("hot", 2_000_000)
		r := s.end()
		for _, f := range r.Functions {
			want := map[string]int64{"main.leaf": 2_000_000, "main.warm": 200_000}[f.Name]
			if want > 0 && f.Throttled != "off" && f.Calls.Value != want || f.Throttled == "counted" && (f.Lost == 0 || f.Outermost+f.Lost != want) {
				t.Errorf("%s: %s is throttled %q with %+v", mode, f.Name, f.Throttled, f.Figures)
			}
		}
		if p := r.Processes[0]; p.Lowered == 0 || p.Truncated || p.LostCalls > 0 {
			t.Errorf("%s: %+v", mode, p)
		}
	}
}

// moveToAnotherKernel changes the kernel's identity in the log's first record.
func moveToAnotherKernel(t *testing.T, log string) {
	const size = int(unsafe.Sizeof(logformat.Record{}))
	data, err := os.ReadFile(log)
	must(t, err)
	at := bytes.Index(data, []byte("home")) - int(unsafe.Offsetof(logformat.Record{}.Tag))
	head := (*logformat.Record)(unsafe.Pointer(&data[at]))
	payload := data[at+size:][:head.Size]
	payload[bytes.Index(payload, []byte(logformat.HomeLock+"="))+len(logformat.HomeLock)+1] ^= 1
	head.Check = head.Sum(payload)
	file, err := os.OpenFile(log, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	_, err = file.WriteAt(data[at:][:size+len(payload)], int64(at))
	must(t, err)
}

func testBlame(t *testing.T, program string) {
	s := steer(t, "INSTRUMENT_BUDGET=0.1%", program)
	s.do("work", 3)
	s.do("hot", 5_000_000)
	s.ctl("2 to off", "select", selectorFile(t, "*\n!parse\n!store\n"))
	s.end().wantWarning("budget of 0.1%, 2 functions stopped")
}
