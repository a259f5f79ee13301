package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// medianRatio takes turns between two measurements, so that a change in the machine's load hits both.
func medianRatio(rounds int, above, below func() float64) float64 {
	var ratios []float64
	for round := range rounds {
		if round%2 == 0 {
			ratios = append(ratios, above()/below())
		} else {
			ratios = append(ratios, 1/below()*above())
		}
	}
	slices.Sort(ratios)
	return ratios[rounds/2]
}

func cpuSeconds(command *exec.Cmd) float64 {
	return (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
}

// Target: at least 0.95.
func BenchmarkTargetServerThroughput(b *testing.B) {
	args := []string{"-wait", "nothing", "-requests", "0"}
	plain := startServer(b, exec.Command(buildSample(b, "server"), args...))
	traced := startServer(b, recorded(b.TempDir(), buildSample(b, "server", "-select", "server.sel", "-system"), args...))
	for b.Loop() {
		b.ReportMetric(medianRatio(61, traced, plain), "of-plain")
		b.ReportMetric(plain(), "plain-requests/s")
	}
}

// startServer returns a function that sends the server a burst of requests, and gives their rate.
func startServer(b *testing.B, server *exec.Cmd) func() float64 {
	stdin, _ := server.StdinPipe()
	stdout, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		stdin.Close()
		_ = server.Wait()
	})
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		b.Fatal(err)
	}
	const clients, requests = 8, 500
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: 10 * time.Second}
	return func() float64 {
		var group errgroup.Group
		start := time.Now()
		for range clients {
			group.Go(func() error {
				for item := range requests {
					response, err := client.Get(fmt.Sprintf("%s/price?item=%d", strings.TrimSpace(url), item))
					if err != nil {
						return err
					}
					_, _ = io.Copy(io.Discard, response.Body)
					response.Body.Close()
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			b.Fatal(err)
		}
		return clients * requests / time.Since(start).Seconds()
	}
}

// Target: under 2% at the default rate.
func BenchmarkTargetSamplingCost(b *testing.B) {
	split := buildSample(b, "split", "-select", "split.sel")
	spin := func(settings ...string) func() float64 {
		return func() float64 {
			command := recorded(b.TempDir(), split, "-spins", "8000")
			command.Env = append(command.Env, settings...)
			outputOf(b, command)
			return cpuSeconds(command)
		}
	}
	for b.Loop() {
		b.ReportMetric(100*(medianRatio(9, spin(), spin("INSTRUMENT_SAMPLE=0"))-1), "%-more-cpu")
	}
}

// Target: under 10 ns.
func BenchmarkTargetSystemCallOutsideSelected(b *testing.B) {
	plain, traced := buildSample(b, "load"), buildSample(b, "load", "-select", "load.sel", "-system")
	for b.Loop() {
		with := printedNumber(b, recorded(b.TempDir(), traced, "-system", "2000000"))
		b.ReportMetric(with-printedNumber(b, exec.Command(plain, "-system", "2000000")), "ns-more/call")
	}
}

// Target: from 0.95 to 1.05.
func BenchmarkTargetSplit(b *testing.B) {
	program := buildSample(b, "split", "-select", "split.sel", "-system")
	for b.Loop() {
		logs := b.TempDir()
		own := printedNumber(b, recorded(logs, program, "-steps", "30"))
		report := jsonReport(b, logs)
		b.ReportMetric(float64(report.System.System)/float64(report.Traced.Value)/own, "system-share-x-own-clock")
	}
}
