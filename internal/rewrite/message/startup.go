package message

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/splice"
)

// Package variables are set in the order of their references, through functions
// too. So a message that mentions one could change that order, or close a cycle.

// isPackageLevel reports whether object is a variable, function or method of the package.
func (c *compiler) isPackageLevel(object types.Object) bool {
	switch object.(type) {
	case *types.Var:
		return object.Parent() == c.types.Scope()
	case *types.Func:
		return object.Pkg() == c.types
	}
	return false
}

// reordersStartUp reports whether a message could, unless it is hidden.
func (c *compiler) reordersStartUp(s site, args []argument) bool {
	return slices.ContainsFunc(args, func(arg argument) bool { return arg.global }) && c.referredToAtStartUp(s.at)
}

func (c *compiler) warnOfReordering(s site) {
	c.report(&c.result.Warnings, s.message.Pos, "a variable's initialiser refers to "+s.Name+
		", so the package's variables and functions in this message can change the order of initialisation, or make a cycle")
}

// referredToAtStartUp reports whether pos is in an initialiser, or in a function that one refers to.
func (c *compiler) referredToAtStartUp(pos token.Pos) bool {
	if c.startUp == nil {
		c.findStartUp()
	}
	return slices.ContainsFunc(c.startUp, func(decl ast.Decl) bool { return decl.Pos() <= pos && pos < decl.End() })
}

func (c *compiler) findStartUp() {
	c.startUp = []ast.Decl{}
	unreached := map[token.Pos]ast.Decl{}
	for _, tree := range c.trees {
		for _, decl := range tree.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok {
				unreached[function.Name.Pos()] = function
			} else if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.VAR {
				c.startUp = append(c.startUp, group)
			}
		}
	}
	for i := 0; i < len(c.startUp); i++ {
		for node := range ast.Preorder(c.startUp[i]) {
			name, _ := node.(*ast.Ident)
			if function, ok := c.info.Uses[name].(*types.Func); ok && unreached[function.Pos()] != nil {
				c.startUp = append(c.startUp, unreached[function.Pos()])
				delete(unreached, function.Pos())
			}
		}
	}
}

// hide declares a second name for an outlined function, which only the linker
// knows to be the same, and returns it. What is passed to it escapes.
func (c *compiler) hide(s site, name, params string) string {
	file := &c.result.Files[s.File]
	file.Add(splice.Insert(c.offset(c.trees[s.File].Name.End()), `; import _ "unsafe"`))
	symbol := fmt.Sprintf("instrument_message.%x.%s", c.Path, name)
	file.Tail += fmt.Sprintf("\n//go:linkname %[1]s %[2]s\n\n//go:linkname %[1]sHidden %[2]s\nfunc %[1]sHidden(%[3]s) %[4]sWord\n", name, symbol, params, s.Prefix)
	return name + "Hidden"
}
