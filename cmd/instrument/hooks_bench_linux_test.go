package main

import (
	"bufio"
	"fmt"
	"os/exec"
	"slices"
	"testing"
)

// Targets, recording: channel and go at most 1.6 times plain; syscall 70 ns more, and allocate 15.
// Not recording: 1.05 times.
func BenchmarkTargetHooks(b *testing.B) {
	hooked := buildSample(b, "hookcost", "-select", "instrument.sel")
	plain := startHookCost(b, exec.Command(buildSample(b, "hookcost")))
	for _, mode := range []string{"trace", "time", "off"} {
		command := recorded(b.TempDir(), hooked)
		if command.Env = append(command.Env, "INSTRUMENT_MODE="+mode); mode == "off" {
			command.Env = nil
		}
		with := startHookCost(b, command)
		for _, operation := range []string{"channel", "go", "syscall", "lock", "allocate"} {
			b.Run(mode+"/"+operation, func(b *testing.B) {
				var above, below []float64
				for range 101 {
					above, below = append(above, with(operation)), append(below, plain(operation))
				}
				// The lower quartile passes over rounds that another process has disturbed.
				slices.Sort(above)
				slices.Sort(below)
				b.ReportMetric(below[25], "ns/op")
				b.ReportMetric(above[25]/below[25], "x-plain")
				b.ReportMetric(above[25]-below[25], "ns-more")
			})
		}
	}
}

// startHookCost returns a function that has the program time one kind of operation.
func startHookCost(b *testing.B, program *exec.Cmd) func(operation string) float64 {
	stdin, _ := program.StdinPipe()
	stdout, _ := program.StdoutPipe()
	if err := program.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		stdin.Close()
		_ = program.Wait()
	})
	answers := bufio.NewReader(stdout)
	return func(operation string) (nanos float64) {
		fmt.Fprintln(stdin, operation)
		if _, err := fmt.Fscanln(answers, &nanos); err != nil {
			b.Fatal(err)
		}
		return nanos
	}
}
