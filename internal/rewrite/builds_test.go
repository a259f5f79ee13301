package rewrite_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/need"
	"github.com/instrument/instrument/internal/rewrite"
)

const racyProgram = `package main

import (
	"os"
	"sync"
)

var shared int

func touch(n int) int { return n + 1 }

func main() {
	var wg sync.WaitGroup
	for range 4 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for n := 0; n < 1000; n = touch(n) {
			}
			if len(os.Args) > 1 {
				shared = touch(shared)
			}
		}()
	}
	wg.Wait()
}
`

func TestRaceDetectorSeesOnlyTheProgramsRaces(t *testing.T) {
	need.Program(t, "gcc")
	t.Parallel()
	dir := module(t, "main.go", racyProgram)
	program := build(t, dir, selection(everything+"    args\n"), "-race")
	for _, mode := range []string{"trace", "time", "count"} {
		if got, calls := record(t, dir, mode, program); got.stderr != "" || calls["main.touch"] != 4000 {
			t.Errorf("%s mode: %d calls, and:\n%s", mode, calls["main.touch"], got.stderr)
		}
		if got, _ := record(t, dir, mode, program, "race"); !strings.Contains(got.stderr, "DATA RACE") {
			t.Errorf("%s mode hid the race", mode)
		}
	}
}

const whereProgram = `package main

import "runtime"

func where() string { _, file, _, _ := runtime.Caller(0); return file }

func main() { print(where()) }
`

// TestOtherTargets compiles the runtime once for each, which is slow on a cold cache.
func TestOtherTargets(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	chosen := selection(everything + "    args\n")
	chosen.System = true
	for _, target := range []string{"darwin/arm64", "windows/amd64", "linux/arm64", "linux/386", "js/wasm", "wasip1/wasm", "freebsd/amd64"} {
		t.Run(target, func(t *testing.T) {
			system, arch, _ := strings.Cut(target, "/")
			t.Setenv("GOOS", system)
			t.Setenv("GOARCH", arch)
			build(t, module(t, "main.go", whereProgram), chosen)
		})
	}
}

func TestTrimpathLeavesNoFolderInTheProgram(t *testing.T) {
	t.Parallel()
	dir := module(t, "main.go", whereProgram, "test.sel", "")
	chosen := selection("where\n    exit \"%s\", $1\n")
	chosen.Sources[0].Name = filepath.Join(dir, "test.sel")
	program := build(t, dir, chosen, "-trimpath")
	if got := mustRun(t, dir, program).stderr; got != "example.com/m/main.go" {
		t.Errorf("the file is %q", got)
	}
	data, err := os.ReadFile(program)
	check(t, err)
	if bytes.Contains(data, []byte(dir)) {
		t.Errorf("the program holds %s", dir)
	}
}

// TestDownloadedToolchain covers a GOROOT inside the module cache, where overlays are refused.
func TestDownloadedToolchain(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	t.Setenv("GOTOOLCHAIN", "go1.27.3")
	dir := module(t, "main.go", "package main\n\nimport (\n\t\"runtime\"\n\t\"time\"\n)\n\nfunc main() { time.Sleep(1); print(runtime.Version()) }\n")
	chosen := selection(everything)
	chosen.System = true
	if got, calls := record(t, dir, "trace", build(t, dir, chosen)); got.stderr != "go1.27.3" || calls["time.Sleep"] != 1 {
		t.Errorf("it printed %q and made the calls %v", got.stderr, calls)
	}

	// A generated tree needs no settings, unless it has probes in the standard library.
	tree, err := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Generate}, selection(everything)).Generate(t.Context(), "")
	check(t, err)
	mustRun(t, dir, "go", "build", "-overlay", tree.Overlay, "-o", "program")
	if _, calls := record(t, dir, "trace", "./program"); calls["main.main"] != 1 {
		t.Errorf("the calls are %v", calls)
	}
	tree, err = plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Generate}, chosen).Generate(t.Context(), "")
	check(t, err)
	mustRun(t, dir, slices.Concat([]string{"env"}, tree.Build, []string{"-o", "program"})...)
	if _, calls := record(t, dir, "trace", "./program"); calls["time.Sleep"] != 1 {
		t.Errorf("the calls are %v", calls)
	}
}

func TestOnlyWhatChangedIsCompiled(t *testing.T) {
	t.Parallel()
	dir := module(t,
		"main.go", "package main\n\nimport (\n\t\"example.com/m/a\"\n\t\"example.com/m/b\"\n)\n\nfunc main() { a.F(); b.F() }\n",
		"a/a.go", "package a\n\nfunc F() {}\n\nfunc G() {}\n",
		"b/b.go", "package b\n\nfunc F() {}\n")
	compiled := func(selector string) string {
		return strings.Join(strings.Fields(goWithProbes(t, rewrite.Build, dir, selection(selector), "-v", "-o", "program")), " ")
	}
	compiled("F\n")
	if got := compiled("F\n"); got != "" {
		t.Errorf("with nothing changed it compiled %s", got)
	}
	if got := compiled("# moved down\nF\nG\n"); got != "example.com/m/a example.com/m" {
		t.Errorf("for one more function in a it compiled %s", got)
	}
}

// What is remembered about a message must not outlive the types that it was made for.
func TestMessagesFollowTheTypesOfImports(t *testing.T) {
	t.Parallel()
	dir := module(t, "main.go", "package main\n\nimport \"example.com/m/lib\"\n\nfunc main() { v := lib.Get(); use(v) }\n\nfunc use(any) {}\n")
	for _, lib := range []string{
		"func Get() int { return 1 }", "func Get() int { return 2 }", "func Get() string { return `` }", "type hidden int\n\nfunc Get() hidden { return 3 }",
	} {
		write(t, dir, "lib/lib.go", "package lib\n\n"+lib+"\n")
		build(t, dir, selection("main.main\n    before use \"%v\", v\n"))
	}
}
