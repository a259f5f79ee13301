package rewrite

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/splice"
)

// fileListPath is the import path of the files that a command line names.
const fileListPath = "command-line-arguments"

// checkListedFiles refuses a named file that is compiled again as part of its
// package, which an external test imports, unless one shadow can serve both.
func (p *Plan) checkListedFiles() error {
	listed := p.packages[fileListPath]
	if listed == nil {
		return nil
	}
	for _, pkg := range p.packages {
		if pkg == listed || pkg.Dir != listed.Dir {
			continue
		}
		for _, name := range listed.own.names {
			if slices.Contains(pkg.own.names, name) && !slices.Equal(listed.own.editsOf(name), pkg.own.editsOf(name)) {
				return fmt.Errorf("%s is named here and also imported as part of %s, and needs other probes in each; name the package, not its files",
					p.program.short(filepath.Join(pkg.Dir, name)), pkg.ImportPath)
			}
		}
	}
	return nil
}

func (p *part) editsOf(name string) []splice.Edit {
	if p.files == nil {
		return nil
	}
	return p.files[slices.Index(p.names, name)].edits.Edits
}

// compile returns the compiler's complaints of a package as it is.
func (p *Program) compile(ctx context.Context, importPath string, tests bool) error {
	if importPath == fileListPath {
		return p.tool.Compile(ctx, p.args.Patterns, tests)
	}
	return p.tool.Compile(ctx, []string{importPath}, tests)
}
