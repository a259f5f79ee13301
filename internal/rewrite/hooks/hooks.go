// Package hooks makes the Go runtime tell the recorder what each goroutine waits for and
// where, who wakes it, which locks it holds, where it runs and what it allocates. It edits a few
// files of the runtime and of the packages that define locks or make system calls, moving no line, and adds those in
// the folder "added".
//
// The result depends on the toolchain alone, so the build cache shares the compiled
// runtime between all modules and selectors.
package hooks

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"go/ast"
	"go/format"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/splice"
)

//go:embed added
var added embed.FS

// prefix starts every name that is added to the runtime.
const prefix = "instrument"

// Edited returns the files that hold the places. Like all paths here they start at GOROOT's folder src.
func Edited() (paths []string) {
	for _, t := range targets {
		for _, name := range t.files {
			paths = append(paths, path.Join(t.path, name))
		}
	}
	return paths
}

// An Overlay is the hooks for one toolchain, by path.
type Overlay struct {
	Files map[string][]byte // edited or added
	// Edits made the edited files outside the runtime, to which probes may have to be added too.
	Edits map[string][]splice.Edit
}

// For returns the hooks, given the text of the Edited files. The error says what was not as expected.
func For(sources map[string][]byte) (Overlay, error) {
	overlay := Overlay{map[string][]byte{}, map[string][]splice.Edit{}}
	for _, t := range targets {
		files, err := t.edit(sources)
		if err != nil {
			return Overlay{}, err
		}
		for _, f := range files {
			if overlay.Files[path.Join(t.path, f.name)], err = f.edits.Plain(f.source); err != nil {
				return Overlay{}, err
			}
			if t.path != "runtime" {
				overlay.Edits[path.Join(t.path, f.name)] = f.edits.Edits
			}
		}
		if t.path != "runtime" {
			text := bytes.Replace(addedFile(callsFile), []byte("package calls"), []byte("package "+path.Base(t.path)), 1)
			overlay.Files[path.Join(t.path, prefix+"_"+callsFile)] = text
		} else if err := overlay.addToRuntime(files); err != nil {
			return Overlay{}, err
		}
	}
	return overlay, nil
}

// callsFile is the one added file that is not for the runtime.
const callsFile = "calls.go"

func addedFile(name string) []byte {
	text, _ := added.ReadFile("added/" + name) // embedded files are always there
	text = bytes.Replace(text, []byte("//go:build ignore && "), []byte("//go:build "), 1)
	return bytes.TrimPrefix(text, []byte("//go:build ignore\n\n"))
}

func (o *Overlay) addToRuntime(edited []*file) error {
	entries, _ := added.ReadDir("added")
	for _, entry := range entries {
		if entry.Name() != callsFile {
			o.Files["runtime/"+entry.Name()] = addedFile(entry.Name())
		}
	}
	o.Files["runtime/"+prefix+"_reasons.go"] = []byte(classifier(edited))
	return o.addShared()
}

func (t *target) edit(sources map[string][]byte) (files []*file, err error) {
	for _, name := range t.files {
		f, err := parse(name, sources[path.Join(t.path, name)])
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	for _, place := range t.places {
		found := 0
		for _, f := range files {
			found += place.apply(f)
		}
		if found < max(place.least, 1) {
			return nil, fmt.Errorf("%s has changed", cmp.Or(place.in, strings.Join(place.files, " or ")))
		}
	}
	return files, nil
}

func parse(name string, source []byte) (*file, error) {
	set := token.NewFileSet()
	syntax, err := parser.ParseFile(set, name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &file{name: name, source: source, syntax: syntax, lines: set.File(syntax.FileStart)}, nil
}

// addShared adds the types that the runtime shares with the recorder, under names that it does not export.
func (o *Overlay) addShared() error {
	set := token.NewFileSet()
	var files []*ast.File
	names, _ := fs.Glob(logformat.Files, "hooks*.go") // the pattern is well formed
	for _, name := range names {
		source, _ := fs.ReadFile(logformat.Files, name) // embedded files are always there
		syntax, err := parser.ParseFile(set, name, source, parser.SkipObjectResolution|parser.ParseComments)
		if err != nil {
			return err
		}
		files = append(files, syntax)
	}
	info := types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: importer.Default()} // which knows unsafe by heart
	pkg, err := config.Check("logformat", set, files, &info)
	if err != nil {
		return err
	}
	for i, syntax := range files {
		for node := range ast.Preorder(syntax) {
			// An embedded field is named by its type.
			if id, ok := node.(*ast.Ident); ok && (isIn(pkg, info.Uses[id]) || isIn(pkg, info.Defs[id])) {
				id.Name = prefix + id.Name
			}
		}
		syntax.Name.Name = "runtime"
		var text bytes.Buffer
		if err := format.Node(&text, set, syntax); err != nil {
			return err
		}
		o.Files["runtime/"+prefix+"_"+names[i]] = text.Bytes()
	}
	return nil
}

func isIn(pkg *types.Package, object types.Object) bool {
	return object != nil && object.Parent() == pkg.Scope()
}

// classifier returns the function that gives the state for each of the runtime's reasons to wait.
func classifier(files []*file) string {
	var reasons []string
	for _, f := range files {
		for _, declaration := range f.syntax.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.CONST {
				for _, spec := range group.Specs {
					if reason, ok := strings.CutPrefix(spec.(*ast.ValueSpec).Names[0].Name, "waitReason"); ok {
						reasons = append(reasons, reason)
					}
				}
			}
		}
	}
	var text strings.Builder
	text.WriteString("package runtime\n\n//go:nosplit\nfunc instrumentStateOf(reason waitReason) instrumentState {\n\tswitch reason {\n")
	for _, class := range statesByReason {
		for _, reason := range reasons {
			if slices.ContainsFunc(class.prefixes, func(start string) bool { return strings.HasPrefix(reason, start) }) {
				fmt.Fprintf(&text, "\tcase waitReason%s:\n\t\treturn %s%s\n", reason, prefix, class.state)
			}
		}
	}
	text.WriteString("\t}\n\treturn instrumentOther\n}\n")
	return text.String()
}
