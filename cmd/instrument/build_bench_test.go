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

func (b *buildBench) time(command ...string) (time.Duration, *os.ProcessState) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = b.dir
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, out)
	}
	return time.Since(start), cmd.ProcessState
}

// compare reports the median times of the two builds, taken in turn, and their ratio.
func (b *buildBench) compare(name string, rounds int, before func()) {
	var plain, probed []time.Duration
	for range rounds {
		before()
		took, _ := b.time("go", "build", "-o", "plain", ".")
		plain = append(plain, took)
		took, _ = b.time(b.command, "build", "-o", "probed", ".")
		probed = append(probed, took)
	}
	slices.Sort(plain)
	slices.Sort(probed)
	b.ReportMetric(float64(plain[rounds/2].Milliseconds()), name+"-go-ms")
	b.ReportMetric(float64(probed[rounds/2])/float64(plain[rounds/2]), name+"-x-go")
}

// BenchmarkTargetRebuild has every function selected. The targets are 2.5 times
// go build with nothing changed, and 1.4 times with one file edited.
func BenchmarkTargetRebuild(b *testing.B) {
	bench := newBuildBench(b, 20, 5)
	bench.compare("unchanged", 9, func() {})
	bench.compare("edited", 9, bench.edit)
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
