package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/record"
	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/probe"
	"github.com/instrument/instrument/internal/rewrite/shadow"
	"github.com/instrument/instrument/internal/rewrite/splice"
	"github.com/instrument/instrument/internal/stdlib"
)

// An assembly is a plan laid out as a tree for one folder.
type assembly struct {
	*Plan
	tree *shadow.Tree
	// goroot is where the go command is to find the toolchain; "" if that cannot be overlaid.
	goroot string
	// home is the module that the recorder is mounted in; nil for GOROOT.
	home      *gotool.Module
	mounts    map[string]mount
	linked    map[string]*gotool.Module // the dependencies that are reached through links, by path
	roots     map[*part]probe.Root
	fileList  []string                          // the added files, if the user named files
	originals map[string]string                 // by the name in the overlay, the file that the start-up check watches
	noHooks   string                            // why the runtime has no hooks, or empty if it has them
	hookEdits map[string][]splice.Edit          // by import path and name, for the files that may get probes as well as hooks
	patched   map[string]map[string]*editedFile // by import path and name
}

func (p *Plan) assemble(ctx context.Context, dir string, home *gotool.Module) (*assembly, error) {
	a := &assembly{
		Plan: p, tree: shadow.NewTree(dir, p.program.overlay, p.copiedFiles()), home: home,
		mounts: map[string]mount{}, linked: map[string]*gotool.Module{}, roots: map[*part]probe.Root{}, patched: map[string]map[string]*editedFile{},
	}
	if err := p.checkListedFiles(); err != nil {
		return nil, err
	}
	a.findToolchain()
	if err := a.addHooks(ctx); err != nil {
		return nil, err
	}
	a.addPatches()
	if err := a.mountRecorder(); err != nil {
		return nil, err
	}
	if err := a.linkDependencies(); err != nil {
		return nil, err
	}
	ordered := p.program.all.Sorted()
	for _, pkg := range ordered {
		if err := a.addRoots(p.packages[pkg.ImportPath]); err != nil {
			return nil, err
		}
	}
	a.watchEndings()
	var group errgroup.Group
	group.SetLimit(goruntime.GOMAXPROCS(0))
	group.Go(func() error { return a.putRecorder(ctx) })
	for _, pkg := range ordered {
		group.Go(func() error { return a.addPackage(p.packages[pkg.ImportPath]) })
	}
	return a, group.Wait()
}

// copiedFiles returns the user's files whose text, or some of it, may reach the tree.
func (p *Plan) copiedFiles() []string {
	paths := append(p.selectionFiles(), p.program.manifest())
	for _, pkg := range p.packages {
		_, scanned := p.scannedWhole.Load(pkg.Package)
		for _, part := range pkg.parts() {
			if !pkg.Standard && (part.files != nil || !pkg.DepOnly || scanned) {
				for _, name := range part.names {
					paths = append(paths, filepath.Join(pkg.Dir, name))
				}
			}
		}
	}
	for i, path := range paths {
		paths[i] = p.program.overlay.Actual(path)
	}
	return paths
}

func (a *assembly) generated() bool { return a.program.config.Verb == Generate }

// addRoots links the recorder into the package's program and test binary, if it has them.
func (a *assembly) addRoots(pkg *packagePlan) error {
	isTested := pkg.HasTests() && (a.generated() || a.program.config.Verb == Test)
	if pkg.DepOnly || pkg.Error != nil || a.program.config.Verb == Test && !isTested {
		return nil
	}
	if pkg.isProgram() {
		if err := a.addRoot(pkg, pkg.own, a.program.config.Verb == Test); err != nil {
			return err
		}
	}
	if isTested {
		return a.addRoot(pkg, pkg.externalTests, true)
	}
	return nil
}

func (a *assembly) addRoot(pkg *packagePlan, host *part, test bool) error {
	binary := a.program.all.Binary(pkg.Package, test)
	build, messages := a.describeBinary(pkg, binary, test)
	root := probe.Root{Imports: []string{a.mounts[record.Recorder].importPath}}
	if messages {
		root.Imports = append(root.Imports, a.mounts[record.Messages].importPath)
	}
	if exitHook, ok := a.mounts[exitHookMount]; ok && !a.generated() { // the guard of a generated tree imports it
		root.Imports = append(root.Imports, exitHook.importPath)
	}
	if host == pkg.own || !pkg.isProgram() { // the test of a main package links that package's description of the build
		root.Build, root.Further = &build, a.budgetFields(binary).Add(logformat.NoHooks, a.noHooks).AddList(logformat.Dotless, dotless(binary))
		root.Further = root.Further.Add(logformat.MainPackage, pkg.ImportPath)
		if slices.ContainsFunc(a.Functions, func(f Function) bool { return f.slow }) {
			root.Further = root.Further.AddInt(logformat.Slow, 1)
		}
		for _, name := range record.Names() {
			root.Further = root.Further.Add(logformat.Mount, a.mounts[name].importPath)
		}
	}
	if host == pkg.own {
		root.Catalog = a.catalogOf(binary)
	}
	if a.program.config.Verb == Test {
		root.Further = root.Further.Add(logformat.Tested, pkg.ImportPath)
	}
	if root.Build != nil { // it comes last, since the recorder looks for the others from the front
		root.Further = root.Further.Add(logformat.Sources, string(a.sumsOf(pkg, binary, test)))
	}
	if !host.blocked {
		a.addChecks(&root, pkg.Dir, host == pkg.externalTests)
		a.roots[host] = root
		return nil
	}
	// Any other package can bring the recorder in, though it may then start later.
	for _, other := range binary.Sorted() {
		if stand := a.packages[other.ImportPath].own; a.program.yours[other.ImportPath] && !stand.blocked {
			root = probe.Root{Imports: slices.Concat(a.roots[stand].Imports, root.Imports)}
			a.addChecks(&root, other.Dir, false)
			a.roots[stand] = root
			return nil
		}
	}
	if a.program.wanted[pkg.ImportPath] == nil {
		return nil
	}
	return fmt.Errorf("the recorder cannot be added to %s: %s", pkg.ImportPath, embeddedReason)
}

// dotless returns the packages that could be taken for the standard library's by their import paths.
func dotless(binary gotool.Graph) (paths []string) {
	for _, pkg := range binary.Sorted() {
		if first, _, _ := strings.Cut(pkg.ImportPath, "/"); !pkg.Standard && !strings.Contains(first, ".") {
			paths = append(paths, pkg.ImportPath)
		}
	}
	return paths
}

// describeBinary adds up the packages that are linked into pkg's program or test.
func (a *assembly) describeBinary(pkg *packagePlan, binary gotool.Graph, test bool) (build logformat.Build, messages bool) {
	var parts []*part
	for path := range binary {
		parts = append(parts, a.packages[path].own)
	}
	if test {
		parts = append(parts, pkg.internalTests, pkg.externalTests)
	}
	for _, part := range parts {
		build.Selected += part.counts.Selected
		build.Generated += part.counts.Generated
		build.Tests += part.counts.Tests
		build.Closures += part.counts.Closures
		build.System = build.System || part.counts.System
		messages = messages || part.unit.Messages
	}
	for _, source := range a.selection.Sources {
		build.Selectors = append(build.Selectors, a.program.portable(source.Name))
	}
	if a.goroot == "" && binary[stdlib.Profiler] != nil {
		build.NoSampling = `the program links runtime/pprof, which a generated tree cannot change in a downloaded toolchain; use "instrument build"`
	}
	return build, messages || binary[timelogPackage] != nil
}

func (a *assembly) addPackage(pkg *packagePlan) error {
	if pkg.Standard && a.goroot == "" {
		return nil
	}
	dir := a.seenDir(pkg.Package)
	// A position names the real file. Under -trimpath that name must be one which the compiler trims.
	named := pkg.Dir
	if a.program.flags.On("trimpath") {
		named = dir
	}
	edited := map[string]*editedFile{}
	maps.Copy(edited, a.patched[pkg.ImportPath])
	var declared *probe.Unit // the unit whose added file the internal tests see
	for _, part := range pkg.parts() {
		if part == pkg.externalTests {
			declared = nil
		}
		for _, f := range part.files {
			if name := filepath.Base(f.Path); !f.edits.Empty() {
				patched := cmp.Or(edited[name], &editedFile{}).edits
				edited[name] = &editedFile{f.Text, splice.File{Head: f.edits.Head, Edits: slices.Concat(patched.Edits, f.edits.Edits), Tail: f.edits.Tail + patched.Tail}}
			}
		}
		if root, isRoot := a.roots[part]; isRoot || part.unit.Used {
			part.unit.Listed = pkg.isFileList()
			a.addFile(pkg, part.added, part.unit.Source(part.identity.Name, root, declared))
			declared = part.unit
		}
	}
	// The other files of a linked module would be named by the link.
	for _, name := range pkg.own.names {
		if path := filepath.Join(pkg.Dir, name); !pkg.Standard && named != dir && edited[name] == nil && !a.embeds.match(path) {
			text, err := a.program.overlay.ReadFile(path)
			if err != nil {
				return err
			}
			edited[name] = &editedFile{text: text}
		}
	}
	for name, f := range edited {
		// The hooks come first, so that a lock which is free returns before it reaches a probe.
		f.edits.Edits = slices.Concat(a.hookEdits[pkg.ImportPath+"/"+name], f.edits.Edits)
		text, err := f.edits.Apply(filepath.Join(named, name), f.text)
		if err != nil {
			return err
		}
		a.tree.Put(filepath.Join(dir, name), pkg.ImportPath, text)
	}
	return nil
}

// addFile gives a package a file that it did not have.
func (a *assembly) addFile(pkg *packagePlan, name string, text []byte) {
	a.tree.Put(filepath.Join(a.seenDir(pkg.Package), name), pkg.ImportPath, text)
	if pkg.isFileList() {
		a.fileList = append(a.fileList, filepath.Join(filepath.Dir(a.program.args.Patterns[0]), name))
	}
}
