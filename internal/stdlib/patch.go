package stdlib

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// A Patch is the edits that make one file of a package tell the recorder something, whatever is selected.
// In inserted code "·" stands for the prefix of added names.
type Patch struct {
	Package, File string
	Tells         string // for a notice that the file is not as expected; without it there is none
	// UsedBy, if set, is words of which an importer has one if it starts a server. Many programs link only the
	// client of such a package, and a dependency that is edited has to be replaced in the build.
	UsedBy      string
	UsedThrough string // the package that is imported, if not this one

	has     []string // text of the file that the inserted code depends on
	places  []place
	helpers string
}

// A place is where code goes, in each of some functions. At least one of them must be there.
type place struct {
	functions string // Name or Type.Name, separated by spaces
	structure string // or else the type to which the code adds a last field
	// signature is the first names of the receiver and the parameters, or after "... " any run of them.
	// "$1" in the code is the name that follows.
	signature string
	before    string // the code goes before the last statement of the body that starts so, or else before the first
	nested    bool   // that statement may be inside another
	first     bool   // the code goes before even the function's probe
	code      string
	after     string // code that follows that statement
}

// An Insertion is code for an offset in a file.
type Insertion struct {
	Offset int
	Code   string
}

// Edit returns what to insert in the file and what to add at its end, or what is not as expected.
func (s *Patch) Edit(src []byte) (insertions []Insertion, tail string, err error) {
	fset := token.NewFileSet()
	tree, err := parser.ParseFile(fset, s.File, src, parser.SkipObjectResolution)
	if err != nil {
		return nil, "", err
	}
	for _, text := range s.has {
		if !bytes.Contains(src, []byte(text)) {
			return nil, "", fmt.Errorf("%s has no %q", s.File, text)
		}
	}
	offset := func(pos token.Pos) int { return fset.File(pos).Offset(pos) }
	insertions = []Insertion{{offset(tree.Name.End()), `; import ·Unsafe "unsafe"`}}
	for _, p := range s.places {
		found := false
		for _, decl := range tree.Decls {
			if end := endOfStruct(decl, p.structure); end.IsValid() {
				found, insertions = true, append(insertions, Insertion{offset(end), p.code})
			}
			f, ok := decl.(*ast.FuncDecl)
			if !ok || f.Body == nil || !slices.Contains(strings.Fields(p.functions), nameOf(f)) {
				continue
			}
			code, fits := p.codeFor(f)
			var at ast.Stmt
			for _, statement := range p.statementsOf(f) {
				if p.before == "" && at == nil || p.before != "" && bytes.HasPrefix(src[offset(statement.Pos()):], []byte(p.before)) {
					at = statement
				}
			}
			if !fits || at == nil {
				return nil, "", fmt.Errorf("%s has changed", nameOf(f))
			}
			start := at.Pos()
			if p.first {
				start = f.Body.Lbrace + 1
			}
			if found, insertions = true, append(insertions, Insertion{offset(start), code}); p.after != "" {
				insertions = append(insertions, Insertion{offset(at.End()), p.after})
			}
		}
		if !found {
			return nil, "", fmt.Errorf("%s has no %s", s.File, strings.Fields(p.functions + p.structure)[0])
		}
	}
	return insertions, s.helpers + "\nvar _ ·Unsafe.Pointer\n", nil
}

// endOfStruct returns the closing brace of the named type, if the declaration has that one.
func endOfStruct(decl ast.Decl, name string) token.Pos {
	if group, ok := decl.(*ast.GenDecl); ok && group.Tok == token.TYPE {
		for _, spec := range group.Specs {
			named := spec.(*ast.TypeSpec)
			if fields, ok := named.Type.(*ast.StructType); ok && named.Name.Name == name {
				return fields.Fields.Closing
			}
		}
	}
	return token.NoPos
}

func (p *place) statementsOf(f *ast.FuncDecl) (all []ast.Stmt) {
	if !p.nested {
		return f.Body.List
	}
	for node := range ast.Preorder(f.Body) {
		if block, ok := node.(*ast.BlockStmt); ok {
			all = append(all, block.List...)
		}
	}
	return all
}

func nameOf(f *ast.FuncDecl) string {
	if f.Recv == nil || len(f.Recv.List) == 0 {
		return f.Name.Name
	}
	return strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*") + "." + f.Name.Name
}

// codeFor reports whether the function has the place's signature.
func (p *place) codeFor(f *ast.FuncDecl) (code string, fits bool) {
	names := " "
	fields := f.Type.Params.List
	if f.Recv != nil {
		fields = slices.Concat(f.Recv.List, fields)
	}
	for _, field := range fields {
		for _, name := range field.Names {
			names += name.Name + " "
		}
	}
	wanted, anywhere := strings.CutPrefix(p.signature, "... ")
	before, rest, fits := strings.Cut(names, strings.TrimRight(" "+wanted, " ")+" ")
	next, _, _ := strings.Cut(rest, " ")
	return strings.ReplaceAll(p.code, "$1", next), fits && (anywhere || before == "") && (next != "" || !strings.Contains(p.code, "$1"))
}
