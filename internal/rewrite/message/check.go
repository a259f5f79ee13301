package message

import (
	"bufio"
	"go/ast"
	"go/token"
	"go/types"
	"io"
	"os"

	"golang.org/x/tools/go/gcexportdata"
)

// check gives the package its types. Its own errors are left for the compiler to
// report, and what has no type here, as with cgo, gets code that needs none.
func check(fset *token.FileSet, pkg Package, trees []*ast.File) (*types.Package, *types.Info) {
	for _, tree := range trees {
		extendClauses(tree)
	}
	config := types.Config{
		Importer:    &importer{fset, pkg.Exports, map[string]*types.Package{}},
		FakeImportC: true,
		Error:       func(error) {},
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Scopes: map[ast.Node]*types.Scope{},
	}
	checked, _ := config.Check(pkg.Path, fset, trees, info)
	return checked, info
}

// extendClauses makes the scope of each case reach past its last statement, where a message may follow.
func extendClauses(tree *ast.File) {
	for node := range ast.Preorder(tree) {
		switch clause := node.(type) {
		case *ast.CaseClause:
			clause.Body = append(clause.Body, &ast.EmptyStmt{Semicolon: clause.End()})
		case *ast.CommClause:
			clause.Body = append(clause.Body, &ast.EmptyStmt{Semicolon: clause.End()})
		}
	}
}

const archiveMagic = "!<arch>\n"

type importer struct {
	fset    *token.FileSet
	exports map[string]Export
	loaded  map[string]*types.Package
}

// An Export is the compiled form of an imported package.
type Export struct{ Path, File string }

func (i *importer) Import(written string) (*types.Package, error) {
	if written == "unsafe" {
		return types.Unsafe, nil
	}
	export := i.exports[written]
	if pkg := i.loaded[export.Path]; pkg != nil && pkg.Complete() {
		return pkg, nil
	}
	file, err := os.Open(export.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffered := bufio.NewReader(file)
	var data io.Reader = buffered
	if magic, _ := buffered.Peek(len(archiveMagic)); string(magic) == archiveMagic {
		if data, err = gcexportdata.NewReader(buffered); err != nil { //nolint:staticcheck // go list gives archives before Go 1.28
			return nil, err
		}
	}
	return gcexportdata.Read(data, i.fset, i.loaded, export.Path)
}
