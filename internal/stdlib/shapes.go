package stdlib

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
)

// Parks returns the offsets, from and to, of the statements that park their
// goroutine in src[start:end], which is part of a file of package sync.
func Parks(src []byte, start, end int) [][2]int {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, "", src, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	var found [][2]int
	for node := range ast.Preorder(tree) {
		statement, ok := node.(*ast.ExprStmt)
		if !ok {
			continue
		}
		call, ok := statement.X.(*ast.CallExpr)
		from, to := fset.Position(node.Pos()).Offset, fset.Position(node.End()).Offset
		if ok && start <= from && to <= end && strings.HasPrefix(types.ExprString(call.Fun), "runtime_Semacquire") {
			found = append(found, [2]int{from, to})
		}
	}
	return found
}

// HasOldExitHook reports whether the runtime at goroot has the function that Go 1.21 and 1.22 have instead.
func HasOldExitHook(goroot string) bool {
	text, _ := os.ReadFile(filepath.Join(goroot, "src", "runtime", "exithook.go")) // later releases lack the file
	return bytes.Contains(text, []byte("\nfunc addExitHook(f func(), runOnNonZeroExit bool) {"))
}

// HasExitHook reports whether the toolchain at goroot lets the standard library call
// exithook.Add(exithook.Hook{F: f, RunOnFailure: true}), as it does from Go 1.23.
func HasExitHook(goroot string) bool {
	path := filepath.Join(goroot, "src", "internal", "runtime", "exithook", "hooks.go")
	tree, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		return false
	}
	typeOf := map[string]string{}
	note := func(owner string, fields *ast.FieldList) {
		for _, field := range fields.List {
			for _, name := range field.Names {
				typeOf[owner+"."+name.Name] = types.ExprString(field.Type)
			}
		}
	}
	takesHook := false
	for node := range ast.Preorder(tree) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			if record, ok := node.Type.(*ast.StructType); ok {
				note(node.Name.Name, record.Fields)
			}
		case *ast.FuncDecl:
			if params := node.Type.Params; node.Recv == nil && node.Name.Name == "Add" && params.NumFields() == 1 {
				takesHook = types.ExprString(params.List[0].Type) == "Hook"
			}
		}
	}
	return takesHook && typeOf["Hook.F"] == "func()" && typeOf["Hook.RunOnFailure"] == "bool"
}
