package recorder

import (
	"runtime"
	_ "unsafe" // for link names
)

// Package net/http tells of each handler that it hands a request to. The first pattern that is a whole
// route names the request for good. A pattern for a subtree, such as "/", names it unless another router
// turns out to lie below. With no pattern the latest function names it, which is the one inside all middleware.

//go:linkname routeHook instrument_probe.route
var routeHook = route

// These say who calls route. The rewriter spells the same numbers.
const (
	byHandler = iota // any pattern is another router's
	byMux            // the pattern is that of a ServeMux
	byNoRoute        // a ServeMux has no route for it
)

// A routing is how far a request has been routed. The goroutines that the request
// starts inherit it, since middleware such as http.TimeoutHandler goes on in one.
type routing struct {
	owner   *goroutine // that serves the request; nil if the name is settled
	serial  uint64     // of the request
	method  string
	subtree string  // the latest pattern for one
	below   bool    // a router has been found below that
	code    uintptr // of the latest handler
}

// route is given the address of the next handler's code, or 0 when one has returned.
func route(by int, method, pattern string, code uintptr) {
	if !hooked {
		return
	}
	s := followed(getg())
	if s == nil || s.routing.owner == nil {
		return
	}
	r, owner := &s.routing, s.routing.owner
	if r.method == "" {
		r.method = knownMethod(method)
	}
	key, settled := requestKey{method: r.method}, false
	switch {
	case by == byNoRoute:
		key.text, settled = "(no route)", true
	case by == byMux:
		key.method, key.text = "", pattern
		_, isRest := cutSuffix(pattern, "...}")
		settled = !isRest && pattern[len(pattern)-1] != '/'
	// For a redirect, a ServeMux may give the client's own path and a slash as the pattern, which middleware can pass on.
	case pattern != "" && pattern != r.subtree && (pattern == "/" || pattern[len(pattern)-1] != '/'):
		if key.text, settled = pattern, pattern[len(pattern)-1] != '*'; index(pattern, " ") >= 0 {
			key.method = ""
		}
	case code == 0 || code == r.code:
		return
	default:
		var caller [1]uintptr
		const skip = 4 // Callers, this function, its caller, and HandlerFunc.ServeHTTP or a marked handler
		if r.subtree != "" && !r.below && (runtime.Callers(skip, caller[:]) == 0 || !isRouter(caller[0])) {
			return
		}
		key.code, r.below = code, true
	}
	if r.code = code; settled {
		r.owner = nil
	} else if key.text != "" {
		r.subtree, r.below = pattern, false
	}
	if site := requestSite(key); owner == s && s.request.frame != 0 {
		s.rename(site)
	} else if owner.request.serial == r.serial {
		owner.request.site = site
	}
}

// enterHandler is called by a handler of the user's, which a router may call unseen by net/http.
//
//go:linkname enterHandler instrument_probe.enterHandler
//go:noinline
func enterHandler() {
	if !hooked {
		return
	}
	if s := followed(getg()); s != nil && s.routing.owner != nil {
		route(byHandler, "", "", hooks.ReturnAddress()-1)
	}
}

// knownMethod keeps a client from making up names. It returns a constant, which holds on to no buffer.
func knownMethod(method string) string {
	for _, known := range &httpMethods {
		if known == method {
			return known
		}
	}
	return "OTHER"
}

var httpMethods = [...]string{"GET", "POST", "PUT", "DELETE", "PATCH", "HEAD", "OPTIONS", "CONNECT", "TRACE"}

// routerCalls remembers answers of isRouter, each as a return address times two, plus one for yes.
var routerCalls [256]uintptr

// isRouter reports whether a call is made by the ServeHTTP method of a type outside net/http, or by gin, echo or httprouter.
// Most middleware is a function, and so is not taken for a router.
func isRouter(pc uintptr) bool {
	slot := &routerCalls[pc%uintptr(len(routerCalls))]
	answer := *slot
	if answer>>1 != pc {
		hold()
		function := runtime.FuncForPC(pc - 1)
		name := function.Name()
		file, _ := function.FileLine(pc - 1)
		unhold()
		_, isMethod := cutSuffix(name, ".ServeHTTP")
		_, isStandard := cutPrefix(name, "net/http.")
		if answer = pc << 1; isMethod && !isStandard || isInRouter(name) || isInRouter(file) {
			answer++
		}
		*slot = answer
	}
	return answer&1 != 0
}

// isInRouter is also given a file, since a function literal is named for the code into which its maker was inlined.
func isInRouter(text string) bool {
	return index(text, "github.com/gin-gonic/") >= 0 || index(text, "github.com/labstack/") >= 0 || index(text, "github.com/julienschmidt/httprouter") >= 0
}

func nameOfCode(pc uintptr) string { return runtime.FuncForPC(pc).Name() }
