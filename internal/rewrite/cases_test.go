package rewrite_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/need"
)

// TestCases builds programs of the kinds that break rewriters. Each must print
// what it prints without probes, and count what calls.txt says.
func TestCases(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the expected output is that of Linux")
	}
	cases, err := filepath.Glob("../../testdata/cases/*/want.txt")
	if err != nil || len(cases) == 0 {
		t.Fatal("no cases", err)
	}
	withAll := selection(everything + "    args\n")
	withAll.System = true
	for _, path := range cases {
		source := filepath.Dir(path)
		t.Run(filepath.Base(source), func(t *testing.T) {
			t.Parallel()
			if strings.Contains(source, "cgo") {
				need.Program(t, "gcc")
			}
			dir := filepath.Join(t.TempDir(), filepath.Base(source))
			check(t, os.CopyFS(dir, os.DirFS(source)))
			before := snapshot(t, dir)
			t.Run("plain", func(t *testing.T) { checkCase(t, dir, build(t, dir, selection(everything))) })
			t.Run("args and system", func(t *testing.T) { checkCase(t, dir, build(t, dir, withAll)) })
			if !maps.Equal(before, snapshot(t, dir)) {
				t.Error("the module's own files changed")
			}
		})
	}
}

func checkCase(t *testing.T, dir, program string) {
	want, err := os.ReadFile(filepath.Join(dir, "want.txt"))
	check(t, err)
	recording, calls := record(t, dir, "trace", program)
	for label, got := range map[string]outcome{"off": run(t, dir, nil, program), "on": recording} {
		if text := fmt.Sprintf("%sexit %d\n", got.stdout, got.status); text != string(want) {
			t.Errorf("with recording %s it printed:\n%s\nwant:\n%s", label, text, want)
		}
	}
	counts, err := os.ReadFile(filepath.Join(dir, "calls.txt"))
	check(t, err)
	for line := range strings.Lines(strings.ReplaceAll(string(counts), "%2e", ".")) {
		count, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if fmt.Sprint(calls[name]) != count {
			t.Errorf("%s has %d calls, want %s", name, calls[name], count)
		}
	}
}

// Each function reports its own name, as the runtime spells it.
const namesProgram = `package main

import (
	"fmt"
	"runtime"
)

const debug, windows = false, runtime.GOOS == "plan9"

//go:noinline
func here() int {
	pc, _, _, _ := runtime.Caller(1)
	fmt.Println(runtime.FuncForPC(pc).Name())
	return 0
}

var second = func() int { return first + here() }()
var first = func() int { return here() }()

type T struct{}
type P = *T

func (P) method() { here(); func() { here(); func() { here() }() }() }

func dead(n int) {
	if debug && n > 0 {
		func() { here() }()
	}
	if !windows {
		func() { here() }()
	} else {
		func() { here() }()
	}
	for range func(yield func() bool) { here(); yield() } {
		func() { here() }()
	}
}

const level = 2

func switchedOff(n int) {
	switch runtime.GOOS {
	case "plan9":
		func() { here() }()
	default:
		func() { here() }()
	}
	switch {
	case debug && n > 0:
		func() { here() }()
	}
	switch level {
	case 1:
		func() { here() }()
	case 2:
		fallthrough
	case 3:
		func() { here() }()
	}
	if level > 2 || "a" != "\x61" {
		func() { here() }()
	}
	if debug && func() bool { return here() > 0 }() {
	}
	for debug {
		func() { here() }()
	}
	if n < 0 {
		if !debug {
			return
		}
		func() { here() }()
	}
	goto last
	func() { here() }()
last:
	func() { here() }()
}

func init() { here() }
func init() { func() { here() }() }

func main() { new(T).method(); dead(1); switchedOff(1) }
`

func TestNamesAreTheRuntimes(t *testing.T) {
	t.Parallel()
	dir := module(t, "main.go", namesProgram)
	want := strings.Fields(mustRun(t, dir, "go", "run", "-gcflags=-l", ".").stdout)
	got, calls := record(t, dir, "count", build(t, dir, selection(everything)))
	if names := strings.Fields(got.stdout); !slices.Equal(names, want) || len(want) != 13 {
		t.Errorf("with probes the names are %s, and without %s", names, want)
	}
	for _, name := range want {
		if calls[name] != 1 {
			t.Errorf("%s has %d calls, want 1; there are %v", name, calls[name], calls)
		}
	}
}
