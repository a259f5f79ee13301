package rewrite

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/message"
	"github.com/instrument/instrument/internal/rewrite/scan"
)

// compileMessages returns the code for the messages of parts, whose scan is remembered under scanKey.
func (p *packagePlan) compileMessages(ctx context.Context, scanKey string, parts []*part, sources []scan.Source, requests []message.Request) (*message.Result, error) {
	if len(requests) == 0 {
		return &message.Result{}, nil
	}
	imported := p.importsOf(parts)
	stamp := fmt.Sprint(imported) + p.stamp(p.program.all.Closure(imported...), p.hashOfDeclarations)
	exportsKey := p.memo.key("exports", stamp)
	p.memo.recall(exportsKey) // so that the memo still has the exports when the package is next edited
	extended := parts[0] == p.externalTests && len(p.TestGoFiles) > 0
	key := p.memo.key("messages", fmt.Sprint(extended)+scanKey+describeRequests(requests)+stamp)
	result, err := remembered(p.memo, key, func() (*message.Result, error) {
		exports, err := p.exports(ctx, exportsKey, imported)
		if err != nil {
			return nil, err
		}
		pkg := message.Package{
			Path: parts[0].identity.Path, Sources: sources, Exports: exports, Extended: extended, SelectorName: p.program.portable,
			CanImport: func(path string) bool { return p.usesModuleOf(path, imported) },
		}
		result, err := message.Compile(pkg, requests, p.matcher)
		for _, export := range exports {
			if err == nil && export.File == "" && export.Path != "unsafe" { // it did not compile, and another try may do better
				err = errPassing
			}
		}
		return result, err
	})
	if err != nil {
		return nil, err
	}
	for _, calls := range result.Calls {
		// The matcher has not heard of these calls if the result was remembered.
		p.matcher.MatchCall(requests[calls.Request].Messages[calls.Message], calls.Callees...)
	}
	p.mistakes = append(p.mistakes, result.Mistakes...)
	p.warnings = append(p.warnings, result.Warnings...)
	return result, nil
}

func describeRequests(requests []message.Request) string {
	var text strings.Builder
	for _, request := range requests {
		fmt.Fprintln(&text, request.File, request.Func.Body, request.Name, request.Prefix)
		for _, m := range request.Messages {
			fmt.Fprintf(&text, "%s %s %v %q %q %#v\n", m.Place, m.Handoff, m.Pos, m.Callee, m.Format, m.Args)
		}
	}
	return text.String()
}

// importsOf returns the packages that parts import.
func (p *packagePlan) importsOf(parts []*part) []string {
	var paths []string
	for _, part := range parts {
		switch part {
		case p.own:
			paths = append(paths, p.Imports...)
		case p.internalTests:
			paths = append(paths, p.TestImports...)
		default:
			paths = append(paths, p.XTestImports...)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return p.program.all[path] == nil })
}

// usesModuleOf reports whether the package at path is in no module, in this one, or in the module of one of the imported packages.
func (p *packagePlan) usesModuleOf(path string, imported []string) bool {
	pkg := p.program.all[path]
	if pkg == nil || pkg.Module == nil {
		return pkg != nil
	}
	beside := func(other *gotool.Package) bool { return other.Module != nil && other.Module.Path == pkg.Module.Path }
	return beside(p.Package) || slices.ContainsFunc(imported, func(path string) bool { return beside(p.program.all[path]) })
}

// exports compiles the imported packages, without probes, for their types.
func (p *packagePlan) exports(ctx context.Context, key string, paths []string) (map[string]message.Export, error) {
	exports := map[string]message.Export{}
	if len(paths) == 0 {
		return exports, nil
	}
	files, err := rememberedIf(p.memo, key, func(files map[string]string) bool {
		return !slices.ContainsFunc(paths, func(path string) bool {
			_, gone := os.Stat(files[path]) // the build cache may have been trimmed
			return gone != nil && path != "unsafe"
		})
	}, func() (map[string]string, error) { return p.program.tool.Exports(ctx, paths) })
	for path, file := range files {
		exports[path] = message.Export{Path: path, File: file}
	}
	for written, path := range p.ImportMap {
		if path != written {
			exports[written] = exports[path]
			delete(exports, path)
		}
	}
	return exports, err
}
