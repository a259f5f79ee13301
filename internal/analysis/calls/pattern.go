package calls

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/dlclark/regexp2/v2/syntax"
)

// The limits on patterns.
const (
	MaxPatternLength = 64 << 10    // bytes in one expression
	MaxPatternTime   = time.Second // to match one expression against one subject
)

// A Pattern is a Perl-style regular expression, look-around included.
type Pattern struct {
	expr *regexp2.Regexp
	text string
	file string // empty if it was given inline
	line int
}

// CompilePattern compiles one expression.
func CompilePattern(expr string) (Pattern, error) {
	if len(expr) > MaxPatternLength {
		return Pattern{}, fmt.Errorf("the expression is longer than the limit of %d bytes", MaxPatternLength)
	}
	// The RE2 option adds [[:alpha:]] and (?P<name>), which Perl has too.
	compiled, err := regexp2.Compile(expandQuotes(expr), regexp2.RE2)
	if cause, ok := errors.AsType[*syntax.Error](err); ok {
		reason := fmt.Sprintf(string(cause.Code), cause.Args...)
		if strings.HasPrefix(expr, "*") || strings.Contains(expr, "(*") {
			reason += `; write \(\* for a literal "(*", and .* for any text`
		}
		return Pattern{}, fmt.Errorf("bad regular expression: %s", reason)
	} else if err != nil {
		return Pattern{}, err
	}
	compiled.MatchTimeout = MaxPatternTime
	return Pattern{expr: compiled, text: expr}, nil
}

// expandQuotes spells out Perl's \Q...\E, which regexp2 lacks.
func expandQuotes(expr string) string {
	var out strings.Builder
	for len(expr) > 0 {
		n := 1
		if rest, ok := strings.CutPrefix(expr, `\Q`); ok {
			var quoted string
			quoted, expr, _ = strings.Cut(rest, `\E`)
			out.WriteString(regexp.QuoteMeta(quoted))
			continue
		} else if expr[0] == '\\' {
			n = min(2, len(expr))
		}
		out.WriteString(expr[:n])
		expr = expr[n:]
	}
	return out.String()
}

// ParsePatterns reads a filter file: one expression a line, without the space
// around it. Empty lines and lines that start with # are skipped. The error
// has a line "file:line:col: message" for every mistake.
func ParsePatterns(file, text string) ([]Pattern, error) {
	var patterns []Pattern
	var errs []error
	number := 0
	for line := range strings.Lines(text) {
		number++
		expr := strings.TrimLeftFunc(line, unicode.IsSpace)
		column := 1 + utf8.RuneCountInString(line[:len(line)-len(expr)])
		if expr = trimUnescapedSpace(strings.TrimRight(expr, "\r\n")); expr == "" || expr[0] == '#' {
			continue
		}
		pattern, err := CompilePattern(expr)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s:%d:%d: %w", file, number, column, err))
			continue
		}
		pattern.file, pattern.line = file, number
		patterns = append(patterns, pattern)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return patterns, nil
}

func trimUnescapedSpace(expr string) string {
	trimmed := strings.TrimRightFunc(expr, unicode.IsSpace)
	backslashes := len(trimmed) - len(strings.TrimRight(trimmed, `\`))
	if backslashes%2 == 1 && strings.HasPrefix(expr[len(trimmed):], " ") {
		return trimmed + " "
	}
	return trimmed
}

// String says where the pattern is from, and what it is.
func (p Pattern) String() string {
	if p.file == "" {
		return fmt.Sprintf("%#q", p.text)
	}
	return fmt.Sprintf("%s:%d:1: %#q", p.file, p.line, p.text)
}

func matchAny(patterns []Pattern, subject string) (bool, error) {
	runes := []rune(subject)
	for _, p := range patterns {
		if matched, err := p.expr.MatchRunes(runes); err != nil {
			return false, fmt.Errorf("%v took more than the limit of %v on %.60q; avoid nested repeats such as (a+)+", p, MaxPatternTime, subject)
		} else if matched {
			return true, nil
		}
	}
	return false, nil
}
