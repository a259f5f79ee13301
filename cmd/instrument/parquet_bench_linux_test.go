package main

import (
	"os"
	"path/filepath"
	"testing"
)

// Targets: 3 million calls a second, in at most 16 bytes a call and under 300 MB, flat at ten times the size.
// The log of requests is the harder case: its goroutines wait and take turns after every few calls.
func BenchmarkTargetParquet(b *testing.B) {
	b.Setenv("INSTRUMENT_LIMIT", "8GB")
	const calls, requests, callsOfARequest = 10e6, 1e6, 4.1
	load := buildSample(b, "load", "-select", "load.sel")
	small, large := recordLoad(b, load, "-events", "20000000"), recordLoad(b, load, "-events", "200000000")
	served := recordLoad(b, buildSample(b, "requests", "-select", "load.sel"), "-load", "1000000")
	file := filepath.Join(b.TempDir(), "calls.parquet")
	export := func(args ...string) []string { return append([]string{"instrument", "report", "-o", file}, args...) }
	measure := func(name, logs string, calls float64) {
		b.ReportMetric(calls/1e6/fastest(b, export(logs)...), name+"Mcalls/s")
		info, err := os.Stat(file)
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(info.Size())/calls, name+"B/call")
		b.ReportMetric(peakMB(b, export(logs)...), name+"MB")
	}
	for b.Loop() {
		measure("", small, calls)
		measure("10x-", large, 10*calls)
		measure("requests-", served, requests*callsOfARequest)
		b.ReportMetric(peakMB(b, export("-root", "serve", served)...), "root-MB")
	}
}
