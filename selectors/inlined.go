package selectors

import (
	"regexp"
	"slices"
	"strings"
)

// From Go 1.21 to 1.26 the compiler names the literals of an inlined function
// after the caller: main.main.meter.func2 is a literal of meter, inlined into
// main.main. The number is the caller's, and meter's package is left out, so all
// that the name tells of the literal is its function and how deeply it is nested.

// An inlinedName is a rule that is read in that way.
type inlinedName struct {
	rule  *Rule
	chain string // the inlined functions, each after a dot, up to the one that declares the literal
	depth int
}

var (
	literalTail = regexp.MustCompile(`(\.(func)?\d+)*$`)
	loopBody    = regexp.MustCompile(`-range\d+`)
)

// RebindInlined looks, once every function has been decided, for rules that matched
// nothing and that spell a function literal as an optimised build prints it. If
// there are any, it returns a matcher that understands them, with which to decide
// every function again. Otherwise it returns nil.
func (m *Matcher) RebindInlined() *Matcher {
	m.mu.Lock()
	defer m.mu.Unlock()
	var names []inlinedName
	for _, rule := range m.selector.Rules {
		if !rule.BuiltIn && rule.Meaning == nil && rule.pattern.exact() && m.outcomes[rule.number] == (outcome{}) {
			if name, ok := m.readInlined(rule); ok {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	again := m.selector.Bind(m.packages)
	again.inlined, again.everywhere = names, true
	return again
}

func (m *Matcher) readInlined(rule *Rule) (inlinedName, bool) {
	text := loopBody.ReplaceAllString(rule.pattern.head, "")
	tail := literalTail.FindString(text)
	text = strings.TrimSuffix(text, tail)
	depth := strings.Count(tail, ".")
	if depth == 0 && !loopBody.MatchString(rule.Text) {
		return inlinedName{}, false
	}
	// The name must start with a function that exists, or it is only mistyped.
	var chain string
	for p, functions := range m.seen {
		for _, qualifier := range p.qualifiers() {
			rest, ok := strings.CutPrefix(text, qualifier+".")
			if !ok {
				continue
			}
			for f := range functions {
				caller := f.declaredName()
				if f.Variable {
					caller = "init"
				}
				if after, ok := strings.CutPrefix(rest, caller+"."); ok && len(after) >= len(chain) {
					chain = "." + after
				}
			}
		}
	}
	return inlinedName{rule, chain, depth}, chain != ""
}

func (f Function) declaredName() string { return strings.TrimPrefix(f.Receiver+"."+f.Name, ".") }

func (n inlinedName) match(f Function) bool {
	name, depth := f.declaredName(), strings.Count(f.Literal, ".")
	if f.Receiver == "" && strings.HasPrefix(name, "init.") { // the number of init.0 was taken for a literal's
		name, depth = "init", depth+1
	}
	return !f.Variable && depth == n.depth && strings.HasSuffix(n.chain, "."+name)
}

// candidates returns, in the order written, every rule that may match a target.
func (m *Matcher) candidates(t *target) []*Rule {
	rules := m.selector.index.candidates(t.subjects()...)
	if len(m.inlined) == 0 {
		return rules
	}
	for _, name := range m.inlined {
		rules = append(rules, name.rule)
	}
	slices.SortFunc(rules, func(a, b *Rule) int { return a.number - b.number })
	return slices.Compact(rules)
}

// matchName reports whether rule names f itself, and a function around it.
func (m *Matcher) matchName(rule *Rule, t *target, f Function) (itself, around bool) {
	for _, name := range m.inlined {
		if name.rule == rule {
			return name.match(f), slices.ContainsFunc(f.enclosing(), name.match)
		}
	}
	return t.match(rule)
}
