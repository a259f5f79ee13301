package changes

import (
	"crypto/sha256"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"strings"
)

// A function is a declaration or a literal.
type function struct {
	name string // a literal has that of the declaration around it
	code string // a hash
	body int    // the offset after its brace
}

// functionsOf returns as much as can be read of a file that does not parse, as an old one may not.
func functionsOf(text []byte) []function {
	fset := token.NewFileSet()
	tree, _ := parser.ParseFile(fset, "", text, parser.SkipObjectResolution)
	offset := fset.File(tree.FileStart).Offset
	var functions []function
	for _, decl := range tree.Decls {
		name := "var"
		add := func(node ast.Node, body *ast.BlockStmt) {
			if body != nil {
				start := offset(node.Pos())
				functions = append(functions, function{name, hashCode(text[start:max(start, offset(node.End()))]), offset(body.Lbrace) + 1})
			}
		}
		for node := range ast.Preorder(decl) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if name = node.Name.Name; node.Recv.NumFields() > 0 {
					name = strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*") + "." + name
				}
				add(node, node.Body)
			case *ast.FuncLit:
				add(node, node.Body)
			}
		}
	}
	return functions
}

// hashCode passes over comments and layout. That includes a separator before a
// closing bracket, which comes and goes with a line break, and the letter case of numbers.
func hashCode(text []byte) string {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	var code []byte
	separator := token.ILLEGAL
	for {
		_, kind, spelling := tokens.Scan()
		switch kind {
		case token.EOF:
			sum := sha256.Sum256(code)
			return string(sum[:])
		case token.SEMICOLON, token.COMMA:
			separator = kind
			continue
		case token.RPAREN, token.RBRACE, token.RBRACK:
			separator = token.ILLEGAL
		case token.INT, token.FLOAT, token.IMAG:
			spelling = strings.ToLower(spelling)
		}
		code = append(append(append(code, byte(separator), byte(kind)), spelling...), 0)
		separator = token.ILLEGAL
	}
}
