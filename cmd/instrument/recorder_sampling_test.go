//go:build linux

package main

import (
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/views"
)

// How many samples there should be is left to BenchmarkTargetSamples.
func testSampling(t *testing.T, program string) {
	for _, c := range [][2]string{{"time", "exit"}, {"time", "kill"}, {"count", "kill"}} {
		how := c[0] + ", " + c[1]
		r := prepareRecording(t, "INSTRUMENT_SAMPLE=100", "INSTRUMENT_MODE="+c[0], program, "spin", c[1])
		_ = r.Run()
		if got := r.report(views.Options{}).function("burn").Samples.Value; got == 0 || r.stderr.Len() > 0 {
			t.Errorf("%s: burn has %d samples\n%s", how, got, &r.stderr)
		}
	}
}

func testOwnProfile(t *testing.T, program string) {
	// In count mode the samples are a goroutine's, which cannot share the profiler.
	for mode, standsAside := range map[string]bool{"count": true, "trace": false} {
		r := prepareRecording(t, "INSTRUMENT_SAMPLE=100", "INSTRUMENT_MODE="+mode, program, "profile")
		if err := r.Run(); err != nil || r.stdout.String() != "<nil> true\n" || (r.stderr.Len() > 0) != standsAside || strings.Count(r.stderr.String(), "\n") > 1 {
			t.Fatalf("%s: %v, %q\n%s", mode, err, &r.stdout, &r.stderr)
		}
		report := r.report(views.Options{})
		if said := strings.Contains(strings.Join(report.Warnings, " "), "stood aside"); said != standsAside {
			t.Errorf("%s: the warnings are %q", mode, report.Warnings)
		}
		if report.function("burn").Samples.Value == 0 {
			t.Errorf("%s: the samples from before the program's own profile are lost", mode)
		}
	}
}
