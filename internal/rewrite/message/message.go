// Package message turns a selector's enter, exit, before, after, send and receive options into code.
//
// A message's expressions may panic, and that must not reach the program. So
// they move to a function of their own, at the end of the file, which takes
// the local variables that they use. That needs the package's types.
package message

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/instrument/instrument/internal/rewrite/probe"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/splice"
	"github.com/instrument/instrument/internal/selectors"
)

// A Request is the messages of one function.
type Request struct {
	File     int    // among the package's sources
	Name     string // as reports spell it
	Func     *scan.Func
	Prefix   probe.Prefix
	Messages []*selectors.Message
}

// A Package is the files that are compiled together, and what they import.
type Package struct {
	Path    string
	Sources []scan.Source
	Exports map[string]Export // by import path as written
	// Extended says that these are external tests, and that internal ones add names which Exports lacks.
	Extended bool
	// CanImport reports whether go.mod, as it is, allows an import of a package that is not in Exports.
	CanImport func(path string) bool
	// SelectorName spells a selector file's name for line directives.
	SelectorName func(name string) string
}

// A Result is plain data, so that it can be kept between builds.
type Result struct {
	Extras             []probe.Extras // by request
	Files              []splice.File  // by source
	Calls              []Calls
	Mistakes, Warnings selectors.Diagnostics
}

// Calls is what a before or after option was compared with.
type Calls struct {
	Request, Message int
	Callees          []string
}

// Compile returns the code for the requests.
func Compile(pkg Package, requests []Request, matcher *selectors.Matcher) (*Result, error) {
	fset := token.NewFileSet()
	trees, err := scan.Parse(fset, pkg.Sources)
	if err != nil {
		return nil, err
	}
	c := &compiler{
		Package: pkg, fset: fset, trees: trees, matcher: matcher,
		result: &Result{Extras: make([]probe.Extras, len(requests)), Files: make([]splice.File, len(trees))},
		placed: map[placement]bool{}, reported: map[selectors.Position]bool{}, imports: map[fileImport]string{},
	}
	c.types, c.info = check(fset, pkg, trees)
	for i, request := range requests {
		c.function(i, request)
	}
	return c.result, nil
}

type compiler struct {
	Package
	fset    *token.FileSet
	trees   []*ast.File
	types   *types.Package
	info    *types.Info
	matcher *selectors.Matcher
	result  *Result

	count    int
	startUp  []ast.Decl         // see findStartUp
	placed   map[placement]bool // a literal's statement is reached from the function around it too
	reported map[selectors.Position]bool
	imports  map[fileImport]string
}

type placement struct {
	statement ast.Stmt
	message   *selectors.Message
}

// A site is one place where one message is recorded.
type site struct {
	Request
	message   *selectors.Message
	signature *ast.FuncType
	at        token.Pos // whose scope the expressions see
	deferred  bool
}

func (c *compiler) function(index int, request Request) {
	signature, body := c.find(request)
	extras := &c.result.Extras[index]
	var exits string
	for i, message := range request.Messages {
		s := site{Request: request, message: message, signature: signature, at: body.Lbrace + 1}
		switch message.Place {
		case selectors.Enter:
			call, foreign := c.call(s)
			extras.Messages += " " + call + ";"
			extras.Foreign = extras.Foreign || foreign
		case selectors.Exit:
			s.deferred = true
			call, foreign := c.call(s)
			exits = " defer " + call + ";" + exits // deferred calls run last first
			extras.Foreign, extras.NeedsResults = extras.Foreign || foreign, true
		default:
			c.result.Calls = append(c.result.Calls, Calls{index, i, c.aroundCalls(s, body)})
		}
	}
	extras.Messages += exits
}

// find returns the syntax of a request's function.
func (c *compiler) find(request Request) (signature *ast.FuncType, body *ast.BlockStmt) {
	tree := c.trees[request.File]
	brace := c.fset.File(tree.Package).Pos(request.Func.Body.Start - 1)
	path, _ := astutil.PathEnclosingInterval(tree, brace, brace+1)
	for _, node := range path {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return node.Type, node.Body
		case *ast.FuncLit:
			return node.Type, node.Body
		}
	}
	panic("message: no function at the offset that the scan gave")
}

func (c *compiler) offset(pos token.Pos) int { return c.fset.File(pos).Offset(pos) }

// report adds a diagnostic, once for each place in the selector however many functions share it.
func (c *compiler) report(list *selectors.Diagnostics, pos selectors.Position, text string) {
	if !c.reported[pos] {
		c.reported[pos] = true
		*list = append(*list, selectors.Diagnostic{Pos: pos, Message: text})
	}
}
