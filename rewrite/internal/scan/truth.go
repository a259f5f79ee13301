package scan

import (
	"go/ast"
	"go/token"
	"slices"
)

// maxConstantDepth stops a cycle of constants, which the compiler will refuse.
const maxConstantDepth = 16

// truth evaluates the conditions that commonly switch code off, such as
// "debug && x" and `runtime.GOOS == "windows"`. It has no types, so it knows fewer
// than the compiler; the cost of a miss is a literal that is numbered too high.
func (s *fileScan) truth(expr ast.Expr, depth int) (value, known bool) {
	switch expr := s.resolve(expr, depth).(type) {
	case *ast.Ident:
		predeclared := (expr.Name == "true" || expr.Name == "false") && s.declared[expr.Name] == nil && !s.isLocalName(expr.Name)
		return expr.Name == "true", predeclared
	case *ast.UnaryExpr:
		value, known = s.truth(expr.X, depth+1)
		return !value, known && expr.Op == token.NOT
	case *ast.BinaryExpr:
		switch expr.Op {
		case token.LAND, token.LOR:
			decisive := expr.Op == token.LOR
			x, xKnown := s.truth(expr.X, depth+1)
			y, yKnown := s.truth(expr.Y, depth+1)
			if xKnown && x == decisive || yKnown && y == decisive {
				return decisive, true
			}
			return !decisive, xKnown && yKnown
		case token.EQL, token.NEQ:
			x, y := s.literalText(expr.X, depth), s.literalText(expr.Y, depth)
			return x == y == (expr.Op == token.EQL), x != "" && y != ""
		}
	}
	return false, false
}

// literalText returns the source of a constant string, or "".
func (s *fileScan) literalText(expr ast.Expr, depth int) string {
	expr = s.resolve(expr, depth)
	if literal, ok := expr.(*ast.BasicLit); ok && literal.Value[0] == '"' {
		return literal.Value
	}
	if path, name := s.imported(expr); path == "runtime" && !s.isLocalName(path) {
		return s.imports.RuntimeConstant(name)
	}
	return ""
}

// resolve replaces the name of one of the package's constants with its expression.
func (s *fileScan) resolve(expr ast.Expr, depth int) ast.Expr {
	for ; depth < maxConstantDepth; depth++ {
		expr = ast.Unparen(expr)
		name, ok := expr.(*ast.Ident)
		if !ok {
			return expr
		}
		spec, ok := s.declared[name.Name].(*ast.ValueSpec)
		if !ok || !s.constants[spec] || len(spec.Values) != len(spec.Names) || s.isLocalName(name.Name) {
			return expr
		}
		expr = spec.Values[slices.IndexFunc(spec.Names, func(n *ast.Ident) bool { return n.Name == name.Name })]
	}
	return nil
}

// isLocalName reports whether any function in the file declares this name, and so may mean its own.
func (s *fileScan) isLocalName(name string) bool {
	if s.locals != nil {
		return s.locals[name]
	}
	s.locals = map[string]bool{}
	add := func(names ...ast.Expr) {
		for _, name := range names {
			if name, ok := name.(*ast.Ident); ok {
				s.locals[name.Name] = true
			}
		}
	}
	for node := range ast.Preorder(s.tree) {
		switch node := node.(type) {
		case *ast.Field:
			for _, name := range node.Names {
				add(name)
			}
		case *ast.ValueSpec:
			for _, name := range node.Names {
				if s.declared[name.Name] != node {
					add(name)
				}
			}
		case *ast.AssignStmt:
			add(node.Lhs...)
		case *ast.RangeStmt:
			add(node.Key, node.Value)
		}
	}
	return s.locals[name]
}
