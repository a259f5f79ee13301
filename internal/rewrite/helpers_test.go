package rewrite_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/rewrite"
	"github.com/instrument/instrument/internal/selectors"
)

const everything = "*\n    closures\n"

func selection(text string) rewrite.Selection {
	return rewrite.Selection{Sources: []selectors.Source{{Name: "test.sel", Text: text}}}
}

// module writes files, given as names and contents in turn, to a new module.
func module(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, append([]string{"go.mod", "module example.com/m\n\ngo 1.24\n"}, files...)...)
	return dir
}

func write(t testing.TB, dir string, files ...string) {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(files[i+1]), 0o666))
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func plan(t testing.TB, config rewrite.Config, chosen rewrite.Selection) *rewrite.Plan {
	t.Helper()
	program, err := rewrite.Load(t.Context(), config)
	check(t, err)
	made, err := program.Plan(t.Context(), chosen)
	check(t, err)
	return made
}

// goWithProbes runs go build or go test with probes, and returns what it printed.
func goWithProbes(t testing.TB, verb rewrite.Verb, dir string, chosen rewrite.Selection, args ...string) string {
	t.Helper()
	builder, err := plan(t, rewrite.Config{Dir: dir, Verb: verb, Args: args, Hooks: rewrite.UsualHooks}, chosen).Open(t.Context(), "")
	check(t, err)
	out, err := builder.Command(t.Context(), nil).CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", verb, err, out)
	}
	check(t, builder.Close())
	return string(out)
}

// build returns the program in dir, built with probes.
func build(t testing.TB, dir string, chosen rewrite.Selection, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe")
	goWithProbes(t, rewrite.Build, dir, chosen, append([]string{"-o", program, "-ldflags=-w"}, flags...)...)
	return program
}

type outcome struct {
	stdout, stderr string
	status, pid    int
}

func run(t testing.TB, dir string, env []string, command ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	cmd.Env = append(cmd.Environ(), env...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), cmd.ProcessState.Pid()}
}

func mustRun(t testing.TB, dir string, command ...string) outcome {
	t.Helper()
	got := run(t, dir, nil, command...)
	if got.status != 0 {
		t.Fatalf("%s: status %d\n%s%s", command, got.status, got.stdout, got.stderr)
	}
	return got
}

// record runs a program, and returns also its own process's calls by function.
func record(t testing.TB, dir, mode string, command ...string) (outcome, map[string]int64) {
	t.Helper()
	got, report := recordReport(t, dir, mode, command...)
	calls := map[string]int64{}
	for _, f := range report.Functions {
		calls[f.Name] += f.Calls.Value
	}
	return got, calls
}

// recordReport runs a program, and returns also the report on its own process.
func recordReport(t testing.TB, dir, mode string, command ...string) (outcome, *model.Report) {
	t.Helper()
	prefix := filepath.Join(t.TempDir(), "p")
	got := run(t, dir, []string{"INSTRUMENT_LOG=" + prefix, "INSTRUMENT_MODE=" + mode}, command...)
	logs, err := logs.Open(fmt.Sprintf("%s_%d.log", prefix, got.pid))
	if err != nil {
		t.Fatalf("%v\n%s", err, got.stderr)
	}
	defer logs.Close()
	analysis, err := engine.New(logs, views.Options{})
	check(t, err)
	report, err := analysis.Report(context.Background(), 0)
	check(t, err)
	return got, report
}

// snapshot returns the files in dir that are not the tool's.
func snapshot(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".instrument" {
			return cmp.Or(err, fs.SkipDir)
		}
		if entry.Type().IsRegular() {
			data, err := os.ReadFile(path)
			files[path] = string(data)
			return err
		}
		return nil
	}))
	return files
}
