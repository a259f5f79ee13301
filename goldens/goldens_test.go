// Package goldens holds the expected reports of the chart example, and the test
// that compares them. "task goldens" rewrites them.
package goldens

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

var (
	update = flag.Bool("update", false, "rewrite the goldens")
	runs   = flag.Int("runs", 100, "how many runs must match the golden")
)

func TestChart(t *testing.T) {
	noticeSourceChanges(t)
	dir := t.TempDir()
	instrument, chart := filepath.Join(dir, "instrument.exe"), filepath.Join(dir, "chart.exe")
	run(t, exec.Command("go", "build", "-o", instrument, "../cmd/instrument"))
	if err := os.CopyFS(filepath.Join(dir, "src"), os.DirFS("../testdata/chart")); err != nil {
		t.Fatal(err)
	}
	run(t, exec.Command(instrument, "build", "-C", filepath.Join(dir, "src"), "-select", "chart.sel", "-o", chart, "."))

	compare := func(golden string, settings []string, rewrite bool, flags ...string) {
		logs := t.TempDir()
		program := exec.Command(chart)
		program.Env = append(append(os.Environ(), "INSTRUMENT_LOG="+filepath.Join(logs, "run")), settings...)
		run(t, program)
		run(t, exec.Command(instrument, append([]string{"report", logs, "-golden", golden, fmt.Sprint("-update=", rewrite)}, flags...)...))
	}
	compare("chart.golden", nil, *update)
	compare("chart.json", nil, *update)
	compare("chart-store.golden", nil, *update, "-project", "store", "-exits", "-view", "calls")
	compare("chart-pooled.golden", nil, *update, "-pooled", "-root", "layOut", "-depth", "2")
	compare("chart-counts.golden", []string{"INSTRUMENT_MODE=count"}, *update, "-view", "functions,packages,owners")
	compare("chart-counts.golden", []string{"INSTRUMENT_MODE=time"}, false, "-view", "functions,packages,owners")
	for i := range *runs {
		compare("chart.golden", []string{fmt.Sprint("GOMAXPROCS=", []int{1, 2, 8}[i%3])}, false)
	}
}

func run(t *testing.T, command *exec.Cmd) {
	t.Helper()
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, out)
	}
}

// noticeSourceChanges lists what only child processes read, or go test would reuse a stale result.
func noticeSourceChanges(t *testing.T) {
	for _, folder := range []string{".", "../analyze", "../cmd", "../internal", "../rewrite", "../runtime", "../selectors"} {
		if err := filepath.WalkDir(folder, func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			t.Fatal(err)
		}
	}
}
