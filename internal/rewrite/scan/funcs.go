package scan

import (
	"go/ast"
	"strconv"
	"strings"
)

// NoBody is the Skip of a function that is written elsewhere.
const NoBody = "it has no body in Go"

func (s *fileScan) function(decl *ast.FuncDecl, comments []*ast.Comment) {
	if decl.Name.Name == "_" {
		return // nothing can call it
	}
	f := s.signature(decl.Type, decl.Body)
	f.Name, f.Line = decl.Name.Name, s.line(decl.Pos())
	switch {
	case decl.Recv.NumFields() > 0:
		f.Receiver, f.Pointer = s.receiver(decl.Recv.List[0].Type, 0)
	case f.Name == "init":
		f.Name += "." + strconv.Itoa(s.inits)
		s.inits++
	}
	if decl.Body == nil {
		f.Skip = NoBody
		s.funcs = append(s.funcs, f)
		return
	}
	f.Skip = forbiddenBy(comments)
	isEntry := decl.Recv == nil && (decl.Name.Name == "main" || decl.Name.Name == "init")
	f.Small = !isEntry && mayInline(decl.Body, maxInlinedNodes, comments)
	f.Generic, f.SharesPointers = isGeneric(decl), f.SharesPointers || decl.Recv != nil
	s.funcs = append(s.funcs, f)
	s.literals(decl.Body, f, ".func", 0)
}

// forbiddenBy returns why a function with these comments above it can have no probe.
func forbiddenBy(comments []*ast.Comment) string {
	for _, comment := range comments {
		switch pragma, _, _ := strings.Cut(strings.TrimSpace(comment.Text), " "); pragma {
		case "//go:nosplit":
			return "it is //go:nosplit, and a probe needs stack"
		case "//go:cgo_unsafe_args", "//go:systemstack", "//go:nowritebarrier", "//go:nowritebarrierrec":
			return "it is " + pragma
		}
	}
	return ""
}

// receiver returns the name of a receiver's type, seeing through aliases as the compiler does.
func (s *fileScan) receiver(expr ast.Expr, depth int) (name string, pointer bool) {
	switch expr := ast.Unparen(expr).(type) {
	case *ast.StarExpr:
		name, _ = s.receiver(expr.X, depth)
		return name, true
	case *ast.IndexExpr:
		return s.receiver(expr.X, depth)
	case *ast.IndexListExpr:
		return s.receiver(expr.X, depth)
	case *ast.Ident:
		// Only a cycle, which the compiler will refuse, is longer than the list of names.
		if spec, ok := s.declared[expr.Name].(*ast.TypeSpec); ok && spec.Assign.IsValid() && depth < len(s.declared) {
			return s.receiver(spec.Type, depth+1)
		}
		return expr.Name, false
	}
	return "?", false
}

// literals adds the function literals in node, numbering the outermost from after+1.
func (s *fileScan) literals(node ast.Node, outer Func, prefix string, after int) {
	for _, literal := range s.outermostLiterals(node) {
		after++
		f := s.signature(literal.Type, literal.Body)
		f.Kind, f.Literal, f.Line = Literal, prefix+strconv.Itoa(after), s.line(literal.Pos())
		f.Receiver, f.Pointer, f.Name, f.Generic = outer.Receiver, outer.Pointer, outer.Name, outer.Generic
		f.Fingerprint, f.Small = s.fingerprint(literal), mayInline(literal.Body, maxInlinedLiteralNodes, nil)
		s.funcs = append(s.funcs, f)
		s.literals(literal.Body, f, f.Literal+".", 0)
	}
}

func (s *fileScan) signature(signature *ast.FuncType, body *ast.BlockStmt) Func {
	f := Func{Params: s.fields(signature.Params), Results: s.fields(signature.Results), SharesPointers: mayHoldPointers(signature.Params)}
	if results := signature.Results; results != nil && !results.Opening.IsValid() {
		f.BareResult = s.span(results)
	}
	if body == nil {
		f.Body = Span{s.offset(signature.End()), s.offset(signature.End())}
	} else {
		f.Body = Span{s.offset(body.Lbrace) + 1, s.offset(body.Rbrace)}
		f.Loops, f.LastLine = s.loops(body), s.line(body.Rbrace)
	}
	return f
}

func (s *fileScan) fields(list *ast.FieldList) []Field {
	if list == nil {
		return nil
	}
	var fields []Field
	for _, field := range list.List {
		if len(field.Names) == 0 {
			fields = append(fields, Field{Offset: s.offset(field.Pos())})
		}
		for _, name := range field.Names {
			fields = append(fields, Field{name.Name, s.offset(name.Pos())})
		}
	}
	return fields
}
