// Package internal_test checks the shape of the whole module.
package internal_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/instrument/instrument/"

// layers lists folders from the lowest up. A package may import those of its own folder and of lower layers.
// Tests of a package may import more, to make their input.
var layers = [][]string{
	{"internal/logformat"},
	{"internal/lists", "internal/nearest", "internal/stdlib", "internal/table", "internal/textfile", "internal/spill", "internal/sourcesums", "internal/analysis/names"},
	{"internal/record", "internal/selectors"},
	{"internal/catalog"},
	{"internal/read", "internal/rewrite"},
	{"internal/analysis", "internal/live"},
	{"internal/render"},
	{"internal/judge"},
}

// faces are what users import or run. No internal package may import one.
var faces = []string{"analyze", "rewrite", "selectors", "cmd"}

func isWithin(pkg, folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") }

func isInternal(pkg string) bool { return slices.Contains(strings.Split(pkg, "/"), "internal") }

// layerOf returns the lowest layer that has a folder around pkg. The folder is empty if there is none.
func layerOf(pkg string) (layer int, folder string) {
	for layer, folders := range layers {
		for _, folder := range folders {
			if isWithin(pkg, folder) {
				return layer, folder
			}
		}
	}
	return 0, ""
}

// objection says why one package may not import another, or is empty.
func objection(from, to string) string {
	fromLayer, fromFolder := layerOf(from)
	toLayer, toFolder := layerOf(to)
	isFace := !isInternal(to) && slices.ContainsFunc(faces, func(face string) bool { return isWithin(to, face) })
	switch {
	case to == "analyze":
		return "it is only a face: take the engine's own types, so that nothing is cast round it"
	case isFace && isInternal(from) && !isWithin(from, "cmd"):
		return "an internal package imports no public one"
	case fromFolder != "" && toFolder != "" && fromFolder != toFolder && toLayer >= fromLayer:
		return fmt.Sprintf("%s is not below %s", toFolder, fromFolder)
	}
	return ""
}

// The files are read here, not listed by the go command, so that those of every platform count.
func TestImportsPointDown(t *testing.T) {
	root, used := os.DirFS(".."), map[string]bool{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch base := path.Base(name); {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (base[0] == '.' || base == "testdata" || base == "node_modules"):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
				_, folder := layerOf(to)
				used[folder] = true
				if why := objection(path.Dir(name), to); why != "" {
					t.Errorf("%s imports %s, but %s", name, to, why)
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range slices.Concat(layers...) {
		if !used[folder] {
			t.Errorf("nothing imports %s: if it has moved, move it in the layers too", folder)
		}
	}
}

// The released Examples are the promise of the public API. Each states its output, so go test runs it.
func TestExamplesAreAsReleased(t *testing.T) {
	for pkg, want := range map[string]string{
		"analyze":   "c9c5ede796bd49bac50f609aea8624994a09ac7fbbed604be157788160be1bd1",
		"rewrite":   "f6ba067cc0cad64b8ff78c1209dee88eb092a53f9f72ea095248c2f9f47c14ec",
		"selectors": "02557392713519c19f68f9fb16832e00b92f9316c599bfbbfa27e91b7eef7d24",
	} {
		text, err := os.ReadFile("../" + pkg + "/example_test.go")
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprintf("%x", sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))); got != want {
			t.Errorf("%s/example_test.go has changed: keep what was released working, and put a new Example in another file", pkg)
		}
	}
}
