package main

import (
	"flag"
	"strconv"
	"testing"
	"time"
)

var shrink = flag.Int("shrink-paths", 1, "divide the sizes in the benchmarks of paths and findings by this")

// Targets: the paths of a million requests in at most four times the time of the functions view,
// under 500 MB, and ten times as many in ten times that. A root that is open throughout must fit too.
// With a thousand clients each path is sixty times as long, which must not take as much longer.
func BenchmarkTargetPaths(b *testing.B) {
	b.Setenv("INSTRUMENT_LIMIT", "8GB")
	program := buildSample(b, "requests", "-select", "load.sel")
	small, large := recordLoad(b, program, "-load", strconv.Itoa(1e6 / *shrink)), recordLoad(b, program, "-load", strconv.Itoa(1e7 / *shrink))
	crowd := recordLoad(b, program, "-load", strconv.Itoa(1e6 / *shrink), "-clients", "1000")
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

// Targets: the same in a convoy, where each request has thousands of others on its path.
func BenchmarkTargetPathsInAConvoy(b *testing.B) {
	b.Setenv("INSTRUMENT_LIMIT", "8GB")
	program := buildSample(b, "requests", "-select", "load.sel")
	convoy := func(requests, clients int) []string {
		logs := recordLoad(b, program, "-convoy", "-load", strconv.Itoa(requests / *shrink), "-clients", strconv.Itoa(clients / *shrink))
		return []string{"instrument", "report", "-view", "path", "-root", "queueUp", logs}
	}
	small, large := convoy(1e6, 1e4), convoy(1e7, 1e5)
	for b.Loop() {
		million := fastest(b, small...)
		b.ReportMetric(million/fastest(b, "instrument", "report", "-view", "functions", small[len(small)-1]), "path/functions")
		b.ReportMetric(peakMB(b, small...), "MB")
		start := time.Now()
		b.ReportMetric(peakMB(b, large...), "MB-10M")
		b.ReportMetric(time.Since(start).Seconds()/million, "10M/1M")
	}
}
