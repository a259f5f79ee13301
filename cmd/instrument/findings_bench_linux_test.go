package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Targets: findings in at most five times the functions view, under 500 MB, with less temporary data
// than the log's size, and ten times the log in ten times that. The requests have a tail, so their paths are followed.
func BenchmarkTargetFindings(b *testing.B) {
	b.Setenv("INSTRUMENT_LIMIT", "8GB")
	load, requests := buildSample(b, "load", "-select", "load.sel"), buildSample(b, "requests", "-select", "load.sel")
	for name, record := range map[string]func(scale int) string{
		"calls": func(scale int) string { return recordLoad(b, load, "-events", strconv.Itoa(1e7*scale / *shrink)) },
		"goroutines": func(scale int) string {
			return recordLoad(b, load, "-events", strconv.Itoa(2e6*scale / *shrink), "-goroutines", strconv.Itoa(1e5*scale / *shrink))
		},
		"requests": func(scale int) string { return recordLoad(b, requests, "-load", strconv.Itoa(1e6*scale / *shrink)) },
	} {
		b.Run(name, func(b *testing.B) {
			small, large := record(1), record(10)
			findings := func(logs string) []string { return []string{"instrument", "report", "-view", "summary", logs} }
			for b.Loop() {
				took := fastest(b, findings(large)...)
				b.ReportMetric(took/fastest(b, "instrument", "report", "-view", "functions", large), "findings/functions")
				b.ReportMetric(took/fastest(b, findings(small)...), "10x/1x")
				b.ReportMetric(peakMB(b, findings(large)...), "MB")
				b.ReportMetric(bytesWritten(b, findings(large)...)/folderSize(b, large), "temporary/log")
			}
		})
	}
}

// bytesWritten counts all that a command writes, since its temporary files have no names to be found by.
func bytesWritten(b *testing.B, args ...string) (written float64) {
	command := exec.Command(args[0], args[1:]...)
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	for {
		counts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", command.Process.Pid))
		if _, rest, found := strings.Cut(string(counts), "wchar:"); found {
			written, _ = strconv.ParseFloat(strings.Fields(rest)[0], 64)
		}
		select {
		case err := <-ended:
			if err != nil {
				b.Fatal(err)
			}
			return written
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func folderSize(b *testing.B, folder string) (size float64) {
	paths, _ := filepath.Glob(filepath.Join(folder, "*"))
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			b.Fatal(err)
		}
		size += float64(info.Size())
	}
	return size
}
