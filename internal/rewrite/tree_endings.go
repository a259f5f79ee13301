package rewrite

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/probe"
	"github.com/instrument/instrument/internal/stdlib"
)

// The runtime's exit hook sees neither C's exit nor syscall.Exec, which are orderly ends too.

const unixPackage = "golang.org/x/sys/unix"

// watchEndings adds what the recorder needs to see those two ends of a program.
func (a *assembly) watchEndings() {
	buildMode, _ := a.program.flags.Lookup("buildmode")
	for _, pkg := range a.packages {
		if _, isRoot := a.roots[pkg.own]; isRoot && pkg.isProgram() && (len(pkg.CgoFiles) > 0 || pkg.canHaveCgo(buildMode)) {
			a.watchExit(pkg)
		}
	}
	// A host and its plugins must have the same package syscall, and either may be plain.
	plugins := buildMode == "plugin" || a.program.all["plugin"] != nil
	// Changing that package recompiles most others once, so it is left alone where it can be.
	if !plugins && slices.ContainsFunc(a.program.all.Sorted(), a.callsExec) {
		a.patch(stdlib.WatchExec(), reportPrefix)
	}
}

// canHaveCgo reports whether the package is built for a C host, and has no Go assembly, which cgo rules out.
func (p *packagePlan) canHaveCgo(buildMode string) bool {
	if !strings.HasPrefix(buildMode, "c-") {
		return false
	}
	assembly, _ := filepath.Glob(filepath.Join(p.Dir, "*.s"))
	return len(assembly) == 0
}

func (a *assembly) watchExit(pkg *packagePlan) {
	name := strings.TrimSuffix(pkg.own.added, ".go") + "_exit.go"
	source := probe.ExitWatcher(pkg.own.unit.Prefix, pkg.isFileList())
	a.addFile(pkg, name, source)
}

func offersExec(importPath string) bool { return importPath == "syscall" || importPath == unixPackage }

// callsExec reports whether a package outside the standard library seems to use Exec of a package that offers it.
func (a *assembly) callsExec(pkg *gotool.Package) bool {
	return !pkg.Standard && pkg.ImportPath != unixPackage && slices.ContainsFunc(a.program.imports(pkg), offersExec) && a.program.hasFile(pkg, mentionsExec)
}

func mentionsExec(text []byte) bool {
	if !bytes.Contains(text, []byte("Exec")) {
		return false
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly)
	return err == nil && slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		name := path.Base(importPath)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		return offersExec(importPath) && (name == "." || bytes.Contains(text, []byte(name+".Exec")))
	})
}
