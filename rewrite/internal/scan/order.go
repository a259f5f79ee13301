package scan

import (
	"go/ast"
	"go/token"
	"go/types"
	"iter"
	"slices"
)

// outermostLiterals yields the function literals in node that lie in no other,
// in the order in which the compiler numbers them.
func outermostLiterals(node ast.Node) iter.Seq[*ast.FuncLit] {
	return func(yield func(*ast.FuncLit) bool) {
		more := true
		ast.Inspect(node, func(node ast.Node) bool {
			literal, ok := node.(*ast.FuncLit)
			if ok && more {
				more = yield(literal)
			}
			return !ok && more
		})
	}
}

// literalsBefore returns, for each initialiser of a package variable that holds
// function literals, how many the compiler has numbered when it gets there.
// They are all init.funcN, in the order of initialisation.
func literalsBefore(fset *token.FileSet, trees []*ast.File) map[ast.Expr]int {
	var values []ast.Expr
	counts := map[ast.Expr]int{}
	for value := range initialisers(trees) {
		for range outermostLiterals(value) {
			counts[value]++
		}
		if counts[value] > 0 {
			values = append(values, value)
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

func initialisers(trees []*ast.File) iter.Seq[ast.Expr] {
	return func(yield func(ast.Expr) bool) {
		for _, tree := range trees {
			for _, decl := range tree.Decls {
				group, ok := decl.(*ast.GenDecl)
				if !ok || group.Tok != token.VAR {
					continue
				}
				for _, spec := range group.Specs {
					for _, value := range spec.(*ast.ValueSpec).Values {
						if !yield(value) {
							return
						}
					}
				}
			}
		}
	}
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
