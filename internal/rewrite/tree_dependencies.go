package rewrite

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/instrument/instrument/internal/rewrite/gotool"
)

// linkDependencies makes the edited modules in the module cache, where the go
// command refuses overlays, reachable through links. The shadow of go.mod or
// go.work replaces each with its link.
func (a *assembly) linkDependencies() error {
	for _, pkg := range a.packages {
		if pkg.Module == nil || !gotool.Within(a.program.env.GOMODCACHE, pkg.Dir) {
			continue
		}
		for _, part := range pkg.parts() {
			if part.unit.Used || !pkg.DepOnly || a.patched[pkg.ImportPath] != nil {
				a.linked[pkg.Module.Path] = pkg.Module
			}
		}
	}
	if len(a.linked) == 0 {
		return nil
	}
	manifest := a.program.manifest()
	text, err := a.program.overlay.ReadFile(manifest)
	if err != nil {
		return err
	}
	editable, syntax, err := parseManifest(manifest, text, a.program.env.GOWORK != "")
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(a.linked)) {
		module := a.linked[path]
		link := a.tree.Link(module.Dir)
		if err := editable.AddReplace(module.Path, module.Version, link, ""); err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Join(module.Dir, "go.mod")); err != nil {
			a.tree.Put(filepath.Join(link, "go.mod"), module.Path, []byte("module "+modfile.AutoQuote(module.Path)+"\n"))
		}
	}
	syntax.Cleanup()
	a.tree.Put(manifest, "", modfile.Format(syntax))
	return nil
}

// manifest returns the file whose replace lines count.
func (p *Program) manifest() string {
	if path, _ := p.flags.Lookup("modfile"); path != "" {
		return p.tool.Abs(path)
	}
	return cmp.Or(p.env.GOWORK, p.env.GOMOD)
}

type replacer interface {
	AddReplace(oldPath, oldVersion, newPath, newVersion string) error
}

func parseManifest(path string, text []byte, workspace bool) (replacer, *modfile.FileSyntax, error) {
	if workspace {
		file, err := modfile.ParseWork(path, text, nil)
		if err != nil {
			return nil, nil, err
		}
		return file, file.Syntax, nil
	}
	file, err := modfile.Parse(path, text, nil)
	if err != nil {
		return nil, nil, err
	}
	return file, file.Syntax, nil
}

// seenDir returns the folder in which the go command will find pkg when it builds from the tree.
func (a *assembly) seenDir(pkg *gotool.Package) string {
	from, to := a.program.env.GOROOT, a.goroot
	if !pkg.Standard {
		if pkg.Module == nil || a.linked[pkg.Module.Path] == nil {
			return pkg.Dir
		}
		from, to = pkg.Module.Dir, a.tree.Link(pkg.Module.Dir)
	}
	rel, err := filepath.Rel(from, pkg.Dir)
	if err != nil || from == to {
		return pkg.Dir
	}
	return filepath.Join(to, rel)
}
