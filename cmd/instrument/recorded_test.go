//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
)

// buildWithProbes builds a program in testdata with the real command.
func buildWithProbes(t testing.TB, program string, env []string, flags ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), program)
	build := exec.Command("instrument", append(append([]string{"build", "-o", binary}, flags...), ".")...)
	build.Dir, build.Env = filepath.Join("..", "..", "testdata", program), append(os.Environ(), env...)
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

// A recording is one run of an instrumented program.
type recording struct {
	*exec.Cmd
	t              testing.TB
	folder         string
	stdout, stderr bytes.Buffer
}

// prepareRecording takes NAME=value settings, then the command, as a shell would.
func prepareRecording(t testing.TB, words ...string) *recording {
	r := &recording{t: t, folder: t.TempDir()}
	env := append(os.Environ(), "INSTRUMENT_LOG="+filepath.Join(r.folder, "p"))
	for ; strings.Contains(words[0], "=") && !filepath.IsAbs(words[0]); words = words[1:] {
		env = append(env, words[0])
	}
	r.Cmd = exec.CommandContext(t.Context(), words[0], words[1:]...)
	r.Env, r.Stdout, r.Stderr = env, &r.stdout, &r.stderr
	return r
}

// record runs a program that must succeed and say nothing on standard error.
func record(t testing.TB, words ...string) *recording {
	t.Helper()
	r := prepareRecording(t, words...)
	if err := r.Run(); err != nil || r.stderr.Len() > 0 {
		t.Fatalf("%v: %v\n%s", words, err, &r.stderr)
	}
	return r
}

func (r *recording) logs() []string {
	paths, _ := filepath.Glob(filepath.Join(r.folder, "*"))
	return paths
}

func (r *recording) logSize() int64 {
	r.t.Helper()
	info, err := os.Stat(r.logs()[0])
	if err != nil {
		r.t.Fatal(err)
	}
	return info.Size()
}

func (r *recording) analysis(options views.Options) *engine.Analysis {
	r.t.Helper()
	logs, err := logs.Open(r.folder)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = logs.Close() })
	analysis, err := engine.New(logs, options)
	if err != nil {
		r.t.Fatal(err)
	}
	return analysis
}

// A checkedReport is a report, with ways to check it.
type checkedReport struct {
	*model.Report
	t testing.TB
}

func (r *recording) report(options views.Options) checkedReport {
	r.t.Helper()
	report, err := r.analysis(options).Report(r.t.Context(), model.Goroutines|model.Edges|model.Hangs)
	if err != nil {
		r.t.Fatal(err)
	}
	return checkedReport{report, r.t}
}

func (r checkedReport) function(name string) model.Figures {
	for _, f := range r.Functions {
		if strings.TrimPrefix(f.Name, "main.") == name {
			return f.Figures
		}
	}
	return model.Figures{}
}

func (r checkedReport) wantCalls(want map[string]int64) {
	r.t.Helper()
	for name, calls := range want {
		if got := r.function(name).Calls.Value; got != calls {
			r.t.Errorf("%s has %d calls, want %d", name, got, calls)
		}
	}
}

// wantOpen takes each goroutine's open calls as "main dive dive", in order of goroutine id.
func (r checkedReport) wantOpen(want ...string) {
	r.t.Helper()
	var got []string
	for _, stack := range r.Open {
		var names []string
		for _, call := range stack.Calls {
			names = append(names, strings.TrimPrefix(call.Name, "main."))
		}
		if stack.Panicked {
			names = append(names, "(panic)")
		}
		got = append(got, strings.Join(names, " "))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		r.t.Errorf("open calls are %q, want %q", got, want)
	}
}

func (r checkedReport) wantWarning(part string) {
	r.t.Helper()
	if all := strings.Join(r.Warnings, "\n"); !strings.Contains(all, part) {
		r.t.Errorf("no warning has %q:\n%s", part, all)
	}
}

// warningsButTheSlowPath is for tests that also run with an unknown layout.
func (r checkedReport) warningsButTheSlowPath() []string {
	return slices.DeleteFunc(slices.Clone(r.Warnings), func(w string) bool {
		return strings.Contains(r.t.Name(), "unknown_layout") && strings.HasPrefix(w, "Every probe took the slow path")
	})
}
