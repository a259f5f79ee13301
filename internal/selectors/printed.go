package selectors

import (
	"maps"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/stdlib"
)

// Reports print a dependency's function with as little of its path as they need, such as http.Get.
// An exact name is read in that way only after it has matched nothing as it is written,
// so a name that means a function of the user's never takes another package's as well.

// A reading is a wider sense of an exact name.
type reading struct {
	packages map[string]bool // by import path, those that the rule also applies to
	anywhere bool            // it applies to all packages
	ending   bool            // the name may start in the middle of a path's element, as v3.Load does for yaml.v3
	inlined  inlinedName     // if it has a chain, the rule names a literal of an inlined function
}

// Rebind looks, once every function has been decided, for exact names that matched nothing,
// but may be spelled as a report or an optimised build prints them. If there are any, it returns a
// matcher that reads them so, with which to decide every function and call Rebind again. Otherwise it returns nil.
func (m *Matcher) Rebind() *Matcher {
	m.mu.Lock()
	defer m.mu.Unlock()
	wider := map[*Rule]reading{}
	for _, rule := range m.selector.Rules {
		if !rule.BuiltIn && rule.Meaning == nil && rule.pattern.exact() && m.outcomes[rule.number] == (outcome{}) {
			if r, ok := m.widen(rule); ok {
				wider[rule] = r
			}
		}
	}
	if len(wider) == 0 {
		return nil
	}
	again := m.selector.Bind(m.packages)
	maps.Copy(again.readings, m.readings)
	maps.Copy(again.readings, wider)
	return again
}

// widen returns the next reading of a rule that has matched nothing, if there is one left.
func (m *Matcher) widen(rule *Rule) (reading, bool) {
	r, widened := m.readings[rule]
	if r.inlined.chain != "" {
		next := r
		next.anywhere = true
		return next, !r.anywhere
	}
	if name, ok := m.readInlined(rule); ok {
		r.inlined = name
		return r, true
	}
	if widened {
		return r, false
	}
	r, qualified := m.readPackage(rule)
	// Some library has a function of nearly any name. So a name with no package is not
	// looked for there while the selector has a meaning without that, or a slip explains it.
	if !qualified && !rule.Exclude && !m.selectedAny && !m.hasInAnyCase(rule.pattern.head) {
		r = m.readBare(rule)
	}
	return r, len(r.packages) > 0
}

// readPackage finds the further packages that the start of a name may spell, and reports whether it spells any at all.
func (m *Matcher) readPackage(rule *Rule) (r reading, qualified bool) {
	r = reading{packages: map[string]bool{}, ending: true}
	name := rule.pattern.head
	starts := func(qualifier string) bool {
		rest, ok := strings.CutPrefix(name, qualifier)
		return ok && strings.HasPrefix(rest, ".") && !strings.Contains(rest, "/")
	}
	for _, p := range m.packages {
		if slices.ContainsFunc(p.qualifiers(), starts) {
			if qualified = true; !p.Yours && !m.spells(rule, p) {
				r.packages[p.Path] = true
			}
		}
		for _, rest, found := strings.Cut(p.Path, "."); found; _, rest, found = strings.Cut(rest, ".") {
			if starts(rest) {
				qualified, r.packages[p.Path] = true, true
			}
		}
		if renamed := m.special[p.Path].With(stdlib.Rename); renamed != nil && plainName(renamed) == name {
			qualified, r.packages[p.Path] = true, true
		}
	}
	return r, qualified
}

// readBare applies a name with no package to the dependencies, and one with a type to the standard library too.
func (m *Matcher) readBare(rule *Rule) reading {
	r := reading{packages: map[string]bool{}}
	for _, p := range m.packages {
		if !p.Yours && !strings.Contains(rule.pattern.head, "/") && (!p.Standard || strings.Contains(rule.pattern.head, ".")) {
			r.packages[p.Path] = true
		}
	}
	return r
}

// hasInAnyCase reports whether a function of the user's has this name, but for the letter case.
func (m *Matcher) hasInAnyCase(name string) bool {
	for p, functions := range m.seen {
		for f := range functions {
			if p.Yours && (strings.EqualFold(f.Name, name) || strings.EqualFold(f.declaredName(), name)) {
				return true
			}
		}
	}
	return false
}

func (r reading) covers(p Package) bool {
	return r.anywhere || r.packages[p.Path] || p.Yours && r.inlined.chain != ""
}

// plainName returns the name under which -system reports a function, as a rule's pattern has it.
func plainName(renamed *stdlib.Case) string {
	name, _ := normalize(renamed.Name)
	return name
}

// byReportedName returns the rules that name f as -system reports it, where that is not its own name.
// Such a name is also another function's, which a rule means first if it selects.
func (m *Matcher) byReportedName(p Package, f Function) []*Rule {
	renamed := m.special[p.Path].Find(stdlib.Rename, "", f.Receiver, f.Name)
	if renamed == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.selector.index.exact[plainName(renamed)]), func(rule *Rule) bool {
		return !rule.Exclude && !m.readings[rule].covers(p)
	})
}

// candidates returns, in the order written, every rule that may match a target.
func (m *Matcher) candidates(p Package, t *target) []*Rule {
	rules := append(m.selector.index.candidates(t), t.reported...)
	for rule, r := range m.readings {
		if r.covers(p) || r.inlined.chain != "" {
			rules = append(rules, rule)
		}
	}
	slices.SortFunc(rules, func(a, b *Rule) int { return a.number - b.number })
	return slices.Compact(rules)
}

// matchName reports whether rule names f itself, and a function around it.
func (m *Matcher) matchName(rule *Rule, t *target, p Package, f Function) (itself, around bool) {
	switch r := m.readings[rule]; {
	case slices.Contains(t.reported, rule):
		return true, false
	case r.inlined.chain != "":
		return r.inlined.match(f), slices.ContainsFunc(f.enclosing(), r.inlined.match)
	default:
		return t.match(rule, r.ending && r.packages[p.Path])
	}
}
