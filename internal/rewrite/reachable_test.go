package rewrite_test

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/need"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/rewrite"
)

// TestProofOfReachable traces a package's tests, and takes every function that ran as a root in turn.
func TestProofOfReachable(t *testing.T) {
	if !*thorough {
		t.Skip("needs -thorough")
	}
	goroot := strings.TrimSpace(mustRun(t, "", "go", "env", "GOROOT").stdout)
	for _, proof := range []struct{ path, skip string }{
		{"go/printer", "^$"},
		{"text/template", "MaxExecDepth"}, // which calls by reflection
		{"database/sql", "Conc|Stress"},   // which keeps a hook in an atomic.Value
	} {
		t.Run(proof.path, func(t *testing.T) {
			work := t.TempDir()
			probed := filepath.Join(work, "probed")
			goWithProbes(t, rewrite.Test, work, selection("*\n    closures\n    generated\n    tests\n"), "-c", "-o", probed, proof.path)
			under := tracedUnder(t, filepath.Join(goroot, "src", proof.path), probed, "-test.short", "-test.skip", proof.skip)

			roots := slices.Sorted(maps.Keys(under))
			rules := "reachable " + strings.Join(roots, "\nreachable ")
			made := plan(t, rewrite.Config{Dir: work, Verb: rewrite.Test, Args: []string{proof.path}}, selection(rules))
			taken, err := made.TakenByRule(t.Context())
			check(t, err)
			var seen, found, all int
			for _, root := range roots {
				for name := range under[root] {
					if seen++; !taken["reachable "+root][name] {
						t.Errorf("%s ran under %s, which is said not to reach it", name, root)
					}
				}
				for _, reached := range taken["reachable "+root] {
					if all++; reached {
						found++
					}
				}
			}
			t.Logf("%d roots; of %d pairs with a function, %d are reachable and %d were traced", len(roots), all, found, seen)
			if len(roots) < 100 || found > all/2 {
				t.Error("so few roots, or so much within reach, proves nothing")
			}
		})
	}
}

// tracedUnder runs a program, and returns for each function itself and those that ran during its calls.
func tracedUnder(t *testing.T, dir string, command ...string) map[string]map[string]bool {
	prefix := filepath.Join(t.TempDir(), "p")
	got := run(t, dir, []string{"INSTRUMENT_LOG=" + prefix, "INSTRUMENT_MODE=trace"}, command...)
	logs, err := logs.Open(fmt.Sprintf("%s_%d.log", prefix, got.pid))
	check(t, err)
	defer logs.Close()
	analysis, err := engine.New(logs, views.Options{})
	check(t, err)
	report, err := analysis.Report(t.Context(), model.Paths)
	check(t, err)
	t.Log("warnings:", report.Warnings)
	under := map[string]map[string]bool{}
	for i, path := range report.Paths {
		for ; i >= 0; i = report.Paths[i].Parent {
			root := report.Paths[i].Site.Name
			if under[root] == nil {
				under[root] = map[string]bool{}
			}
			under[root][path.Site.Name] = true
		}
	}
	return under
}

func selectedNames(made *rewrite.Plan) string {
	var names []string
	for _, f := range made.Functions {
		if f.Skipped == "" {
			names = append(names, f.Name)
		}
	}
	return strings.Join(names, " ")
}

// A dependency that cannot be checked stands for one that is written in a newer Go.
func TestReachableThroughDependencies(t *testing.T) {
	t.Parallel()
	dir := module(t,
		"go.mod", "module example.com/m\n\ngo 1.24\n\nrequire example.com/dep v1.0.0\n",
		"vendor/modules.txt", "# example.com/dep v1.0.0\n## explicit\nexample.com/dep\n",
		"main.go", `package main

import "example.com/dep"

func main()   { dep.Call(first, second) }
func first()  {}
func second() {}
func third()  {}
`)
	for _, c := range []struct{ body, rule, want, warning string }{
		{"a()", "reachable main", "main.main main.first", ""},
		{"b()", "reachable main", "main.main main.second", ""},
		{"b()", "reachable example.com/dep.Call", "example.com/dep.Call main.second", ""},
		{"future()", "reachable main", "main.main main.first main.second", "calls through example.com/dep may be missed"},
		{"future()", "reachable main", "main.main main.first main.second", "undefined: future"}, // from the cache
	} {
		write(t, dir, "vendor/example.com/dep/dep.go", "package dep\n\nfunc Call(a, b func()) { "+c.body+" }\n")
		made := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Build, Args: []string{"-mod=vendor"}}, selection(c.rule))
		warnings := made.Warnings.Error()
		if got := selectedNames(made); got != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s with %s takes %q and warns %q, want %q and %q", c.rule, c.body, got, warnings, c.want, c.warning)
		}
	}
}

// Each root must reach its own functions, and those of the others only where a library may have kept them.
func TestReachableKeepsCallersApart(t *testing.T) {
	t.Parallel()
	dir := module(t,
		"go.mod", "module example.com/m\n\ngo 1.24\n\nrequire example.com/dep v1.0.0\n",
		"vendor/modules.txt", "# example.com/dep v1.0.0\n## explicit\nexample.com/dep\n",
		"vendor/example.com/dep/dep.go", `package dep

import "reflect"

func Go(f func())      { go func() { f() }() }
func Keep(f func(int)) { kept = func() { f(0) } }
func Fire()            { kept() }

var kept func()

type Stringer interface{ String() string }

func Print(s Stringer) { s.String() }

type Script struct{ Data any }

func (s Script) String() string { s.Run(); return "" }
func (s Script) Run()           { reflect.ValueOf(s.Data).Method(0).Call(nil) }

func Serve(handler interface{ Run() }) { handler.Run() }
`,
		"main.go", `package main

import (
	"sync"
	"sync/atomic"

	"example.com/dep"
)

type data struct{ once sync.Once }

func (*data) Exported() {}
func (*data) setUpA()   {}
func (*data) setUpB()   {}

func a()       {}
func b()       {}
func kept(int) {}
func lazyA() int { return 0 }
func lazyB() int { return 0 }
func lazyC() int8 { return 0 }
func call(f func() int8) { f() }

var getA, getB, getC = sync.OnceValue(lazyA), sync.OnceValue(lazyB), sync.OnceValue(lazyC)

func onceA(d *data) { d.once.Do(d.setUpA) }
func onceB(d *data) { d.once.Do(d.setUpB) }
func goA()          { dep.Go(a) }
func goB()          { dep.Go(b) }
func useA()         { getA() }
func useB()         { getB() }
func fire()         { dep.Fire() }
func show()         { dep.Print(nil) }
func serve()        { dep.Serve(dep.Script{}) }

var hook atomic.Value

func setHook(f func(string)) { hook.Store(f) }
func usual(string)           {}
func special(string)         {}
func hooked() {
	f, ok := hook.Load().(func(string))
	if !ok {
		f = usual
	}
	f("")
}

func main() { setHook(special); dep.Keep(kept); call(getC); dep.Print(dep.Script{new(data)}) }
`)
	wanted := map[string]string{
		"onceA": "(*data).setUpA onceA", "goA": "a goA", "useA": "lazyA useA", "call": "call lazyC", "fire": "fire kept", "show": "show",
		"example.com/dep.Go": "a b", "hooked": "hooked special usual", "serve": "(*data).Exported",
	}
	made := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Build, Args: []string{"-mod=vendor"}},
		selection("reachable "+strings.Join(slices.Sorted(maps.Keys(wanted)), "\nreachable ")))
	taken, err := made.TakenByRule(t.Context())
	check(t, err)
	for root, want := range wanted {
		var names []string
		for name, reached := range taken["reachable "+root] {
			if own, ok := strings.CutPrefix(name, "main."); ok && reached {
				names = append(names, own)
			}
		}
		slices.Sort(names)
		if got := strings.Join(names, " "); got != want && (root != "serve" || !slices.Contains(names, want)) {
			t.Errorf("%s reaches %q, want %q", root, got, want)
		}
	}
}

func TestMeaningInRewrittenFiles(t *testing.T) {
	need.Program(t, "gcc")
	if out, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); strings.TrimSpace(string(out)) != "1" {
		t.Skip("cgo is off on", runtime.GOOS)
	}
	t.Parallel()
	dir := module(t, "main.go", `package main

// int twice(int n) { return 2*n; }
import "C"

func main() { _ = C.twice(1); func() { viaC() }(); func() {}() }

func viaC() { parse() }

func unused() {}
`, "back.go", `package main

import "C"

//export fromC
func fromC() {}
`, "parser.go", `// Code generated by goyacc. DO NOT EDIT.

package main

//line parser.y:100
func parse() {}
`)
	made := plan(t, rewrite.Config{Dir: dir, Verb: rewrite.Build, Args: []string{"main.go", "back.go", "parser.go"}}, selection("reachable main"))
	if got, want := selectedNames(made), "main.parse main.main main.main.func1 main.main.func2 main.viaC main.fromC"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInterfaceOutsideTheBuild(t *testing.T) {
	t.Parallel()
	dir := module(t, "text/text.go", "package text\n\ntype Sizer interface{ Size() int }\n",
		"box/box.go", "package box\n\ntype Box struct{}\n\nfunc (Box) Size() int { return 0 }\n\nfunc (Box) Len() int { return 0 }\n")
	config := rewrite.Config{Dir: dir, Verb: rewrite.Build, Args: []string{"./box"}}
	for _, method := range []string{"Size", "Len"} {
		write(t, dir, "text/text.go", "package text\n\ntype Sizer interface{ "+method+"() int }\n")
		if got, want := selectedNames(plan(t, config, selection("implements text.Sizer"))), "example.com/m/box.Box."+method; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
