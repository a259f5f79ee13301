package scan

import (
	"go/ast"
	"slices"
	"strings"
)

// The compiler inlines up to a cost of 80, or ten times that for a literal that is
// called once. A unit of cost seldom takes more than two nodes of syntax.
const (
	maxInlinedNodes        = 2 * 80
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
