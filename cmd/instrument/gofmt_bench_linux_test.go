package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkTargetGofmt formats net/http on one P, with probes in every function of gofmt and
// of the packages that do its work, and divides the CPU time by the plain build's.
// Targets: budget 1.25, with a twentieth of trace's log; trace 4.2; time 4.8; count 1.65.
func BenchmarkTargetGofmt(b *testing.B) {
	dir := b.TempDir()
	run := func(words ...string) string {
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			b.Fatalf("%v: %v\n%s", words, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	const selector = "cmd/gofmt.*\ngo/ast.*\ngo/parser.*\ngo/printer.*\ngo/scanner.*\ngo/token.*\ntext/tabwriter.*\n"
	if err := os.WriteFile(filepath.Join(dir, "all.sel"), []byte(selector), 0o600); err != nil {
		b.Fatal(err)
	}
	run("go", "build", "-o", "plain", "cmd/gofmt")
	run("instrument", "build", "-select", "all.sel", "-o", "all", "cmd/gofmt")
	run("instrument", "build", "-select", "all.sel", "-o", "budget", "-budget", "10%", "cmd/gofmt")
	input := filepath.Join(run("go", "env", "GOROOT"), "src", "net", "http")
	once := func(program, setting string) (cpu time.Duration, logSize float64) {
		r := record(b, "GOMAXPROCS=1", setting, filepath.Join(dir, program), "-l", input)
		if len(r.logs()) > 0 {
			logSize = float64(r.logSize())
			_ = os.Remove(r.logs()[0])
		}
		return r.ProcessState.UserTime() + r.ProcessState.SystemTime(), logSize
	}
	_, wholeLog := once("all", "INSTRUMENT_MODE=trace")
	for _, c := range [][3]string{
		{"budget", "budget", "INSTRUMENT_BUDGET=10%"},
		{"trace", "all", "INSTRUMENT_MODE=trace"},
		{"time", "all", "INSTRUMENT_MODE=time"},
		{"count", "all", "INSTRUMENT_MODE=count"},
		{"paused", "all", "INSTRUMENT_START=paused"},
		{"off", "all", "INSTRUMENT_LOG="},
	} {
		b.Run(c[0], func(b *testing.B) {
			var ratios []float64
			var logSize float64
			for range 5 {
				plain, _ := once("plain", "INSTRUMENT_LOG=")
				cpu, size := once(c[1], c[2])
				ratios, logSize = append(ratios, float64(cpu)/float64(plain)), max(logSize, size)
			}
			slices.Sort(ratios)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ratios[len(ratios)/2], "x-plain")
			b.ReportMetric(logSize/wholeLog, "of-trace-log")
		})
	}
}
