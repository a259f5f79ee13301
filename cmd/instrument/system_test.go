package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/model"
)

// buildSample builds a copy of a program in testdata: with probes if there are flags, else plain.
func buildSample(tb testing.TB, name string, flags ...string) string {
	tb.Helper()
	dir := tb.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "testdata", name))); err != nil {
		tb.Fatal(err)
	}
	program, builder := filepath.Join(dir, name+".exe"), "go"
	if len(flags) > 0 {
		builder = "instrument"
	}
	build := exec.Command(builder, append(append([]string{"build", "-o", program}, flags...), ".")...)
	build.Dir = dir
	outputOf(tb, build)
	return program
}

func outputOf(tb testing.TB, command *exec.Cmd) []byte {
	tb.Helper()
	var stderr bytes.Buffer
	command.Stderr = &stderr
	out, err := command.Output()
	if err != nil {
		tb.Fatalf("%v: %v\n%s", command, err, &stderr)
	}
	return out
}

// recorded returns a command that records into the folder logs.
func recorded(logs, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), "INSTRUMENT_LOG="+filepath.Join(logs, "run"))
	return command
}

func jsonReport(tb testing.TB, args ...string) *model.Report {
	tb.Helper()
	out := outputOf(tb, exec.Command("instrument", append([]string{"report", "-format", "json"}, args...)...))
	report, err := model.ReadReport(bytes.NewReader(out))
	if err != nil {
		tb.Fatal(err)
	}
	return report
}

func printedNumber(tb testing.TB, command *exec.Cmd) float64 {
	tb.Helper()
	number, err := strconv.ParseFloat(strings.TrimSpace(string(outputOf(tb, command))), 64)
	if err != nil {
		tb.Fatal(err)
	}
	return number
}

func TestTransactionsNameWhatSlowRequestsWaitOn(t *testing.T) {
	server := buildSample(t, "server", "-select", "server.sel", "-system")
	for wait, want := range map[string]string{"file": "main.(*shop).price os.(*File).Read", "lock": "main.(*shop).taxRate sync.(*Mutex).Lock"} {
		logs := t.TempDir()
		outputOf(t, recorded(logs, server, "-wait", wait, "-delay", "100ms"))
		got := jsonReport(t, logs, "-view", "transactions", "-root", "ServeHTTP").Transactions
		if cause := got.Excess[0]; got.Count != 500 || cause.Caller+" "+cause.Name != want {
			t.Errorf("waiting on a %s: of %d transactions, the slow ones blame %s in %s", wait, got.Count, cause.Name, cause.Caller)
		}
	}
}

// How near the split is to the program's own clock is left to BenchmarkTargetSplit.
func TestSplitOfComputingAndSleeping(t *testing.T) {
	program, logs := buildSample(t, "split", "-select", "split.sel", "-system"), t.TempDir()
	outputOf(t, recorded(logs, program, "-steps", "3"))
	report := jsonReport(t, logs, "-raw")
	var system, application, sleeps int64
	for _, f := range report.Functions {
		if f.Name == "time.Sleep" {
			sleeps = f.Calls.Value
		}
		if f.System {
			system += f.Self.Value
		} else {
			application += f.Self.Value
		}
	}
	if got := report.System; sleeps != 3 || system == 0 || got.System != system || got.Application != application {
		t.Errorf("got %+v with %d sleeps, but system functions took %d ns and the others %d", got, sleeps, system, application)
	}

	logs = t.TempDir()
	outputOf(t, recorded(logs, program, "-spins", "3000", "-env:INSTRUMENT_SAMPLE=250"))
	if sampled := jsonReport(t, logs).Samples.Functions; len(sampled) == 0 || sampled[0].Name != "main.spin" {
		t.Errorf("the sampled functions are %+v, want main.spin, which has no probe", sampled)
	}
}
