package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// A Verb is the go verb that a program is loaded for.
type Verb string

// The verbs. Generate stands for any later one, so it covers tests and every main package.
const (
	Generate Verb = "generate"
	Build    Verb = "build"
	Run      Verb = "run"
	Test     Verb = "test"
)

// A Config says what to load.
type Config struct {
	Dir  string // the go command's working directory; empty for this process's
	Verb Verb
	Args []string // the verb's flags and packages, in any order

	Hooks Hooks
	// Notify, if set, is told why a build is slow or lacks hooks. Any goroutine may call it.
	Notify func(Notice)
}

// TakesValue reports whether the go command's flag of this name is followed by a value.
func TakesValue(flag string) bool { return gotool.TakesValue(flag) }

// GoFlags returns the flags of the go verb, and those in c.Args that are not among them.
func (c Config) GoFlags() (known, unknown []string) {
	return gotool.FlagNames(string(c.Verb)), gotool.ParseArgs(string(c.Verb), c.Args).Unknown
}

// A SourceError is a complaint of the go command or the compiler, as they print it.
type SourceError = gotool.Error

// A Program is the packages of one build.
type Program struct {
	config  Config
	workDir string // the user's, which is the tool's too unless a version is named
	args    gotool.Args
	tool    gotool.Tool
	env     gotool.Env
	flags   gotool.Flags   // those of GOFLAGS too
	overlay gotool.Overlay // the user's own

	all     gotool.Graph    // for Generate, also the rest of the main modules
	wanted  gotool.Graph    // what the selector applies to
	tested  map[string]bool // the wanted packages whose tests count
	yours   map[string]bool
	modules []*gotool.Module // the main ones, for Generate
}

// Load asks the go command for the packages that config names.
func Load(ctx context.Context, config Config) (*Program, error) {
	dir, err := filepath.Abs(config.Dir)
	if err != nil {
		return nil, err
	}
	p := &Program{config: config, workDir: dir, args: gotool.ParseArgs(string(config.Verb), config.Args)}
	p.tool = gotool.Tool{Dir: dir, Flags: p.args.Flags}
	if err := p.tool.CheckOverlaySize(); err != nil {
		return nil, err
	}
	if config.Verb == Test {
		p.findTestArguments(ctx)
	}
	if p.namesVersion() {
		if err := p.requireVersion(ctx); err != nil {
			return nil, err
		}
	}
	unnamed := len(p.args.Patterns) == 0
	if unnamed {
		p.args.Patterns = []string{"."}
		if config.Verb == Generate {
			p.args.Patterns = []string{"./..."}
		}
	}
	var group errgroup.Group
	var listErr error
	group.Go(func() (err error) { p.env, err = p.tool.ReadEnv(ctx); return err })
	p.all, listErr = p.tool.List(ctx, p.args.Patterns, config.Verb == Test)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	p.flags = p.tool.AllFlags(p.env)
	again := p.dropGeneratedOverlay()
	if unnamed && config.Verb == Generate && p.env.GOWORK != "" && p.env.GOMOD == "" {
		// The go command refuses ./... in a folder of a workspace that is in no module.
		if p.args.Patterns, err = p.modulesBelow(ctx); err != nil {
			return nil, err
		}
		again = true
	}
	if again {
		p.all, listErr = p.tool.List(ctx, p.args.Patterns, config.Verb == Test)
	}
	if err := cmp.Or(p.refusal(), listErr, p.listedFaults(ctx)); err != nil {
		return nil, err
	}
	if path, _ := p.flags.Lookup("overlay"); path != "" {
		if p.overlay, err = p.tool.ReadOverlay(path); err != nil {
			return nil, err
		}
	}
	roots := p.all.Roots()
	p.wanted, p.tested = p.all, map[string]bool{}
	if config.Verb == Generate {
		if err := p.widen(ctx); err != nil {
			return nil, err
		}
	}
	p.findYours(roots)
	for _, root := range roots {
		if config.Verb == Test || config.Verb == Generate && p.yours[root.ImportPath] {
			p.tested[root.ImportPath] = root.HasTests()
		}
	}
	return p, nil
}

// dropGeneratedOverlay turns off an -overlay that names a generated tree, as GOFLAGS
// may, and reports whether there was one. Its shadows would get probes a second time.
func (p *Program) dropGeneratedOverlay() bool {
	path, _ := p.flags.Lookup("overlay")
	if path == "" || !shadow.IsOverlay(p.tool.Abs(path)) {
		return false
	}
	p.tool.Flags = append(p.tool.Flags.Without("overlay"), gotool.Flag{Name: "overlay", HasValue: true})
	p.flags = p.tool.AllFlags(p.env)
	return true
}

// modulesBelow returns patterns for the workspace's modules in the working directory, or else for all of them.
func (p *Program) modulesBelow(ctx context.Context) ([]string, error) {
	modules, err := p.tool.MainModules(ctx)
	var below, all []string
	for _, module := range modules {
		pattern := filepath.Join(module.Dir, "...")
		all = append(all, pattern)
		if gotool.Within(p.tool.Dir, module.Dir) {
			below = append(below, pattern)
		}
	}
	if len(below) == 0 {
		return all, err
	}
	return below, err
}

// refusal says why the build cannot have probes, if it cannot.
func (p *Program) refusal() error {
	for _, name := range []string{"cover", "covermode", "coverpkg", "coverprofile"} {
		if value, _ := p.flags.Lookup(name); name == "cover" && p.flags.On(name) || name != "cover" && value != "" {
			origin := ""
			if _, typed := p.args.Flags.Lookup(name); !typed {
				origin = " (from GOFLAGS)"
			}
			return fmt.Errorf("-%s%s cannot be used with probes: for coverage the go command compiles the original files, not their shadows", name, origin)
		}
	}
	if p.env.Before("go1.21") {
		return fmt.Errorf("the go command is %s, and probes need go1.21 or later", p.env.GOVERSION)
	}
	if checks, _ := p.args.Flags.Lookup("vet"); checks != "" && checks != "off" && !p.canVet() {
		return fmt.Errorf("-vet=%s cannot be used with probes before go1.24, where vet ignores -overlay; run go vet by itself", checks)
	}
	if compiler, ok := p.flags.Lookup("compiler"); ok && compiler != "gc" {
		return fmt.Errorf("-compiler=%s cannot be used with probes: the recorder is written for the gc toolchain", compiler)
	}
	if _, ok := p.args.Flags.Lookup("o"); ok && p.config.Verb == Run {
		return errors.New(`run has no -o; "instrument build" keeps the program`)
	}
	if p.config.Verb == Generate && p.args.Files() {
		return errors.New(`name packages, such as ./..., not files; "instrument run" and "instrument build" take files`)
	}
	return nil
}

// canVet is false where vet would look on the disk for files that are only in the overlay.
func (p *Program) canVet() bool { return !p.env.Before("go1.24") }

// listedFaults prefers the compiler's words, since go list leaves out some of the context.
func (p *Program) listedFaults(ctx context.Context) error {
	err := p.all.Err()
	if err == nil {
		return nil
	}
	return cmp.Or(p.tool.Compile(ctx, p.args.Patterns, p.config.Verb == Test), err)
}

// widen adds the rest of the main modules, and tests. A plain go command may
// build any of their binaries from the generated tree, and each needs the recorder.
func (p *Program) widen(ctx context.Context) (err error) {
	patterns := slices.Clone(p.args.Patterns)
	if p.env.Root() != "" {
		if p.modules, err = p.tool.MainModules(ctx); err != nil {
			return err
		}
	}
	for _, module := range p.modules {
		patterns = append(patterns, filepath.Join(module.Dir, "..."))
	}
	wide, err := p.tool.Offline().List(ctx, patterns, true) // what only tests need may never have been downloaded
	if err != nil {
		return err
	}
	roots := p.all.Roots()
	p.all, p.wanted = wide, gotool.Graph{}
	for _, root := range roots {
		if root = wide[root.ImportPath]; root != nil {
			maps.Copy(p.wanted, wide.Binary(root, root.HasTests()))
		}
	}
	maps.DeleteFunc(p.wanted, func(_ string, pkg *gotool.Package) bool { return pkg.Error != nil })
	return nil
}

// findYours marks the user's packages. Someone who names only packages of the
// toolchain or of a dependency has made those, and the ones below them, their own.
func (p *Program) findYours(roots []*gotool.Package) {
	p.yours = map[string]bool{}
	for path, pkg := range p.wanted {
		if pkg.Module.Local() || pkg.Module == nil && !pkg.Standard {
			p.yours[path] = true
		}
	}
	if len(p.yours) > 0 {
		return
	}
	for path, pkg := range p.wanted {
		p.yours[path] = slices.ContainsFunc(roots, func(root *gotool.Package) bool { return gotool.Within(root.Dir, pkg.Dir) })
	}
}

// Root returns the folder of the workspace, or else of the main module, or else the working directory.
func (p *Program) Root() string { return cmp.Or(p.env.Root(), p.tool.Dir) }

// ModuleRoot is like Root, but prefers the module that holds the working directory.
func (p *Program) ModuleRoot() string {
	if p.env.GOMOD != "" {
		return filepath.Dir(p.env.GOMOD)
	}
	return p.Root()
}

// short spells a path for the user: from the working directory if it is in the module.
func (p *Program) short(path string) string {
	if rel, err := filepath.Rel(p.tool.Dir, path); err == nil && gotool.Within(p.Root(), path) {
		return rel
	}
	return path
}

// portable spells a selector's name so that it is the same from every folder of the module.
func (p *Program) portable(name string) string {
	path := p.tool.Abs(name)
	if _, err := os.Stat(path); err != nil {
		return name
	}
	if rel, err := filepath.Rel(p.Root(), path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return filepath.Base(path)
}
