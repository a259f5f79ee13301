package meaning

import (
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// Most of the time and memory would go to code in dependencies that the program
// never uses, and to their tables. Both are cut before they are given types.

// A name is one that a package declares at its top level. With no package, it is the name of a method.
type name struct {
	id, text string
}

// A declaration is one at the top level of a file. It is in use once code in use has mentioned its name,
// and for a method its type's name too. Waits counts the names that are still missing.
type declaration struct {
	node    ast.Node
	id      string              // of its package
	imports map[string][]string // packages' ids, by their name in the file
	waits   int
}

type pruner struct {
	waiting   map[name][]*declaration
	mentioned map[name]bool
	inUse     []*declaration
}

// prune empties the functions of other people's that nothing in use mentions.
func prune(units []*unit) {
	p := pruner{waiting: map[name][]*declaration{}, mentioned: map[name]bool{}}
	for _, u := range units {
		for _, tree := range u.Syntax {
			p.declare(u, tree)
		}
	}
	for i := 0; i < len(p.inUse); i++ {
		p.read(p.inUse[i])
	}
	for _, declarations := range p.waiting {
		for _, d := range declarations {
			if fn, ok := d.node.(*ast.FuncDecl); ok && d.waits > 0 && fn.Body != nil {
				fn.Body.List = []ast.Stmt{&ast.ForStmt{For: fn.Body.Lbrace, Body: &ast.BlockStmt{Lbrace: fn.Body.Lbrace, Rbrace: fn.Body.Rbrace}}}
			}
		}
	}
}

func (p *pruner) declare(u *unit, tree *ast.File) {
	imports := map[string][]string{}
	for _, spec := range tree.Imports {
		if path, _ := strconv.Unquote(spec.Path.Value); u.Imports[path] != nil {
			local := u.Imports[path].Name
			if spec.Name != nil {
				local = spec.Name.Name
			}
			imports[local] = append(imports[local], u.Imports[path].ID)
		}
	}
	add := func(node ast.Node, waits int, names ...name) {
		d := &declaration{node, u.ID, imports, waits}
		if u.yours || waits == 0 {
			p.inUse = append(p.inUse, d)
			return
		}
		for _, n := range names {
			p.waiting[n] = append(p.waiting[n], d)
		}
	}
	for _, decl := range tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			switch {
			case decl.Recv.NumFields() > 0:
				add(decl, 2, name{"", decl.Name.Name}, name{u.ID, firstName(decl.Recv.List[0].Type)})
			case decl.Name.Name == "init", strings.HasPrefix(decl.Name.Name, exportedToC):
				add(decl, 0)
			default:
				add(decl, 1, name{u.ID, decl.Name.Name})
			}
		case *ast.GenDecl:
			// A group stays together, since a constant may have the type of the one above.
			var names []name
			waits := 1
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					names = append(names, name{u.ID, spec.Name.Name})
					if spec.Assign.IsValid() { // a method may be declared on the alias
						add(spec.Name, 0)
					}
				case *ast.ValueSpec:
					for _, declared := range spec.Names {
						names = append(names, name{u.ID, declared.Name})
					}
					if decl.Tok == token.VAR && holdsCall(spec) {
						waits = 0
					}
				}
			}
			add(decl, waits, names...)
		}
	}
}

func firstName(expr ast.Expr) string {
	for node := range ast.Preorder(expr) {
		if ident, ok := node.(*ast.Ident); ok {
			return ident.Name
		}
	}
	return ""
}

func holdsCall(spec *ast.ValueSpec) bool {
	for node := range ast.Preorder(spec) {
		if _, ok := node.(*ast.CallExpr); ok {
			return true
		}
	}
	return false
}

// read notes the names that a declaration mentions. It goes by spelling alone, so it may keep too much, but never too little.
func (p *pruner) read(d *declaration) {
	for node := range ast.Preorder(d.node) {
		switch node := node.(type) {
		case *ast.Ident:
			p.mention(name{d.id, node.Name})
			for _, id := range d.imports["."] {
				p.mention(name{id, node.Name})
			}
		case *ast.SelectorExpr:
			p.mention(name{"", node.Sel.Name})
			if qualifier, ok := node.X.(*ast.Ident); ok {
				for _, id := range d.imports[qualifier.Name] {
					p.mention(name{id, node.Sel.Name})
				}
			}
		}
	}
}

func (p *pruner) mention(n name) {
	if p.waiting[n] == nil || p.mentioned[n] {
		return
	}
	p.mentioned[n] = true
	for _, d := range p.waiting[n] {
		if d.waits--; d.waits == 0 {
			p.inUse = append(p.inUse, d)
		}
	}
}

// emptyTables takes the elements out of the arrays, slices and maps that hold only numbers and text.
func emptyTables(tree *ast.File) {
	for node := range ast.Preorder(tree) {
		table, ok := node.(*ast.CompositeLit)
		if !ok || len(table.Elts) == 0 || slices.ContainsFunc(table.Elts, namesSomething) {
			continue
		}
		if array, ok := table.Type.(*ast.ArrayType); ok {
			if _, counted := array.Len.(*ast.Ellipsis); counted {
				if slices.ContainsFunc(table.Elts, func(e ast.Expr) bool { _, keyed := e.(*ast.KeyValueExpr); return keyed }) {
					continue
				}
				array.Len = &ast.BasicLit{ValuePos: array.Lbrack, Kind: token.INT, Value: strconv.Itoa(len(table.Elts))}
			}
		}
		table.Elts = nil
	}
}

func namesSomething(element ast.Expr) bool {
	switch element := element.(type) {
	case *ast.BasicLit:
		return false
	case *ast.UnaryExpr:
		return namesSomething(element.X)
	case *ast.KeyValueExpr:
		return namesSomething(element.Key) || namesSomething(element.Value)
	case *ast.CompositeLit:
		return element.Type != nil || slices.ContainsFunc(element.Elts, namesSomething)
	}
	return true
}
