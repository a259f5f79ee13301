package main

import (
	"bytes"
	"os/exec"
	"testing"
)

// Targets: a million stuck goroutines are diagnosed in under 500 MB, and in at most 15 times the time of a tenth as many.
func BenchmarkTargetMillionStuck(b *testing.B) {
	crowd := buildWithProbes(b, "hangs", nil)
	small, large := recordLoad(b, crowd, "crowd", "100000"), recordLoad(b, crowd, "crowd", "1000000")
	text := outputOf(b, exec.Command("instrument", "report", "-view", "open", large))
	if !bytes.Contains(text, []byte("500,000 goroutines wait to send")) || !bytes.Contains(text, []byte("499,999 goroutines wait for it")) {
		b.Fatalf("not all are diagnosed:\n%.3000s", text)
	}
	for b.Loop() {
		peak, took := peakMB(b, "instrument", "report", "-view", "open", large), fastest(b, "instrument", "report", "-view", "open", large)
		b.ReportMetric(peak, "open-MB")
		b.ReportMetric(peak/500, "memory/target")
		b.ReportMetric(took, "open-s")
		b.ReportMetric(took/fastest(b, "instrument", "report", "-view", "open", small)/15, "growth/target")
	}
}
