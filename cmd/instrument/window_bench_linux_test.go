package main

import (
	"fmt"
	"os"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/logs"
)

// Target: the functions view of 1 ms in the middle of 100 million events, opening
// included, in a tenth of the time of the whole log. In "waiting" main.main is open
// throughout. In "busy" so is a call around each worker's events, whose figures need them all.
func BenchmarkTargetWindow(b *testing.B) {
	for _, shape := range []string{"waiting", "busy"} {
		b.Run(shape, func(b *testing.B) {
			folder := recordLoad(b, buildSample(b, "load", "-select", "load.sel", "-select", shape+".sel"), "-events", "100000000")
			logs, err := logs.Open(folder)
			if err != nil {
				b.Fatal(err)
			}
			analysis, err := engine.New(logs, views.Options{})
			if err != nil {
				b.Fatal(err)
			}
			middle, path := analysis.Processes()[0].Elapsed/2, logs.Paths()[0]
			logs.Close()
			report := []string{"instrument", "report", "-view", "functions", path}
			window := append(report, fmt.Sprintf("-from=%dns", middle), fmt.Sprintf("-to=%dns", middle+1e6))
			for b.Loop() {
				// A log that is marked as format 1 is read without its index.
				for _, format := range []string{"3", "1"} {
					markAsFormat(b, path, format)
					b.ReportMetric(fastest(b, window...)/fastest(b, report...), "format"+format+"-window/whole")
				}
			}
		})
	}
}

func markAsFormat(b *testing.B, path, version string) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		defer file.Close()
		_, err = file.WriteAt([]byte(version), int64(len(logformat.Magic)))
	}
	if err != nil {
		b.Fatal(err)
	}
}
