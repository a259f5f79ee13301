//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A buildBench is a generated module, with the command built as users get it.
type buildBench struct {
	*testing.B
	dir, command string
	edits        int
}

func newBuildBench(b *testing.B, packages, files int) *buildBench {
	bench := &buildBench{B: b, command: filepath.Join(b.TempDir(), "instrument")}
	bench.time("go", "build", "-o", bench.command, ".")
	bench.dir = b.TempDir()
	bench.write("go.mod", "module example.com/big\n\ngo 1.24\n")
	var imports, calls strings.Builder
	for p := range packages {
		fmt.Fprintf(&imports, "\t\"example.com/big/p%d\"\n", p)
		fmt.Fprintf(&calls, "\tp%d.F0_0(nil)\n", p)
		for f := range files {
			bench.write(fmt.Sprintf("p%d/f%d.go", p, f), benchSource(p, f))
		}
	}
	bench.write("main.go", fmt.Sprintf("package main\n\nimport (\n%s)\n\nfunc main() {\n%s}\n", &imports, &calls))
	return bench
}

// benchSource returns a file of about 200 lines.
func benchSource(pkg, file int) string {
	var text strings.Builder
	fmt.Fprintf(&text, "package p%d\n\nimport (\n\t\"fmt\"\n\t\"sort\"\n\t\"strings\"\n)\n", pkg)
	for n := range 10 {
		fmt.Fprintf(&text, `
// F%[1]d_%[2]d counts words, and lists the common ones.
func F%[1]d_%[2]d(lines []string) ([]string, error) {
	counts := map[string]int{}
	for i, line := range lines {
		if line == "" {
			return nil, fmt.Errorf("line %%d is empty", i+%[2]d)
		}
		for _, word := range strings.Fields(line) {
			counts[strings.ToLower(word)]++
		}
	}
	var words []string
	for word := range counts {
		words = append(words, word)
	}
	sort.Slice(words, func(i, j int) bool { return counts[words[i]] > counts[words[j]] })
	return words, nil
}
`, file, n)
	}
	return text.String()
}

func (b *buildBench) write(name, text string) {
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
}

// edit changes what one package compiles to.
func (b *buildBench) edit() {
	b.edits++
	b.write("p0/f0.go", benchSource(0, 0)+fmt.Sprintf("\nfunc Edited() int { return %d }\n", b.edits))
}

// editSelected changes the first function, which every selector takes.
func (b *buildBench) editSelected() {
	b.edits++
	b.write("p0/f0.go", strings.Replace(benchSource(0, 0), "is empty", fmt.Sprint("is empty ", b.edits), 1))
}

func (b *buildBench) time(command ...string) (time.Duration, *os.ProcessState) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = b.dir
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, out)
	}
	return time.Since(start), cmd.ProcessState
}

// compare takes the two builds in turn, and reports the ratios of their median elapsed and CPU times.
func (b *buildBench) compare(name string, before func()) {
	var elapsed, cpu [2][]time.Duration
	for range 7 {
		before()
		for side, command := range [][]string{{"go", "build", "-o", "plain"}, {b.command, "build", "-o", "probed"}} {
			took, state := b.time(command...)
			elapsed[side], cpu[side] = append(elapsed[side], took), append(cpu[side], state.UserTime()+state.SystemTime())
		}
	}
	b.ReportMetric(float64(median(elapsed[0]).Milliseconds()), name+"-go-ms")
	b.ReportMetric(float64(median(elapsed[1]))/float64(median(elapsed[0])), name+"-x-go")
	b.ReportMetric(float64(median(cpu[1]))/float64(median(cpu[0])), name+"-cpu-x-go")
}

// BenchmarkTargetRebuild has 100 files on a warm cache. The targets are 2.5 times
// go build with nothing changed, and with one file edited 1.4 times, or 2 with no selector.
func BenchmarkTargetRebuild(b *testing.B) {
	for _, selector := range []struct{ name, text string }{
		{"no-selector", ""},
		{"everything", "*\n    closures\n"},
		{"messages", "F0_0\n    enter \"%d lines\", len(lines)\n"},
	} {
		b.Run(selector.name, func(b *testing.B) {
			bench := newBuildBench(b, 20, 5)
			if selector.text != "" {
				bench.write("instrument.sel", selector.text)
			}
			bench.compare("unchanged", func() {})
			bench.compare("edited", bench.edit)
			if selector.name == "messages" {
				bench.compare("edited-selected", bench.editSelected)
			}
		})
	}
}

// BenchmarkTargetRewrite has 1,000 files and no tree yet. The targets are a
// tenth of the time that compiling them takes, and 500 MB.
func BenchmarkTargetRewrite(b *testing.B) {
	bench := newBuildBench(b, 50, 20)
	bench.time("go", "build", "fmt", "sort", "strings")
	rewriting, state := bench.time(bench.command, "./...")
	compiling, _ := bench.time("go", "build", "-o", "plain", ".")
	b.ReportMetric(compiling.Seconds(), "compile-s")
	b.ReportMetric(rewriting.Seconds()/compiling.Seconds(), "x-compile")
	b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1e3, "peak-MB")
}

func median(values []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
