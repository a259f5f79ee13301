package message

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// terminates is the language's rule for a statement that nothing follows, less
// labelled breaks. A message after one would cause a "missing return".
func terminates(statement ast.Stmt) bool {
	switch s := statement.(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return s.Tok == token.GOTO || s.Tok == token.FALLTHROUGH
	case *ast.ExprStmt:
		call, ok := ast.Unparen(s.X).(*ast.CallExpr)
		return ok && types.ExprString(ast.Unparen(call.Fun)) == "panic"
	case *ast.LabeledStmt:
		return terminates(s.Stmt)
	case *ast.BlockStmt:
		return endsTerminating(s.List)
	case *ast.IfStmt:
		return s.Else != nil && terminates(s.Body) && terminates(s.Else)
	case *ast.ForStmt:
		return s.Cond == nil && !breaks(s.Body)
	case *ast.SwitchStmt:
		return clausesTerminate(s.Body, false)
	case *ast.TypeSwitchStmt:
		return clausesTerminate(s.Body, false)
	case *ast.SelectStmt:
		return clausesTerminate(s.Body, true)
	}
	return false
}

func endsTerminating(list []ast.Stmt) bool {
	for _, statement := range slices.Backward(list) {
		if _, empty := statement.(*ast.EmptyStmt); !empty {
			return terminates(statement)
		}
	}
	return false
}

func clausesTerminate(body *ast.BlockStmt, exhaustive bool) bool {
	for _, clause := range body.List {
		var list []ast.Stmt
		switch clause := clause.(type) {
		case *ast.CaseClause:
			list, exhaustive = clause.Body, exhaustive || clause.List == nil
		case *ast.CommClause:
			list = clause.Body
		}
		if !endsTerminating(list) {
			return false
		}
	}
	return exhaustive && !breaks(body)
}

// breaks reports whether an unlabelled break leaves the statement that has this body.
func breaks(body *ast.BlockStmt) (found bool) {
	ast.Inspect(body, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.BranchStmt:
			found = found || node.Tok == token.BREAK && node.Label == nil
		case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt, *ast.FuncLit:
			return false
		}
		return !found
	})
	return found
}
