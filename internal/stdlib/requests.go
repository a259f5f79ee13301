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

// A Server is a package that serves requests, and the edits that tell the recorder of them.
// In inserted code "·" stands for the prefix of added names. The recorder's probe_request.go has the other side.
type Server struct {
	Package, File string
	Serves        string // for a notice that the file is not as expected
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
	code      string
	after     string // code that follows that statement
}

const (
	beginDeclarations = `
//go:linkname ·BeginRequest instrument_probe.beginRequest
var ·BeginRequest func(name string) bool

//go:linkname ·EndRequest instrument_probe.endRequest
var ·EndRequest func()
`
	httpHelpers = beginDeclarations + `
//go:linkname ·RouteHook instrument_probe.route
var ·RouteHook func(by int, method, pattern string, code uintptr)

//go:norace
func ·Route(r *Request, code uintptr) {
	if ·RouteHook == nil || r == nil {
		return
	}
	// A ServeMux has told of its own pattern. For CONNECT it may also have put the client's path there.
	pattern := r.Pattern
	if r.pat != nil && r.pat.str == pattern || r.Method == "CONNECT" {
		pattern = ""
	}
	·RouteHook(0, r.Method, pattern, code)
}

func ·RouteByMux(r *Request, h Handler) {
	switch {
	case ·RouteHook == nil:
	case use121:
		·RouteHook(0, r.Method, "", ·CodeOf(h))
	case r.pat != nil:
		·RouteHook(1, r.Method, r.pat.str, ·CodeOf(h))
	default:
		·RouteHook(2, r.Method, "", 0)
	}
}

func ·CodeOfFunc(f HandlerFunc) uintptr {
	if f == nil {
		return 0
	}
	return **(**uintptr)(·Unsafe.Pointer(&f))
}

// The fourth word of an interface's table is its first method.
func ·CodeOf(h Handler) uintptr {
	if f, ok := h.(HandlerFunc); ok || h == nil {
		return ·CodeOfFunc(f)
	}
	return (*(**[4]uintptr)(·Unsafe.Pointer(&h)))[3]
}
`
	http2Helpers = beginDeclarations + `
//go:linkname ·RouteHook instrument_probe.route
var ·RouteHook func(by int, method, pattern string, code uintptr)

func ·Begin(r *http.Request, h http.Handler, f func(http.ResponseWriter, *http.Request)) bool {
	if ·BeginRequest == nil || !·BeginRequest("") {
		return false
	}
	code := **(**uintptr)(·Unsafe.Pointer(&f))
	if _, isFunc := h.(http.HandlerFunc); !isFunc && h != nil {
		code = (*(**[4]uintptr)(·Unsafe.Pointer(&h)))[3]
	}
	·RouteHook(0, r.Method, "", code)
	return true
}
`
)

// HTTP2 and H2C are the packages of x/net that serve HTTP/2.
const (
	HTTP2 = "golang.org/x/net/http2"
	H2C   = HTTP2 + "/h2c"
)

// Servers returns the packages whose requests are found.
func Servers() []Server {
	return []Server{{
		Package: "net/http", File: "server.go", Serves: "HTTP requests",
		has: []string{"h, r.Pattern, r.pat, r.matches = mux.findHandler(r)", "if use121 {"},
		places: []place{{
			// PRI opens a connection of HTTP/2, and is no request.
			functions: "serverHandler.ServeHTTP", signature: "sh rw req", before: "handler.ServeHTTP(rw, req)",
			code:  `if ·BeginRequest != nil && req.Method != "PRI" && ·BeginRequest("") { defer ·EndRequest() }; ·Route(req, ·CodeOf(handler));`,
			after: "; ·Route(req, 0)",
		}, {
			functions: "ServeMux.ServeHTTP", signature: "mux w r", before: "h.ServeHTTP(w, r)", code: "·RouteByMux(r, h);",
		}, {
			// A router may set the pattern and then call a handler that is no function.
			functions: "HandlerFunc.ServeHTTP", signature: "f w r", before: "f(w, r)", code: "·Route(r, ·CodeOfFunc(f));", after: "; ·Route(r, 0)",
		}},
		helpers: httpHelpers,
	}, {
		// A server that ConfigureServer has set up hands its requests to net/http.
		Package: HTTP2, File: "server.go", Serves: "requests on its own connections", UsedBy: ".ServeConn(",
		has: []string{"sc.handler.ServeHTTP"},
		places: []place{{
			functions: "serverConn.runHandler", signature: "sc rw req handler", before: "handler(rw, req)",
			code: "if ·Begin(req, sc.handler, handler) { defer ·EndRequest() };",
		}},
		helpers: http2Helpers,
	}, {
		Package: H2C, File: "h2c.go", Serves: "the difference between a request and an upgraded connection",
		places:  []place{{functions: "h2cUpgrade", code: "if ·DropRequest != nil { ·DropRequest() };"}},
		helpers: "\n//go:linkname ·DropRequest instrument_probe.dropRequest\nvar ·DropRequest func()\n",
	}, {
		// The service is nil for a method that the client has made up.
		Package: "google.golang.org/grpc", File: "server.go", Serves: "RPCs", UsedBy: ".NewServer",
		has: []string{"stream.Method()", "stream, nil, unknownDesc"},
		places: []place{{
			functions: "Server.processRPC Server.processUnaryRPC Server.processStreamingRPC", signature: "... stream",
			code: "if ·BeginRequest != nil && ·BeginRequest(·Method(stream.Method(), $1 != nil)) { defer ·EndRequest() };",
		}},
		helpers: beginDeclarations + `
func ·Method(name string, known bool) string {
	if known {
		return name
	}
	return "(unknown RPC)"
}
`,
	}, {
		// The request ends after the test's cleanups, and before its parent is told, which may end the process.
		Package: Testing, File: "testing.go", Serves: "tests",
		has: []string{"t.level + 1"},
		places: []place{{
			functions: "tRunner", signature: "t fn", before: "defer func() {",
			code: "if t.level == 1 && ·BeginRequest != nil && ·BeginRequest(t.name) { defer ·EndRequest() };",
		}},
		helpers: beginDeclarations,
	}}
}

// An Insertion is code for an offset in a file.
type Insertion struct {
	Offset int
	Code   string
}

// Edit returns what to insert in the server's file and what to add at its end, or what is not as expected.
func (s *Server) Edit(src []byte) (insertions []Insertion, tail string, err error) {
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
			if found, insertions = true, append(insertions, Insertion{offset(at.Pos()), code}); p.after != "" {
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
