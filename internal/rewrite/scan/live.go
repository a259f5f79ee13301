package scan

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
)

// outermostLiterals returns the function literals in node that lie in no other, in the
// order in which the compiler numbers them. It numbers none in code that cannot run.
func (s *fileScan) outermostLiterals(root ast.Node) (found []*ast.FuncLit) {
	var visit func(node ast.Node) bool
	walk := func(nodes ...ast.Node) {
		for _, node := range nodes {
			if node != nil {
				ast.Inspect(node, visit)
			}
		}
	}
	walkLive := func(list []ast.Stmt) {
		for _, statement := range s.reachable(list) {
			walk(statement)
		}
	}
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			found = append(found, node)
		case *ast.BlockStmt:
			walkLive(node.List)
		case *ast.CaseClause:
			for _, expr := range node.List {
				walk(expr)
			}
			walkLive(node.Body)
		case *ast.CommClause:
			walk(node.Comm)
			walkLive(node.Body)
		case *ast.IfStmt:
			walk(node.Init, s.evaluated(node.Cond))
			value, known := s.truth(node.Cond, 0)
			if !known || value {
				walk(node.Body)
			}
			if !known || !value {
				walk(node.Else)
			}
		case *ast.ForStmt:
			walk(node.Init, s.evaluated(node.Cond))
			if value, known := s.truth(node.Cond, 0); !known || value {
				walk(node.Post, node.Body)
			}
		case *ast.SwitchStmt:
			walk(node.Init, node.Tag)
			for _, clause := range s.possibleClauses(node) {
				walk(clause)
			}
		default:
			return true
		}
		return false
	}
	walk(root)
	return found
}

// evaluated returns a condition less any right side that its left side makes needless.
func (s *fileScan) evaluated(condition ast.Expr) ast.Expr {
	both, ok := condition.(*ast.BinaryExpr)
	if !ok || both.Op != token.LAND && both.Op != token.LOR {
		return condition
	}
	if value, known := s.truth(both.X, 0); known && value == (both.Op == token.LOR) {
		return s.evaluated(both.X)
	}
	return condition
}

// reachable cuts a list after the first statement that leaves it and that no label follows.
func (s *fileScan) reachable(list []ast.Stmt) []ast.Stmt {
	end := len(list)
	for i := len(list) - 2; i >= 0; i-- {
		if _, labelled := list[i+1].(*ast.LabeledStmt); labelled {
			break
		}
		if s.leaves(list[i]) {
			end = i + 1
		}
	}
	return list[:end]
}

// leaves is the compiler's test for a statement that nothing follows, which is not the language's.
func (s *fileScan) leaves(statement ast.Stmt) bool {
	switch statement := statement.(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return statement.Tok == token.GOTO
	case *ast.ExprStmt:
		if call, ok := statement.X.(*ast.CallExpr); ok {
			name, ok := call.Fun.(*ast.Ident)
			return ok && name.Name == "panic" && s.isPredeclared(name.Name)
		}
	case *ast.BlockStmt:
		return len(statement.List) > 0 && s.leaves(statement.List[len(statement.List)-1])
	case *ast.IfStmt:
		then, otherwise := s.leaves(statement.Body), s.leaves(statement.Else)
		if then == otherwise {
			return then
		}
		value, known := s.truth(statement.Cond, 0)
		return known && value == then
	}
	return false
}

// possibleClauses returns the one clause, or none, that a switch on a constant takes; or else all.
func (s *fileScan) possibleClauses(choice *ast.SwitchStmt) []ast.Stmt {
	tag := constant.MakeBool(true)
	if choice.Tag != nil {
		tag = s.constant(choice.Tag)
	}
	all := choice.Body.List
	var taken []ast.Stmt
search:
	for i, statement := range all {
		clause := statement.(*ast.CaseClause)
		if clause.List == nil {
			taken = all[i : i+1]
		}
		for _, expr := range clause.List {
			if equal, known := compare(tag, token.EQL, s.constant(expr)); !known {
				return all
			} else if equal {
				taken = all[i : i+1]
				break search
			}
		}
	}
	if tag == nil || slices.ContainsFunc(taken, fallsThrough) {
		return all
	}
	return taken
}

func fallsThrough(clause ast.Stmt) (found bool) {
	for node := range ast.Preorder(clause) {
		branch, ok := node.(*ast.BranchStmt)
		found = found || ok && branch.Tok == token.FALLTHROUGH
	}
	return found
}
