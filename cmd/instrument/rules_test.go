package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/judge/advise"
)

// succeed runs a command in a folder, and returns its output.
func succeed(t testing.TB, dir string, words ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", words, err, &stderr)
	}
	return out
}

func adviceIn(t *testing.T, dir string, args ...string) []advise.Advice {
	t.Helper()
	var result advise.Result
	out := succeed(t, dir, append([]string{"instrument", "advise", "-format", "json", "-command-line"}, args...)...)
	if err := json.Unmarshal(out, &result); err != nil || len(result.Warnings) > 0 {
		t.Fatal(err, result.Warnings)
	}
	return result.Advice
}

func measurementOf(t *testing.T, a advise.Advice) []string {
	t.Helper()
	words, err := shellquote.Split(a.Measurement)
	if err != nil || len(words) < 2 || words[0] != "instrument" {
		t.Fatalf("the next measurement is no command: %+v", a)
	}
	return words
}

// Package advise tests each rule's thresholds on logs written by hand. Real runs are held only to
// verdicts that no load on the machine can change, and whatever command they lead to must work.
func TestAdviceOnRealRuns(t *testing.T) {
	t.Parallel()
	module := copyOf(t, "advice")
	program := filepath.Join(t.TempDir(), "advice.exe")
	succeed(t, module, "instrument", "build", "-system", "-o", program, ".")
	for name, says := range map[string]string{
		"idle": "", "garbage": "main.garbage (programs.go:",
		"tiny-calls": "", "computing": "", "byte-writes": "", "query-per-item": "", "rare-slow-requests": "", "uneven-split": "", "shared-lock": "",
	} {
		t.Run(name, func(t *testing.T) {
			logs := t.TempDir()
			succeed(t, module, program, name, "-env:INSTRUMENT_LOG="+filepath.Join(logs, "run"))
			var all string
			for _, a := range adviceIn(t, module, logs) {
				all += a.Description + "\n" + a.Improvement + "\n"
				if words := measurementOf(t, a); words[1] != "run" {
					succeed(t, module, words...)
				}
			}
			if !strings.Contains(all, says) || name == "idle" && strings.Contains(all, "main.worker") {
				t.Errorf("got\n%s", all)
			}
		})
	}
}

const commandRules = `
def rule_commands(run):
    for n, log, selectors in run.each("n", "LOG", "SELECTOR_FILES"):
        advice(3, "general", "again", measurement = run.rerun(n, "-mode", "count"))
        advice(2, "general", "report", measurement = command("report", log, "-view", "states"))
        advice(1, "general", "tune", measurement = command("tune", log, "-select", selectors[0]))
`

func TestAdvisedCommandsWorkAsPrinted(t *testing.T) {
	t.Parallel()
	module := copyOf(t, "advice")
	inside, outside := filepath.Join(module, "a folder"), t.TempDir()
	rules := filepath.Join(outside, "commands.star")
	if err := errors.Join(os.Mkdir(inside, 0o777), os.WriteFile(rules, []byte(commandRules), 0o666),
		os.WriteFile(filepath.Join(outside, "mine.sel"), []byte("main.query*\n"), 0o666)); err != nil {
		t.Fatal(err)
	}
	for dir, flags := range map[string][]string{
		inside:  {".."},
		outside: {"-C", module, "main.go", "programs.go", "-select", filepath.Join(outside, "mine.sel")},
	} {
		succeed(t, dir, slices.Concat([]string{"instrument", "run"}, flags, []string{"--", "query-per-item"})...)
		list := adviceIn(t, dir, "-builtin=false", "-rules", rules)
		if len(list) != 3 {
			t.Fatalf("got %+v", list)
		}
		// The one that records again comes first, and must leave the others their log.
		for _, a := range list {
			succeed(t, dir, measurementOf(t, a)...)
		}
		if out := succeed(t, dir, "instrument", "report"); !regexp.MustCompile(`(?s)mode count.* 40 .*main\.query`).Match(out) {
			t.Errorf("%s led to\n%s", list[0].Measurement, out)
		}
	}

	succeed(t, inside, "instrument", "run", "..", "-limit", "2MB", "--", "tiny-calls")
	isLoss := func(a advise.Advice) bool { return a.Rule == "events_lost" }
	list := adviceIn(t, inside)
	if !slices.ContainsFunc(list, isLoss) {
		t.Fatalf("got %+v", list)
	}
	succeed(t, inside, measurementOf(t, list[slices.IndexFunc(list, isLoss)])...)
	if list = adviceIn(t, inside); slices.ContainsFunc(list, isLoss) {
		t.Errorf("the advised limit still loses events: %+v", list)
	}
}

// Only running time may be taken out as the probes' cost, and no more goroutines can
// run at once than there are Ps. That bound holds under any load, and waits written off would pass it.
func TestWaitsAreNotProbeCost(t *testing.T) {
	t.Parallel()
	const procs = 4 // as the program sets them
	module := copyOf(t, "advice")
	for _, hooks := range []string{"-hooks=true", "-hooks=false"} {
		program := filepath.Join(t.TempDir(), "advice.exe")
		succeed(t, module, "instrument", "build", hooks, "-o", program, ".")
		for _, mode := range []string{"trace", "time"} {
			logs := t.TempDir()
			succeed(t, module, program, "crowd", "-env:INSTRUMENT_MODE="+mode, "-env:INSTRUMENT_LOG="+filepath.Join(logs, "run"))
			var net, raw model.Report
			if err := errors.Join(json.Unmarshal(succeed(t, module, "instrument", "report", logs, "-format", "json"), &net),
				json.Unmarshal(succeed(t, module, "instrument", "report", logs, "-format", "json", "-raw"), &raw)); err != nil {
				t.Fatal(err)
			}
			if taken, most := raw.Traced.Value-net.Traced.Value, procs*raw.Elapsed(); taken <= 0 || taken > most {
				t.Errorf("%s, %s mode: %v was taken out, and at most %v can have been running", hooks, mode, time.Duration(taken), time.Duration(most))
			}
		}
	}
}

// copyOf returns a copy of a module in testdata, so that nothing is written to the checkout.
func copyOf(t testing.TB, name string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("../../testdata", name))); err != nil {
		t.Fatal(err)
	}
	return dir
}
