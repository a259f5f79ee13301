package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// standardTools turns on what users would otherwise: the execution tracer, and the CPU, block and mutex profiles.
// The profiles are never written out, which spares them a little.
const standardTools = `package main

import (
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
)

func init() {
	file, err := os.Create(os.Getenv("TRACE_FILE"))
	if err != nil || trace.Start(file) != nil || pprof.StartCPUProfile(io.Discard) != nil {
		panic("cannot start the standard tools")
	}
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(1)
}
`

// buildThreeWays returns a package's plain build, that with no selector, and that with the standard tools.
func buildThreeWays(b *testing.B, dir, pkg string) (programs [3]string) {
	out := b.TempDir()
	run := func(words ...string) string {
		command := exec.Command(words[0], words[1:]...)
		command.Dir = dir
		return strings.TrimSpace(string(outputOf(b, command)))
	}
	added, overlay := filepath.Join(out, "tools.go"), filepath.Join(out, "overlay.json")
	replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(run("go", "list", "-f", "{{.Dir}}", pkg), "tools.go"): added}})
	for path, text := range map[string][]byte{added: []byte(standardTools), overlay: replace} {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	programs = [...]string{filepath.Join(out, "plain"), filepath.Join(out, "default"), filepath.Join(out, "tools")}
	run("go", "build", "-o", programs[0], pkg)
	run("env", "-u", "INSTRUMENT_BUDGET", "instrument", "build", "-o", programs[1], pkg)
	run("go", "build", "-overlay", overlay, "-o", programs[2], pkg)
	return programs
}

// asDefault runs a program as a user who has set nothing else would.
func asDefault(b *testing.B, program string, args ...string) *exec.Cmd {
	command, dir := exec.Command(program, args...), b.TempDir()
	command.Env = append(os.Environ(), "INSTRUMENT_BUDGET=", "INSTRUMENT_LOG="+filepath.Join(dir, "p"), "TRACE_FILE="+filepath.Join(dir, "trace"))
	return command
}

// BenchmarkTargetDefaultRun measures a build with no selector, beside the standard tools.
// Targets: gofmt takes at most 1.2 times the plain build's CPU time, and a server keeps 0.93 of its throughput.
func BenchmarkTargetDefaultRun(b *testing.B) {
	b.Run("gofmt", func(b *testing.B) {
		programs := buildThreeWays(b, b.TempDir(), "cmd/gofmt")
		input := filepath.Join(strings.TrimSpace(string(outputOf(b, exec.Command("go", "env", "GOROOT")))), "src", "net", "http")
		format := func(program string) func() float64 {
			return func() float64 {
				command := asDefault(b, program, "-l", input)
				outputOf(b, command)
				return cpuSeconds(command)
			}
		}
		b.ReportMetric(medianRatio(11, format(programs[1]), format(programs[0])), "x-plain")
		b.ReportMetric(medianRatio(11, format(programs[2]), format(programs[0])), "standard-tools-x-plain")
	})
	b.Run("server", func(b *testing.B) {
		dir := b.TempDir()
		if err := os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "testdata", "server"))); err != nil {
			b.Fatal(err)
		}
		var servers []func() float64
		for _, program := range buildThreeWays(b, dir, ".") {
			servers = append(servers, startServer(b, asDefault(b, program, "-wait", "nothing", "-requests", "0")))
		}
		b.ReportMetric(medianRatio(41, servers[1], servers[0]), "of-plain")
		b.ReportMetric(medianRatio(41, servers[2], servers[0]), "standard-tools-of-plain")
	})
}

// withoutSockets turns off what the hooks do at each read and write, for one of two processes of the same program.
const withoutSockets = `package main

import (
	"os"
	_ "unsafe"
)

//go:linkname follows runtime.instrumentFollowsStreams
var follows bool

func init() {
	if !follows {
		panic("sockets are not followed")
	}
	follows = os.Getenv("SOCKETS") == "on"
}
`

// Target: following its sockets leaves a server on loopback 0.97 of its throughput.
func BenchmarkTargetSockets(b *testing.B) {
	dir := b.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "testdata", "server"))); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "sockets.go"), []byte(withoutSockets), 0o600); err != nil {
		b.Fatal(err)
	}
	build := exec.Command("instrument", "build", "-select", "server.sel", "-o", "server.exe", ".")
	build.Dir = dir
	outputOf(b, build)
	start := func(sockets string) func() float64 {
		server := recorded(b.TempDir(), filepath.Join(dir, "server.exe"), "-wait", "nothing", "-requests", "0")
		server.Env = append(server.Env, "SOCKETS="+sockets)
		return startServer(b, server)
	}
	b.ReportMetric(medianRatio(101, start("on"), start("off")), "of-without")
}

// BenchmarkTargetInstructions counts what a probe adds to a call, which is the same on every processor of one architecture.
// Targets: 100 instructions in trace mode, and 19 when not recording.
func BenchmarkTargetInstructions(b *testing.B) {
	if _, err := exec.LookPath("valgrind"); err != nil {
		b.Skip("needs valgrind")
	}
	// The difference between two runs leaves the start of the program out.
	perCall := func(program string, settings ...string) float64 {
		const events = 4_000_000
		var counts [2]float64
		for i := range counts {
			command := recorded(b.TempDir(), "valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file="+os.DevNull,
				program, "-goroutines", "1", "-events", strconv.Itoa((i+1)*events))
			command.Env = append(append(command.Env, "GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1", "INSTRUMENT_SAMPLE=0"), settings...)
			out, err := command.CombinedOutput()
			count := regexp.MustCompile(`I +refs: +([\d,]+)`).FindSubmatch(out)
			if err != nil || count == nil {
				b.Fatalf("%v\n%s", err, out)
			}
			counts[i], _ = strconv.ParseFloat(strings.ReplaceAll(string(count[1]), ",", ""), 64) // it is digits
		}
		return (counts[1] - counts[0]) / (events / 2)
	}
	// With no inlining, the plain build makes the same calls.
	plain := filepath.Join(b.TempDir(), "plain")
	outputOf(b, exec.Command("go", "build", "-C", "../../testdata/load", "-gcflags=-l", "-o", plain))
	base, traced := perCall(plain), buildSample(b, "load", "-select", "load.sel")
	b.ReportMetric(perCall(traced)-base, "added-by-trace")
	b.ReportMetric(perCall(traced, "INSTRUMENT_LOG=")-base, "added-when-off")
}
