package rewrite

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/probe"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/splice"
	"github.com/instrument/instrument/internal/stdlib"
)

// A serverEdit tells the recorder of the requests that a package serves.
type serverEdit struct {
	file  string
	text  []byte
	edits splice.File
}

// findRequests edits the packages that serve requests, whatever is selected. It does so only
// beside hooks, which have the go command compile those packages anew in any case.
func (a *assembly) findRequests() {
	if a.noHooks != "" {
		return
	}
	for _, server := range stdlib.Servers() {
		pkg := a.program.all[server.Package]
		if pkg == nil || pkg.Error != nil || !a.mayServe(&server) {
			continue
		}
		// From Go 1.27, x/net leaves its own server out, and uses that of net/http.
		if server.Package == stdlib.HTTP2 && !slices.Contains(pkg.GoFiles, server.File) && slices.Contains(pkg.GoFiles, "server_wrap.go") {
			continue
		}
		edit, err := a.editServer(&server, pkg)
		if err != nil {
			a.program.notify(Notice{Text: fmt.Sprintf("the source of %s is not as expected, so the log will lack %s: %v", server.Package, server.Serves, err)})
			continue
		}
		a.servers[pkg.ImportPath] = edit
	}
}

func (a *assembly) editServer(server *stdlib.Server, pkg *gotool.Package) (*serverEdit, error) {
	path := filepath.Join(pkg.Dir, server.File)
	if !slices.Contains(pkg.GoFiles, server.File) {
		return nil, fmt.Errorf("it has no %s", server.File)
	} else if a.embeds.match(path) {
		return nil, errors.New(embeddedReason)
	}
	text, err := a.program.overlay.ReadFile(path)
	if err != nil {
		return nil, err
	}
	edits, err := remembered(a.memo, a.memo.key("server", "", []scan.Source{{Path: path, Text: text}}), func() (splice.File, error) {
		insertions, tail, err := server.Edit(text)
		edits := splice.File{Tail: requestPrefix.Code(tail)}
		for _, insertion := range insertions {
			edits.Add(splice.Insert(insertion.Offset, requestPrefix.Code(insertion.Code)))
		}
		return edits, err
	})
	return &serverEdit{server.File, text, edits}, err
}

// requestPrefix keeps these names apart from those of any probes in the same package.
const requestPrefix = probe.Usual + "Serve"

// mayServe reports whether a program of this build may use the package as a server.
func (a *assembly) mayServe(server *stdlib.Server) bool {
	if server.Package == stdlib.Testing {
		return a.program.config.Verb == Test || a.generated()
	}
	return server.UsedBy == "" || slices.ContainsFunc(a.program.all.Sorted(), func(pkg *gotool.Package) bool {
		names, imports := a.program.sourcesOf(pkg)
		return slices.Contains(imports, server.Package) && slices.ContainsFunc(names, func(name string) bool {
			text, _ := a.program.overlay.ReadFile(filepath.Join(pkg.Dir, name)) // the compiler reports an unreadable file
			return bytes.Contains(text, []byte(server.UsedBy)) && bytes.Contains(text, []byte(`"`+server.Package+`"`))
		})
	})
}
