// Package record hands the rewriter the source of the code that is linked into
// instrumented programs. That code is compiled as part of the user's build, so
// using it adds no module and needs no network.
package record

import (
	"bytes"
	"embed"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
)

//go:embed recorder/*.go recorder/*.s message/*.go
var source embed.FS

const ownPath = "github.com/instrument/instrument/"

// layoutFile is the recorder's file that Inspect's answer replaces.
const layoutFile = "sys_layout.go"

// The packages that a program imports.
const (
	Recorder = "recorder" // always
	Messages = "message"  // if it has messages or uses timelog
)

// Names returns the packages to add to a build.
func Names() []string { return []string{"logformat", Recorder, Messages} }

// locate returns the source of one of Names, and its import path in this module.
func locate(name string) (files fs.FS, importPath string) {
	if name == "logformat" {
		return logformat.Files, ownPath + "internal/logformat"
	}
	files, _ = fs.Sub(source, name) // only a malformed name fails
	return files, ownPath + "internal/record/" + name
}

// Files returns the files of one of Names, as they are to be compiled: layout is
// from Inspect, and importPath says where each package will be.
func Files(name, layout string, importPath func(name string) string) map[string][]byte {
	files := map[string][]byte{}
	if !slices.Contains(Names(), name) {
		return files
	}
	folder, _ := locate(name)
	entries, _ := fs.ReadDir(folder, ".") // embedded files are always there
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") && entry.Name() != "source.go" {
			files[entry.Name()], _ = fs.ReadFile(folder, entry.Name())
		}
	}
	if name == Recorder && layout != "" {
		files[layoutFile] = []byte(layout)
	}
	for file, text := range files {
		if path.Ext(file) != ".go" {
			continue
		}
		for _, other := range Names() {
			_, own := locate(other)
			text = bytes.ReplaceAll(text, []byte(strconv.Quote(own)), []byte(strconv.Quote(importPath(other))))
		}
		files[file] = liftLanguage(hideFromRace(text))
	}
	return files
}

// hideFromRace marks every function. Doing it here means that none can be forgotten.
func hideFromRace(text []byte) []byte {
	return bytes.ReplaceAll(text, []byte("\nfunc "), []byte("\n//go:norace\nfunc "))
}

// liftLanguage lets a file use Go 1.21 whatever the go line of the user's module.
func liftLanguage(text []byte) []byte {
	if rest, ok := bytes.CutPrefix(text, []byte("//go:build ")); ok {
		constraint, rest, _ := bytes.Cut(rest, []byte("\n"))
		return slices.Concat([]byte("//go:build go1.21 && ("), constraint, []byte(")\n"), rest)
	}
	return slices.Concat([]byte("//go:build go1.21\n\n"), text)
}
