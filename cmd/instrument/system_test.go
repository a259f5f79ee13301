package main

import (
	"bytes"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/instrument/instrument/analyze"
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

func jsonReport(tb testing.TB, args ...string) *analyze.Report {
	tb.Helper()
	out := outputOf(tb, exec.Command("instrument", append([]string{"report", "-format", "json"}, args...)...))
	report, err := analyze.ReadReport(bytes.NewReader(out))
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

func TestKnownSplitOfComputingAndSleeping(t *testing.T) {
	logs := t.TempDir()
	split := recorded(logs, buildSample(t, "split", "-select", "split.sel", "-system"), "-steps", "30")
	split.Env = append(split.Env, "INSTRUMENT_SAMPLE=250")
	want := printedNumber(t, split)
	report := jsonReport(t, logs)
	if got := float64(report.System.System) / float64(report.Traced.Value); math.Abs(got-want) > 0.05*want {
		t.Errorf("system code has a share of %.3f; the program's own clock says %.3f", got, want)
	}
	if hottest := report.Samples.Functions[0]; hottest.Name != "main.spin" {
		t.Errorf("the most sampled function is %+v, want main.spin, which has no probe", hottest)
	}
}
