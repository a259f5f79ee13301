package scan

import (
	"bytes"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strconv"
)

func (s *fileScan) variables(spec *ast.ValueSpec) {
	for i, value := range spec.Values {
		names := spec.Names
		if len(spec.Values) > 1 {
			names = names[min(i, len(names)-1):][:1]
		}
		name := names[max(0, slices.IndexFunc(names, func(name *ast.Ident) bool { return name.Name != "_" }))]
		f := Func{Kind: Variable, Name: name.Name, Line: s.line(name.Pos()), Body: s.span(value), Values: len(names)}
		if s.calls(value) {
			if spec.Type != nil && f.Values == 1 {
				f.Type = s.span(spec.Type)
			}
			f.Skip = s.unwrappable(f, value)
			s.funcs = append(s.funcs, f)
		}
		s.literals(value, Func{Name: "init"}, ".func", s.literalsBefore[value])
	}
}

// unwrappable returns why a variable's expression cannot become the argument of a probe.
func (s *fileScan) unwrappable(f Func, value ast.Expr) string {
	if f.Values > 1 {
		call, ok := ast.Unparen(value).(*ast.CallExpr)
		if !ok {
			return `its "comma, ok" form is valid only in an assignment`
		}
		if path, _ := s.imported(call.Fun); path == "C" {
			return "a C call returns errno only in an assignment"
		}
	}
	if text := s.text[f.Type.Start:f.Type.End]; bytes.Contains(text, []byte("\n")) || bytes.Contains(text, []byte("/*")) {
		return "its type is not written on one line"
	}
	return ""
}

// calls reports whether evaluating expr calls a function that is not built in.
func (s *fileScan) calls(expr ast.Expr) (found bool) {
	ast.Inspect(expr, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			return false
		case *ast.CallExpr:
			if path, _ := s.imported(node.Fun); path == "unsafe" {
				return false
			}
			found = found || s.isFunction(node.Fun, len(node.Args))
		}
		return !found
	})
	return found
}

// isFunction tells the operand of a call from that of a conversion, and from a built-in function.
func (s *fileScan) isFunction(operand ast.Expr, arguments int) bool {
	switch operand := ast.Unparen(operand).(type) {
	case *ast.Ident:
		if decl, ok := s.declared[operand.Name]; ok {
			_, isType := decl.(*ast.TypeSpec)
			return !isType
		}
		return types.Universe.Lookup(operand.Name) == nil
	case *ast.SelectorExpr:
		path, name := s.imported(operand)
		return path == "" || arguments != 1 || !s.imports.IsType(path, name)
	case *ast.StarExpr:
		return s.isFunction(operand.X, arguments)
	case *ast.IndexExpr:
		return s.isFunction(operand.X, arguments)
	case *ast.IndexListExpr:
		return s.isFunction(operand.X, arguments)
	case *ast.ArrayType, *ast.ChanType, *ast.FuncType, *ast.InterfaceType, *ast.MapType, *ast.StructType:
		return false
	}
	return true
}

// imported takes apart a name from another package. The path is empty for any other expression.
func (s *fileScan) imported(expr ast.Expr) (path, name string) {
	selector, ok := ast.Unparen(expr).(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	qualifier, ok := selector.X.(*ast.Ident)
	if !ok {
		return "", ""
	}
	for _, spec := range s.tree.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		local := s.imports.Name(path)
		if spec.Name != nil {
			local = spec.Name.Name
		}
		if local == qualifier.Name {
			return path, selector.Sel.Name
		}
	}
	return "", ""
}

// DeclaresType reports whether the files declare a type of this name. Files that do not parse declare none.
func DeclaresType(sources []Source, name string) bool { return typeNamed(sources, name) != nil }

func typeNamed(sources []Source, name string) *ast.TypeSpec {
	trees, _ := Parse(token.NewFileSet(), sources)
	declared, _ := topLevel(trees)
	spec, _ := declared[name].(*ast.TypeSpec)
	return spec
}
