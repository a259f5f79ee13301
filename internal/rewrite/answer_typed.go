package rewrite

import (
	"context"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/rewrite/meaning"
	"github.com/instrument/instrument/internal/rewrite/scan"
	"github.com/instrument/instrument/internal/rewrite/shadow"
	"github.com/instrument/instrument/internal/selectors"
)

// answerFromTypes answers the implements and reachable rules, from the cache if nothing has changed.
func (p *Plan) answerFromTypes(ctx context.Context, answers []*answer) error {
	if len(answers) == 0 {
		return nil
	}
	p.usesTypes = true
	program := p.program
	config := meaning.Config{
		Tool: program.tool, Overlay: program.overlay, GOARCH: program.env.GOARCH, Patterns: program.args.Patterns, Yours: program.yours,
	}
	config.Tests = slices.Contains(slices.Collect(maps.Values(program.tested)), true)
	question := fmt.Sprintln(program.tool.Dir, config.Patterns, config.Tests, program.tool.LoadFlags())
	for _, a := range answers {
		rule := a.rule
		config.Calls = config.Calls || rule.Meaning.Kind == selectors.Reachable
		question += fmt.Sprintln(rule.Meaning.Kind, rule.Meaning.Argument, rule.Meaning.Depth, rule.Closures, rule.Generated, rule.Tests)
	}
	var outside gotool.Graph
	config.Extra, outside = program.interfaceHomes(ctx, answers)
	keyNow := func() string {
		return p.memo.key("types", fmt.Sprintln(question, config.Extra)+p.stamp(program.wanted, program.hashOfSource)+p.stamp(outside, program.hashOfSource))
	}
	key := keyNow()
	found, err := cached("answers", shadow.Hash([]byte(question)), key, unlessEdited(key, keyNow, func() (analysis, error) { return p.analyse(ctx, config, answers) }))
	if err != nil {
		return err
	}
	for i, a := range answers {
		a.functions = found.Answers[i]
	}
	for _, warning := range found.Warnings {
		p.Warnings = append(p.Warnings, selectors.Diagnostic{Pos: answers[0].rule.Pos, Message: warning})
	}
	return nil
}

// An analysis is what the program's types say to some rules.
type analysis struct {
	Answers  []findings // one for each rule
	Warnings []string
}

// interfaceHomes returns the packages outside the build that implements rules may
// mean, and all that those import. A type need not import an interface to implement it.
func (p *Program) interfaceHomes(ctx context.Context, answers []*answer) (paths []string, closure gotool.Graph) {
	var missing []string
	built := p.identities()
	isBuilt := func(reading meaning.Reading) bool {
		return reading.Qualifier == "" && reading.Type == "error" || slices.ContainsFunc(built, func(pkg selectors.Package) bool {
			return (pkg.Yours && reading.Qualifier == "" || pkg.Spells(reading.Qualifier)) && p.declaresInterface(pkg, reading.Type, "")
		})
	}
	for _, a := range answers {
		if a.rule.Meaning.Kind != selectors.Implements {
			continue
		}
		readings := meaning.Readings(a.rule.Meaning.Argument)
		if slices.ContainsFunc(readings, isBuilt) {
			continue
		}
		if i := slices.IndexFunc(readings, p.isStandard); i >= 0 {
			paths = append(paths, strings.TrimPrefix(readings[i].Qualifier, "std/"))
			continue
		}
		for _, reading := range readings {
			missing = append(missing, reading.Qualifier)
		}
	}
	if len(missing) == 0 || p.env.Root() == "" {
		return paths, nil
	}
	patterns := []string{filepath.Join(p.ModuleRoot(), "...")}
	for _, qualifier := range missing {
		if first, _, _ := strings.Cut(qualifier, "/"); strings.Contains(first, ".") && first != qualifier && first[0] != '-' {
			patterns = append(patterns, qualifier)
		}
	}
	listed, _ := p.tool.Offline().List(ctx, patterns, false) // if listing fails, the interface is reported as unknown
	for _, pkg := range listed.Sorted() {
		identity := selectors.Package{Path: pkg.ImportPath, Name: pkg.Name, Standard: pkg.Standard}
		if pkg.Error == nil && p.wanted[pkg.ImportPath] == nil && slices.ContainsFunc(missing, identity.Spells) {
			paths = append(paths, pkg.ImportPath)
		}
	}
	return paths, listed.Closure(paths...)
}

func (p *Program) isStandard(reading meaning.Reading) bool {
	entries, _ := os.ReadDir(filepath.Join(p.env.GOROOT, "src", strings.TrimPrefix(reading.Qualifier, "std/")))
	return reading.Qualifier != "" && slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.HasSuffix(entry.Name(), ".go") })
}

// analyse loads the program's types, and answers each rule in turn.
func (p *Plan) analyse(ctx context.Context, config meaning.Config, answers []*answer) (found analysis, err error) {
	program, err := meaning.Load(ctx, config)
	if err != nil {
		return found, selectors.Diagnostics{{Pos: answers[0].rule.Pos, Message: err.Error()}}
	}
	if err := p.weighFaults(ctx, program.Faults(), answers[0].rule.Pos, &found); err != nil {
		return found, err
	}
	var named []namedFunction
	if config.Calls {
		if named, err = p.nameFunctions(ctx); err != nil {
			return found, err
		}
	}
	var mistakes selectors.Diagnostics
	for _, a := range answers {
		var reasons map[scan.Place]string
		fromTest := false
		if a.rule.Meaning.Kind == selectors.Implements {
			reasons, err = program.Implements(a.rule.Meaning.Argument)
		} else {
			var search meaning.Search
			if search, fromTest = p.searchFor(a.rule, named); len(search.Roots) > 0 {
				reasons, err = program.Reachable(search)
			}
		}
		if err != nil {
			mistakes, err = append(mistakes, selectors.Diagnostic{Pos: a.rule.Meaning.Pos, Message: err.Error()}), nil
		}
		functions := findings{}
		for place, why := range reasons {
			functions[place] = selectors.Evidence{Why: why, FromTest: fromTest}
		}
		found.Answers = append(found.Answers, functions)
	}
	if len(mistakes) > 0 {
		return found, mistakes
	}
	if slices.ContainsFunc(program.Faults(), func(fault meaning.Fault) bool { return !fault.Lasting }) {
		return found, errPassing
	}
	return found, nil
}

// weighFaults refuses a program of the user's that cannot be understood, and warns of a test or a dependency.
func (p *Plan) weighFaults(ctx context.Context, faults []meaning.Fault, pos selectors.Position, found *analysis) error {
	advice := ""
	if theirs := p.program.env.GOVERSION; version.Compare(version.Lang(theirs), version.Lang(runtime.Version())) > 0 {
		advice = fmt.Sprintf("; instrument was built with %s, so install it again with %s", runtime.Version(), theirs)
	}
	for _, fault := range faults {
		what := "calls through " + fault.Path + " may be missed"
		if fault.Test {
			what = "the tests of " + fault.Path + " may be left out"
		} else if fault.Yours {
			if err := p.program.compile(ctx, fault.Path, false); err != nil {
				return err
			}
			return selectors.Diagnostics{{Pos: pos, Message: fmt.Sprintf("the types of %s cannot be worked out: %v%s", fault.Path, fault.Err, advice)}}
		}
		found.Warnings = append(found.Warnings, fmt.Sprintf("%s: %v%s", what, fault.Err, advice))
	}
	return nil
}
