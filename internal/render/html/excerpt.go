package html

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
)

// An excerpt is the source of one function.
type excerpt struct {
	First   int      `json:"first"` // the number of its first line
	Lines   []string `json:"lines,omitempty"`
	Missing string   `json:"missing,omitempty"` // why there are none
	// Unchecked says that the logs have no hash of the file, by which an edit would be noticed.
	Unchecked bool `json:"unchecked,omitempty"`
}

// excerptOf returns the function at a site's line, or the declaration around a scope, an initialiser or a sample.
func excerptOf(text []byte, site *model.Site) excerpt {
	files := token.NewFileSet()
	file, _ := parser.ParseFile(files, "", text, parser.SkipObjectResolution) // what parses of a broken file will do
	line := func(at token.Pos) int { return files.PositionFor(at, false).Line }
	var found ast.Node
	ast.Inspect(file, func(node ast.Node) bool {
		if node == nil || found != nil || site.Line < line(node.Pos()) || site.Line > line(node.End()) {
			return false
		}
		declaration, isDeclared := node.(*ast.FuncDecl)
		_, isLiteral := node.(*ast.FuncLit)
		_, isOuter := node.(ast.Decl)
		switch {
		case (site.Scope || site.Variable || site.Index < 0) && isOuter,
			isLiteral && site.Line == line(node.Pos()),
			isDeclared && site.Line == line(node.Pos()) && strings.Contains(site.Name, "."+declaration.Name.Name):
			found = node
		}
		return true
	})
	if found == nil {
		return excerpt{Missing: "The source has changed since the run: the function is no longer at that line."}
	}
	lines := strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	return excerpt{First: line(found.Pos()), Lines: printables(lines[line(found.Pos())-1 : min(line(found.End()), len(lines))])}
}
