package main

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/instrument/instrument/analyze/advise"
)

// The arguments for testdata/advice that must trigger each built-in rule, and that must not.
var ruleCases = map[string]struct{ trigger, says, innocent string }{
	"probe_overhead":       {"tiny-calls", "main.add", "long-calls"},
	"system_dominant":      {"waiting", "time.Sleep", "computing"},
	"application_dominant": {"computing", "main.computing", "waiting"},
	"small_io":             {"byte-writes", "300,000 calls of os.(*File).Write, most of them from main.writeBytes", "buffered-writes"},
	"call_per_item":        {"query-per-item", "main.queryPerItem calls main.query once per item: 40 times", "batched-query"},
	"latency_tail":         {"rare-slow-requests", "main.serve has", "even-requests"},
	"slow_initialization":  {"eager-table", "main.table", "lazy-table"},
	"never_returned":       {"leaked-worker", "main.worker never returned", "joined-worker"},
	"unbalanced_workers":   {"uneven-split", "The 4 workers that run main.process", "even-split"},
	"events_lost":          {"tiny-calls -env:INSTRUMENT_LIMIT=2MB", "of 1,000,00", "tiny-calls"},
	"unselected_time":      {"hidden-work", "main.hiddenWork", "divided-work"},
	"lock_contention":      {"shared-lock", "mostly in main.update", "own-locks"},
}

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

func TestBuiltInRules(t *testing.T) {
	module := copyOf(t, "advice")
	program := filepath.Join(t.TempDir(), "advice.exe")
	succeed(t, module, "instrument", "build", "-system", "-o", program, ".")
	find := func(t *testing.T, rule, args string) *advise.Advice {
		logs := t.TempDir()
		succeed(t, module, slices.Concat([]string{program}, strings.Fields(args), []string{"-env:INSTRUMENT_LOG=" + filepath.Join(logs, "run")})...)
		var result advise.Result
		if err := json.Unmarshal(succeed(t, module, "instrument", "advise", logs, "-format", "json"), &result); err != nil || len(result.Warnings) > 0 {
			t.Fatal(err, result.Warnings)
		}
		if i := slices.IndexFunc(result.Advice, func(a advise.Advice) bool { return a.Rule == rule }); i >= 0 {
			return &result.Advice[i]
		}
		return nil
	}
	for _, source := range advise.BuiltIn() {
		rule := strings.TrimSuffix(filepath.Base(source.Name), ".star")
		t.Run(rule, func(t *testing.T) {
			c, ok := ruleCases[rule]
			if !ok {
				t.Fatal("the rule has no programs")
			}
			if a := find(t, rule, c.innocent); a != nil {
				t.Errorf("%s triggers it: %+v", c.innocent, a)
			}
			a := find(t, rule, c.trigger)
			if a == nil || !strings.Contains(a.Description+a.Explanation, c.says) || a.Explanation == "" || a.Improvement == "" {
				t.Fatalf("%s: got %+v, want advice with %q", c.trigger, a, c.says)
			}
			next, err := shellquote.Split(a.Measurement)
			if err != nil || len(next) < 2 || next[0] != "instrument" {
				t.Fatalf("the next measurement is no command: %q", a.Measurement)
			}
			// Each run takes a build, so only the one whose outcome can be checked is made.
			if rule == "events_lost" {
				logs := t.TempDir()
				succeed(t, module, slices.Insert(next, 2, "-log", filepath.Join(logs, "run"))...)
				if out := succeed(t, module, "instrument", "advise", logs); bytes.Contains(out, []byte("Events were lost")) {
					t.Errorf("%s still loses events:\n%s", a.Measurement, out)
				}
			} else if next[1] != "run" {
				succeed(t, module, next...)
			}
		})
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
