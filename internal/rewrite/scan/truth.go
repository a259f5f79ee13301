package scan

import (
	"go/ast"
	"go/constant"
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
		return expr.Name == "true", (expr.Name == "true" || expr.Name == "false") && s.isPredeclared(expr.Name)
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
		case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
			if x := s.literal(expr.X, depth); x != nil {
				return compare(x, expr.Op, s.literal(expr.Y, depth))
			}
		}
	}
	return false, false
}

// literal returns the value of a constant string or integer that is written out, or nil.
func (s *fileScan) literal(expr ast.Expr, depth int) constant.Value {
	expr = s.resolve(expr, depth)
	if literal, ok := expr.(*ast.BasicLit); ok && (literal.Kind == token.STRING || literal.Kind == token.INT) {
		return constant.MakeFromLiteral(literal.Value, literal.Kind, 0)
	}
	if path, name := s.imported(expr); path == "runtime" && s.imports.RuntimeConstant(name) != "" && !s.isLocalName(path) {
		return constant.MakeFromLiteral(s.imports.RuntimeConstant(name), token.STRING, 0)
	}
	return nil
}

// constant is literal, for conditions too.
func (s *fileScan) constant(expr ast.Expr) constant.Value {
	// What truth knows of "debug && x" does not make it a constant.
	both, ok := ast.Unparen(expr).(*ast.BinaryExpr)
	if ok && (both.Op == token.LAND || both.Op == token.LOR) && (s.constant(both.X) == nil || s.constant(both.Y) == nil) {
		return nil
	}
	if value, known := s.truth(expr, 0); known {
		return constant.MakeBool(value)
	}
	return s.literal(expr, 0)
}

func compare(x constant.Value, op token.Token, y constant.Value) (value, known bool) {
	if x == nil || y == nil || x.Kind() != y.Kind() || x.Kind() == constant.Unknown {
		return false, false
	}
	return constant.Compare(x, op, y), true
}

func (s *fileScan) isPredeclared(name string) bool {
	return s.declared[name] == nil && !s.isLocalName(name)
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
