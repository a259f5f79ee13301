package analyze

import "github.com/instrument/instrument/analyze/internal/calls"

// A Filter says what to leave out. The zero Filter keeps everything.
//
// No filter changes the duration or self time of a call.
type Filter = calls.Filter

// A Pattern is a Perl-style regular expression, look-around included.
type Pattern = calls.Pattern

// The limits on patterns.
const (
	MaxPatternLength = calls.MaxPatternLength // bytes in one expression
	MaxPatternTime   = calls.MaxPatternTime   // to match one expression against one subject
)

// CompilePattern compiles one expression.
func CompilePattern(expr string) (Pattern, error) { return calls.CompilePattern(expr) }

// ParsePatterns reads a filter file: one expression a line, without the space
// around it. Empty lines and lines that start with # are skipped. The error
// has a line "file:line:col: message" for every mistake.
func ParsePatterns(file, text string) ([]Pattern, error) { return calls.ParsePatterns(file, text) }
