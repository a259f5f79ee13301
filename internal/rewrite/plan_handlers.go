package rewrite

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/scan"
)

// callingRouters call a handler's function themselves, so net/http never learns of it.
var callingRouters = []string{"github.com/gin-gonic/gin", "github.com/labstack/echo", "github.com/julienschmidt/httprouter"}

const serveHTTP = "ServeHTTP"

// markHandlers has the user's handlers name the request that they serve. That is needed only where
// a router may reach them other than through http.HandlerFunc: it is one of callingRouters, or the user's own, or the handler is a type.
func (p *Plan) markHandlers() error {
	if p.program.config.Hooks == NoHooks || p.program.all["net/http"] == nil {
		return nil
	}
	needed := slices.ContainsFunc(slices.Collect(maps.Keys(p.program.all)), func(path string) bool {
		return slices.ContainsFunc(callingRouters, func(router string) bool { return strings.HasPrefix(path, router) })
	})
	found, helpers, serving := map[string][]scan.Handler{}, map[string]bool{}, map[*packagePlan]bool{}
	for path, pkg := range p.packages {
		if !p.program.yours[path] || pkg.Standard || pkg.own.blocked {
			continue
		}
		for _, name := range pkg.own.names {
			file := filepath.Join(pkg.Dir, name)
			handlers := p.handlersIn(file)
			for _, helper := range handlers.Helpers {
				helpers[helper] = helper != serveHTTP
			}
			for _, handler := range handlers.Funcs {
				found[file], serving[pkg], needed = handlers.Funcs, true, needed || handler.Name == serveHTTP
			}
		}
	}
	if !needed {
		return nil
	}
	for pkg := range serving {
		if pkg.own.files == nil {
			if _, err := pkg.read([]*part{pkg.own}); err != nil {
				return err
			}
		}
		for _, f := range pkg.own.files {
			for _, handler := range found[f.Path] {
				if !f.embedded && !helpers[handler.Name] {
					pkg.own.unit.MarkHandler(&f.edits, handler.Body)
				}
			}
		}
	}
	return nil
}

func (p *Plan) handlersIn(path string) scan.Handlers {
	text := p.program.read(path)
	if !scan.MayHaveHandlers(text) {
		return scan.Handlers{}
	}
	key := p.memo.key("handlers", "", scan.Source{Path: path, Text: text})
	handlers, _ := remembered(p.memo, key, func() (scan.Handlers, error) { return scan.FindHandlers(text), nil })
	return handlers
}
