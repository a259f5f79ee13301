//go:build linux && amd64

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
)

// BenchmarkTargetProbe gives what a probed call costs, and what the probes add
// to it, in floors: the time of two bare reads of the cycle counter.
// Targets: trace 1.35 in all, and 1.6 on two cores; added by time 1.6, count 0.3, paused or lowered 0.1.
func BenchmarkTargetProbe(b *testing.B) {
	program := buildWithProbes(b, "probe", nil, "-select", "probe.sel")
	for _, c := range [][]string{
		{"trace", "INSTRUMENT_MODE=trace"},
		{"flight", "INSTRUMENT_KEEP=last", "INSTRUMENT_LIMIT=64MB"},
		{"time", "INSTRUMENT_MODE=time"},
		{"count", "INSTRUMENT_MODE=count"},
		{"paused", "INSTRUMENT_START=paused"},
		{"lowered", "INSTRUMENT_BUDGET=1%"},
		{"off", "INSTRUMENT_LOG="},
	} {
		b.Run(c[0], func(b *testing.B) {
			r := record(b, append(c[1:], program)...)
			var ns map[string]float64
			if err := json.Unmarshal(r.stdout.Bytes(), &ns); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(ns["traced"], "ns/op")
			b.ReportMetric(ns["floor"], "ns/floor")
			b.ReportMetric((ns["traced"]-ns["plain"])/ns["floor"], "floors-added")
			b.ReportMetric((ns["traced2"]-ns["plain"])/ns["floor2"], "floors-added-on-2-cores")
			if c[0] == "trace" {
				b.ReportMetric(ns["traced"]/ns["floor"], "floors")
				b.ReportMetric(ns["traced2"]/ns["floor2"], "floors-on-2-cores")
				b.ReportMetric(ns["region"]/ns["traced"], "x-faster-than-region")
				b.ReportMetric(float64(r.logSize())/ns["calls"], "bytes/call")
			}
		})
	}
}

// BenchmarkTargetCompensation compares the reported time of a parent of 100,000
// short calls with what the plain program measures, as the median of paired runs.
func BenchmarkTargetCompensation(b *testing.B) {
	program, plain := buildWithProbes(b, "recorder", nil), filepath.Join(b.TempDir(), "plain")
	if out, err := exec.Command("go", "build", "-C", "../../testdata/recorder", "-o", plain).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	for _, name := range []string{"trace/independent", "trace/library", "trace/chained", "time/independent", "time/library", "time/chained"} {
		mode, kind, _ := strings.Cut(name, "/")
		b.Run(name, func(b *testing.B) {
			var net, raw, child []float64
			for range 11 {
				truth, _ := strconv.ParseFloat(strings.TrimSpace(record(b, plain, "parent", kind).stdout.String()), 64)
				r := record(b, "INSTRUMENT_MODE="+mode, program, "parent", kind)
				net = append(net, float64(r.report(views.Options{}).function("parent").Total.Value)/truth)
				raw = append(raw, float64(r.report(views.Options{Raw: true}).function("parent").Total.Value)/truth)
				child = append(child, truth/21/100_000)
			}
			for unit, values := range map[string][]float64{"reported/plain": net, "raw/plain": raw, "ns/op": child} {
				slices.Sort(values)
				b.ReportMetric(values[len(values)/2], unit)
			}
		})
	}
}

// BenchmarkTargetRecorderMemory runs a million goroutines that make 100 million
// calls, with GOMAXPROCS changing, and compares resident memory at the end with
// that after a tenth of the run.
func BenchmarkTargetRecorderMemory(b *testing.B) {
	program := buildWithProbes(b, "recorder", nil)
	for _, mode := range append([]string{"baseline"}, countingModes...) {
		b.Run(mode, func(b *testing.B) {
			r := record(b, "INSTRUMENT_MODE="+mode, program, "churn", "1000000", "33")
			var early, late float64
			if _, err := fmt.Sscan(r.stdout.String(), &early, &late); err != nil {
				b.Fatal(err)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(early/1e6, "MB-at-a-tenth")
			b.ReportMetric(late/1e6, "MB-at-the-end")
			b.ReportMetric(float64(r.logSize())/1e6, "MB-of-log")
			_ = os.Remove(r.logs()[0])
		})
	}
}

// Target: near 1 at an exit and beside the program's own profile, and at least 0.5 at a kill, which loses the last samples.
func BenchmarkTargetSamples(b *testing.B) {
	program := buildWithProbes(b, "recorder", nil)
	for b.Loop() {
		// What the program burns while it is sampled, in hundredths of a second of CPU time.
		for scenario, due := range map[string]float64{"spin exit": 60, "spin kill": 60, "profile": 20} {
			r := prepareRecording(b, append([]string{"INSTRUMENT_SAMPLE=100", program}, strings.Fields(scenario)...)...)
			_ = r.Run()
			b.ReportMetric(float64(r.report(views.Options{}).function("burn").Samples.Value)/due, strings.ReplaceAll(scenario, " ", "-")+"-of-due")
		}
	}
}
