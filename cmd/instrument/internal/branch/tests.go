package branch

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// testName matches the functions that "go test" runs, and TestMain.
var testName = regexp.MustCompile(`^(Test|Benchmark|Example|Fuzz)(\P{Ll}|$)`)

// EditedTests returns the tests, benchmarks, examples and fuzz targets that may do other work in the base: those that
// only one version has, those whose code differs, and those that use a helper, table or type of the test files that differs.
func (b *Base) EditedTests() []string {
	folders := map[string]bool{}
	for path := range b.replace {
		if strings.HasSuffix(path, "_test.go") {
			folders[filepath.Dir(path)] = true
		}
	}
	var tests []string
	for folder := range folders {
		now := map[string]string{}
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			now[path] = path
		}
		old := maps.Clone(now)
		for path, replacement := range b.replace {
			if filepath.Dir(path) == folder {
				old[path] = replacement
			}
		}
		tests = append(tests, edited(declarationsIn(old), declarationsIn(now))...)
	}
	slices.Sort(tests)
	return slices.Compact(tests)
}

// declarations holds the tokens that declare each name of a package's test files. Methods count with their type.
type declarations map[string][]string

func edited(old, now declarations) (tests []string) {
	all := maps.Clone(old)
	maps.Copy(all, now)
	differs := map[string]bool{}
	for name := range all {
		differs[name] = !slices.Equal(old[name], now[name])
	}
	// Code that is the same in both versions cannot use a name that only one of them declares.
	isEdited := func(word string) bool { return differs[word] && old[word] != nil && now[word] != nil }
	for spread := true; spread; {
		spread = false
		for name, words := range all {
			if !differs[name] && slices.ContainsFunc(words, isEdited) {
				differs[name], spread = true, true
			}
		}
	}
	for name := range all {
		if testName.MatchString(name) && name != "TestMain" && (differs[name] || isEdited("TestMain") || isEdited("init")) {
			tests = append(tests, name)
		}
	}
	return tests
}

// declarationsIn takes the file that holds each path's text. The go command reports those that cannot be read or parsed.
func declarationsIn(files map[string]string) declarations {
	found := declarations{}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if !strings.HasSuffix(path, "_test.go") {
			continue
		}
		text, _ := os.ReadFile(files[path])
		file, err := parser.ParseFile(token.NewFileSet(), path, string(text), parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		add := func(name string, node ast.Node) {
			found[name] = append(found[name], tokensOf(text[node.Pos()-file.FileStart:node.End()-file.FileStart])...)
		}
		for _, declaration := range file.Decls {
			switch d := declaration.(type) {
			case *ast.FuncDecl:
				add(declaredBy(d), d)
			case *ast.GenDecl:
				for _, spec := range d.Specs {
					switch s := spec.(type) {
					case *ast.TypeSpec:
						add(s.Name.Name, s)
					case *ast.ValueSpec:
						for _, name := range s.Names {
							if d.Tok == token.CONST { // its value may come from the lines above it
								add(name.Name, d)
							} else if name.Name != "_" {
								add(name.Name, s)
							}
						}
					}
				}
			}
		}
	}
	return found
}

// declaredBy returns a function's name, or that of a method's type.
func declaredBy(f *ast.FuncDecl) string {
	if f.Recv != nil && len(f.Recv.List) > 0 {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return f.Name.Name
}

// tokensOf leaves out comments, and the commas and semicolons that come and go with the layout.
func tokensOf(code []byte) (words []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), code, nil, 0)
	for {
		switch _, kind, text := s.Scan(); {
		case kind == token.EOF:
			return words
		case kind.IsLiteral():
			words = append(words, text)
		case kind != token.SEMICOLON && kind != token.COMMA:
			words = append(words, kind.String())
		}
	}
}
