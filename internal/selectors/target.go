package selectors

import (
	"slices"
	"strings"
)

// A target is a function with all the names by which a rule can get at it.
type target struct {
	qualifiers []string
	variable   bool
	self       subject
	// outer is the functions around a literal, or for a variable the package's init.
	outer []subject
	// reported is the rules that know the function only by the name that reports give it.
	reported []*Rule
}

func newTarget(p Package, f Function) target {
	t := target{qualifiers: p.qualifiers(), variable: f.Variable}
	t.self = newSubject(p, t.qualifiers, f)
	outer := f.enclosing()
	if f.Variable {
		outer = []Function{{Name: "init"}}
	}
	for _, o := range outer {
		t.outer = append(t.outer, newSubject(p, t.qualifiers, o))
	}
	return t
}

// match reports whether rule matches the function itself, and a function around it.
// With ending, an exact name may also start after a dot in the import path.
func (t *target) match(rule *Rule, ending bool) (itself, around bool) {
	matches := func(s subject) bool {
		return rule.pattern.match(t.qualifiers, s) || ending && glob{"", "." + rule.pattern.head}.matchAny(s.spellings)
	}
	itself, around = matches(t.self), slices.ContainsFunc(t.outer, matches)
	if !t.variable {
		return itself, around
	}
	// A variable is no function: a wildcard takes it only by asking for init.
	viaInit := around && strings.HasSuffix("."+rule.pattern.name.String(), ".init")
	return viaInit || itself && (rule.Exclude || rule.pattern.exact()), false
}

func (p *pattern) match(qualifiers []string, s subject) bool {
	switch {
	case p.regexp != nil:
		return p.regexp.MatchString(s.fullName)
	case p.name != nil:
		return p.name.matchAny(s.spellings)
	}
	for _, qualifier := range qualifiers {
		for end := len(qualifier); end > 0; end = strings.LastIndexByte(qualifier[:end], '/') {
			if p.tree.match(qualifier[:end]) {
				return true
			}
		}
	}
	return false
}
