package main

import (
	"path/filepath"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/internal/judge/advise"
	"github.com/instrument/instrument/internal/selectors"
)

// correctLaunch makes the command that records a log's program again work from the
// working directory, and keeps it from removing that log.
func correctLaunch(log string, l *advise.Launch) {
	spell := cli.Relative
	if recipe, ok := session.RecipeOf(log); ok {
		*l = advise.Launch{Verb: recipe.Verb, Build: recipe.Build, System: recipe.System, Args: recipe.Args}
		// The program may open files by relative names, so it must run where it did.
		if dir := cli.Relative(recipe.Dir); dir != "." {
			l.Dir, spell = dir, func(path string) string { return pathFrom(recipe.Dir, path) }
		}
		for _, path := range recipe.Selectors {
			l.Selectors = append(l.Selectors, spell(path))
		}
	} else {
		l.Selectors = findRecordedSelectors(l.Selectors)
	}
	if prefix := session.PrefixThatKeeps(log); prefix != "" {
		l.Log = spell(prefix)
	}
}

func pathFrom(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil && len(rel) < len(path) {
		return rel
	}
	return path
}

// findRecordedSelectors returns the paths of the selectors that a log names, which it does from the module's root.
func findRecordedSelectors(recorded []string) []string {
	var paths []string
	for _, name := range recorded {
		if path := filepath.Join(session.ProjectFolder(), name); exists(path) {
			name = cli.Relative(path)
		}
		if name != selectors.Default().Name {
			paths = append(paths, name)
		}
	}
	return paths
}
