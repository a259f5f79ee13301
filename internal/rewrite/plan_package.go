package rewrite

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/message"
	"github.com/instrument/instrument/internal/rewrite/probe"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/splice"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/stdlib"
)

// A packagePlan is the edits to one package and its tests.
type packagePlan struct {
	*planner
	*gotool.Package
	own, internalTests, externalTests *part
	cases                             stdlib.Cases

	functions []Function
	probes    []*pendingProbe // the probes that have been inserted
	warnings  selectors.Diagnostics
	mistakes  selectors.Diagnostics
	err       error

	warnedOfEmbeds bool
}

// A part is a package's own files, its internal tests or its external tests.
// Each part gets one added file, which declares its probes.
type part struct {
	identity selectors.Package
	names    []string // of its files, in the compiler's order
	added    string   // the added file's name
	blocked  bool     // a //go:embed pattern would match that file

	files  []*file // once they are read
	unit   *probe.Unit
	counts logformat.Build
	sums   []string // of its files, once a binary has asked for them

	probed  []selectors.Function // the functions with probes, in the order of the catalog
	inlined int                  // how many functions were passed over because the compiler inlines them
}

type file struct {
	scan.Source
	part     *part
	scanned  scan.File
	edits    splice.File
	embedded bool
}

func (p *planner) newPackagePlan(pkg *gotool.Package) *packagePlan {
	plan := &packagePlan{planner: p, Package: pkg}
	if pkg.Standard {
		plan.cases = stdlib.For(pkg.ImportPath)
	}
	plan.own = plan.newPart(slices.Concat(pkg.GoFiles, pkg.CgoFiles), ".go", false)
	plan.internalTests = plan.newPart(pkg.TestGoFiles, "_test.go", false)
	plan.externalTests = plan.newPart(pkg.XTestGoFiles, "_external_test.go", true)
	return plan
}

func (p *packagePlan) newPart(names []string, suffix string, external bool) *part {
	first := "1"
	if len(names) > 0 {
		first = slices.Min(names)
	}
	if p.isFileList() { // whose folder may also hold a package that it imports
		suffix = "_listed" + suffix
	}
	added := probe.FileName(first, suffix)
	return &part{
		identity: p.program.identity(p.Package, external), names: names, added: added,
		blocked: p.embeds.match(filepath.Join(p.Dir, added)), unit: &probe.Unit{Prefix: probe.Usual},
	}
}

func (p *packagePlan) parts() []*part { return []*part{p.own, p.internalTests, p.externalTests} }

func (p *packagePlan) make(ctx context.Context) error {
	if p.program.wanted[p.ImportPath] == nil {
		return nil
	}
	for _, parts := range p.compiledTogether() {
		if p.matcher.Reaches(parts[0].identity) || parts[0] == p.own && p.stampsTheEnd() {
			if err := p.edit(ctx, parts); err != nil {
				return err
			}
		}
	}
	return nil
}

// compiledTogether groups the parts of this build that the compiler takes as one package.
func (p *packagePlan) compiledTogether() [][]*part {
	if p.program.tested[p.ImportPath] {
		return [][]*part{{p.own, p.internalTests}, {p.externalTests}}
	}
	return [][]*part{{p.own}}
}

// edit plans parts that the compiler takes as one package.
func (p *packagePlan) edit(ctx context.Context, parts []*part) error {
	files, err := p.read(parts)
	if err != nil || len(files) == 0 {
		return err
	}
	key, err := p.scan(files)
	if err != nil {
		return p.syntaxError(ctx, err, len(parts) > 1 || parts[0] != p.own)
	}
	var probes []*pendingProbe
	var requests []message.Request
	for i, f := range files {
		for _, pending := range p.decide(f) {
			probes = append(probes, pending)
			if len(pending.decision.Messages) > 0 && pending.scanned.Kind != scan.Variable && pending.scanned.Skip == "" {
				pending.request = len(requests)
				requests = append(requests, message.Request{
					File: i, Name: pending.site.Name, Func: pending.scanned, Prefix: f.part.unit.Prefix, Messages: pending.decision.Messages,
				})
			}
		}
	}
	messages, err := p.compileMessages(ctx, key, parts, sourcesOf(files), requests)
	if err != nil {
		return err
	}
	if err := p.findLoops(key, files, probes); err != nil {
		return err
	}
	for _, pending := range probes {
		p.insert(pending, messages)
	}
	for i, extra := range messages.Files {
		files[i].edits.Add(extra.Edits...)
		files[i].edits.Tail = extra.Tail
		if extra.Tail != "" && p.predatesGenerics() { // it may spell types of newer packages, such as any
			probe.Lift(&files[i].edits, files[i].Text, &files[i].scanned)
		}
	}
	return nil
}

// scan finds the functions in files that are compiled together, and returns the key under which the memo has the result.
func (p *packagePlan) scan(files []*file) (key string, err error) {
	type result struct {
		Files  []scan.File
		IsType map[[2]string]bool // what it was told of packages that can be edited
	}
	env, sources, imported := p.program.env, sourcesOf(files), imports{p.planner, p.Package, map[[2]string]bool{}}
	subject := fmt.Sprintln(env.GOVERSION, env.GOOS, env.GOARCH)
	for _, path := range p.importsOf(p.parts()) {
		subject += p.program.all[path].Dir + " " + p.program.all[path].Name + "\n"
	}
	key = p.memo.key("scan", subject, sources...)
	found, err := rememberedIf(p.memo, key, func(kept result) bool { return imported.agreeWith(kept.IsType) }, func() (result, error) {
		clear(imported.told)
		scanned, err := scan.Package(sources, imported)
		return result{scanned, imported.told}, err
	})
	for i, scanned := range found.Files {
		files[i].scanned = scanned
	}
	return key, err
}

// scanWhole returns the files of pkg that the build compiles, whether or not the selector reaches them.
func (p *planner) scanWhole(pkg *gotool.Package) (all []*file, err error) {
	p.scannedWhole.Store(pkg, true)
	one := p.newPackagePlan(pkg)
	for _, parts := range one.compiledTogether() {
		files, err := one.read(parts)
		if err == nil {
			_, err = one.scan(files)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, files...)
	}
	return all, nil
}

// read reads the parts' files, and chooses the names to add to them.
func (p *packagePlan) read(parts []*part) ([]*file, error) {
	var files []*file
	for _, part := range parts {
		for _, name := range part.names {
			path := filepath.Join(p.Dir, name)
			text, err := p.program.overlay.ReadFile(path)
			if err != nil {
				return nil, err
			}
			part.files = append(part.files, &file{Source: scan.Source{Path: path, Text: text}, part: part, embedded: p.embeds.match(path)})
		}
		files = append(files, part.files...)
	}
	prefix := probe.NewPrefix(sourcesOf(files))
	parts[0].unit.Prefix = prefix
	if len(parts) > 1 {
		parts[1].unit.Prefix, parts[1].unit.Group = prefix, "Test"
	}
	return files, nil
}

func sourcesOf(files []*file) []scan.Source {
	sources := make([]scan.Source, len(files))
	for i, f := range files {
		sources[i] = f.Source
	}
	return sources
}

// syntaxError lets the compiler say what is wrong with a file that does not parse.
func (p *packagePlan) syntaxError(ctx context.Context, parseErr error, tests bool) error {
	err := p.program.compile(ctx, p.ImportPath, false)
	if err == nil && tests {
		err = p.program.compile(ctx, p.ImportPath, true)
	}
	if err != nil {
		return err
	}
	return &SourceError{Output: fmt.Sprintf("%v\nThe compiler accepts this, so its syntax is newer than instrument: install instrument again with %s.",
		parseErr, p.program.env.GOVERSION)}
}

func (p *packagePlan) isFileList() bool { return p.ImportPath == fileListPath }

// isProgram reports whether the package links to a program. A folder of tests alone does not,
// and an added file would make the go command try.
func (p *packagePlan) isProgram() bool { return p.Name == "main" && len(p.own.names) > 0 }
