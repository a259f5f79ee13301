package main

import (
	"bufio"
	"bytes"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
)

// The times here are lower bounds, which no load on the machine can break.
func TestStates(t *testing.T) {
	t.Parallel()
	program := buildWithProbes(t, "states", nil)
	for _, mode := range []string{"trace", "time"} {
		t.Run(mode, func(t *testing.T) {
			testKnownStates(t, record(t, "INSTRUMENT_MODE="+mode, program).report(views.Options{}))
		})
		t.Run(mode+"/hung", func(t *testing.T) { testHungStates(t, prepareRecording(t, "INSTRUMENT_MODE="+mode, program, "hang")) })
	}
}

func testKnownStates(t *testing.T, report checkedReport) {
	for name, state := range map[string]model.State{"sleep": model.Sleep, "pull": model.Sync, "collect": model.GC} {
		if f := report.function(name); f.States.Time[state] == 0 || state != model.GC && f.Self.Value < 20e6 {
			t.Errorf("%s should be in the state %s: %+v", name, state, f)
		}
	}
	rows := []model.Figures{report.Packages[0].Figures, report.Owners[0].Figures}
	for _, f := range report.Functions {
		rows = append(rows, f.Figures)
	}
	for _, f := range rows {
		if !f.Allocs.Measured || f.CPU().Value+f.Wait().Value != f.Self.Value || slices.Min(f.States.Time[:]) < 0 {
			t.Errorf("the states do not add up: %+v", f)
		}
	}
	for name, want := range map[string][4]int64{
		"allocateTree": {15, 15 * 64, 15, 15 * 64}, "allocateNothing": {}, "allocateScene": {0, 0, 1016, 15*64 + 1000<<10 + 8<<20},
	} {
		if f := report.function(name); want != [4]int64{f.SelfAllocs.Value, f.SelfBytes.Value, f.Allocs.Value, f.Bytes.Value} {
			t.Errorf("%s has %+v, want %v", name, f.Usage, want)
		}
	}
	if gc := report.Processes[0].GC; gc.Cycles < 2 || gc.Pauses < 2*gc.Cycles {
		t.Errorf("got %+v", gc)
	}
}

func testHungStates(t *testing.T, r *recording) {
	r.Stdout = nil
	stdout, err := r.StdoutPipe()
	must(t, err)
	must(t, r.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	must(t, err)
	// waited returns for how long main has waited, or 0 if a goroutine has yet to get to its wait.
	waited := func(live bool) time.Duration {
		report := r.report(views.Options{})
		if report.Processes[0].Live != live {
			t.Fatalf("got %+v", report.Processes[0])
		}
		states := map[string]model.Activity{}
		for _, stack := range report.Open {
			states[stack.Calls[len(stack.Calls)-1].Name+" "+stack.State] = stack.Activity
		}
		if !states["main.lock lock"].For.Measured || !states["main.hangScene.func1 sleep"].For.Measured {
			return 0
		}
		return time.Duration(states["main.receive channel"].For.Value)
	}
	const pause = 300 * time.Millisecond
	for deadline := time.Now().Add(time.Minute); waited(true) == 0; time.Sleep(pause / 10) {
		if time.Now().After(deadline) {
			t.Fatalf("got %+v", r.report(views.Options{}).Open)
		}
	}
	must(t, r.Process.Signal(syscall.SIGSTOP))
	before := waited(true)
	time.Sleep(pause)
	if after := waited(true); after < before+pause*9/10 {
		t.Errorf("the wait of a stopped process went from %v to %v", before, after)
	}
	must(t, r.Process.Kill())
	_ = r.Wait() // it was killed
	if first := waited(false); first == 0 || first != waited(false) {
		t.Errorf("the wait of a killed process is %v, and then %v", first, waited(false))
	}
	out, err := exec.Command("instrument", "report", "-view", "open", r.folder).Output()
	must(t, err)
	if !regexp.MustCompile(`\(main\): in state channel for \d`).Match(out) || !bytes.Contains(out, []byte("in state lock for")) {
		t.Errorf("got\n%s", out)
	}
}
