package rewrite

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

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
		edit, err := a.editServer(&server, pkg, requestPrefix)
		if err != nil {
			a.program.notify(Notice{Text: fmt.Sprintf("the source of %s is not as expected, so the log will lack %s: %v", server.Package, server.Serves, err)})
			continue
		}
		a.servers[pkg.ImportPath] = append(a.servers[pkg.ImportPath], edit)
	}
	a.findStreams()
}

// findStreams edits the packages that put many calls on one connection.
func (a *assembly) findStreams() {
	hasHelpers := map[string]bool{}
	for _, carrier := range stdlib.Carriers() {
		pkg := a.program.all[carrier.Package]
		if pkg == nil || pkg.Error != nil || !a.mayServe(&carrier) {
			continue
		}
		if edit, err := a.editServer(&carrier, pkg, streamPrefix); err == nil {
			if !hasHelpers[pkg.ImportPath] {
				edit.edits.Tail += streamPrefix.Code(stdlib.StreamHelpers)
			}
			hasHelpers[pkg.ImportPath], a.servers[pkg.ImportPath] = true, append(a.servers[pkg.ImportPath], edit)
		}
	}
}

func (a *assembly) editServer(server *stdlib.Server, pkg *gotool.Package, prefix probe.Prefix) (*serverEdit, error) {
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
	edits, err := remembered(a.memo, a.memo.key("server", string(prefix), scan.Source{Path: path, Text: text}), func() (splice.File, error) {
		insertions, tail, err := server.Edit(text)
		edits := splice.File{Tail: prefix.Code(tail)}
		for _, insertion := range insertions {
			edits.Add(splice.Insert(insertion.Offset, prefix.Code(insertion.Code)))
		}
		return edits, err
	})
	return &serverEdit{server.File, text, edits}, err
}

// The prefixes keep these names apart from those of any probes in the same package.
const (
	requestPrefix = probe.Usual + "Serve"
	streamPrefix  = probe.Usual + "Stream"
)

// mayServe reports whether a program of this build may use the package as a server.
func (a *assembly) mayServe(server *stdlib.Server) bool {
	if server.Package == stdlib.Testing {
		return a.program.config.Verb == Test || a.generated()
	}
	imported := cmp.Or(server.UsedThrough, server.Package)
	return server.UsedBy == "" || slices.ContainsFunc(a.program.all.Sorted(), func(pkg *gotool.Package) bool {
		names, imports := a.program.sourcesOf(pkg)
		return slices.Contains(imports, imported) && slices.ContainsFunc(names, func(name string) bool {
			text, _ := a.program.overlay.ReadFile(filepath.Join(pkg.Dir, name)) // the compiler reports an unreadable file
			has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
			return slices.ContainsFunc(strings.Fields(server.UsedBy), has) && has(`"`+imported+`"`)
		})
	})
}
