package selectors

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/nearest"
)

// maxExplained is how many unmatched rules get a cause or the nearest names.
// Each costs a pass over all functions; the rest get the plain warning.
const maxExplained = 20

// maxCallees is how many of a function's callees a warning lists.
const maxCallees = 6

// Warnings lists, once every function has been decided, the rules and the before
// and after options that matched nothing, and formats that do not fit their values.
func (m *Matcher) Warnings() Diagnostics { return m.warnings(true) }

// RuleWarnings is Warnings for a caller that has no source, and so has never called MatchCall.
func (m *Matcher) RuleWarnings() Diagnostics { return m.warnings(false) }

func (m *Matcher) warnings(aboutCalls bool) Diagnostics {
	m.mu.Lock()
	defer m.mu.Unlock()
	list := Diagnostics(slices.Clone(m.selector.warnings))
	explained := 0
	for _, rule := range m.selector.Rules {
		switch o := m.outcomes[rule.number]; {
		case rule.BuiltIn, o.matched && !aboutCalls:
		case o.matched:
			list = append(list, m.unmatchedCalls(rule)...)
		case o.passed != "":
			list = append(list, Diagnostic{rule.Pos, fmt.Sprintf(
				"%s matches nothing but what wildcards pass over (%s): add the option %s below it",
				rule.Text, o.passed, o.passed.Option())})
		default:
			message := rule.Text + " matches nothing"
			if explained++; explained <= maxExplained {
				message += m.explain(rule)
			}
			list = append(list, Diagnostic{rule.Pos, message})
		}
	}
	return list
}

func (m *Matcher) unmatchedCalls(rule *Rule) Diagnostics {
	var list Diagnostics
	for _, message := range rule.Messages {
		search := m.calls[message]
		if search == nil || search.matched {
			continue
		}
		near := newSuggester(message.callee.String())
		for callee := range search.callees {
			for rest, found := callee, true; found; _, rest, found = strings.Cut(rest, ".") {
				near.consider(callee, rest)
			}
		}
		hint := near.hint()
		if callees := slices.Sorted(maps.Keys(search.callees)); hint == "" && len(callees) > 0 {
			hint = "; it calls " + strings.Join(callees[:min(len(callees), maxCallees)], ", ")
			if len(callees) > maxCallees {
				hint += " and others"
			}
		}
		list = append(list, Diagnostic{message.calleePos,
			fmt.Sprintf("%s %s matches no call in %s%s", message.Place, message.Callee, rule.Text, hint)})
	}
	return list
}

// explain returns what to add to the warning about a rule that matched nothing.
func (m *Matcher) explain(rule *Rule) string {
	if slices.Contains(optionNames(), rule.Text) {
		return "; if it is meant as an option, indent it further than its rule"
	}
	if hint := m.explainMeaning(rule); hint != "" || rule.Meaning != nil && rule.Meaning.Kind != Reachable {
		return hint
	}
	p := &rule.pattern
	if p.tree != nil {
		return m.nearestPackages(p.tree.String(), "/...").hint()
	}
	if p.regexp != nil {
		return m.explainRegexp(p.regexp)
	}
	name := p.name.String()
	functions := m.nearestFunctions(name)
	if functions.nearestIs(caseOnly) {
		return functions.hint()
	}
	if packages := m.nearestPackages(name, ".*"); packages.nearestIs(identical) {
		return ", as it names a package" + packages.hint()
	}
	// A name that was looked for in the other packages is not at fault for its short path.
	if hint := m.explainPackage(name); hint != "" && len(functions.distances) == 0 && !m.isLookedForElsewhere(rule) {
		return hint
	}
	return functions.hint()
}

func (m *Matcher) isLookedForElsewhere(rule *Rule) bool {
	return m.readings[rule].ending && len(m.readings[rule].packages) > 0
}

func (m *Matcher) nearestFunctions(name string) *suggester {
	near := newSuggester(name)
	// The right name in the wrong package or type is near, however it is spelled.
	last := name[strings.LastIndexByte(name, '.')+1:]
	for p, functions := range m.seen {
		qualifiers := p.qualifiers()
		for f := range functions {
			if f.Variable || f.Literal != "" && !strings.Contains(name, ".func") {
				continue
			}
			s := newSubject(p, qualifiers, f)
			shown := s.fullName
			if p.Yours {
				shown = f.FullName(Package{Path: p.Name})
			}
			for _, spelling := range s.spellings {
				near.consider(shown, spelling)
			}
			if strings.EqualFold(f.Name, last) {
				near.add(shown, 2)
			}
		}
	}
	return near
}

func (m *Matcher) nearestPackages(path, suffix string) *suggester {
	near := newSuggester(path)
	for _, p := range m.packages {
		for _, qualifier := range p.qualifiers() {
			near.consider(p.Path+suffix, qualifier)
		}
	}
	return near
}

// explainPackage looks for the fault in the part of a name that spells its package.
func (m *Matcher) explainPackage(name string) string {
	start := strings.LastIndexByte(name, '/') + 1
	dot := strings.IndexByte(name[start:], '.')
	if dot < 0 || strings.Contains(name[:start+dot], "*") {
		return ""
	}
	path, rest := name[:start+dot], name[start+dot:]
	for _, p := range m.packages {
		if p.Standard && p.Path == path && m.yours[path] {
			return fmt.Sprintf("; %s means your package, and the standard one is %s%s", path, standardPrefix, name)
		}
	}
	if m.yours[path] || slices.ContainsFunc(m.packages, func(p Package) bool { return strings.HasPrefix(name, p.Path+".") }) {
		return ""
	}
	switch near := m.nearestPackages(path, rest); {
	case near.nearestIs(identical):
		return ", as a package that is not yours needs its whole import path" + near.hint()
	case len(near.distances) == 0 && start > 0:
		return fmt.Sprintf("; the build has no package %s", path)
	default:
		return near.hint()
	}
}

func (m *Matcher) explainRegexp(re *regexp.Regexp) string {
	anyCase, err := regexp.Compile("(?i)" + re.String())
	if err != nil {
		return ""
	}
	near := newSuggester("")
	for p, functions := range m.seen {
		for f := range functions {
			if name := f.FullName(p); anyCase.MatchString(name) && !re.MatchString(name) {
				near.add(name, caseOnly)
			}
		}
	}
	return cmp.Or(near.hint(), "; it is tried on full names, such as example.com/app/chart.(*Axis).Scale")
}

// Distances below any edit.
const (
	identical = -1
	caseOnly  = 0
)

// A suggester collects the names nearest to one that matched nothing.
type suggester struct {
	wanted, lower glob
	distances     map[string]int
}

func newSuggester(wanted string) *suggester {
	return &suggester{newGlob(wanted), newGlob(strings.ToLower(wanted)), map[string]int{}}
}

// consider suggests shown if one of its spellings is near.
func (s *suggester) consider(shown, spelling string) {
	lower := strings.ToLower(spelling)
	switch {
	case s.wanted.match(spelling):
		s.add(shown, identical)
		return
	case s.lower.match(lower):
		s.add(shown, caseOnly)
		return
	}
	// Of a wildcard, compare the longer of its two ends.
	wanted, last := s.lower[0], s.lower[len(s.lower)-1]
	if len(last) > len(wanted) {
		wanted, lower = last, lower[max(0, len(lower)-len(last)):]
	} else if len(s.lower) > 1 {
		lower = lower[:min(len(lower), len(wanted))]
	}
	reach := nearest.Slip(wanted)
	if d := nearest.Distance(wanted, lower, reach); d > 0 && d <= reach {
		s.add(shown, d)
	}
}

func (s *suggester) add(shown string, distance int) {
	if old, ok := s.distances[shown]; !ok || distance < old {
		s.distances[shown] = distance
	}
}

// best returns the nearest names, and leaves out those that are much further.
func (s *suggester) best() []string {
	names := nearest.Rank(s.distances)
	for i, name := range names {
		first := s.distances[names[0]]
		if gap := s.distances[name] - first; gap > 1 || gap > 0 && first <= caseOnly {
			return names[:i]
		}
	}
	return names
}

func (s *suggester) nearestIs(distance int) bool {
	names := s.best()
	return len(names) > 0 && s.distances[names[0]] == distance
}

func (s *suggester) hint() string {
	names := s.best()
	if len(names) == 0 {
		return ""
	}
	question := "did you mean " + strings.Join(names, " or ") + "?"
	if s.nearestIs(caseOnly) {
		return "; the letter case differs: " + question
	}
	return "; " + question
}
