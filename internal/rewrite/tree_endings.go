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
	"github.com/instrument/instrument/internal/rewrite/splice"
	"github.com/instrument/instrument/internal/stdlib"
)

// The runtime's exit hook sees neither C's exit nor syscall.Exec, which are orderly ends too.

const unixPackage = "golang.org/x/sys/unix"

// watchEndings adds what the recorder needs to see those two ends of a program.
func (a *assembly) watchEndings() error {
	buildMode, _ := a.program.flags.Lookup("buildmode")
	for _, pkg := range a.packages {
		if _, isRoot := a.roots[pkg.own]; isRoot && pkg.isProgram() && (len(pkg.CgoFiles) > 0 || pkg.canHaveCgo(buildMode)) {
			a.watchExit(pkg)
		}
	}
	// A host and its plugins must have the same package syscall, and either may be plain.
	if a.goroot == "" || buildMode == "plugin" || a.program.all["plugin"] != nil {
		return nil
	}
	// Changing that package recompiles most others once, so it is left alone where it can be.
	if !slices.ContainsFunc(a.program.all.Sorted(), a.callsExec) {
		return nil
	}
	return a.watchExec(a.program.all["syscall"])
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
	a.tree.Put(filepath.Join(a.seenDir(pkg.Package), name), pkg.ImportPath, source)
	if pkg.isFileList() {
		a.fileList = append(a.fileList, filepath.Join(filepath.Dir(a.program.args.Patterns[0]), name))
	}
}

func offersExec(importPath string) bool { return importPath == "syscall" || importPath == unixPackage }

// callsExec reports whether a package outside the standard library seems to use Exec of a package that offers it.
func (a *assembly) callsExec(pkg *gotool.Package) bool {
	names, imports := a.program.sourcesOf(pkg)
	if pkg.Standard || pkg.ImportPath == unixPackage || !slices.ContainsFunc(imports, offersExec) {
		return false
	}
	return slices.ContainsFunc(names, func(name string) bool {
		text, _ := a.program.overlay.ReadFile(filepath.Join(pkg.Dir, name)) // the compiler reports an unreadable file
		return mentionsExec(text)
	})
}

// sourcesOf returns the files of a package that this build compiles, and what they import.
func (p *Program) sourcesOf(pkg *gotool.Package) (names, imports []string) {
	names, imports = slices.Concat(pkg.GoFiles, pkg.CgoFiles), pkg.Imports
	if p.tested[pkg.ImportPath] {
		names, imports = slices.Concat(names, pkg.TestGoFiles, pkg.XTestGoFiles), slices.Concat(imports, pkg.TestImports, pkg.XTestImports)
	}
	return names, imports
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

// watchExec edits package syscall to tell the recorder of an exec, on systems that have that call.
func (a *assembly) watchExec(syscall *gotool.Package) error {
	exec := stdlib.For(syscall.ImportPath).With(stdlib.WatchExec)
	if !slices.Contains(syscall.GoFiles, exec.Files) {
		return nil
	}
	text, err := a.program.overlay.ReadFile(filepath.Join(syscall.Dir, exec.Files))
	if err != nil {
		return err
	}
	body, found := exec.BodyIn(text)
	if !found { // a newer release may use syntax that is unknown here, and must still build
		return nil
	}
	var edits splice.File
	probe.BeforeExec(&edits, body)
	seen := filepath.Join(a.seenDir(syscall), exec.Files)
	edited, err := edits.Apply(seen, text)
	if err == nil {
		a.tree.Put(seen, syscall.ImportPath, edited)
	}
	return err
}
