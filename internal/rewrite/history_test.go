//go:build unix

package rewrite_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/rewrite"
)

// spyOnGo puts a go command on PATH that notes its arguments. It returns a function that
// counts the questions about inlining since it was last called.
func spyOnGo(t *testing.T) (questions func() int) {
	actual, err := exec.LookPath("go")
	check(t, err)
	dir := t.TempDir()
	log := filepath.Join(dir, "log")
	check(t, os.WriteFile(filepath.Join(dir, "go"), fmt.Appendf(nil, "#!/bin/sh\necho \"$*\" >>'%s'\nexec '%s' \"$@\"\n", log, actual), 0o777))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() int {
		text, err := os.ReadFile(log)
		check(t, err)
		check(t, os.Remove(log))
		return strings.Count(string(text), "-gcflags=-m")
	}
}

// writtenSource writes the tree for a build in dir, and returns the text of the module's shadows by their paths.
func writtenSource(t *testing.T, dir string, chosen rewrite.Selection) map[string]string {
	t.Helper()
	builder, err := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Build, Hooks: rewrite.UsualHooks}, chosen).Open(t.Context(), "")
	check(t, err)
	check(t, builder.Close())
	return snapshot(t, filepath.Dir(shadows(t, dir, ".main.go")[0]))
}

// Each edit is planned with what the builds before it have remembered, and then with nothing.
func TestProbesDoNotDependOnEarlierBuilds(t *testing.T) {
	const (
		// The compiler cannot inline a function that makes two calls which it does not inline.
		cheap, dear = "{}", "{ defer print() }"
		marked      = "inlinable"
	)
	lib := func(leaf, other, more string) []string {
		return []string{"lib/lib.go", "package lib\n\nfunc Leaf() " + leaf + "\n\nfunc Other() " + other + "\n\n" + more + "\n"}
	}
	app := func(body string) []string {
		return []string{"app/app.go", "package app\n\nimport \"example.com/m/lib\"\n\nvar V = lib.Kind(1)\n\n" +
			"func Chosen() { if lib.On { helper(); helper() } }\n\nfunc helper() { lib.Leaf() }\n\nfunc Beside() " + body + "\n"}
	}
	const on, off = "const On = true\n\ntype Kind int", "const On = false\n\ntype Kind int"
	dir := module(t, "main.go", "package main\n\nimport \"example.com/m/app\"\n\nfunc main() { app.Chosen() }\n")
	questions, chosen := spyOnGo(t), selection("app.Chosen\napp.V\n")
	for _, step := range []struct {
		name      string
		edit      []string
		questions int
		marked    bool
	}{
		{"the first build", slices.Concat(lib(dear, cheap, on), app(cheap)), 1, false},
		{"no edit", nil, 0, false},
		{"a body beside it", app("{\n\tprint(1)\n}"), 0, false},
		{"a body in an import", lib(dear, dear, on), 0, false},
		{"what its callee calls", lib(cheap, dear, on), 1, true},
		{"no edit of one that is inlined", nil, 0, true},
		{"that call again", lib(dear, dear, on), 1, false},
		{"a constant", lib(dear, dear, off), 1, true},
		{"a mistake elsewhere", lib(dear, "{ missing() }", off), 1, false},
		{"the same mistake", nil, 1, false},
		{"its repair", lib(dear, dear, off), 1, true},
		{"callees in a circle", lib("{ defer Other() }", "{ defer Leaf() }", on+"\n\nfunc Third() {}"), 1, false},
		{"another way into the circle", lib("{ defer Other() }", "{ defer Leaf() }", on+"\n\nfunc Third() { Other() }"), 1, false},
		{"the constant again", lib(dear, dear, on), 1, false},
		{"a type that becomes a function", lib(dear, dear, "const On = true\n\nfunc Kind(int) int { return 1 }"), 1, false},
	} {
		write(t, dir, step.edit...)
		remembering := writtenSource(t, dir, chosen)
		if got := questions(); got != step.questions {
			t.Errorf("%s: the compiler was asked %d times, want %d", step.name, got, step.questions)
		}
		if got := strings.Contains(fmt.Sprint(remembering), marked); got != step.marked {
			t.Errorf("%s: marked as inlined is %t", step.name, got)
		}
		kept, aside := filepath.Join(dir, ".instrument"), filepath.Join(dir, ".aside")
		check(t, os.Rename(kept, aside))
		if afresh := writtenSource(t, dir, chosen); !maps.Equal(remembering, afresh) {
			t.Errorf("%s: the tree has\n%v\nand with nothing remembered\n%v", step.name, remembering, afresh)
		}
		check(t, os.RemoveAll(kept))
		check(t, os.Rename(aside, kept))
		questions()
	}
}

func TestAnUnchangedBuildAsksTheCompilerNothing(t *testing.T) {
	questions := spyOnGo(t)
	for _, chosen := range []rewrite.Selection{selection(everything), {Budget: rewrite.DefaultBudget, BudgetIsDefault: true}} {
		dir := module(t, "main.go", "package main\n\nimport (\n\t\"os\"\n\n\t\"example.com/m/a\"\n)\n\nfunc main() { defer os.Exit(a.F()) }\n",
			"a/a.go", "package a\n\nfunc F() int { return func() int { return 0 }() }\n")
		for range 4 {
			writtenSource(t, dir, chosen)
		}
		if got := questions(); got != 1 {
			t.Errorf("with a budget of %v, four builds asked %d times", chosen.Budget, got)
		}
	}
}
