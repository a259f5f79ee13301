package stdlib

// The recorder's probe_request.go has the other side of these patches.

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
	// A ServeMux has told of its own pattern.
	pattern := r.Pattern
	if r.pat != nil && r.pat.str == pattern {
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
func Servers() []Patch {
	return []Patch{{
		Package: "net/http", File: "server.go", Tells: "HTTP requests",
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
		Package: HTTP2, File: "server.go", Tells: "requests on its own connections", UsedBy: ".ServeConn(",
		has: []string{"sc.handler.ServeHTTP"},
		places: []place{{
			functions: "serverConn.runHandler", signature: "sc rw req handler", before: "handler(rw, req)",
			code: "if ·Begin(req, sc.handler, handler) { defer ·EndRequest() };",
		}},
		helpers: http2Helpers,
	}, {
		Package: H2C, File: "h2c.go", Tells: "the difference between a request and an upgraded connection",
		places:  []place{{functions: "h2cUpgrade", code: "if ·DropRequest != nil { ·DropRequest() };"}},
		helpers: "\n//go:linkname ·DropRequest instrument_probe.dropRequest\nvar ·DropRequest func()\n",
	}, {
		// The service is nil for a method that the client has made up.
		Package: "google.golang.org/grpc", File: "server.go", Tells: "RPCs", UsedBy: ".NewServer",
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
		Package: Testing, File: "testing.go", Tells: "tests",
		has: []string{"t.level + 1"},
		places: []place{{
			functions: "tRunner", signature: "t fn", before: "defer func() {",
			code: "if t.level == 1 && ·BeginRequest != nil && ·BeginRequest(t.name) { defer ·EndRequest() };",
		}},
		helpers: beginDeclarations,
	}}
}
