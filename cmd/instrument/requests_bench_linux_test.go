package main

import (
	"flag"
	"math"
	"strconv"
	"syscall"
	"testing"
	"time"
)

var shrink = flag.Int("shrink-paths", 1, "divide the sizes in the benchmarks of paths and findings by this")

// A reportCost is the least times of some runs in seconds, and their greatest peak.
type reportCost struct{ wall, user, megabytes float64 }

// costOfReport takes all three from the same runs, which spares runs and treats both sides of a ratio alike.
func costOfReport(b *testing.B, runs int, args ...string) reportCost {
	userTime := func() float64 {
		var children syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children); err != nil {
			b.Fatal(err)
		}
		return time.Duration(children.Utime.Nano()).Seconds()
	}
	cost := reportCost{wall: math.Inf(1), user: math.Inf(1)}
	for range runs {
		start, used := time.Now(), userTime()
		megabytes := peakMB(b, append([]string{"instrument", "report"}, args...)...)
		cost = reportCost{min(cost.wall, time.Since(start).Seconds()), min(cost.user, userTime()-used), max(cost.megabytes, megabytes)}
	}
	return cost
}

func (c reportCost) reportAgainst(b *testing.B, base reportCost, unit string) {
	b.ReportMetric(c.wall/base.wall, unit)
	b.ReportMetric(c.user/base.user, "CPU-"+unit)
}

// reportPathTargets returns the cost of the small log's paths.
func reportPathTargets(b *testing.B, root, small, large string) reportCost {
	million, tenMillion := costOfReport(b, 3, "-view", "path", "-root", root, small), costOfReport(b, 1, "-view", "path", "-root", root, large)
	million.reportAgainst(b, costOfReport(b, 3, "-view", "functions", small), "path/functions")
	tenMillion.reportAgainst(b, million, "10M/1M")
	b.ReportMetric(million.user, "CPU-s")
	b.ReportMetric(million.megabytes, "MB")
	b.ReportMetric(tenMillion.megabytes, "MB-10M")
	return million
}

// Targets: the paths of a million requests in at most four times the time of the functions view,
// under 500 MB, and ten times as many in ten times that. A root that is open throughout must fit too.
// With a thousand clients each path is sixty times as long, which must not take as much longer.
func BenchmarkTargetPaths(b *testing.B) {
	b.Setenv("INSTRUMENT_LIMIT", "8GB")
	program := buildSample(b, "requests", "-select", "load.sel")
	small, large := recordLoad(b, program, "-load", strconv.Itoa(1e6 / *shrink)), recordLoad(b, program, "-load", strconv.Itoa(1e7 / *shrink))
	crowd := recordLoad(b, program, "-load", strconv.Itoa(1e6 / *shrink), "-clients", "1000")
	for b.Loop() {
		million := reportPathTargets(b, "serve", small, large)
		costOfReport(b, 3, "-view", "path", "-root", "serve", crowd).reportAgainst(b, million, "crowd/few")
		b.ReportMetric(costOfReport(b, 1, "-view", "path", "-root", "load", small).megabytes, "MB-one-root")
	}
}

// Targets: the same in a convoy, where each request has thousands of others on its path.
func BenchmarkTargetPathsInAConvoy(b *testing.B) {
	b.Setenv("INSTRUMENT_LIMIT", "8GB")
	program := buildSample(b, "requests", "-select", "load.sel")
	convoy := func(requests, clients int) string {
		return recordLoad(b, program, "-convoy", "-load", strconv.Itoa(requests / *shrink), "-clients", strconv.Itoa(clients / *shrink))
	}
	small, large := convoy(1e6, 1e4), convoy(1e7, 1e5)
	for b.Loop() {
		reportPathTargets(b, "queueUp", small, large)
	}
}
