package main

import (
	"path/filepath"
	"testing"
)

// Target: a page, and advice, for a million short goroutines each take under 250 MB.
func BenchmarkTargetMillionGoroutines(b *testing.B) {
	logs := recordLoad(b, buildSample(b, "load", "-select", "load.sel"), "-events", "20000000", "-goroutines", "1000000")
	for b.Loop() {
		page := peakMB(b, "instrument", "report", "-o", filepath.Join(b.TempDir(), "page.html"), logs)
		advice := peakMB(b, "instrument", "advise", logs)
		b.ReportMetric(page, "page-MB")
		b.ReportMetric(advice, "advice-MB")
		b.ReportMetric(max(page, advice)/250, "memory/target")
		b.ReportMetric(peakMB(b, "instrument", "report", "-format", "json", logs), "json-MB")
		b.ReportMetric(peakMB(b, "instrument", "report", logs), "text-MB")
		b.ReportMetric(peakMB(b, "instrument", "report", "-stable", logs), "stable-MB")
	}
}
