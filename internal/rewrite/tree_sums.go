package rewrite

import (
	"cmp"
	"path"
	"path/filepath"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/sourcesums"
)

// sumsOf returns the hashes of the source of pkg's program or test. Only files that can be edited
// are read, so the cost and the size follow the user's own code, and not its dependencies.
func (a *assembly) sumsOf(pkg *packagePlan, binary gotool.Graph, test bool) sourcesums.Sums {
	entries := []string{sourcesums.OfModule(sourcesums.Standard, a.program.env.GOVERSION)}
	for importPath := range binary {
		switch linked := a.packages[importPath]; {
		case linked.Standard:
		case linked.Module == nil || linked.Module.Local() || linked.Module.Dir == "": // a vendored module has no folder of its own
			entries = append(entries, a.sumsOfFiles(linked, linked.own)...)
		default:
			entries = append(entries, sourcesums.OfModule(linked.Module.Path, cmp.Or(linked.Module.Replace, linked.Module).Version))
		}
	}
	if test {
		entries = append(append(entries, a.sumsOfFiles(pkg, pkg.internalTests)...), a.sumsOfFiles(pkg, pkg.externalTests)...)
	}
	return sourcesums.Join(entries)
}

// sumsOfFiles reads a part's files once, however many binaries link it.
func (a *assembly) sumsOfFiles(pkg *packagePlan, files *part) []string {
	if files.sums == nil {
		for _, name := range files.names {
			// The compiler says so if it cannot read a file either.
			if text, err := a.program.overlay.ReadFile(filepath.Join(pkg.Dir, name)); err == nil {
				files.sums = append(files.sums, sourcesums.OfFile(path.Join(pkg.ImportPath, name), text))
			}
		}
	}
	return files.sums
}
