package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/judge/diff"
)

// manyFunctions is a program of 200 functions, of which the argument "slow" makes f100 a
// quarter slower. With "busy", other goroutines compete with them.
func manyFunctions() string {
	var functions, calls strings.Builder
	for i := range 200 {
		fmt.Fprintf(&functions, "func f%d() { for range steps[%[1]d] { x = x*6364136223846793005 + %[1]d } }\n", i)
		fmt.Fprintf(&calls, "f%d()\n", i)
	}
	return `package main
import ("os"; "runtime"; "slices")
var x uint64
var steps [200]int
func main() {
	for i := range steps { steps[i] = 24000 }
	if slices.Contains(os.Args, "slow") { steps[100] = 30000 }
	if slices.Contains(os.Args, "busy") {
		for range 2 * runtime.GOMAXPROCS(0) { go func() { for {} }() }
	}
	for range 5 {
` + calls.String() + "}}\n" + functions.String()
}

// recordsManyFunctions builds that program, and returns a function that records 8 runs of it, through any launcher.
func recordsManyFunctions(b *testing.B, launcher ...string) func(args ...string) *diff.Side {
	const runs = 8
	dir := b.TempDir()
	for name, text := range map[string]string{"go.mod": "module many\ngo 1.24\n", "main.go": manyFunctions()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	program, logs := filepath.Join(dir, "many.exe"), filepath.Join(dir, "logs")
	succeed(b, dir, "instrument", "build", "-o", program, ".")
	return func(args ...string) *diff.Side {
		if err := os.Mkdir(logs, 0o777); err != nil {
			b.Fatal(err)
		}
		defer os.RemoveAll(logs)
		for range runs {
			succeed(b, dir, slices.Concat(launcher, []string{program, "-env:INSTRUMENT_MODE=time", "-env:INSTRUMENT_LOG=logs/run"}, args)...)
		}
		side, _, err := readSide(b.Context(), &cli.Call{}, "side", logs, views.Options{})
		if err != nil {
			b.Fatal(err)
		}
		return side
	}
}

// tryGates makes so many comparisons of the program with itself, and as many with
// its slower version. The metrics of each gate start with its key.
func tryGates(b *testing.B, record func(...string) *diff.Side, comparisons int, gates map[string]diff.Gates) {
	falseAlarms, caught := map[string]float64{}, map[string]float64{}
	before := record()
	for range comparisons {
		slower, same := record("slow"), record()
		for key, gate := range gates {
			if slices.ContainsFunc(diff.Compare(before, slower, gate).Failures, func(f diff.Failure) bool { return f.Name == "main.f100" }) {
				caught[key]++
			}
			if c := diff.Compare(before, same, gate); len(c.Failures)+len(c.Undecided) > 0 {
				falseAlarms[key]++
			}
		}
		before = same
	}
	for key := range gates {
		b.ReportMetric(100*falseAlarms[key]/float64(comparisons), key+"%false-alarms")
		b.ReportMetric(100*caught[key]/float64(comparisons), key+"%caught")
	}
}

func BenchmarkTargetGateOnRealRuns(b *testing.B) {
	record := recordsManyFunctions(b)
	for b.Loop() {
		tryGates(b, record, 100, map[string]diff.Gates{"": {MaxTime: new(diff.Bound(0.1))}})
	}
}

// BenchmarkTargetGatesUnderLoad puts -max-cpu beside -max-time on the same runs. The load is two
// busy threads for each core in another process, and then two goroutines for each in the program.
func BenchmarkTargetGatesUnderLoad(b *testing.B) {
	comparisons := 40
	if testing.Short() {
		comparisons = 5
	}
	record, bound := recordsManyFunctions(b), new(diff.Bound(0.1))
	// The rise is near a thousandth of the run even without load, and would pass as negligible.
	none := new(diff.Bound(0))
	gates := map[string]diff.Gates{"time-": {MaxTime: bound, Negligible: none}, "cpu-": {MaxCPU: bound, Negligible: none}}
	b.Run("machine", func(b *testing.B) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2*runtime.NumCPU() + 1))
		var done atomic.Bool
		defer done.Store(true)
		for range 2 * runtime.NumCPU() {
			go func() {
				for !done.Load() {
					continue
				}
			}()
		}
		for b.Loop() {
			tryGates(b, record, comparisons, gates)
		}
	})
	b.Run("program", func(b *testing.B) {
		for b.Loop() {
			tryGates(b, func(args ...string) *diff.Side { return record(append(args, "busy")...) }, comparisons, gates)
		}
	})
}

// BenchmarkTargetTunedSelfTrace has instrument trace itself while it reports on
// a large log: with every function selected, and then as tune advises.
func BenchmarkTargetTunedSelfTrace(b *testing.B) {
	dir := b.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	succeed(b, copyOf(b, "advice"), "instrument", "run", ".", "-log", in("input.nopid"), "--", "tiny-calls")
	if err := os.WriteFile(in("all.sel"), []byte("*\n    closures\n"), 0o666); err != nil {
		b.Fatal(err)
	}
	succeed(b, ".", "go", "build", "-o", in("plain.exe"), ".")
	succeed(b, ".", "instrument", "build", "-select", in("all.sel"), "-o", in("all.exe"), ".")
	work := func(program, mode, log string) time.Duration {
		command := exec.Command(in(program), "report", in("input.nopid"), "-format", "csv")
		command.Env = append(os.Environ(), "INSTRUMENT_MODE="+mode, "INSTRUMENT_LOG="+in(log))
		if err := command.Run(); err != nil {
			b.Fatal(err)
		}
		// Unlike elapsed time, this also counts probes that ran on an idle core.
		return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	}
	work("all.exe", "count", "count.nopid")
	succeed(b, ".", "instrument", "tune", in("count.nopid"), "-select", in("all.sel"), "-o", in("tuned.sel"))
	succeed(b, ".", "instrument", "build", "-select", in("tuned.sel"), "-o", in("tuned.exe"), ".")
	for b.Loop() {
		best := map[string]time.Duration{}
		for round := range 15 {
			for _, program := range []string{"plain.exe", "tuned.exe", "all.exe"} {
				if program == "all.exe" && round > 1 {
					continue
				}
				if took := work(program, "trace", "trace.nopid"); round == 0 || took < best[program] {
					best[program] = took
				}
				os.Remove(in("trace.nopid"))
			}
		}
		b.ReportMetric(float64(best["all.exe"])/float64(best["plain.exe"]), "untuned/plain")
		b.ReportMetric(float64(best["tuned.exe"])/float64(best["plain.exe"]), "tuned/plain")
	}
}
