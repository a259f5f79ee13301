package scan

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// The compiler inlines up to a cost of 80, or ten times that for a literal that is
// called once. A unit of cost seldom takes more than two nodes of syntax, and this allows four.
const (
	maxInlinedNodes        = 4 * 80
	maxInlinedLiteralNodes = 10 * maxInlinedNodes
)

// mayInline guesses from the syntax whether the compiler can inline a body. It errs towards yes.
func mayInline(body *ast.BlockStmt, maxNodes int, comments []*ast.Comment) bool {
	if slices.ContainsFunc(comments, func(c *ast.Comment) bool { return strings.TrimSpace(c.Text) == "//go:noinline" }) {
		return false
	}
	ast.Inspect(body, func(node ast.Node) bool {
		switch node.(type) {
		case nil:
		case *ast.FuncLit:
			return false
		case *ast.DeferStmt, *ast.GoStmt:
			maxNodes = -1
		default:
			maxNodes--
		}
		return maxNodes >= 0
	})
	return maxNodes >= 0
}

func isGeneric(decl *ast.FuncDecl) (generic bool) {
	if decl.Recv != nil {
		for node := range ast.Preorder(decl.Recv) {
			switch node.(type) {
			case *ast.IndexExpr, *ast.IndexListExpr:
				generic = true
			}
		}
	}
	return generic || decl.Type.TypeParams != nil
}

// mayHoldPointers is false if every parameter is spelled as a predeclared number or bool.
func mayHoldPointers(params *ast.FieldList) bool {
	return slices.ContainsFunc(params.List, func(param *ast.Field) bool {
		name, ok := param.Type.(*ast.Ident)
		if !ok || types.Universe.Lookup(name.Name) == nil {
			return true
		}
		basic, ok := types.Universe.Lookup(name.Name).Type().(*types.Basic)
		return !ok || basic.Info()&(types.IsNumeric|types.IsBoolean) == 0
	})
}
