package scan

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// literalsBefore returns, for each initialiser of a package variable that holds
// function literals, how many the compiler has numbered when it gets there.
// They are all init.funcN, in the order of initialisation.
func literalsBefore(fset *token.FileSet, scans []*fileScan) map[ast.Expr]int {
	var values []ast.Expr
	var trees []*ast.File
	counts := map[ast.Expr]int{}
	for _, s := range scans {
		trees = append(trees, s.tree)
		for _, value := range initialisers(s.tree) {
			if counts[value] = len(s.outermostLiterals(value)); counts[value] > 0 {
				values = append(values, value)
			}
		}
	}
	if len(values) > 1 {
		rank := initialisationOrder(fset, trees)
		slices.SortStableFunc(values, func(a, b ast.Expr) int { return rank[a] - rank[b] })
	}
	before, total := map[ast.Expr]int{}, 0
	for _, value := range values {
		before[value] = total
		total += counts[value]
	}
	return before
}

func initialisers(tree *ast.File) (values []ast.Expr) {
	for _, decl := range tree.Decls {
		if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.VAR {
			for _, spec := range group.Specs {
				values = append(values, spec.(*ast.ValueSpec).Values...)
			}
		}
	}
	return values
}

// initialisationOrder ranks the initialisers. The order depends only on references
// within the package, so its imports are not loaded and the errors that follow are ignored.
func initialisationOrder(fset *token.FileSet, trees []*ast.File) map[ast.Expr]int {
	config := types.Config{Error: func(error) {}, FakeImportC: true, DisableUnusedImportCheck: true}
	var info types.Info
	_, _ = config.Check("p", fset, trees, &info)
	rank := map[ast.Expr]int{}
	for i, initialiser := range info.InitOrder {
		rank[initialiser.Rhs] = i
	}
	return rank
}
