package analyze

import (
	"time"

	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/logs"
)

// A Filter says what to leave out. The zero Filter keeps everything.
//
// No filter changes the duration or self time of a call.
type Filter = calls.Filter

// A Moment is a time on the wall clock, or before the end of the logs. The zero Moment is none.
type Moment = logs.Moment

// ParseMoment takes a time of day such as 15:32:00, an RFC 3339 time, or a negative
// duration such as -30s. Where the text gives no zone, it is that of local.
func ParseMoment(text string, local *time.Location) (Moment, error) {
	return logs.ParseMoment(text, local)
}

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
