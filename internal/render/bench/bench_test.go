package bench_test

import (
	"strings"
	"testing"

	"golang.org/x/perf/benchfmt"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/render/bench"
	"github.com/instrument/instrument/internal/render/readback"
)

func TestEachRunHasEveryResult(t *testing.T) {
	var logs []*tracetest.Log
	for i, mode := range []string{"trace", "trace", "count", "baseline"} {
		logs = append(logs, tracetest.NewLog(i+1))
		logs[i].Info.Mode, logs[i].Info.Platform, logs[i].Info.Elapsed = mode, "linux/amd64", 100
	}
	logs[0].Info.Run, logs[1].Info.Run = "one", "one"
	logs[0].Go(1, 0).Call(0, 10, "main.f").Call(10, 15, "shard 5%\n-8")
	logs[1].Go(1, 0).Call(0, 30, "main.f").Open(40, trace.Enter, logs[1].Describe(trace.Site{Name: "main.f", Project: "other"})).Exit(41)
	counted := logs[2].Site("main.f")
	logs[2].Info.Totals[counted].Calls = 9

	const want = `goos: linux
goarch: amd64
Unit calls assume=exact
BenchmarkElapsed	1	100 ns/op
BenchmarkFunc/main.f/project=main/author=ann	2	20 ns/op	40 total-ns	40 self-ns	2 calls
BenchmarkFunc/main.f/project=other/author=	1	1 ns/op	1 total-ns	1 self-ns	1 calls
BenchmarkFunc/shard%205%25%0A%2D8	1	5 ns/op	5 total-ns	5 self-ns	1 calls
BenchmarkElapsed	1	100 ns/op
BenchmarkFunc/main.f/project=main/author=ann	1	9 calls
BenchmarkFunc/main.f/project=other/author=	1	0 calls
BenchmarkFunc/shard%205%25%0A%2D8	1	0 calls
BenchmarkElapsed/baseline	1	100 ns/op
`
	if got := string(readback.Export(t, bench.Write, views.Options{}, logs[0], logs[1], logs[2], logs[3])); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}

	// This is the reader that benchstat uses.
	reader, results := benchfmt.NewReader(strings.NewReader(want), "out"), 0
	for reader.Scan() {
		switch record := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			t.Error(record)
		case *benchfmt.Result:
			_, parts := record.Name.Parts()
			if results++; len(parts) > 0 && parts[len(parts)-1][0] == '-' {
				t.Errorf("%s reads as if it ended in GOMAXPROCS", record.Name)
			}
		}
	}
	if exact := reader.Units().Get("calls", "assume"); results != 9 || exact == nil {
		t.Errorf("read %d results, and for calls %v", results, exact)
	}
}
