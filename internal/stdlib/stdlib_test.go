package stdlib

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A row that names nothing would fail in silence when Go renames a function.
func TestEveryNamedFunctionExists(t *testing.T) {
	for _, c := range table {
		var declared []string
		for pkg := range strings.FieldsSeq(c.packages) {
			if c.functions == "" {
				break
			}
			files, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", pkg, "*.go"))
			for _, file := range files {
				tree, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.SkipObjectResolution)
				if err != nil {
					t.Fatal(err)
				}
				for _, decl := range tree.Decls {
					if f, ok := decl.(*ast.FuncDecl); ok && f.Recv != nil {
						declared = append(declared, strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*")+"."+f.Name.Name)
					} else if ok {
						declared = append(declared, f.Name.Name)
					}
				}
			}
		}
		for name := range strings.FieldsSeq(c.functions) {
			if !slices.Contains(declared, name) {
				t.Errorf("there is no %s in %s", name, c.packages)
			}
		}
	}
}

func TestPackagesUnderTheRecorderGetNoProbes(t *testing.T) {
	for path, want := range map[string]bool{"runtime": true, "internal/runtime/maps": true, "runtime/pprof": false, "sync": false, "time": false} {
		if got := For(path).Find(NoProbe, "", "", "") != nil; got != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestParksAreFoundWhateverTheLayout(t *testing.T) {
	const first = "package sync\nfunc f() {\n\truntime_SemacquireMutex(a,\n\t\tb) // why\n\t/*\n\truntime_Semacquire(no)\n\t*/\n\tif x { runtime_Semacquire(c) }\n}\n"
	src := first + "func g() { runtime_Semacquire(other) }\n"
	var got []string
	for _, span := range Parks([]byte(src), 0, len(first)) {
		got = append(got, src[span[0]:span[1]])
	}
	if want := []string{"runtime_SemacquireMutex(a,\n\t\tb)", "runtime_Semacquire(c)"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestExitHookIsKnownByItsDeclarations(t *testing.T) {
	for source, want := range map[string]bool{
		"func Add(\n\tone Hook,\n) {}\ntype Hook struct{ RunOnFailure bool; F func() }":        true,
		"type Hook struct {\n F func() error\n RunOnFailure bool\n}\nfunc Add(h Hook) {}":      false,
		"type Hook struct {\n F func()\n // RunOnFailure bool is gone\n}\nfunc Add(h Hook) {}": false,
	} {
		goroot := t.TempDir()
		dir := filepath.Join(goroot, "src", "internal", "runtime", "exithook")
		if err := os.MkdirAll(dir, 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, "hooks.go"), []byte("package exithook\n"+source), 0o666); err != nil {
			t.Fatal(err)
		}
		if HasExitHook(goroot) != want {
			t.Errorf("want %v for:\n%s", want, source)
		}
	}
}

func TestPatchesFitThisToolchain(t *testing.T) {
	for _, patch := range append(TestReports(), StandAside(), WatchExec()) {
		text, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", patch.Package, patch.File))
		if err == nil {
			_, _, err = patch.Edit(text)
		}
		if err != nil {
			t.Errorf("%s: %v", patch.Package, err)
		}
	}
}
