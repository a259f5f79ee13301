package rewrite

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"testing"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/selectors"
)

const everyEdit = `*
    closures
    generated
    args
    enter "in"
    exit "out"
    before * "before"
    after * "after"
`

// FuzzRewrite makes every kind of edit. The output must parse, with each original token where it was.
func FuzzRewrite(f *testing.F) {
	seeds, _ := filepath.Glob("../../testdata/cases/*/*.go")
	for _, path := range seeds {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Add([]byte("// +build x\n\npackage p;var a,b=f();var c T=g(func(){h()});func f()(int,_){if x:=g();x{}else if h(){};L:for g(){};return f()}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		if _, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution); err != nil {
			t.Skip()
		}
		dir := t.TempDir()
		path := filepath.Join(dir, "p.go")
		if err := os.WriteFile(path, text, 0o666); err != nil {
			t.Fatal(err)
		}
		graph := gotool.Graph{"p": {Dir: dir, ImportPath: "p", Name: "main", GoFiles: []string{"p.go"}, Module: &gotool.Module{GoVersion: "1.16"}}}
		program := &Program{config: Config{Verb: Build}, tool: gotool.Tool{Dir: dir}, all: graph, wanted: graph, yours: map[string]bool{"p": true}}
		plan, err := program.Plan(t.Context(), Selection{Sources: []selectors.Source{{Name: "all.sel", Text: everyEdit}}})
		if err != nil {
			t.Fatal(err)
		}
		edited, err := plan.packages["p"].own.files[0].edits.Apply(path, text)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := parser.ParseFile(token.NewFileSet(), "", edited, parser.SkipObjectResolution); err != nil {
			t.Fatalf("%v\n%s", err, edited)
		}
		rest := placedTokens(path, edited)
		for _, want := range placedTokens(path, bytes.TrimPrefix(text, []byte("\ufeff"))) {
			for len(rest) > 0 && rest[0] != want {
				rest = rest[1:]
			}
			if len(rest) == 0 {
				t.Fatalf("the token %s has moved\n%s", want, edited)
			}
			rest = rest[1:]
		}
	})
}

// placedTokens leaves out blanks, which may be given names, and the semicolons at line ends.
func placedTokens(path string, text []byte) (tokens []string) {
	file := token.NewFileSet().AddFile(path, -1, len(text))
	var s scanner.Scanner
	s.Init(file, text, nil, 0)
	for {
		pos, kind, literal := s.Scan()
		if kind == token.EOF {
			return tokens
		}
		if at := file.Position(pos); literal != "_" && literal != "\n" {
			tokens = append(tokens, fmt.Sprintf("%s:%d: %s %s", at.Filename, at.Line, kind, literal))
		}
	}
}
