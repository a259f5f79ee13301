package main

import (
	"testing"
	"time"
)

// Targets: the paths of a million requests in at most four times the time of the functions view,
// under 500 MB, and ten times as many in ten times that. A root that is open throughout must fit too.
// With a thousand clients each path is sixty times as long, which must not take as much longer.
func BenchmarkTargetPaths(b *testing.B) {
	b.Setenv("INSTRUMENT_LIMIT", "8GB")
	program := buildSample(b, "requests", "-select", "load.sel")
	small, large := recordLoad(b, program, "-load", "1000000"), recordLoad(b, program, "-load", "10000000")
	crowd := recordLoad(b, program, "-load", "1000000", "-clients", "1000")
	paths := func(root, logs string) []string {
		return []string{"instrument", "report", "-view", "path", "-root", root, logs}
	}
	for b.Loop() {
		million := fastest(b, paths("serve", small)...)
		b.ReportMetric(million/fastest(b, "instrument", "report", "-view", "functions", small), "path/functions")
		b.ReportMetric(peakMB(b, paths("serve", small)...), "MB")
		b.ReportMetric(peakMB(b, paths("load", small)...), "MB-one-root")
		b.ReportMetric(fastest(b, paths("serve", crowd)...)/million, "crowd/few")
		start := time.Now()
		b.ReportMetric(peakMB(b, paths("serve", large)...), "MB-10M")
		b.ReportMetric(time.Since(start).Seconds()/million, "10M/1M")
	}
}
