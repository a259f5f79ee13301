package rewrite

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/nearest"
	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/selectors"
)

// An answer is the functions that a rule takes by its meaning. A rule that names files needs no answer.
type answer struct {
	rule      *selectors.Rule
	functions findings
}

type findings = map[scan.Place]selectors.Evidence

// answerRules answers the rules that select by meaning. It costs nothing if there are none.
func (p *Plan) answerRules(ctx context.Context, rules []*selectors.Rule) error {
	var mistakes selectors.Diagnostics
	var typed []*answer
	for _, rule := range rules {
		if rule.Meaning == nil {
			continue
		}
		a := &answer{rule: rule}
		p.answers = append(p.answers, a)
		switch rule.Meaning.Kind {
		case selectors.File:
		case selectors.Changed:
			if err := p.answerChanged(ctx, a); err != nil {
				mistakes = append(mistakes, selectors.Diagnostic{Pos: rule.Meaning.Pos, Message: err.Error()})
			}
		case selectors.Implements, selectors.Reachable:
			typed = append(typed, a)
		}
	}
	err := p.answerFromTypes(ctx, typed)
	if more, ok := errors.AsType[selectors.Diagnostics](err); ok {
		mistakes = append(mistakes, more...)
	} else if err != nil {
		return err
	}
	if len(mistakes) > 0 && ctx.Err() == nil {
		return mistakes
	}
	return ctx.Err()
}

// tellMatcher tells the matcher which rules take a function by their meaning.
func (p *packagePlan) tellMatcher(f *file, scanned *scan.Func, subject selectors.Function) {
	for _, a := range p.answers {
		evidence, found := a.functions[scan.Place{Path: f.Path, Body: scanned.Body.Start}]
		if a.rule.Meaning.Kind == selectors.File {
			found = p.program.yours[p.ImportPath] && slices.ContainsFunc(p.program.spellings(p.Package, f.Path), a.rule.Meaning.MatchFile)
		}
		// A variable's initialiser is no function, but a rule that excludes its file excludes it too.
		if found && (!subject.Variable || a.rule.Exclude) {
			p.matcher.Found(a.rule, f.part.identity, subject, evidence)
		}
	}
}

// spellings returns a file's paths from the root of its module, and from that of the workspace.
func (p *Program) spellings(pkg *gotool.Package, file string) []string {
	roots := []string{p.Root()}
	if pkg.Module != nil && (pkg.Module.Main || !pkg.Module.Local()) {
		roots = []string{pkg.Module.Dir, p.Root()}
	} else if pkg.Standard {
		roots = []string{filepath.Join(p.env.GOROOT, "src")}
	}
	var spellings []string
	for _, root := range slices.Compact(roots) {
		if rel, err := filepath.Rel(root, file); err == nil {
			spellings = append(spellings, filepath.ToSlash(rel))
		}
	}
	return spellings
}

// yourPackages returns the user's packages that the selector applies to.
func (p *Program) yourPackages() []*gotool.Package {
	return slices.DeleteFunc(p.wanted.Sorted(), func(pkg *gotool.Package) bool { return !p.yours[pkg.ImportPath] })
}

// goFiles returns the paths of the files of pkg that the build compiles.
func (p *Program) goFiles(pkg *gotool.Package) []string {
	files := slices.Concat(pkg.GoFiles, pkg.CgoFiles)
	if p.tested[pkg.ImportPath] {
		files = slices.Concat(files, pkg.TestGoFiles, pkg.XTestGoFiles)
	}
	for i, name := range files {
		files[i] = filepath.Join(pkg.Dir, name)
	}
	return files
}

// imports returns what those files import.
func (p *Program) imports(pkg *gotool.Package) []string {
	if p.tested[pkg.ImportPath] {
		return slices.Concat(pkg.Imports, pkg.TestImports, pkg.XTestImports)
	}
	return pkg.Imports
}

// hasFile reports whether one of those files has such a text.
func (p *Program) hasFile(pkg *gotool.Package, such func(text []byte) bool) bool {
	return slices.ContainsFunc(p.goFiles(pkg), func(path string) bool { return such(p.read(path)) })
}

func (p *Program) hints() selectors.Hints {
	return selectors.Hints{Interface: p.declaresInterface, Unmatched: func(rule *selectors.Rule) string {
		switch rule.Meaning.Kind {
		case selectors.Changed:
			return "; no function in this build differs from the merge base"
		case selectors.Implements:
			return "; no type of yours in this build implements it with a method of yours"
		case selectors.File:
			return p.explainFile(rule.Meaning)
		case selectors.Reachable: // the matcher knows the nearest names
		}
		return ""
	}}
}

func (p *Program) explainFile(meaning *selectors.Meaning) string {
	var known, meant []string
	for _, pkg := range p.yourPackages() {
		for _, file := range p.goFiles(pkg) {
			known = append(known, p.spellings(pkg, file)...)
		}
	}
	for _, name := range known {
		switch {
		case meaning.MatchFile(name):
			return "; there is no function in " + name
		case meaning.MatchFile(path.Dir(name)):
			return fmt.Sprintf(", as it names a folder; did you mean file %s/*.go?", path.Dir(name))
		case meaning.MatchFile(path.Base(name)) && len(meant) < nearest.Most:
			meant = append(meant, name)
		}
	}
	if len(meant) == 0 {
		meant = nearest.Names(meaning.Argument, known, nearest.Slip(meaning.Argument))
	}
	if len(meant) == 0 {
		return "; no file of this build has that path from the module root"
	}
	return "; did you mean " + strings.Join(meant, " or ") + "?"
}

func (p *Program) declaresInterface(identity selectors.Package, name, method string) bool {
	pkg := p.wanted[identity.Path]
	return pkg != nil && p.hasFile(pkg, func(text []byte) bool { return scan.DeclaresInterface(text, name, method) })
}
