package scan

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"hash/fnv"
)

// fingerprint says what a function literal is, in two hashes with a slash between:
// one of its line up to the brace, which tells its use, and one of its body.
// An edit seldom changes both.
func (s *fileScan) fingerprint(literal *ast.FuncLit) string {
	start, brace := s.offset(literal.Pos()), s.offset(literal.Body.Lbrace)
	// The bound keeps a generated file of one line from taking quadratic time.
	const mostBefore = 200
	from := max(0, start-mostBefore)
	from += bytes.LastIndexByte(s.text[from:start], '\n') + 1
	return fmt.Sprintf("%08x/%08x", hashTokens(s.text[from:brace]), hashTokens(s.text[brace:s.offset(literal.End())]))
}

// hashTokens passes over comments and layout, and the separators that go with layout.
func hashTokens(text []byte) uint32 {
	var tokens scanner.Scanner
	tokens.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	hash := fnv.New32a()
	for {
		_, kind, spelling := tokens.Scan()
		if kind == token.EOF {
			return hash.Sum32()
		}
		if kind != token.SEMICOLON && kind != token.COMMA {
			hash.Write([]byte(kind.String() + " " + spelling + " "))
		}
	}
}
