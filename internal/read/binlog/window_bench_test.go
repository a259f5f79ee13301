package binlog

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/read/trace"
)

// Target: opening a 2 GB log and reading the outline of any 1 ms of it in 200 ms.
// Every event in it is inside a call that is open from start to end.
func BenchmarkTargetOutline(b *testing.B) {
	folder := b.TempDir()
	load, path := filepath.Join(folder, "load"), filepath.Join(folder, "log.nopid")
	tool := exec.Command("go", "build", "-o", folder, "../../../cmd/instrument")
	build := exec.Command(filepath.Join(folder, "instrument"), "build", "-select", "load.sel", "-select", "busy.sel", "-o", load, ".")
	build.Dir = "../../../testdata/load"
	record := exec.Command(load, "-events", "500000000")
	record.Env = append(os.Environ(), "INSTRUMENT_LOG="+path, "INSTRUMENT_LIMIT=4GB")
	for _, command := range []*exec.Cmd{tool, build, record} {
		if out, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, out)
		}
	}
	for b.Loop() {
		const places = 10
		var slowest time.Duration
		for place := range int64(places) {
			start := time.Now()
			l, err := OpenUnchecked(path)
			if err != nil {
				b.Fatal(err)
			}
			from := l.Process().Elapsed * (2*place + 1) / (2 * places)
			window := trace.Window{From: from, To: from + 1e6, Outline: true}
			if l, err = Check(l, window); err != nil {
				b.Fatal(err)
			}
			if calls, _ := readCalls(b, l, window); len(calls) < 2 {
				b.Fatalf("%+v holds %d calls", window, len(calls))
			}
			slowest = max(slowest, time.Since(start))
			b.ReportMetric(float64(l.Process().Size)/1e9, "GB")
		}
		b.ReportMetric(slowest.Seconds()*1e3, "slowest-ms")
	}
}
