package rewrite

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/rewrite/changes"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/shadow"
	"github.com/instrument/instrument/internal/selectors"
)

// answerChanged compares the user's files with the merge base of each repository that they are in.
func (p *Plan) answerChanged(ctx context.Context, a *answer) error {
	repositories, err := p.program.filesByRepository()
	if err != nil {
		return err
	}
	home := repositoryTop(shadow.Resolve(p.program.ModuleRoot()))
	a.functions = findings{}
	for _, top := range slices.Sorted(maps.Keys(repositories)) {
		changed, err := p.changedIn(ctx, top, a.rule.Meaning.Argument, repositories[top])
		if err != nil && (top == home || repositories[home] == nil) {
			return err
		} else if err != nil { // a submodule or a replaced module has a history of its own, or none
			p.Warnings = append(p.Warnings, selectors.Diagnostic{
				Pos: a.rule.Meaning.Pos, Message: fmt.Sprintf("changes in %s are left out: %v", p.program.short(top), err),
			})
		}
		for place, why := range changed {
			a.functions[place] = selectors.Evidence{Why: why}
		}
	}
	return nil
}

func (p *Plan) changedIn(ctx context.Context, top, revision string, files []changes.File) (map[scan.Place]string, error) {
	diff, err := changes.Compare(ctx, top, revision, files)
	if err != nil {
		return nil, err
	}
	about := fmt.Sprint(diff.Base, diff.Then)
	var sources []scan.Source
	for _, file := range diff.Now {
		sources, about = append(sources, file.Source), about+"\n"+file.Name
	}
	return remembered(p.memo, p.memo.key("changed", about, sources...), func() (map[scan.Place]string, error) { return diff.Functions(ctx) })
}

// filesByRepository reads the user's files. Files in no repository are grouped by their module.
func (p *Program) filesByRepository() (map[string][]changes.File, error) {
	repositories := map[string][]changes.File{}
	for _, pkg := range p.yourPackages() {
		dir := shadow.Resolve(pkg.Dir)
		top := repositoryTop(dir)
		if top == dir && pkg.Module != nil && !isRepository(top) {
			top = shadow.Resolve(pkg.Module.Dir)
		}
		for _, path := range p.goFiles(pkg) {
			text, err := p.overlay.ReadFile(path)
			if err != nil {
				return nil, err
			}
			actual := filepath.Join(dir, filepath.Base(path))
			if _, err := os.Readlink(actual); err == nil {
				actual = shadow.Resolve(actual)
			}
			name, _ := filepath.Rel(top, actual) // a file with no such name is new
			repositories[top] = append(repositories[top], changes.File{Source: scan.Source{Path: path, Text: text}, Name: filepath.ToSlash(name)})
		}
	}
	return repositories, nil
}

// repositoryTop returns the top of the working tree that holds dir, or else dir.
func repositoryTop(dir string) string {
	for top := dir; ; top = filepath.Dir(top) {
		if isRepository(top) {
			return top
		}
		if top == filepath.Dir(top) {
			return dir
		}
	}
}

func isRepository(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}
