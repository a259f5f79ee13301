package message

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/splice"
	"github.com/instrument/instrument/internal/selectors"
)

// aroundCalls places a before or after message at each statement of body that
// makes a call which it names. It returns the spellings of all the calls.
func (c *compiler) aroundCalls(s site, body *ast.BlockStmt) []string {
	seen := map[string]bool{}
	ast.PreorderStack(body, nil, func(node ast.Node, stack []ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		if !ok {
			return true
		}
		callees := c.callees(call)
		for _, callee := range callees {
			seen[callee] = true
		}
		if len(callees) > 0 && c.matcher.MatchCall(s.message, callees...) {
			c.place(s, locate(stack))
		}
		return true
	})
	return slices.Sorted(maps.Keys(seen))
}

// callees spells what a call calls: as written, and by its package and type.
func (c *compiler) callees(call *ast.CallExpr) []string {
	operand := ast.Unparen(call.Fun)
	switch generic := operand.(type) {
	case *ast.IndexExpr:
		operand = generic.X
	case *ast.IndexListExpr:
		operand = generic.X
	}
	name, ok := operand.(*ast.Ident)
	if selector, selects := operand.(*ast.SelectorExpr); selects {
		name, ok = selector.Sel, true
	}
	if !ok || c.info.Types[call.Fun].IsType() {
		return nil
	}
	callees := []string{types.ExprString(operand)}
	if function, ok := c.info.Uses[name].(*types.Func); ok && function.Pkg() != nil {
		qualified := name.Name
		if receiver := function.Signature().Recv(); receiver != nil {
			base := types.Unalias(receiver.Type())
			if pointer, ok := base.(*types.Pointer); ok {
				base = types.Unalias(pointer.Elem())
			}
			if named, ok := base.(*types.Named); ok {
				qualified = named.Obj().Name() + "." + qualified
			}
		}
		callees = append(callees, function.Pkg().Name()+"."+qualified, function.Pkg().Path()+"."+qualified)
	}
	return callees
}

// A location is the statement that makes a call.
type location struct {
	statement ast.Stmt
	parents   []ast.Node // outermost first
	inIfInit  bool       // the call is before the semicolon of an if statement
}

// locate finds the innermost statement, among a call's parents, that others can be put next to.
func locate(stack []ast.Node) location {
	for i := len(stack) - 1; ; i-- {
		statement, ok := stack[i].(ast.Stmt)
		if !ok || !standsAlone(statement, stack[i-1]) {
			continue
		}
		branch, isIf := statement.(*ast.IfStmt)
		return location{statement, stack[:i], isIf && i+1 < len(stack) && stack[i+1] == branch.Init}
	}
}

func standsAlone(statement ast.Stmt, parent ast.Node) bool {
	switch statement.(type) {
	case *ast.CaseClause, *ast.CommClause, *ast.BlockStmt:
		return false
	}
	switch parent := parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause, *ast.LabeledStmt:
		return true
	case *ast.CommClause:
		return statement != parent.Comm
	case *ast.IfStmt:
		return statement == parent.Else
	}
	return false
}

func (c *compiler) place(s site, at location) {
	if c.placed[placement{at.statement, s.message}] {
		return
	}
	c.placed[placement{at.statement, s.message}] = true
	insert := func(pos token.Pos, before, after string) {
		call, foreign := c.call(s)
		offset := c.offset(pos)
		c.result.Files[s.File].Add(splice.Edit{Start: offset, End: offset, Text: before + call + after, Foreign: foreign})
	}
	_, returns := at.statement.(*ast.ReturnStmt)
	switch {
	case s.message.Place == selectors.Before && at.isElse():
		// An "else if" has no room before it, so it becomes the else of one that is never taken.
		s.at = at.statement.Pos()
		insert(s.at, "if (", s.Prefix.Code(" != ·Word{}) { for {} } else "))
	case s.message.Place == selectors.Before:
		s.at = at.start()
		insert(s.at, "", "; ")
	case returns:
		// The only code that runs after a return statement is a deferred call.
		s.at, s.deferred = at.statement.Pos(), true
		insert(s.at, "defer ", "; ")
	case at.inIfInit:
		condition := at.statement.(*ast.IfStmt).Cond
		s.at = condition.Pos()
		insert(s.at, "(", s.Prefix.Code(" == ·Word{}) && ("))
		c.result.Files[s.File].Add(splice.Insert(c.offset(condition.End()), ")"))
	case terminates(at.whole()):
		line := c.fset.Position(at.statement.Pos())
		c.report(&c.result.Warnings, s.message.Pos, fmt.Sprintf("nothing runs after the statement at %s:%d, so it has no message; before or exit would work",
			filepath.Base(line.Filename), line.Line))
	default:
		s.at = at.statement.End()
		insert(s.at, "; ", "")
	}
}

// start is before the labels of a statement that break or continue can name, and after any others.
func (at location) start() token.Pos {
	start := at.statement.Pos()
	switch at.statement.(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		if label, ok := at.parents[len(at.parents)-1].(*ast.LabeledStmt); ok {
			start = label.Pos()
		}
	}
	return start
}

func (at location) isElse() bool {
	_, ok := at.parents[len(at.parents)-1].(*ast.IfStmt)
	return ok
}

// whole returns the first if of an "else if", and any other statement as it is.
func (at location) whole() ast.Stmt {
	for at.isElse() {
		last := len(at.parents) - 1
		at.statement, at.parents = at.parents[last].(ast.Stmt), at.parents[:last]
	}
	return at.statement
}
