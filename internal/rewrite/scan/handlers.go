package scan

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Handlers is what one file has of functions that a router may call.
type Handlers struct {
	Funcs []Handler
	// Helpers are the names that those functions call, other than as a branch of a switch.
	Helpers []string
}

// A Handler is a function with the parameters of one.
type Handler struct {
	Name string // empty for a literal
	Body int    // the offset after its opening brace
}

var handlerParameters = []string{
	"http.ResponseWriter *http.Request", "http.ResponseWriter *http.Request httprouter.Params",
	"*gin.Context", "echo.Context", "*echo.Context",
}

// MayHaveHandlers spares most files the parser.
func MayHaveHandlers(src []byte) bool {
	return bytes.Contains(src, []byte("http.ResponseWriter")) || bytes.Contains(src, []byte("gin.Context")) || bytes.Contains(src, []byte("echo.Context"))
}

// FindHandlers goes by how types are spelled. It finds none in a file that does not parse.
func FindHandlers(src []byte) (found Handlers) {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", src, parser.SkipObjectResolution)
	if err != nil {
		return found
	}
	add := func(name string, signature *ast.FuncType, body *ast.BlockStmt) {
		if body != nil && isHandler(signature) {
			found.Funcs = append(found.Funcs, Handler{name, fset.File(body.Lbrace).Offset(body.Lbrace) + 1})
			found.addHelpers(signature.Params, body)
		}
	}
	for node := range ast.Preorder(tree) {
		switch f := node.(type) {
		case *ast.FuncDecl:
			add(f.Name.Name, f.Type, f.Body)
		case *ast.FuncLit:
			add("", f.Type, f.Body)
		}
	}
	return found
}

func isHandler(f *ast.FuncType) bool {
	var parameters []string
	for _, field := range f.Params.List {
		parameters = append(parameters, types.ExprString(field.Type))
	}
	results := f.Results.NumFields()
	return slices.Contains(handlerParameters, strings.Join(parameters, " ")) &&
		(results == 0 || types.ExprString(f.Results.List[len(f.Results.List)-1].Type) == "error")
}

// addHelpers takes the calls that pass on the handler's first parameter, and have as many arguments as a handler.
func (h *Handlers) addHelpers(parameters *ast.FieldList, body *ast.BlockStmt) {
	first := parameters.List[0].Names
	ast.Inspect(body, func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		if ok && len(first) > 0 && len(call.Args) > 0 && len(call.Args) <= parameters.NumFields() && types.ExprString(call.Args[0]) == first[0].Name {
			callee := types.ExprString(call.Fun)
			h.Helpers = append(h.Helpers, callee[strings.LastIndexByte(callee, '.')+1:])
		}
		_, isBranch := node.(*ast.CaseClause)
		return !isBranch
	})
}
