package scan

import (
	"bytes"
	"go/ast"
	"slices"
)

// DeclaresInterface reports whether a file declares an interface of this name. If a
// method is given, the interface must have it, or embed another that could.
func DeclaresInterface(text []byte, name, method string) bool {
	if !bytes.Contains(text, []byte(name)) || !bytes.Contains(text, []byte("interface")) {
		return false
	}
	spec := typeNamed([]Source{{Text: text}}, name)
	if spec == nil {
		return false
	}
	methods, ok := spec.Type.(*ast.InterfaceType)
	return ok && slices.ContainsFunc(methods.Methods.List, func(field *ast.Field) bool {
		return method == "" || len(field.Names) == 0 || field.Names[0].Name == method
	})
}
