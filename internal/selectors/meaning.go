package selectors

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Kind is the word that starts a rule which selects by meaning.
type Kind string

// The kinds.
const (
	Implements Kind = "implements"
	Reachable  Kind = "reachable"
	File       Kind = "file"
	Changed    Kind = "changed"
)

// wants says what follows the word. It is empty for a word that is no Kind.
func (k Kind) wants() string {
	return map[Kind]string{
		Implements: "an interface, as in: implements io.Reader",
		Reachable:  "a function, as in: reachable Convert",
		File:       "a path, as in: file chart/axis.go",
		Changed:    "a commit, as in: changed origin/main",
	}[k]
}

// A Meaning is what a rule asks for if names alone cannot answer it. Whoever
// knows the program finds the answer, and gives it to Matcher.Found.
type Meaning struct {
	Kind     Kind
	Argument string   // the interface, function, path or commit
	Pos      Position // of the argument
	Depth    int      // for Reachable, the most calls to follow; negative for any number

	files *regexp.Regexp
}

// MatchFile reports whether a File rule takes this path, which is from the module root and has slashes.
func (m *Meaning) MatchFile(path string) bool { return m.files.MatchString(path) }

// endsName reports whether rest is only what may follow a name. Then the word
// before it names a function, even if it is also a keyword.
func endsName(rest span) bool {
	text, _, _ := strings.Cut(rest.text, "#")
	text = strings.TrimRightFunc(text, isSpace)
	return text == "" || text == "(inline)" || text == "(partial-inline)"
}

// parseMeaning reads a rule that starts with a Kind, and returns its length. It returns 0 for any other rule.
func (p *fileParser) parseMeaning(body span) (length int) {
	word, argument := body.word()
	if Kind(word).wants() == "" || endsName(argument) {
		if lower := Kind(strings.ToLower(strings.TrimSuffix(word, ":"))); lower.wants() != "" && !endsName(argument) {
			p.fail(body.pos, "unknown rule %q: write %s", word, lower)
			return len(word)
		}
		return 0
	}
	meaning := &Meaning{Kind: Kind(word), Pos: argument.pos, Depth: -1}
	p.rule.Meaning = meaning
	switch meaning.Kind {
	case Implements, Reachable:
		length = p.parseSubject(argument)
	case File, Changed:
		length = p.parseWord(argument)
	}
	if meaning.Kind == File && length > 0 {
		p.compilePath(meaning)
	}
	return len(body.text) - len(argument.text) + length
}

// parseSubject reads the name of an interface, or of the functions that calls start from.
func (p *fileParser) parseSubject(argument span) int {
	meaning := p.rule.Meaning
	subject, length := p.parseName(argument)
	switch {
	case length == 0:
	case meaning.Kind == Reachable:
		p.rule.pattern, meaning.Argument = subject, argument.text[:length]
	case !subject.exact():
		p.fail(argument.pos, "implements takes no wildcard, but %s", Implements.wants())
	default:
		meaning.Argument = subject.head
	}
	return length
}

// parseWord reads a path or a commit, which needs quotes if it has a space or a #.
func (p *fileParser) parseWord(argument span) int {
	meaning := p.rule.Meaning
	if p.failOnCurlyQuote(argument) {
		return 0
	}
	value, rest := argument.word()
	if value == "" {
		var ok bool
		if value, rest, ok = p.quoted(argument); !ok {
			return 0
		}
	}
	switch {
	case value == "":
		p.fail(argument.pos, "%s needs %s", meaning.Kind, meaning.Kind.wants())
		return 0
	case !rest.done():
		p.fail(rest.pos, "unexpected %q: %s takes one word; put one that has spaces in \"quotes\"", rest.text, meaning.Kind)
		return 0
	}
	meaning.Argument = value
	return len(strings.TrimRightFunc(argument.text[:len(argument.text)-len(rest.text)], isSpace))
}

func (p *fileParser) compilePath(meaning *Meaning) {
	meaning.Argument = path.Clean(strings.ReplaceAll(meaning.Argument, `\`, "/"))
	if path.IsAbs(meaning.Argument) || strings.Index(meaning.Argument, ":/") == 1 {
		p.fail(meaning.Pos, "the path starts at the module root, as in: file chart/axis.go")
		return
	}
	stars := strings.NewReplacer(`\*\*/`, `(.*/)?`, `\*\*`, `.*`, `\*`, `[^/]*`)
	var err error
	if meaning.files, err = regexp.Compile("^" + stars.Replace(regexp.QuoteMeta(meaning.Argument)) + "$"); err != nil {
		p.fail(meaning.Pos, "bad path: %v", err)
	}
}

func (p *fileParser) parseDepth(line, value span) {
	word, rest := value.word()
	depth, err := strconv.Atoi(word)
	switch meaning := p.rule.Meaning; {
	case meaning == nil || meaning.Kind != Reachable:
		p.fail(line.pos, "depth is an option of reachable alone")
	case err != nil || depth < 0 || !rest.done():
		p.fail(value.pos, "depth takes a number of calls, as in: depth 2")
	default:
		meaning.Depth = depth
	}
}

// A finding is a function that a rule's Meaning takes.
type finding struct {
	rule                    *Rule
	path                    string
	receiver, name, literal string
	variable                bool
}

func newFinding(rule *Rule, p Package, f Function) finding {
	return finding{rule, p.Path, f.Receiver, f.Name, f.Literal, f.Variable}
}

// Evidence is why a rule's Meaning takes a function.
type Evidence struct {
	Why      string // for the user; may be empty
	FromTest bool   // a function in a test file reaches it
}

// Found says that rule's Meaning takes f. Call it before f, or a literal in it, is decided.
func (m *Matcher) Found(rule *Rule, p Package, f Function, evidence Evidence) {
	m.found.Store(newFinding(rule, p, f), evidence)
}

func (m *Matcher) evidence(rule *Rule, p Package, f Function) (Evidence, bool) {
	value, ok := m.found.Load(newFinding(rule, p, f))
	evidence, _ := value.(Evidence)
	return evidence, ok
}

// StartsAt reports whether f is one of the functions that a Reachable rule names. Ask with printed, which
// reads the name as reports print it, only if there is no such function without.
func (m *Matcher) StartsAt(rule *Rule, p Package, f Function, printed bool) bool {
	if printed = printed && m.readings[rule].covers(p); !printed && !p.Yours && !m.spells(rule, p) {
		return false
	}
	t := newTarget(p, f)
	itself, _ := t.match(rule, printed)
	return itself && passesOver(&Rule{Options: rule.Options, pattern: rule.pattern}, f, true) == ""
}

// matchMeaning reports whether a rule with a Meaning takes f itself or a function around it, and why it then passes over f.
func (m *Matcher) matchMeaning(rule *Rule, p Package, f Function) (itself, around bool, passed Reason) {
	evidence, itself := m.evidence(rule, p, f)
	for _, outer := range f.enclosing() {
		if found, ok := m.evidence(rule, p, outer); ok {
			around, evidence.FromTest = true, evidence.FromTest || found.FromTest
		}
	}
	kind := rule.Meaning.Kind
	named := rule.Exclude || kind == File && !strings.Contains(rule.Meaning.Argument, "*")
	switch {
	case f.Generated && !rule.Generated && !named && kind != Reachable:
		passed = PassedGenerated
	case f.Test && !rule.Tests && !named && !evidence.FromTest:
		passed = PassedTest
	case f.Literal != "" && !rule.Closures && (!itself || kind == File && !rule.Exclude):
		passed = PassedLiteral
	}
	return itself, around, passed
}

// why returns what to tell the user of a rule's choice of f.
func (m *Matcher) why(rule *Rule, p Package, f Function) string {
	if rule == nil || rule.Meaning == nil {
		return ""
	}
	if evidence, ok := m.evidence(rule, p, f); ok {
		return evidence.Why
	}
	for _, outer := range f.enclosing() {
		if _, ok := m.evidence(rule, p, outer); ok {
			return "inside " + outer.FullName(Package{Path: p.Name})
		}
	}
	return ""
}

// Spells reports whether qualifier is one of the ways to spell p in a rule.
func (p Package) Spells(qualifier string) bool { return slices.Contains(p.qualifiers(), qualifier) }

// Hints is what only the program's source can add to a warning. Either function may be nil.
type Hints struct {
	// Interface reports whether p declares an interface of this name that may have the method, if one is given.
	Interface func(p Package, name, method string) bool
	// Unmatched says why a rule with a Meaning took nothing.
	Unmatched func(*Rule) string
}

// SetHints improves later Warnings.
func (m *Matcher) SetHints(hints Hints) { m.hints = hints }

// explainMeaning covers a rule that has a Meaning, or that should have had one.
func (m *Matcher) explainMeaning(rule *Rule) string {
	switch wants := Kind(rule.Text).wants(); {
	case wants != "":
		return fmt.Sprintf("; if it is not a function's name, it needs %s", wants)
	case rule.Meaning != nil && m.hints.Unmatched != nil:
		return m.hints.Unmatched(rule)
	case rule.Meaning != nil || rule.pattern.name == nil || m.hints.Interface == nil:
		return ""
	}
	name := strings.TrimSuffix(rule.pattern.name.String(), ".*")
	if strings.Contains(name, "*") {
		return ""
	}
	prefix := "implements "
	if rule.Exclude {
		prefix = "!" + prefix
	}
	if rest, method := cutLast(name); rest != "" && m.isInterface(rest, method) {
		return fmt.Sprintf(", as an interface's method has no code; did you mean %s%s?", prefix, name)
	}
	if m.isInterface(name, "") {
		return fmt.Sprintf(", as it names an interface; did you mean %s%s?", prefix, name)
	}
	return ""
}

func (m *Matcher) isInterface(spelled, method string) bool {
	qualifier, name := cutLast(spelled)
	return spelled == "error" && method == "Error" || slices.ContainsFunc(m.packages, func(p Package) bool {
		return (qualifier == "" && p.Yours || p.Spells(qualifier)) && m.hints.Interface(p, name, method)
	})
}

func cutLast(name string) (before, last string) {
	dot := strings.LastIndexByte(name, '.')
	return name[:max(0, dot)], name[dot+1:]
}
