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

type editedFile struct {
	text  []byte
	edits splice.File
}

// The prefixes keep these names apart from each other, and from those of any probes in the same package.
const (
	reportPrefix  = probe.Usual + "Report"
	requestPrefix = probe.Usual + "Serve"
	streamPrefix  = probe.Usual + "Stream"
)

// addPatches edits the packages that report to the recorder.
func (a *assembly) addPatches() {
	a.patch(stdlib.StandAside(), reportPrefix)
	if a.program.config.Verb == Test {
		for _, report := range stdlib.TestReports() {
			a.patch(report, reportPrefix)
		}
	}
	// Requests are found only beside hooks, which have the go command compile their packages anew in any case.
	if a.noHooks != "" {
		return
	}
	for _, server := range stdlib.Servers() {
		pkg := a.program.all[server.Package]
		// From Go 1.27, x/net leaves its own server out, and uses that of net/http.
		wraps := pkg != nil && server.Package == stdlib.HTTP2 && !slices.Contains(pkg.GoFiles, server.File) && slices.Contains(pkg.GoFiles, "server_wrap.go")
		if !wraps && (server.Package != stdlib.Testing || a.program.config.Verb == Test || a.generated()) {
			a.patch(server, requestPrefix)
		}
	}
	hasHelpers := map[string]bool{}
	for _, carrier := range stdlib.Carriers() {
		if patched := a.patch(carrier, streamPrefix); patched != nil && !hasHelpers[carrier.Package] {
			hasHelpers[carrier.Package] = true
			patched.edits.Tail += streamPrefix.Code(stdlib.StreamHelpers)
		}
	}
}

// patch returns the file that it has edited, or nil if the build has no use for the patch or that does not fit.
func (a *assembly) patch(patch stdlib.Patch, prefix probe.Prefix) *editedFile {
	pkg := a.program.all[patch.Package]
	if pkg == nil || pkg.Error != nil || !a.mayUse(patch) {
		return nil
	}
	text, edits, err := a.editsOf(patch, pkg, prefix)
	if err != nil {
		if patch.Tells != "" {
			a.program.notify(Notice{Text: fmt.Sprintf("the source of %s is not as expected, so the log will lack %s: %v", patch.Package, patch.Tells, err)})
		}
		return nil
	}
	if a.patched[patch.Package] == nil {
		a.patched[patch.Package] = map[string]*editedFile{}
	}
	patched := cmp.Or(a.patched[patch.Package][patch.File], &editedFile{text: text})
	patched.edits.Add(edits.Edits...)
	patched.edits.Tail += edits.Tail
	a.patched[patch.Package][patch.File] = patched
	return patched
}

func (a *assembly) editsOf(patch stdlib.Patch, pkg *gotool.Package, prefix probe.Prefix) (text []byte, edits splice.File, err error) {
	path := filepath.Join(pkg.Dir, patch.File)
	if !slices.Contains(pkg.GoFiles, patch.File) {
		return nil, edits, fmt.Errorf("it has no %s", patch.File)
	} else if a.embeds.match(path) {
		return nil, edits, errors.New(embeddedReason)
	}
	if text, err = a.program.overlay.ReadFile(path); err != nil {
		return nil, edits, err
	}
	edits, err = remembered(a.memo, a.memo.key("patch", string(prefix), scan.Source{Path: path, Text: text}), func() (splice.File, error) {
		insertions, tail, err := patch.Edit(text)
		edits := splice.File{Tail: prefix.Code(tail)}
		for _, insertion := range insertions {
			edits.Add(splice.Insert(insertion.Offset, prefix.Code(insertion.Code)))
		}
		return edits, err
	})
	return text, edits, err
}

// mayUse reports whether a program of this build may use the part of a package that the patch is for.
func (a *assembly) mayUse(patch stdlib.Patch) bool {
	imported := cmp.Or(patch.UsedThrough, patch.Package)
	return patch.UsedBy == "" || slices.ContainsFunc(a.program.all.Sorted(), func(pkg *gotool.Package) bool {
		return slices.Contains(a.program.imports(pkg), imported) && a.program.hasFile(pkg, func(text []byte) bool {
			has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
			return slices.ContainsFunc(strings.Fields(patch.UsedBy), has) && has(`"`+imported+`"`)
		})
	})
}
