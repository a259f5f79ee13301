package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/instrument/instrument/internal/judge/diff"
	"github.com/instrument/instrument/internal/need"
)

// crowdedCore keeps one core busy with three processes, and returns the words that run a command on it.
func crowdedCore(b *testing.B) []string {
	need.Program(b, "taskset")
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		b.Fatal(err)
	}
	core := 0
	for !allowed.IsSet(core) {
		core++
	}
	for range 3 {
		// The loop ends with its parent, even if that is killed.
		busy := exec.CommandContext(b.Context(), "taskset", "-c", strconv.Itoa(core), "sh", "-c", "while kill -0 $PPID; do :; done")
		if err := busy.Start(); err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = busy.Wait() })
	}
	return []string{"taskset", "-c", strconv.Itoa(core)}
}

// Target: running is within 5% of the CPU time, beside three busy processes.
func BenchmarkTargetRunningTime(b *testing.B) {
	program := buildSample(b, "burden", "-select", "instrument.sel")
	onCore := crowdedCore(b)
	for _, mode := range []string{"trace", "time"} {
		for _, calls := range []string{"1", "100000"} {
			b.Run(fmt.Sprintf("%s/calls=%s", mode, calls), func(b *testing.B) {
				for b.Loop() {
					logs := b.TempDir()
					command := recorded(logs, onCore[0], slices.Concat(onCore[1:], []string{program, "crunch", calls})...)
					command.Env = append(command.Env, "INSTRUMENT_MODE="+mode)
					cpu, report := printedNumber(b, command), jsonReport(b, logs, "-raw")
					b.ReportMetric(float64(report.Usage.CPU().Value)/cpu, "running/cpu")
					b.ReportMetric(float64(report.Traced.Value)/cpu, "elapsed/cpu")
				}
			})
		}
	}
}

// Targets: -max-cpu catches 95%, with 1% false alarms, beside three busy processes.
func BenchmarkTargetCPUGateOnABusyCore(b *testing.B) {
	comparisons := 100
	if testing.Short() {
		comparisons = 5
	}
	record := recordsManyFunctions(b, crowdedCore(b)...)
	// The rise is near a thousandth of the run, and would pass as negligible.
	gate := diff.Gates{MaxCPU: new(diff.Bound(0.1)), Negligible: new(diff.Bound(0))}
	for b.Loop() {
		tryGates(b, record, comparisons, map[string]diff.Gates{"": gate})
	}
}

// Target: under 2 ms more than the plain build, for the two pauses of a collection of 4 GB.
func BenchmarkTargetCollectorPause(b *testing.B) {
	megabytes := "4096"
	if testing.Short() {
		megabytes = "512"
	}
	hooked, plain := buildSample(b, "burden", "-select", "instrument.sel"), buildSample(b, "burden")
	for b.Loop() {
		with, without := printedNumber(b, recorded(b.TempDir(), hooked, "heap", megabytes)), printedNumber(b, exec.Command(plain, "heap", megabytes))
		b.ReportMetric(without/1e6, "ms-plain")
		b.ReportMetric((with-without)/1e6, "ms-more")
	}
}
