package rewrite

import (
	"fmt"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// watchLeftOutFiles covers the user's files that build constraints keep out of a generated tree.
// A build with other tags would compile such a file without probes. So package fresh gets a
// file with the same constraints, which makes the program say so.
func (a *assembly) watchLeftOutFiles() {
	for _, pkg := range a.program.yourPackages() {
		if !a.matcher.Reaches(a.packages[pkg.ImportPath].own.identity) {
			continue
		}
		for _, name := range slices.DeleteFunc(slices.Clone(pkg.IgnoredGoFiles), scan.IsTest) {
			path := filepath.Join(pkg.Dir, name)
			text, _ := a.program.overlay.ReadFile(path) // no build compiles a file that cannot be read or parsed
			parsed, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ParseComments|parser.SkipObjectResolution)
			if err != nil || parsed.Name.Name != pkg.Name || !slices.ContainsFunc(parsed.Decls, hasBody) {
				continue
			}
			cause := relative(a.program.Root(), path) + " has no probes, since the tree was generated for other build tags or another platform"
			// The name keeps the original's ending, which may name a platform.
			a.putMounted(freshMount, shadow.Hash([]byte(path))+name, fmt.Appendf(nil,
				generatedHeading+"//go:build %s\n\npackage fresh\n\nfunc init() { complain(%q) }\n", buildConstraint(parsed), cause))
		}
	}
}

func hasBody(decl ast.Decl) bool {
	function, ok := decl.(*ast.FuncDecl)
	return ok && function.Body != nil
}

// buildConstraint returns what a file's text requires of a build.
func buildConstraint(file *ast.File) constraint.Expr {
	var all constraint.Expr = &constraint.TagExpr{Tag: "gc"}
	if slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return spec.Path.Value == `"C"` }) {
		all = &constraint.TagExpr{Tag: "cgo"}
	}
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if line, err := constraint.Parse(comment.Text); err == nil && comment.Pos() < file.Package {
				all = &constraint.AndExpr{X: all, Y: line}
			}
		}
	}
	return all
}
