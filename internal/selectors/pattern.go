package selectors

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// A pattern is the part of a rule that names functions. Just one of name, tree
// and regexp is set.
type pattern struct {
	name   glob           // Type.Name, with any package and wildcards
	tree   glob           // the path before "/..."
	regexp *regexp.Regexp // over the full name

	head     string   // the literal start, in which an import path may be spelled
	required []string // text that every match holds
}

func (p *pattern) exact() bool { return len(p.name) == 1 }

// A glob is the text between its stars.
type glob []string

func newGlob(text string) glob { return strings.Split(text, "*") }

func (g glob) String() string { return strings.Join(g, "*") }

func (g glob) match(s string) bool {
	if len(g) == 1 {
		return s == g[0]
	}
	s, ok := strings.CutPrefix(s, g[0])
	for _, part := range g[1 : len(g)-1] {
		if ok {
			_, s, ok = strings.Cut(s, part)
		}
	}
	return ok && strings.HasSuffix(s, g[len(g)-1])
}

func (g glob) matchAny(list []string) bool { return slices.ContainsFunc(list, g.match) }

// A mistake is at an offset into a rule.
type mistake struct {
	offset  int
	message string
}

// parsePattern also returns the length of text without its comment.
func parsePattern(text string) (pattern, int, *mistake) {
	if text[0] == '/' {
		return parseRegexp(text)
	}
	text, _, _ = strings.Cut(text, "#")
	text = strings.TrimRightFunc(text, isSpace)
	if relative, ok := strings.CutPrefix(text, "./"); ok {
		if relative == "..." {
			relative = "*"
		}
		return pattern{}, 0, &mistake{0, fmt.Sprintf("a rule names packages by import path, not by folder: write %q", relative)}
	}
	path, isTree := strings.CutSuffix(strings.Replace(text, "/…", "/...", 1), "/...")
	name, bad := normalize(path)
	if bad != nil {
		return pattern{}, 0, bad
	}
	g := newGlob(name)
	if isTree {
		return pattern{tree: g, head: g[0], required: g}, len(text), nil
	}
	return pattern{name: g, head: g[0], required: g}, len(text), nil
}

var (
	// What stack traces, pprof and reports print after a name: arguments, "(inline)", a place, or what the budget did.
	pastedTail = regexp.MustCompile(`(\s+\((partial-)?inline\)|\(([0-9a-fx?_{}, ]|\.\.\.)*\)|\s+\([^()]+\.\w+:\d+\)|\s+\[throttled: \w+\])$`)
	// The compiler's wrappers, which stand for the function that holds them.
	wrapperTail = regexp.MustCompile(`(-fm|(-range\d+)+|\.(gowrap|deferwrap)\d+|\.abi0)$`)
)

// normalize reduces a name to the form of the spellings that it is compared with.
func normalize(text string) (string, *mistake) {
	text = pastedTail.ReplaceAllString(text, "")
	var name strings.Builder
	brackets, bracketAt, parenAt := 0, 0, -1
	for i, r := range text {
		switch {
		case r == '[':
			if brackets++; brackets == 1 {
				bracketAt = i
			}
		case brackets > 0:
			if r == ']' {
				brackets--
			}
		case r == '(' && parenAt < 0 && (i == 0 || text[i-1] == '.'):
			parenAt = i
		case r == ')' && parenAt >= 0:
			parenAt = -1
		case r == '*' && i > 0 && parenAt == i-1 && !strings.HasPrefix(text[i:], "*)"):
		case unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.*/-~+%", r):
			name.WriteRune(r)
		default:
			return "", &mistake{i, unexpectedInName(r)}
		}
	}
	// Go 1.21 says glob..func1 for init.func1.
	plain, err := url.PathUnescape(strings.Replace(wrapperTail.ReplaceAllString(name.String(), ""), ".glob..func", ".init.func", 1))
	switch {
	case brackets > 0:
		return "", &mistake{bracketAt, "this [ is not closed"}
	case parenAt >= 0:
		return "", &mistake{parenAt, "this ( is not closed"}
	case err != nil:
		return "", &mistake{strings.IndexByte(text, '%'), unexpectedInName('%')}
	case strings.Contains(plain, "..."):
		return "", &mistake{max(0, strings.Index(text, "...")), "... can only end an import path, as in example.com/app/...; elsewhere use *"}
	case plain == "" || plain[0] == '.' || strings.HasSuffix(plain, ".") || strings.HasSuffix(plain, "/"):
		return "", &mistake{0, "the name is incomplete: write Name, pkg.Name, pkg.Type.Name, pkg.* or path/..."}
	}
	return plain, nil
}

func unexpectedInName(r rune) string {
	switch {
	case isSpace(r) || r == ',' || r == ';':
		return "a rule is one name: put each rule on a line of its own, and each option on an indented line below it"
	case r == '"' || r == '\'' || r == '`':
		return "a name needs no quotes"
	case r == '(':
		return "a name has no parameter list, and a receiver is written pkg.(*Type).Name"
	case strings.ContainsRune(`^$|?\{`, r):
		return fmt.Sprintf("unexpected %q: the only wildcard is *, and a regular expression goes between slashes", r)
	}
	return fmt.Sprintf("unexpected %q in a name", r)
}

func parseRegexp(text string) (pattern, int, *mistake) {
	end := closingSlash(text)
	if end < 0 {
		return pattern{}, 0, &mistake{0, "a regular expression ends with a / and has nothing after it; for any letter case, start it with (?i)"}
	}
	source := text[1:end]
	tree, err := syntax.Parse(source, syntax.Perl)
	var bad *syntax.Error
	if errors.As(err, &bad) {
		message := fmt.Sprintf("bad regular expression: %s: %q", bad.Code, bad.Expr)
		if lookAround.MatchString(bad.Expr) {
			message = "a rule's regular expression cannot look around: follow the rule with an exclusion instead"
		}
		return pattern{}, 0, &mistake{1 + max(0, strings.Index(source, bad.Expr)), message}
	}
	var p pattern
	if p.regexp, err = regexp.Compile(source); err != nil {
		return pattern{}, 0, &mistake{1, err.Error()}
	}
	parts := []*syntax.Regexp{tree}
	if tree.Op == syntax.OpConcat {
		parts = tree.Sub
	}
	for i, part := range parts {
		if part.Op != syntax.OpLiteral || part.Flags&syntax.FoldCase != 0 {
			continue
		}
		p.required = append(p.required, string(part.Rune))
		if i == 1 && parts[0].Op == syntax.OpBeginText {
			p.head = string(part.Rune)
		}
	}
	return p, end + 1, nil
}

var lookAround = regexp.MustCompile(`^\(\?<?[=!]`)

// closingSlash finds the end of a regular expression, which may itself hold
// slashes and #: the first slash that only a comment follows.
func closingSlash(text string) int {
	touchingComment := -1
	for i := 1; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == '/' && (span{text: text}).from(i+1).done() {
			if !strings.HasPrefix(text[i+1:], "#") {
				return i
			}
			if touchingComment < 0 {
				touchingComment = i
			}
		}
	}
	return touchingComment
}
