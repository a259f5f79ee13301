package rewrite

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/instrument/instrument/internal/rewrite/gotool"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/stdlib"
)

// ErrNothingSelected is what Generate, Stale and Open return for a plan with no probes of the user's choosing.
var ErrNothingSelected = errors.New("the selector selects no function that can have a probe")

// A Selection says which functions get probes.
type Selection struct {
	// Sources are named by their paths. With none, the default selector applies.
	Sources []selectors.Source
	// System adds the standard library's calls that do I/O or wait.
	System bool
	// Budget is the share of its CPU time that the program lets probes take by default, from 0 for
	// no bound to 1. With one, wildcards pass over the functions that the compiler inlines.
	Budget float64
	// BudgetIsDefault says that the user did not ask for Budget. Count mode then does without it,
	// and no function is passed over if that would leave none.
	BudgetIsDefault bool
}

// A Function is one that some rule names.
type Function struct {
	Name string
	File string // relative to the working directory, if it is in the module
	Line int
	Rule *selectors.Rule
	// Why is what a rule that selects by meaning found, such as a chain of calls.
	Why string
	// Variable says that this is the initialiser of a package variable.
	Variable bool

	// Skipped is why the function has no probe. If it has one, the rest is set.
	Skipped         string
	Project, Author string
	System          bool

	unprobeable bool // it was selected, but Skipped
	slow        bool // it has that option
}

// A Plan is the edits that a selection needs.
type Plan struct {
	// Functions is in the order of packages, files and lines.
	Functions []Function
	// Unmatched is the rules and options that found nothing.
	Unmatched selectors.Diagnostics
	// Warnings is what else the user should know, about the selector or a Go file.
	Warnings selectors.Diagnostics

	*planner
	packages map[string]*packagePlan
}

// A planner is what the plans of all packages share.
type planner struct {
	program    *Program
	selection  Selection
	matcher    *selectors.Matcher
	embeds     embeds
	owners     *owners
	memo       *memo
	answers    []*answer
	inlining   inlining
	passesOver bool // wildcards leave out what is inlined
	usesTypes  bool // an answer depends on the code of dependencies too

	listings, declarations sync.Map // by *gotool.Package, its hashes for stamps
	typeNames              sync.Map // by import path and name, whether that is a type
	scannedWhole           sync.Map // the *gotool.Package of which the memo may hold names, though it has no probes
}

// Plan applies a selection. The error is a selectors.Diagnostics if it has
// mistakes, and a *SourceError if the program has.
func (p *Program) Plan(ctx context.Context, selection Selection) (*Plan, error) {
	sources := selection.Sources
	if len(sources) == 0 {
		sources = []selectors.Source{selectors.Default()}
	}
	if selection.System {
		sources = slices.Concat([]selectors.Source{{Name: "-system", Text: stdlib.SystemSelector(), BuiltIn: true}}, sources)
	}
	selector, err := selectors.Parse(sources...)
	if err != nil {
		return nil, err
	}
	plan := &Plan{planner: &planner{
		program: p, selection: selection, matcher: selector.Bind(p.identities()),
		embeds: findEmbeds(p.all), owners: &owners{program: p, byModule: map[string]repository{}}, memo: newMemo(p.buildFolders()),
	}}
	if err := plan.answerRules(ctx, selector.Rules); err != nil {
		return nil, err
	}
	if selection.Budget > 0 {
		if err := plan.askForBudget(ctx); err != nil {
			return nil, err
		}
	}
	ordered := plan.planPackages(ctx)
	for again := plan.matcher.Rebind(); again != nil; again = again.Rebind() {
		plan.matcher = again
		ordered = plan.planPackages(ctx)
	}
	if selection.BudgetIsDefault && !slices.ContainsFunc(ordered, func(pkg *packagePlan) bool { return slices.ContainsFunc(pkg.functions, isChosen) }) {
		plan.passesOver = false
		ordered = plan.planPackages(ctx)
	}
	if err := cmp.Or(plan.owners.err, plan.collect(ordered)); err != nil {
		return nil, err
	}
	// Without hooks no allocation is recorded, so the compiler's answer would change nothing.
	if selection.Budget == 0 && p.config.Hooks != NoHooks {
		if err := plan.askForProbes(ctx); err != nil {
			return nil, err
		}
	}
	plan.markInlined()
	return plan, plan.markHandlers()
}

func (p *Plan) planPackages(ctx context.Context) (ordered []*packagePlan) {
	p.packages = map[string]*packagePlan{}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pkg := range p.program.all.Sorted() {
		one := p.newPackagePlan(pkg)
		p.packages[pkg.ImportPath], ordered = one, append(ordered, one)
		group.Go(func() error { one.err = one.make(ctx); return nil })
	}
	_ = group.Wait() // each package keeps its own error, so that the first is the same every time
	return ordered
}

func (p *Plan) collect(packages []*packagePlan) error {
	var mistakes selectors.Diagnostics
	for _, pkg := range packages {
		if pkg.err != nil {
			return pkg.err
		}
		p.Functions = append(p.Functions, pkg.functions...)
		p.Warnings = append(p.Warnings, pkg.warnings...)
		mistakes = append(mistakes, pkg.mistakes...)
	}
	if len(mistakes) > 0 {
		slices.SortStableFunc(mistakes, func(a, b selectors.Diagnostic) int {
			return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
		})
		return slices.CompactFunc(mistakes, func(a, b selectors.Diagnostic) bool { return a.Pos == b.Pos })
	}
	p.matcher.SetHints(p.program.hints())
	p.Unmatched = p.matcher.Warnings()
	p.warnOfUselessRules()
	return nil
}

// warnOfUselessRules covers a rule that matches, but only what can have no probe.
func (p *Plan) warnOfUselessRules() {
	useful := map[*selectors.Rule]bool{}
	for _, f := range p.Functions {
		useful[f.Rule] = useful[f.Rule] || f.Skipped == ""
	}
	for _, f := range p.Functions {
		if !useful[f.Rule] && !f.Rule.BuiltIn && f.unprobeable {
			useful[f.Rule] = true
			p.Unmatched = append(p.Unmatched, selectors.Diagnostic{Pos: f.Rule.Pos, Message: f.Name + " can have no probe: " + f.Skipped})
		}
	}
}

// CheckSelected returns ErrNothingSelected if that is so.
func (p *Plan) CheckSelected() error {
	if slices.ContainsFunc(p.Functions, isChosen) {
		return nil
	}
	return ErrNothingSelected
}

// isChosen reports whether f has a probe of the user's choosing.
func isChosen(f Function) bool { return f.Skipped == "" && !f.Rule.BuiltIn }

// identities returns the wanted packages as the selector knows them.
func (p *Program) identities() []selectors.Package {
	var identities []selectors.Package
	for _, pkg := range p.wanted.Sorted() {
		identities = append(identities, p.identity(pkg, false))
		if p.tested[pkg.ImportPath] && len(pkg.XTestGoFiles) > 0 {
			identities = append(identities, p.identity(pkg, true))
		}
	}
	return identities
}

func (p *Program) identity(pkg *gotool.Package, externalTest bool) selectors.Package {
	identity := selectors.Package{Path: pkg.ImportPath, Name: pkg.Name, Yours: p.yours[pkg.ImportPath], Standard: pkg.Standard}
	if externalTest {
		identity.Path, identity.Name = identity.Path+"_test", identity.Name+"_test"
	}
	return identity
}
