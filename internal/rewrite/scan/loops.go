package scan

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A Loop is a range statement with a body, which may be over a function.
type Loop struct {
	Body Span // between the braces
	// Exits is the offsets of the statements that leave the body. A return that
	// first calls or waits for something is not among them.
	Exits []int
	// EndsInJump says that the closing brace cannot be reached.
	EndsInJump bool
}

// loops returns the range statements of a function, outer ones first, less those of its literals.
func (s *fileScan) loops(body *ast.BlockStmt) (loops []Loop) {
	ast.Inspect(body, func(node ast.Node) bool {
		if loop, ok := node.(*ast.RangeStmt); ok && len(loop.Body.List) > 0 {
			found := Loop{Body: Span{s.offset(loop.Body.Lbrace) + 1, s.offset(loop.Body.Rbrace)}, Exits: s.exits(loop.Body)}
			switch loop.Body.List[len(loop.Body.List)-1].(type) {
			case *ast.ReturnStmt, *ast.BranchStmt:
				found.EndsInJump = true
			}
			loops = append(loops, found)
		}
		return !isLiteral(node)
	})
	return loops
}

func isLiteral(node ast.Node) bool {
	_, ok := node.(*ast.FuncLit)
	return ok
}

func (s *fileScan) exits(body *ast.BlockStmt) (offsets []int) {
	ast.PreorderStack(body, nil, func(node ast.Node, around []ast.Node) bool {
		leaves := false
		switch node := node.(type) {
		case *ast.ReturnStmt:
			leaves = !takesTime(node)
		case *ast.BranchStmt:
			if node.Label != nil {
				leaves = !declaresLabel(body, node.Label.Name)
			} else if node.Tok != token.FALLTHROUGH {
				leaves = !slices.ContainsFunc(around, func(outer ast.Node) bool { return catches(outer, node.Tok) })
			}
		}
		if leaves {
			offsets = append(offsets, s.offset(node.Pos()))
		}
		return !isLiteral(node)
	})
	return offsets
}

// catches reports whether a break or continue with no label stops at this statement.
func catches(statement ast.Node, branch token.Token) bool {
	switch statement.(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		return true
	case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return branch == token.BREAK
	}
	return false
}

func declaresLabel(body *ast.BlockStmt, name string) bool {
	return holds(body, func(node ast.Node) bool {
		labelled, ok := node.(*ast.LabeledStmt)
		return ok && labelled.Label.Name == name
	})
}

func takesTime(statement ast.Stmt) bool {
	return holds(statement, func(node ast.Node) bool {
		_, isCall := node.(*ast.CallExpr)
		unary, ok := node.(*ast.UnaryExpr)
		return isCall || ok && unary.Op == token.ARROW
	})
}

// holds reports whether root has such a node outside its function literals.
func holds(root ast.Node, such func(ast.Node) bool) (found bool) {
	ast.Inspect(root, func(node ast.Node) bool {
		found = found || such(node)
		return !found && !isLiteral(node)
	})
	return found
}

// PlainLoops returns, for each file, the Body.Start of the loops that are surely not over
// a function. Imports are not loaded, which would mean compiling them, so a loop
// over something from another package is not among these.
func PlainLoops(sources []Source) ([][]int, error) {
	fset := token.NewFileSet()
	trees, err := Parse(fset, sources)
	if err != nil {
		return nil, err
	}
	loops := make([][]*ast.RangeStmt, len(trees))
	for i, tree := range trees {
		for _, decl := range tree.Decls {
			before := len(loops[i])
			for node := range ast.Preorder(decl) {
				if loop, ok := node.(*ast.RangeStmt); ok {
					loops[i] = append(loops[i], loop)
				}
			}
			if f, ok := decl.(*ast.FuncDecl); ok && len(loops[i]) == before {
				f.Body = nil // to save time
			}
		}
	}
	config := types.Config{Error: func(error) {}, FakeImportC: true, DisableUnusedImportCheck: true}
	info := types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	_, _ = config.Check("p", fset, trees, &info) // whatever is imported is an error
	plain := make([][]int, len(trees))
	for i := range trees {
		for _, loop := range loops[i] {
			if isPlain(loop.X, info.Types[loop.X].Type) {
				plain[i] = append(plain[i], fset.File(loop.Pos()).Offset(loop.Body.Lbrace)+1)
			}
		}
	}
	return plain, nil
}

func isPlain(operand ast.Expr, t types.Type) bool {
	switch ast.Unparen(operand).(type) {
	case *ast.CompositeLit, *ast.SliceExpr, *ast.BinaryExpr:
		return true
	}
	if t == nil {
		return false
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.Invalid
	case *types.Slice, *types.Array, *types.Map, *types.Chan, *types.Pointer:
		return true
	}
	return false
}
