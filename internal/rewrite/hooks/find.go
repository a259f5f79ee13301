package hooks

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/splice"
)

// A place is one kind of edit.
type place struct {
	in    string   // the function, method or type
	files []string // or else the files, whole
	find  finder
	least int // how often it must be found, if more than once
	text  string
}

// A finder returns the edits that put text at a node of the declaration, if it is the one sought.
type finder func(f *file, declaration, node ast.Node, text string) []splice.Edit

// A file is one of a target's.
type file struct {
	name   string
	source []byte
	syntax *ast.File
	lines  *token.File
	edits  splice.File
}

func (f *file) replace(from, to token.Pos, text string) splice.Edit {
	return splice.Edit{Start: f.lines.Offset(from), End: f.lines.Offset(to), Text: text}
}

func (f *file) insert(at token.Pos, text string) []splice.Edit {
	return []splice.Edit{f.replace(at, at, text)}
}

// spells reports whether the node is that code. The runtime is always formatted.
func (f *file) spells(node ast.Node, code string) bool {
	return string(f.source[f.lines.Offset(node.Pos()):f.lines.Offset(node.End())]) == code
}

func start(f *file, declaration, node ast.Node, text string) []splice.Edit {
	if function, ok := declaration.(*ast.FuncDecl); ok && node == ast.Node(function.Body) {
		return f.insert(function.Body.Lbrace+1, text+";")
	}
	return nil
}

func before(statement string) finder {
	return func(f *file, _, node ast.Node, text string) []splice.Edit {
		if _, ok := node.(ast.Stmt); ok && f.spells(node, statement) {
			return f.insert(node.Pos(), text+"; ")
		}
		return nil
	}
}

func end(f *file, declaration, node ast.Node, text string) []splice.Edit {
	if function, ok := declaration.(*ast.FuncDecl); ok && node == ast.Node(function.Body) {
		return f.insert(function.Body.Rbrace, text)
	}
	return nil
}

// beforeStart is before for a statement whose end differs between releases.
func beforeStart(start string) finder {
	return func(f *file, _, node ast.Node, text string) []splice.Edit {
		if _, ok := node.(ast.Stmt); ok && bytes.HasPrefix(f.source[f.lines.Offset(node.Pos()):], []byte(start)) {
			return f.insert(node.Pos(), text+"; ")
		}
		return nil
	}
}

func after(statement string) finder {
	return func(f *file, _, node ast.Node, text string) []splice.Edit {
		if _, ok := node.(ast.Stmt); ok && f.spells(node, statement) {
			return f.insert(node.End(), "; "+text)
		}
		return nil
	}
}

func expression(code string) finder {
	return func(f *file, _, node ast.Node, text string) []splice.Edit {
		if _, ok := node.(ast.Expr); ok && f.spells(node, code) {
			return []splice.Edit{f.replace(node.Pos(), node.End(), text)}
		}
		return nil
	}
}

func variableType(name, old string) finder {
	return func(f *file, _, node ast.Node, text string) []splice.Edit {
		if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Names) == 1 && spec.Names[0].Name == name && spec.Type != nil && f.spells(spec.Type, old) {
			return []splice.Edit{f.replace(spec.Type.Pos(), spec.Type.End(), text)}
		}
		return nil
	}
}

func isField(node ast.Node, name string) bool {
	field, ok := node.(*ast.Field)
	return ok && slices.ContainsFunc(field.Names, func(id *ast.Ident) bool { return id.Name == name })
}

func beforeField(name string) finder {
	return func(f *file, _, node ast.Node, text string) []splice.Edit {
		if isField(node, name) {
			return f.insert(node.Pos(), text+"; ")
		}
		return nil
	}
}

func afterField(name string) finder {
	return func(f *file, _, node ast.Node, text string) []splice.Edit {
		if isField(node, name) {
			return f.insert(node.End(), "; "+text)
		}
		return nil
	}
}

// lastField leaves every other field at its offset.
func lastField(f *file, declaration, node ast.Node, text string) []splice.Edit {
	if named, ok := declaration.(*ast.TypeSpec); ok && node == ast.Node(named.Type) {
		return f.insert(node.End()-1, text)
	}
	return nil
}

// statusSwap turns X.atomicstatus.CompareAndSwap(a, b) into a call with the arguments X, a and b.
func statusSwap(f *file, _, node ast.Node, text string) []splice.Edit {
	call, ok := node.(*ast.CallExpr)
	if !ok {
		return nil
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || method.Sel.Name != "CompareAndSwap" {
		return nil
	}
	field, ok := method.X.(*ast.SelectorExpr)
	if !ok || field.Sel.Name != "atomicstatus" {
		return nil
	}
	return []splice.Edit{f.replace(call.Pos(), call.Lparen+1, text+types.ExprString(field.X)+", ")}
}

// apply queues the place's edits to f, and returns how often it was found.
func (p *place) apply(f *file) (found int) {
	for _, declaration := range p.scopes(f) {
		ast.Inspect(declaration, func(node ast.Node) bool {
			if node == nil {
				return false
			}
			edits := p.find(f, declaration, node, p.text)
			f.edits.Add(edits...)
			found += len(edits)
			return true
		})
	}
	return found
}

func (p *place) scopes(f *file) (scopes []ast.Node) {
	if slices.Contains(p.files, f.name) {
		return []ast.Node{f.syntax}
	}
	for _, declaration := range f.syntax.Decls {
		switch declaration := declaration.(type) {
		case *ast.FuncDecl:
			if declaration.Name.Name == p.in && declaration.Body != nil {
				scopes = append(scopes, declaration)
			}
		case *ast.GenDecl:
			for _, spec := range declaration.Specs {
				if named, ok := spec.(*ast.TypeSpec); ok && named.Name.Name == p.in {
					scopes = append(scopes, named)
				}
			}
		}
	}
	return scopes
}
