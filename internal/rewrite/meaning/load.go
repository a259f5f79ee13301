// Package meaning answers the questions that need a program's types: which
// methods implement an interface, and which functions another can call.
//
// It reads every package from source. Compiled types would be quicker, but
// their format changes with the Go release, and they hold no calls.
package meaning

import (
	"bytes"
	"context"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/packages"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/scan"
)

// A Config says what to load.
type Config struct {
	Tool     gotool.Tool
	Overlay  gotool.Overlay
	GOARCH   string
	Patterns []string
	Tests    bool
	Yours    map[string]bool // by import path
	Extra    []string        // packages outside the build that may declare an interface
	Calls    bool            // Reachable will be asked
}

// A Program is the packages of a build, with their types.
type Program struct {
	config Config
	fset   *token.FileSet
	units  []*unit // each after those that it imports
	graph  func() (*graph, error)
}

// A unit is a package, or the variant of one that a test is built with.
type unit struct {
	*packages.Package
	yours  bool
	bodies bool  // its functions' bodies were checked
	fault  error // the first that makes its code unusable
	done   chan struct{}
}

// A Fault is a package that could not be understood.
type Fault struct {
	Path        string
	Yours, Test bool
	Lasting     bool // it will be there until a file changes, unlike the lack of a C compiler
	Err         error
}

// Load parses and checks the packages. What is wrong in them is left in Faults.
func Load(ctx context.Context, config Config) (*Program, error) {
	roots, err := config.list(ctx, config.Patterns, config.Tests)
	if err != nil {
		return nil, err
	}
	built := map[string]bool{}
	for pkg := range packages.Postorder(roots) {
		built[pkg.ID] = true
	}
	if len(config.Extra) > 0 { // apart, since the patterns may be files
		extra, err := config.list(ctx, config.Extra, false)
		if err != nil {
			return nil, err
		}
		roots = append(roots, extra...)
	}
	p := &Program{config: config, fset: token.NewFileSet()}
	p.graph = sync.OnceValues(p.buildGraph)
	byID := map[string]*unit{}
	for pkg := range packages.Postorder(roots) {
		if byID[pkg.ID] == nil {
			u := &unit{Package: pkg, done: make(chan struct{})}
			u.yours = config.Yours[pkg.PkgPath] || pkg.ForTest != "" && config.Yours[strings.TrimSuffix(pkg.PkgPath, "_test")]
			// The runtime is large, and calls back only through pointers that no analysis can follow.
			u.bodies = u.yours || config.Calls && built[pkg.ID] && pkg.PkgPath != "runtime" && !strings.HasPrefix(pkg.PkgPath, "internal/runtime/")
			byID[pkg.ID], p.units = u, append(p.units, u)
		}
	}
	var group sync.WaitGroup
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, u := range p.units {
		cores <- struct{}{}
		group.Go(func() { p.parse(u); <-cores })
	}
	if group.Wait(); config.Calls {
		prune(p.units)
	}
	for _, u := range p.units {
		group.Go(func() {
			defer close(u.done)
			imports := importer{}
			for written, pkg := range u.Imports {
				<-byID[pkg.ID].done
				imports[written] = byID[pkg.ID].Types
			}
			cores <- struct{}{}
			defer func() { <-cores }()
			if ctx.Err() == nil {
				p.check(u, imports)
			}
		})
	}
	group.Wait()
	return p, ctx.Err()
}

// list leaves out the main packages that go test makes up.
func (c Config) list(ctx context.Context, patterns []string, tests bool) ([]*packages.Package, error) {
	listed, err := packages.Load(&packages.Config{
		Context: ctx, Dir: c.Tool.Dir, BuildFlags: c.Tool.LoadFlags(), Tests: tests,
		Mode: packages.NeedName | packages.NeedFiles | packages.NeedCompiledGoFiles | packages.NeedImports | packages.NeedDeps | packages.NeedForTest,
		// All that the build needs has been downloaded.
		Env: slices.Concat(os.Environ(), c.Tool.Offline().Env, []string{"GOPACKAGESDRIVER=off"}),
	}, patterns...)
	return slices.DeleteFunc(listed, func(pkg *packages.Package) bool {
		return tests && strings.HasSuffix(pkg.ID, ".test") && !c.Yours[pkg.ID]
	}), err
}

type importer map[string]*types.Package

func (i importer) Import(written string) (*types.Package, error) {
	if pkg := i[written]; pkg != nil {
		return pkg, nil
	}
	return nil, errors.New("it is not in the build")
}

// note keeps the first fault.
func (u *unit) note(err error) {
	if u.fault == nil {
		u.fault = err
	}
}

func (p *Program) parse(u *unit) {
	for _, err := range u.Errors {
		u.note(err)
	}
	for _, path := range u.CompiledGoFiles {
		text, err := p.config.Overlay.ReadFile(path)
		u.note(err)
		trees, err := scan.Parse(p.fset, []scan.Source{{Path: path, Text: text}})
		u.note(err)
		u.Syntax = append(u.Syntax, trees...)
	}
	for _, tree := range u.Syntax {
		tree.GoVersion, tree.Comments = "", nil // a file for a newer Go seldom uses anything new
		for _, decl := range tree.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && !u.bodies && fn.Body != nil {
				fn.Body.List = nil
			}
		}
		if !u.yours {
			emptyTables(tree)
		}
	}
}

func (p *Program) check(u *unit, imports importer) {
	if u.PkgPath == "unsafe" {
		u.Types, u.Syntax = types.Unsafe, nil
		return
	}
	if u.bodies {
		u.TypesInfo = &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
			Implicits: map[ast.Node]types.Object{}, Instances: map[*ast.Ident]types.Instance{}, Scopes: map[ast.Node]*types.Scope{},
			Selections: map[*ast.SelectorExpr]*types.Selection{}, FileVersions: map[*ast.File]string{},
		}
	}
	config := types.Config{
		Importer: imports, Error: u.note, Sizes: types.SizesFor("gc", p.config.GOARCH),
		IgnoreFuncBodies: !u.bodies, DisableUnusedImportCheck: true,
	}
	u.Types, _ = config.Check(u.PkgPath, p.fset, u.Syntax, u.TypesInfo)
	if !u.bodies {
		u.Syntax = nil
	}
}

// Faults returns the packages whose code was needed and could not be checked, each once.
func (p *Program) Faults() []Fault {
	var faults []Fault
	for _, u := range p.units {
		if u.fault != nil && u.bodies && !slices.ContainsFunc(faults, func(f Fault) bool { return f.Path == u.PkgPath && !f.Test }) {
			faults = append(faults, Fault{u.PkgPath, u.yours, u.ForTest != "", len(u.Errors) == 0, u.fault})
		}
	}
	return faults
}

// place returns where the scanner has the function with this body.
func (p *Program) place(u *unit, body *ast.BlockStmt) scan.Place {
	at := p.fset.PositionFor(body.Lbrace, false)
	if slices.Contains(u.GoFiles, at.Filename) {
		return scan.Place{Path: at.Filename, Body: at.Offset + 1}
	}
	// This is cgo's output, whose line directives lead to the original.
	at = p.fset.Position(body.Lbrace)
	path := filepath.Join(u.Dir, filepath.Base(at.Filename))
	text, _ := p.config.Overlay.ReadFile(path) // cgo's own functions have no original
	start := 0
	for range at.Line - 1 {
		start += bytes.IndexByte(text[start:], '\n') + 1
	}
	return scan.Place{Path: path, Body: start + at.Column}
}
