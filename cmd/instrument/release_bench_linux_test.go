package main

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// releasedCommit is the first release.
const releasedCommit = "3f6ed8895e606f73c0463e601616a78b56d8de01"

// buildRelease builds the released command from the history of this checkout.
func buildRelease(b *testing.B) string {
	archive := filepath.Join(b.TempDir(), "release.tar")
	if out, err := exec.Command("git", "-C", "../..", "archive", "-o", archive, releasedCommit).CombinedOutput(); err != nil {
		b.Skipf("this copy lacks the released commit: %v: %s", err, out)
	}
	source := b.TempDir()
	outputOf(b, exec.Command("tar", "-xf", archive, "-C", source))
	outputOf(b, exec.Command("go", "build", "-C", source, "-buildvcs=false", "-o", "instrument", "./cmd/instrument"))
	return filepath.Join(source, "instrument")
}

// Target: the functions view reads 80 million events a second, and keeps up with the released
// build. That reads its own log, and this build both that one and its own.
func BenchmarkTargetFunctionsViewAgainstRelease(b *testing.B) {
	release, dir := buildRelease(b), b.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../testdata/load")); err != nil {
		b.Fatal(err)
	}
	build := exec.Command(release, "build", "-select", "load.sel", "-o", "load.exe", ".")
	build.Dir = dir
	outputOf(b, build)
	const events = "100000000"
	oldLog := recordLoad(b, filepath.Join(dir, "load.exe"), "-events", events)
	newLog := recordLoad(b, buildSample(b, "load", "-select", "load.sel"), "-events", events)
	for b.Loop() {
		// Taking turns spreads any other load on the machine over all three.
		seconds := []float64{math.Inf(1), math.Inf(1), math.Inf(1)}
		for range 5 {
			for i, run := range [][2]string{{release, oldLog}, {"instrument", oldLog}, {"instrument", newLog}} {
				start := time.Now()
				outputOf(b, exec.Command(run[0], "report", "-view", "functions", run[1]))
				seconds[i] = min(seconds[i], time.Since(start).Seconds())
			}
		}
		b.ReportMetric(100/seconds[0], "released-Mevents/s")
		b.ReportMetric(100/seconds[1], "format1-Mevents/s")
		b.ReportMetric(100/seconds[2], "Mevents/s")
		b.ReportMetric(max(seconds[1], seconds[2])/seconds[0], "time/released")
	}
}
