// Package selectors reads selector files, and decides for each function whether
// it gets a probe and who owns it. docs/selectors.md describes the syntax.
//
// [Parse] the files, [Selector.Bind] the result to the packages of a build, call
// [Matcher.Decide] for every function, and last ask for [Matcher.Warnings].
//
// A Matcher knows only the name that it is asked about. Rules that depend on the whole program, such as
// reachable or a dependency's name with a short path, take nothing here: package rewrite applies them.
package selectors

import (
	"github.com/instrument/instrument/internal/selectors"
)

// A Source is the text of one selector file.
type Source struct {
	Name string // for positions, usually the file's path
	Text string
}

// A Selector is the rules of one or more files. It never changes once parsed.
type Selector struct{ parsed *selectors.Selector }

// Parse reads the sources as one selector, in which later rules override
// earlier ones. The error is a [Diagnostics] with every mistake of every source.
func Parse(sources ...Source) (*Selector, error) {
	files := make([]selectors.Source, len(sources))
	for i, source := range sources {
		files[i] = selectors.Source{Name: source.Name, Text: source.Text}
	}
	parsed, err := selectors.Parse(files...)
	if err != nil {
		return nil, err
	}
	return &Selector{parsed}, nil
}

// A Package is one package of a build.
type Package struct {
	Path     string // the import path, of a main package too
	Name     string
	Yours    bool // in the main module, the workspace or a locally replaced module
	Standard bool
}

// A Function is a function, method, function literal or variable initialiser.
type Function struct {
	Receiver string // a method's type, without * or type parameters
	Pointer  bool   // the receiver is a pointer
	// Name is the declared name, of the enclosing declaration for a literal. As
	// in stack traces, init functions are "init.0" and so on.
	Name     string
	Literal  string // what a literal adds to Name: ".func1", ".func1.2"
	Variable bool   // the initialiser of the package variable Name

	Generated, Test bool   // the kind of file that it is in
	Author          string // the author if no header owns it
}

// FullName spells f as reports do: "example.com/app/chart.(*Axis).Scale".
func (f Function) FullName(p Package) string {
	return selectors.Function(f).FullName(selectors.Package(p))
}

// A Matcher applies a selector to one build, and remembers which rules found
// something. It is safe for concurrent use.
type Matcher struct{ bound *selectors.Matcher }

// Bind returns a matcher for a build. Pass all its packages, dependencies too:
// they decide what a rule such as log.* means, and improve the warnings.
func (s *Selector) Bind(packages []Package) *Matcher {
	build := make([]selectors.Package, len(packages))
	for i, p := range packages {
		build[i] = selectors.Package(p)
	}
	return &Matcher{s.parsed.Bind(build)}
}

// A Decision is what a selector says about one function.
type Decision struct {
	Selected bool
	// Rule selected the function, excluded it or passed over it. It is nil if no rule names the function.
	Rule *Rule
	// Reason says why Rule did not select it, in a phrase such as "excluded" or "in a test file".
	Reason string
	// Project and Author own a function that is selected.
	Project, Author string
}

// A Rule is a line that names functions.
type Rule struct {
	Pos  Position
	Text string // as written, without its comment
}

// Decide applies the rules to a function of package p.
func (m *Matcher) Decide(p Package, f Function) Decision {
	d := m.bound.Decide(selectors.Package(p), selectors.Function(f))
	decision := Decision{Selected: d.Selected, Reason: string(d.Reason), Project: d.Project, Author: d.Author}
	if d.Rule != nil {
		decision.Rule = &Rule{Pos: d.Rule.Pos, Text: d.Rule.Text}
	}
	return decision
}

// Warnings lists, once every function has been decided, the rules that
// matched nothing, and the formats that do not fit their values.
func (m *Matcher) Warnings() Diagnostics { return m.bound.RuleWarnings() }

// A Position is a place in a selector file: its File, Line and Column. As in Go, Column counts bytes from 1.
type Position = selectors.Position

// A Diagnostic is a mistake or a warning: a Message, and its [Position] in Pos. It is an error.
type Diagnostic = selectors.Diagnostic

// Diagnostics is a slice of [Diagnostic], and an error that lists them, one a line.
type Diagnostics = selectors.Diagnostics
