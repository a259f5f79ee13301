package selectors

import (
	"slices"
	"strings"
	"sync"

	"github.com/instrument/instrument/internal/stdlib"
)

// A Matcher applies a selector to one build, and remembers which rules found
// something. It is safe for concurrent use.
type Matcher struct {
	selector *Selector
	packages []Package
	yours    map[string]bool // every spelling of the user's packages

	// What Reaches needs: import paths that rules may spell, and whether some
	// rule can match in any package of the user's.
	spelled    map[string][]*Rule
	everywhere bool

	special  map[string]stdlib.Cases // by the import path of a standard package
	readings map[*Rule]reading
	found    sync.Map // by finding, its Evidence
	hints    Hints

	mu          sync.Mutex
	outcomes    []outcome // by rule number
	seen        map[Package]map[Function]bool
	calls       map[*Message]*callSearch
	selectedAny bool // by a rule of the user's
}

// An outcome is what a rule has found so far.
type outcome struct {
	matched bool
	passed  Reason // why it passed over a function, if it did
}

// A callSearch is what a before or after option has found so far.
type callSearch struct {
	matched bool
	callees map[string]bool
}

// Bind returns a matcher for a build. Pass all its packages, dependencies too:
// they decide what a rule such as log.* means, and improve the warnings.
func (s *Selector) Bind(packages []Package) *Matcher {
	m := &Matcher{
		selector: s, packages: slices.Clone(packages),
		yours: map[string]bool{}, spelled: map[string][]*Rule{},
		special: map[string]stdlib.Cases{}, readings: map[*Rule]reading{},
		outcomes: make([]outcome, len(s.Rules)),
		seen:     map[Package]map[Function]bool{}, calls: map[*Message]*callSearch{},
	}
	for _, p := range packages {
		if p.Standard {
			m.special[p.Path] = stdlib.For(p.Path)
		}
		if p.Yours {
			for _, qualifier := range p.qualifiers() {
				m.yours[qualifier] = true
			}
		}
	}
	for _, rule := range s.Rules {
		for _, path := range rule.pattern.spelledPaths() {
			m.spelled[path] = append(m.spelled[path], rule)
		}
		m.everywhere = m.everywhere || rule.Meaning != nil || !rule.BuiltIn && !rule.pattern.confined()
		// The calls are worked out once, so the packages that they may start in must be known beforehand.
		if rule.Meaning != nil && rule.Meaning.Kind == Reachable && rule.pattern.exact() {
			m.readings[rule], _ = m.readPackage(rule)
		}
	}
	return m
}

// spelledPaths returns each start of the pattern that could be a whole import path.
func (p *pattern) spelledPaths() []string {
	if p.tree != nil {
		if len(p.tree) > 1 {
			return nil
		}
		return []string{p.head}
	}
	var paths []string
	for i := strings.LastIndexByte(p.head, '/') + 1; i < len(p.head); i++ {
		if p.head[i] == '.' {
			paths = append(paths, p.head[:i])
		}
	}
	return paths
}

// confined reports whether the pattern matches only in packages that it spells.
func (p *pattern) confined() bool {
	return len(p.tree) == 1 || strings.Contains(p.head, "/") && len(p.spelledPaths()) > 0
}

// Reaches reports, from its name and path alone, whether any rule can match in
// p. If not, p need not be parsed.
func (m *Matcher) Reaches(p Package) bool {
	if p.Yours && m.everywhere {
		return true
	}
	for _, r := range m.readings {
		if r.covers(p) {
			return true
		}
	}
	for _, qualifier := range p.qualifiers() {
		for end := 1; end <= len(qualifier); end++ {
			if end < len(qualifier) && qualifier[end] != '/' && qualifier[end] != '.' {
				continue
			}
			below := strings.HasPrefix(qualifier[end:], "/")
			for _, rule := range m.spelled[qualifier[:end]] {
				if p.Yours && !rule.BuiltIn && (!below || rule.pattern.tree != nil) || m.spells(rule, p) {
					return true
				}
			}
		}
	}
	return false
}

// spells reports whether rule means p by its import path.
func (m *Matcher) spells(rule *Rule, p Package) bool {
	if rule.BuiltIn && !p.Standard {
		return false
	}
	head := rule.pattern.head
	for _, path := range p.importPaths() {
		found := strings.HasPrefix(head, path+".") && !strings.Contains(head[len(path):], "/")
		if rule.pattern.tree != nil {
			found = len(rule.pattern.tree) == 1 && strings.HasPrefix(path+"/", head+"/")
			path = head
		}
		if found && (rule.BuiltIn || !m.yours[path]) {
			return true
		}
	}
	return false
}

// A Reason says why a function that a rule names is not selected.
type Reason string

// The reasons, as phrases for the user.
const (
	Excluded        Reason = "excluded"
	PassedGenerated Reason = "in a generated file"
	PassedTest      Reason = "in a test file"
	PassedLiteral   Reason = "a function literal"
)

// Option returns the option that makes a wildcard take such functions, if there is one.
func (r Reason) Option() string {
	return map[Reason]string{PassedGenerated: "generated", PassedTest: "tests", PassedLiteral: "closures"}[r]
}

// A Decision is what a selector says about one function.
type Decision struct {
	Selected bool
	// Rule selected the function, excluded it or passed over it. It is nil if
	// no rule names the function.
	Rule   *Rule
	Reason Reason // set if Rule is, unless Selected
	Why    string // what Rule's Meaning found, if it has one

	// The rest is set only if Selected.
	Project, Author string
	Exact           bool // some rule names this very function, with no wildcard
	// Options is the sum over all matching rules. Slow, and enter and exit messages,
	// stay with the function that their rule names, and do not pass to the literals inside.
	Options
}

// Decide applies the rules to a function. Call it for every function, literal
// and timeable initialiser of a package that m Reaches.
func (m *Matcher) Decide(p Package, f Function) Decision {
	t := newTarget(p, f)
	t.reported = m.byReportedName(p, f)
	var d Decision
	var inherited *Rule // owns the function around a literal
	for _, rule := range m.candidates(p, &t) {
		if !m.applies(rule, p, d.Rule) && !slices.Contains(t.reported, rule) {
			continue
		}
		itself, around, passed := m.match(rule, &t, p, f)
		if around && rule.Project != "" && !rule.Exclude {
			inherited = rule
		}
		if !itself && !around {
			continue
		}
		if itself || passed == "" {
			m.record(rule, passed)
		}
		switch {
		case passed != "":
			if !d.Selected && !rule.Exclude && d.Reason != Excluded {
				d.Rule, d.Reason = rule, passed
			}
		case rule.Exclude:
			if d.Rule != nil {
				d.Selected, d.Rule, d.Reason = false, rule, Excluded
			}
		default:
			d.take(rule, around)
			d.Exact = d.Exact || itself && rule.Meaning == nil && rule.pattern.exact()
		}
	}
	m.remember(p, f, d)
	d.Why = m.why(d.Rule, p, f)
	if !d.Selected {
		return Decision{Rule: d.Rule, Reason: d.Reason, Why: d.Why}
	}
	if d.Project == "" && inherited != nil {
		d.Project, d.Author = inherited.Project, inherited.Author
	} else if d.Project == "" {
		d.Project, d.Author = p.Name, f.Author
	}
	if d.Color == "" {
		d.Color = m.selector.projectColors[d.Project]
	}
	return d
}

// match reports whether rule matches f itself or a function around it, and why it then passes over f.
func (m *Matcher) match(rule *Rule, t *target, p Package, f Function) (itself, around bool, passed Reason) {
	if rule.Meaning != nil {
		return m.matchMeaning(rule, p, f)
	}
	itself, around = m.matchName(rule, t, p, f)
	return itself, around, passesOver(rule, f, itself)
}

// applies reports whether rule may decide a function of p. Last is the rule that has decided that function so far, or nil.
func (m *Matcher) applies(rule *Rule, p Package, last *Rule) bool {
	if p.Yours && !rule.BuiltIn || m.spells(rule, p) || m.readings[rule].covers(p) {
		return true
	}
	// !*.String trims whatever the user's own rules took from a dependency.
	return rule.Exclude && !rule.BuiltIn && last != nil && !last.BuiltIn
}

// passesOver says why a rule that matches f, or else a function around it, leaves f alone.
func passesOver(rule *Rule, f Function, itself bool) Reason {
	wild := !rule.pattern.exact() && !rule.Exclude
	switch {
	case wild && f.Generated && !rule.Generated:
		return PassedGenerated
	case wild && f.Test && !rule.Tests:
		return PassedTest
	case f.Literal != "" && !rule.Closures && (wild || !itself):
		return PassedLiteral
	}
	return ""
}

func (d *Decision) take(rule *Rule, around bool) {
	d.Selected, d.Rule, d.Reason = true, rule, ""
	if rule.Project != "" {
		d.Project, d.Author = rule.Project, rule.Author
	}
	if rule.Color != "" {
		d.Color = rule.Color
	}
	if rule.Slow != 0 && !around {
		d.Slow = rule.Slow
	}
	d.Closures = d.Closures || rule.Closures
	d.Generated = d.Generated || rule.Generated
	d.Tests = d.Tests || rule.Tests
	d.Args = d.Args || rule.Args
	d.System = d.System || rule.System
	for _, message := range rule.Messages {
		if !around || message.Callee != "" {
			d.Messages = append(d.Messages, message)
		}
	}
}

func (m *Matcher) record(rule *Rule, passed Reason) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Of several reasons the greatest is kept, so that a warning does not depend on the order of decisions.
	o := &m.outcomes[rule.number]
	o.matched, o.passed = o.matched || passed == "", max(o.passed, passed)
}

func (m *Matcher) remember(p Package, f Function, d Decision) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.seen[p] == nil {
		m.seen[p] = map[Function]bool{}
	}
	m.seen[p][f] = true
	m.selectedAny = m.selectedAny || d.Selected && !d.Rule.BuiltIn
	for _, message := range d.Messages {
		if d.Selected && message.Callee != "" && m.calls[message] == nil {
			m.calls[message] = &callSearch{callees: map[string]bool{}}
		}
	}
}

// MatchCall reports whether a call is one that a before or after message of a
// Decision waits for. Ask about every call in the function. A callee is the
// called expression without type arguments, such as "retry" or "s.conn.Query";
// add other spellings if they are known ("store.DB.Query"). The message may name
// any number of its last elements.
func (m *Matcher) MatchCall(message *Message, callees ...string) bool {
	matched := false
	for _, callee := range callees {
		for rest, found := callee, true; found && !matched; _, rest, found = strings.Cut(rest, ".") {
			matched = message.callee.match(rest)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if search := m.calls[message]; search != nil {
		search.matched = search.matched || matched
		for _, callee := range callees {
			search.callees[callee] = true
		}
	}
	return matched
}
