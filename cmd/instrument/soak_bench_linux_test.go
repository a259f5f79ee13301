package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
)

var (
	soakCalls    = flag.Float64("soak-calls", 1e9, "how many calls BenchmarkTargetSoak records")
	soakCommands = flag.Int("soak-commands", 200, "how many ctl commands it gives; a tenth as many requests are slow")
)

// A soak is testdata/soak while it runs, and what its log must hold.
type soak struct {
	*recording
	b       *testing.B
	orders  io.Writer
	answers *bufio.Reader

	paused         bool
	steps, planted int64
}

// Target: a billion calls in a log of 64 MB, with 20 slow requests, 200 random commands and
// a SIGKILL. Every slow request is explained, counts are exact, and memory is flat.
func BenchmarkTargetSoak(b *testing.B) {
	const stepsPerRequest = 2000
	s := startSoak(b)
	random := rand.New(rand.NewPCG(1, 16))
	var early float64
	for i := range *soakCommands {
		requests := int(max(*soakCalls-float64(s.steps), 0))/stepsPerRequest/(*soakCommands-i) + 1
		command := []string{"status", "pause", "resume", "narrow", "widen", "snapshot"}[random.IntN(6)]
		// The counted requests rest while a pause begins or ends, so that their number is known. Others go on.
		if command == "pause" || command == "resume" {
			s.control(command)
		}
		slow := i%10 == 0
		if s.paused && (slow || i == *soakCommands-1) {
			s.control("resume")
		} else if s.paused {
			requests = 10
		}
		steps, planted := s.steps, s.planted
		fmt.Fprintln(s.orders, requests, slow)
		if command != "pause" && command != "resume" {
			s.control(command)
		}
		if s.await(slow); command == "snapshot" {
			s.check(s.snapshot(), [2]int64{steps, s.steps}, [2]int64{planted, s.planted})
		}
		if i == *soakCommands/10 {
			early = s.ownMegabytes()
		}
	}
	late := s.ownMegabytes()
	_ = s.Process.Kill()
	_ = s.Wait()
	explained := s.check(s.logs()[0], [2]int64{s.steps, s.steps}, [2]int64{s.planted, s.planted})
	if s.stderr.Len() > 0 || s.logSize() > 64e6 || late > early+5 {
		b.Errorf("the log has %d bytes, and memory went from %.1f to %.1f MB\n%s", s.logSize(), early, late, &s.stderr)
	}
	b.ReportMetric(float64(s.steps), "calls")
	b.ReportMetric(float64(explained), "slow-requests-explained")
	b.ReportMetric(late-early, "MB-grown")
}

func startSoak(b *testing.B) *soak {
	s := &soak{b: b, recording: prepareRecording(b, "INSTRUMENT_KEEP=slow", "INSTRUMENT_LIMIT=64MB", "GOMAXPROCS=2", buildWithProbes(b, "soak", nil))}
	s.Stdout = nil
	s.orders, _ = s.StdinPipe()
	stdout, _ := s.StdoutPipe()
	if err := s.Start(); err != nil {
		b.Fatal(err)
	}
	s.answers = bufio.NewReader(stdout)
	if line, err := s.answers.ReadString('\n'); line != "ready\n" {
		b.Fatalf("got %q, %v", line, err)
	}
	b.ResetTimer()
	return s
}

func (s *soak) snapshot() string { return filepath.Join(filepath.Dir(s.Path), "snapshot.log") }

func (s *soak) control(command string) {
	args := []string{command}
	switch command {
	case "pause", "resume":
		s.paused = command == "pause"
	case "narrow":
		args = []string{"select", "../../testdata/soak/narrow.sel"}
	case "widen":
		args = []string{"select", "../../testdata/soak/instrument.sel"}
	case "snapshot":
		args = append(args, "-o", s.snapshot())
	}
	if out, err := exec.Command("instrument", append([]string{"ctl", s.folder}, args...)...).CombinedOutput(); err != nil {
		s.b.Fatalf("%s: %v\n%s", command, err, out)
	}
}

func (s *soak) await(slow bool) {
	var steps int64
	if _, err := fmt.Fscanln(s.answers, &steps); err != nil {
		s.b.Fatalf("%v\n%s", err, &s.stderr)
	}
	if !s.paused {
		s.steps += steps
	}
	if slow {
		s.planted++
	}
}

// ownMegabytes is the resident memory that no file backs.
func (s *soak) ownMegabytes() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	var kilobytes float64
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		s.b.Fatal(err)
	}
	return kilobytes / 1000
}

// check takes the least and the most steps and slow requests that a log must hold. It
// returns how many requests have the whole of compact's sleep on their critical path.
func (s *soak) check(path string, steps, planted [2]int64) (explained int64) {
	logs, err := logs.Open(path)
	if err != nil {
		s.b.Fatal(err)
	}
	defer logs.Close()
	report := func(options views.Options) checkedReport {
		analysis, err := engine.New(logs, options)
		if err != nil {
			s.b.Fatal(err)
		}
		result, err := analysis.Compute(s.b.Context(), engine.Request{Layout: &views.Layout{}})
		if err != nil {
			s.b.Fatal(err)
		}
		return checkedReport{result.Report, s.b}
	}
	totals := report(views.Options{Views: []string{"functions"}})
	if got := totals.function("step").Calls.Value; got < steps[0] || got > steps[1] || totals.Processes[0].Damaged {
		s.b.Errorf("%s has %d calls of step, want %d: %q", path, got, steps, totals.Warnings)
	}
	if planted[0] == 0 {
		return 0
	}
	paths := report(views.Options{Views: []string{"path"}, Slowest: 60, Filter: calls.Filter{Roots: []string{"serve"}}})
	for _, call := range paths.Path.Slowest {
		if slices.ContainsFunc(call.Steps, func(p model.PathPiece) bool {
			return p.Name == "main.compact" && p.State == "sleep" && p.Time > 999e6
		}) {
			explained++
		}
	}
	if explained < planted[0] || explained > planted[1] {
		s.b.Errorf("%s explains %d slow requests, want %d: %q", path, explained, planted, paths.Warnings)
	}
	return explained
}
