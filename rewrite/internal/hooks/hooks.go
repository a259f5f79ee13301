// Package hooks makes the Go runtime tell the recorder what each goroutine waits
// for, who wakes it, and what it allocates. It edits a few of the runtime's files,
// moving no line, and adds those in the folder "added".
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
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/logformat"
)

//go:embed added
var added embed.FS

// prefix starts every name that is added to the runtime.
const prefix = "instrument"

// Files returns the files to lay over package runtime, given the text of its Edited
// files. Both are by name. The error says what was not as expected.
func Files(sources map[string][]byte) (map[string][]byte, error) {
	var files []*file
	for _, name := range Edited {
		f, err := parse(name, sources[name])
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	for _, place := range places {
		found := 0
		for _, f := range files {
			found += place.apply(f)
		}
		if found < max(place.least, 1) {
			return nil, fmt.Errorf("%s has changed", cmp.Or(place.in, strings.Join(place.files, " or ")))
		}
	}
	shared, err := sharedDeclarations()
	if err != nil {
		return nil, err
	}
	result := map[string][]byte{prefix + "_shared.go": append(shared, classifier(files)...)}
	for _, f := range files {
		if f.edits.Empty() {
			continue
		}
		if result[f.name], err = f.edits.Plain(f.source); err != nil {
			return nil, err
		}
	}
	entries, _ := added.ReadDir("added") // embedded files are always there
	for _, entry := range entries {
		text, _ := added.ReadFile("added/" + entry.Name())
		text = bytes.Replace(text, []byte("//go:build ignore && "), []byte("//go:build "), 1)
		result[entry.Name()] = bytes.TrimPrefix(text, []byte("//go:build ignore\n\n"))
	}
	return result, nil
}

func parse(name string, source []byte) (*file, error) {
	set := token.NewFileSet()
	syntax, err := parser.ParseFile(set, name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &file{name: name, source: source, syntax: syntax, lines: set.File(syntax.FileStart)}, nil
}

// sharedDeclarations returns the types that the runtime shares with the recorder,
// under names that it does not export.
func sharedDeclarations() ([]byte, error) {
	source, _ := fs.ReadFile(logformat.Source, "hooks.go") // embedded files are always there
	set := token.NewFileSet()
	syntax, err := parser.ParseFile(set, "hooks.go", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	info := types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: importer.Default()} // which knows unsafe by heart
	pkg, err := config.Check("logformat", set, []*ast.File{syntax}, &info)
	if err != nil {
		return nil, err
	}
	for node := range ast.Preorder(syntax) {
		if id, ok := node.(*ast.Ident); ok && info.ObjectOf(id) != nil && info.ObjectOf(id).Parent() == pkg.Scope() {
			id.Name = prefix + id.Name
		}
	}
	syntax.Name.Name = "runtime"
	var text bytes.Buffer
	err = format.Node(&text, set, syntax)
	return text.Bytes(), err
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
	text.WriteString("\n//go:nosplit\nfunc instrumentStateOf(reason waitReason) instrumentState {\n\tswitch reason {\n")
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
