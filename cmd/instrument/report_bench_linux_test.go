package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

func recordLoad(b *testing.B, load string, args ...string) string {
	logs := b.TempDir()
	outputOf(b, recorded(logs, load, args...))
	return logs
}

// fastest returns the least wall time of three runs, in seconds.
func fastest(b *testing.B, args ...string) float64 {
	least := math.Inf(1)
	for range 3 {
		start := time.Now()
		outputOf(b, exec.Command(args[0], args[1:]...))
		least = min(least, time.Since(start).Seconds())
	}
	return least
}

// peakMB watches the process, because the peak that wait reports may be its parent's.
func peakMB(b *testing.B, args ...string) float64 {
	command := exec.Command(args[0], args[1:]...)
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	var kilobytes float64
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
		_, rest, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			break
		}
		kilobytes, _ = strconv.ParseFloat(strings.Fields(rest)[0], 64)
		time.Sleep(2 * time.Millisecond)
	}
	if err := command.Wait(); err != nil {
		b.Fatal(err)
	}
	return kilobytes / 1024
}

// Targets, for 100 million events: the functions view at 40 million a second and five times uftrace's
// rate, in at most ten times the time of 10 million; the default report in at most twice that, under 200 MB.
func BenchmarkTargetReport(b *testing.B) {
	load := buildSample(b, "load", "-select", "load.sel")
	small, large := recordLoad(b, load, "-events", "10000000"), recordLoad(b, load, "-events", "100000000")
	for b.Loop() {
		functions := fastest(b, "instrument", "report", "-view", "functions", large)
		tenth := fastest(b, "instrument", "report", "-view", "functions", small)
		b.ReportMetric(100/functions, "Mevents/s")
		b.ReportMetric(functions/tenth, "x-10M-events")
		b.ReportMetric(fastest(b, "instrument", "report", large)/functions, "default/functions")
		b.ReportMetric(peakMB(b, "instrument", "report", large), "MB")
		if data := recordWithUftrace(b); data != "" {
			b.ReportMetric(fastest(b, "uftrace", "report", "--no-pager", "-d", data)/tenth, "x-uftrace")
		}
	}
}

// recordWithUftrace records 10 million events of the same calls in C, or returns "".
func recordWithUftrace(b *testing.B) string {
	for _, tool := range []string{"uftrace", "gcc"} {
		if _, err := exec.LookPath(tool); err != nil {
			b.Logf("no comparison with uftrace: %s is not installed", tool)
			return ""
		}
	}
	program, data := filepath.Join(b.TempDir(), "load"), filepath.Join(b.TempDir(), "data")
	outputOf(b, exec.Command("gcc", "-pg", "-pthread", "-o", program, "../../testdata/load/peer/load.c"))
	record := exec.Command("uftrace", "record", "--no-libcall", "--no-event", "-d", data, program)
	record.Dir = b.TempDir()
	outputOf(b, record)
	return data
}

// Target: cost in step with the depth of recursion, so about 10.
func BenchmarkTargetRecursionDepth(b *testing.B) {
	load := buildSample(b, "load", "-select", "load.sel")
	shallow, deep := recordLoad(b, load, "-depth", "100000"), recordLoad(b, load, "-depth", "1000000")
	for b.Loop() {
		for name, flag := range map[string]string{"default": "-format=text", "json": "-format=json", "stable": "-stable"} {
			b.ReportMetric(fastest(b, "instrument", "report", flag, deep)/fastest(b, "instrument", "report", flag, shallow), name+"-1M/100k")
		}
	}
}
