package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/shadow"
)

// A Tree is a generated shadow tree.
type Tree struct {
	Overlay string // the file for -overlay, relative to the working directory if it is in the module
	// Build is the command that builds from it, after any settings as NAME=value.
	Build []string
}

// Generate writes the shadow tree to dir, or if that is empty to .instrument in
// the program's Root. The program must have been loaded for Generate.
func (p *Plan) Generate(ctx context.Context, dir string) (Tree, error) {
	a, err := p.assembleGenerated(ctx, dir)
	if err != nil {
		return Tree{}, err
	}
	if err := a.makeFolders(); errors.Is(err, shadow.ErrForeign) {
		return Tree{}, err
	} else if err != nil {
		return Tree{}, fmt.Errorf("%w; -shadow DIR writes the tree elsewhere", err)
	}
	if err := a.tree.Replace(ctx); err != nil {
		return Tree{}, err
	}
	tool, overlay := a.tool(), p.program.short(a.tree.OverlayPath())
	flags := p.program.args.Flags.Without("overlay").Words()
	return Tree{overlay, slices.Concat(tool.Env, []string{cmp.Or(tool.Path, "go"), "build", "-overlay", overlay}, flags)}, nil
}

// Stale returns the files for which the tree in dir is not what Generate would write.
func (p *Plan) Stale(dir string) ([]string, error) {
	a, err := p.assembleGenerated(context.Background(), dir)
	if err != nil {
		return nil, err
	}
	differences, err := a.tree.Differences()
	if err != nil { // there is no tree, or what is there is not one
		return []string{p.program.short(a.tree.OverlayPath())}, nil
	}
	for _, mounted := range a.mounts {
		if _, err := os.Stat(mounted.dir); errors.Is(err, fs.ErrNotExist) {
			differences = append(differences, mounted.dir)
		}
	}
	// The user's own files explain the rest, if any has changed.
	var causes, effects []string
	for _, path := range differences {
		if original, ok := a.originals[path]; ok {
			causes = append(causes, p.program.short(original))
		} else {
			effects = append(effects, p.program.short(path))
		}
	}
	if len(causes) == 0 {
		causes = effects
	}
	slices.Sort(causes)
	return slices.Compact(causes), nil
}

func (p *Plan) assembleGenerated(ctx context.Context, dir string) (*assembly, error) {
	if p.program.config.Verb != Generate {
		return nil, errors.New("the program was not loaded for Generate")
	}
	if err := p.CheckSelected(); err != nil {
		return nil, err
	}
	usual := filepath.Join(p.program.Root(), shadow.Name)
	var home *gotool.Module
	if dir = p.program.tool.Abs(cmp.Or(dir, usual)); dir == usual {
		home = p.homeModule()
	}
	if p.embeds.match(dir) || home != nil && p.embeds.match(filepath.Join(home.Dir, shadow.Name)) {
		return nil, fmt.Errorf("a //go:embed pattern would embed %s; -shadow DIR writes the tree elsewhere", p.program.short(dir))
	}
	a, err := p.assemble(ctx, dir, home)
	if err != nil {
		return nil, err
	}
	if err := a.addFreshnessCheck(); err != nil {
		return nil, err
	}
	a.addRealPaths()
	return a, nil
}

// addRealPaths serves a module that was reached through a symbolic link here, and
// is not at the build. The go command ignores, in silence, paths that are spelled otherwise.
func (a *assembly) addRealPaths() {
	root := a.program.Root()
	resolved := shadow.Resolve(root)
	for seen, stored := range maps.Clone(a.tree.Overlay) {
		if rel, err := filepath.Rel(root, seen); err == nil && filepath.IsLocal(rel) {
			a.tree.Overlay[filepath.Join(resolved, rel)] = stored
		}
	}
}

// homeModule returns the module that can take the recorder as one of its packages, or nil.
func (p *Plan) homeModule() *gotool.Module {
	modules := p.program.modules
	if len(modules) == 0 || slices.ContainsFunc(p.program.all.Roots(), func(pkg *gotool.Package) bool { return pkg.Standard }) {
		return nil
	}
	return modules[max(0, slices.IndexFunc(modules, func(m *gotool.Module) bool { return m.Dir == p.program.Root() }))]
}

func (a *assembly) makeFolders() error {
	if err := shadow.Claim(a.tree.Dir); err != nil || a.home == nil {
		return err
	}
	if err := shadow.Claim(filepath.Join(a.home.Dir, shadow.Name)); err != nil {
		return err
	}
	for name, mounted := range a.mounts {
		if name == exitHookMount || name == guardMount {
			continue
		}
		if err := os.MkdirAll(mounted.dir, 0o777); err != nil {
			return err
		}
	}
	return nil
}
