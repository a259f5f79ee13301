package selectors

import (
	"regexp"
	"strings"
)

// From Go 1.21 to 1.26 the compiler names the literals of an inlined function
// after the caller: main.main.meter.func2 is a literal of meter, inlined into
// main.main. The number is the caller's, and meter's package is left out, so all
// that the name tells of the literal is its function and how deeply it is nested.

// An inlinedName is a name that is read in that way.
type inlinedName struct {
	chain string // the inlined functions, each after a dot, up to the one that declares the literal
	depth int
}

var (
	literalTail = regexp.MustCompile(`(\.(func)?\d+)*$`)
	loopBody    = regexp.MustCompile(`-range\d+`)
)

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
	return inlinedName{chain, depth}, chain != ""
}

func (f Function) declaredName() string { return strings.TrimPrefix(f.Receiver+"."+f.Name, ".") }

func (n inlinedName) match(f Function) bool {
	name, depth := f.declaredName(), strings.Count(f.Literal, ".")
	if f.Receiver == "" && strings.HasPrefix(name, "init.") { // the rule's ".0" in init.0 was counted as a level of nesting
		name, depth = "init", depth+1
	}
	return !f.Variable && depth == n.depth && strings.HasSuffix(n.chain, "."+name)
}
