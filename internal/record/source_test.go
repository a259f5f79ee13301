package record

import (
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func eachFile(t *testing.T, visit func(name string, file *ast.File)) {
	t.Helper()
	for _, pkg := range Names() {
		for name, text := range Files(pkg, "", func(name string) string { return "mounted.test/" + name }) {
			if !strings.HasSuffix(name, ".go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
			if err != nil {
				t.Fatal(err)
			}
			visit(pkg+"/"+name, file)
		}
	}
}

func TestLinkedCodeNeedsOnlyTheStandardLibrary(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "os").Output()
	if err != nil {
		t.Fatal(err)
	}
	belowOS := strings.Fields(string(out))
	eachFile(t, func(name string, file *ast.File) {
		for _, spec := range file.Imports {
			path := strings.Trim(spec.Path.Value, `"`)
			switch {
			case strings.HasPrefix(path, "mounted.test/"):
			case strings.Contains(path, "."):
				t.Errorf("%s imports %s", name, path)
			case !strings.HasPrefix(name, Messages) && path != "syscall/js" && !slices.Contains(belowOS, path):
				t.Errorf("%s imports %s, which would delay the recorder's initialisation", name, path)
			}
		}
	})
}

func TestEveryFunctionIsHiddenFromTheRaceDetector(t *testing.T) {
	eachFile(t, func(name string, file *ast.File) {
		if file.GoVersion != "go1.21" {
			t.Errorf("%s has language version %q", name, file.GoVersion)
		}
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && (f.Doc == nil || f.Doc.List[len(f.Doc.List)-1].Text != "//go:norace") {
				t.Errorf("%s: %s lacks go:norace", name, f.Name)
			}
		}
	})
}

func TestInspect(t *testing.T) {
	toolchain := Toolchain{GOROOT: build.Default.GOROOT, GOOS: "linux", GOARCH: "amd64", Tags: build.Default.ToolTags}
	// The runtime documents this offset as known to the linker.
	if layout := Inspect(toolchain); !strings.Contains(layout, "offsetM = 48\n") {
		t.Errorf("got %q", layout)
	}
	if ExitHook(toolchain.GOROOT) == nil {
		t.Error("no exit hook")
	}
	toolchain.GOROOT = t.TempDir()
	if layout := Inspect(toolchain); layout != "" || ExitHook(toolchain.GOROOT) != nil {
		t.Errorf("with no source, got %q", layout)
	}
}
