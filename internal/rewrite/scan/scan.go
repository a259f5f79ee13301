// Package scan finds a package's functions, names them as the runtime will,
// and notes the offsets at which they can be edited. The result is plain data,
// so it can be kept between builds and the files need not be parsed again.
package scan

import (
	"errors"
	"go/ast"
	"go/build/constraint"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// A Source is one Go file.
type Source struct {
	Path string
	Text []byte
}

// Kind says what a Func is.
type Kind uint8

// The kinds of Func.
const (
	Declared Kind = iota
	Literal
	Variable // the initialiser of a package variable, which calls something
)

// A Span is a range of bytes in a file.
type Span struct{ Start, End int }

// A Place tells one Func from all others of a build: its file, and its Body.Start.
type Place struct {
	Path string
	Body int
}

// A Func is a place for a probe.
type Func struct {
	Kind Kind
	// The name at run time is, after the package, (*Receiver).Name and Literal.
	Receiver string
	Pointer  bool
	Name     string // "init.0" for an init function; "init" around the literals outside any function
	Literal  string // ".func1", ".func1.2"
	Line     int
	LastLine int
	Skip     string // why it can have no probe

	// Body is what lies between the braces, or a variable's expression.
	// With no body, it is empty and at the end of the declaration.
	Body            Span
	Params, Results []Field
	BareResult      Span // a single result with no parentheses around it
	Loops           []Loop

	Fingerprint string // of a Literal: what it is, whatever its number
	Small       bool   // the compiler is worth asking whether it inlines it
	Generic     bool
	// SharesPointers says that a caller may hand it memory, as a receiver or an argument.
	SharesPointers bool

	Values int  // how many variables the expression sets
	Type   Span // their declared type, if any
}

// A Field is one parameter or result.
type Field struct {
	Name   string // empty if it has none
	Offset int    // of the name, or else of the type
}

// A File is what one Source holds.
type File struct {
	Generated   bool
	Clause      int    // the end of the package clause
	Constraints []Span // the //go:build and // +build lines
	Funcs       []Func
}

// Imports tells a scan what it needs to know of other packages.
type Imports interface {
	// Name returns the name of the package that is imported by this path.
	Name(path string) string
	// IsType reports whether that package declares name as a type.
	IsType(path, name string) bool
	// RuntimeConstant returns runtime.GOOS or runtime.GOARCH in quotes, and "" for any other name.
	RuntimeConstant(name string) string
}

// Parse parses the files of a package.
func Parse(fset *token.FileSet, sources []Source) ([]*ast.File, error) {
	files := make([]*ast.File, len(sources))
	for i, source := range sources {
		file, err := parser.ParseFile(fset, source.Path, source.Text, parser.ParseComments|parser.SkipObjectResolution)
		if faults, ok := errors.AsType[scanner.ErrorList](err); ok {
			// Go 1.27 allows generic methods, and an older parser reads them well enough.
			err = slices.DeleteFunc(faults, func(e *scanner.Error) bool {
				return e.Msg == "method must have no type parameters"
			}).Err()
		}
		if err != nil {
			return nil, err
		}
		files[i] = file
	}
	return files, nil
}

// Package scans files that are compiled together, in the compiler's order.
func Package(sources []Source, imports Imports) ([]File, error) {
	fset := token.NewFileSet()
	trees, err := Parse(fset, sources)
	if err != nil {
		return nil, err
	}
	pkg := &packageScan{imports: imports}
	pkg.declared, pkg.constants = topLevel(trees)
	scans := make([]*fileScan, len(trees))
	for i, tree := range trees {
		scans[i] = &fileScan{packageScan: pkg, tree: tree, tokens: fset.File(tree.Package), text: sources[i].Text}
	}
	pkg.literalsBefore = literalsBefore(fset, scans)
	files := make([]File, len(trees))
	for i, scan := range scans {
		files[i] = scan.file()
	}
	return files, nil
}

type packageScan struct {
	imports        Imports
	declared       map[string]ast.Node
	constants      map[*ast.ValueSpec]bool
	literalsBefore map[ast.Expr]int
	inits          int
}

type fileScan struct {
	*packageScan
	tree   *ast.File
	tokens *token.File
	text   []byte
	funcs  []Func
	locals map[string]bool // once they are needed
}

// topLevel maps each name in the package's scope to its declaration.
func topLevel(trees []*ast.File) (declared map[string]ast.Node, constants map[*ast.ValueSpec]bool) {
	declared, constants = map[string]ast.Node{}, map[*ast.ValueSpec]bool{}
	for _, tree := range trees {
		for _, decl := range tree.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv == nil {
					declared[decl.Name.Name] = decl
				}
			case *ast.GenDecl:
				for _, spec := range decl.Specs {
					switch spec := spec.(type) {
					case *ast.TypeSpec:
						declared[spec.Name.Name] = spec
					case *ast.ValueSpec:
						constants[spec] = decl.Tok == token.CONST
						for _, name := range spec.Names {
							declared[name.Name] = spec
						}
					}
				}
			}
		}
	}
	return declared, constants
}

func (s *fileScan) file() File {
	file := File{Generated: ast.IsGenerated(s.tree), Clause: s.offset(s.tree.Name.End())}
	for _, comment := range s.comments(s.tree.FileStart, s.tree.Package) {
		if constraint.IsGoBuild(comment.Text) || constraint.IsPlusBuild(comment.Text) {
			file.Constraints = append(file.Constraints, s.span(comment))
		}
	}
	previous := s.tree.Name.End()
	for _, decl := range s.tree.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			s.function(decl, s.comments(previous, decl.Pos()))
		case *ast.GenDecl:
			if decl.Tok == token.VAR {
				for _, spec := range decl.Specs {
					s.variables(spec.(*ast.ValueSpec))
				}
			}
		}
		previous = decl.End()
	}
	file.Funcs = s.funcs
	return file
}

// comments returns those between two positions. A pragma counts even if a blank line follows it.
func (s *fileScan) comments(from, to token.Pos) []*ast.Comment {
	groups := s.tree.Comments
	first, _ := slices.BinarySearchFunc(groups, from, func(g *ast.CommentGroup, pos token.Pos) int { return int(g.Pos() - pos) })
	var comments []*ast.Comment
	for _, group := range groups[first:] {
		if group.Pos() >= to {
			break
		}
		comments = append(comments, group.List...)
	}
	return comments
}

func (s *fileScan) offset(pos token.Pos) int { return s.tokens.Offset(pos) }

func (s *fileScan) span(node ast.Node) Span { return Span{s.offset(node.Pos()), s.offset(node.End())} }

// line ignores line directives: it is a line of the file that can be opened.
func (s *fileScan) line(pos token.Pos) int { return s.tokens.PositionFor(pos, false).Line }

// IsTest reports whether the file at path is compiled only for tests.
func IsTest(path string) bool { return strings.HasSuffix(path, "_test.go") }
