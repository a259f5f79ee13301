package rewrite

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/rewrite/internal/message"
	"github.com/instrument/instrument/rewrite/internal/scan"
)

// compileMessages returns the code for the messages of parts, whose scan is remembered under scanKey.
func (p *packagePlan) compileMessages(ctx context.Context, scanKey string, parts []*part, sources []scan.Source, requests []message.Request) (*message.Result, error) {
	if len(requests) == 0 {
		return &message.Result{}, nil
	}
	imported := p.importsOf(parts)
	key := p.memo.key("messages", scanKey+describeRequests(requests)+p.stamp(imported), nil)
	result, err := remembered(p.memo, key, func() (*message.Result, error) {
		exports, err := p.exports(ctx, imported)
		if err != nil {
			return nil, err
		}
		pkg := message.Package{Path: parts[0].identity.Path, Sources: sources, Exports: exports, SelectorName: p.program.portable}
		return message.Compile(pkg, requests, p.matcher)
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
			fmt.Fprintf(&text, "%s %v %q %q %#v\n", m.Place, m.Pos, m.Callee, m.Format, m.Args)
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

// stamp changes whenever the types of these packages may have.
func (p *packagePlan) stamp(paths []string) string {
	var text strings.Builder
	env := p.program.env
	fmt.Fprintln(&text, env.GOROOT, env.GOVERSION, env.GOOS, env.GOARCH, p.program.tool.Dir)
	for _, pkg := range p.program.all.Closure(paths...).Sorted() {
		if pkg.Standard {
			continue
		}
		for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
			path := p.program.overlay.Actual(filepath.Join(pkg.Dir, name))
			if info, err := os.Stat(path); err == nil {
				fmt.Fprintln(&text, path, info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return text.String()
}

// exports compiles the imported packages, without probes, for their types.
func (p *packagePlan) exports(ctx context.Context, paths []string) (map[string]message.Export, error) {
	exports := map[string]message.Export{}
	if len(paths) == 0 {
		return exports, nil
	}
	files, err := p.program.tool.Exports(ctx, paths)
	for path, file := range files {
		exports[path] = message.Export{Path: path, File: file}
	}
	for _, written := range slices.Sorted(maps.Keys(p.ImportMap)) {
		if path := p.ImportMap[written]; path != written {
			exports[written] = exports[path]
			delete(exports, path)
		}
	}
	return exports, err
}
