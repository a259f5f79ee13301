// Package selectors reads selector files, and decides for each function whether
// it gets a probe, who owns it and with which options. docs/selectors.md
// describes the syntax. The public package of this name is a small face of this one.
//
// Parse the files, Bind the result to the packages of a build, call
// Matcher.Decide for every function of each package that Matcher.Reaches, and
// last ask for Matcher.Warnings. Matcher.Rebind may call for further rounds.
// A rule that has a Meaning takes what Matcher.Found has been told.
package selectors

import (
	"fmt"
	"strings"
	"time"
)

// maxLineLength is the longest line of a selector file, in bytes.
const maxLineLength = 16 << 10

// A Source is the decoded text of one selector file.
type Source struct {
	Name, Text string
	// BuiltIn marks a selector of the tool's own. Its rules mean only standard
	// packages, never cause a warning, and yield only to an exclusion that
	// spells the import path. Put it before the user's files.
	BuiltIn bool
}

// A Selector is the rules of one or more files. It never changes once parsed.
type Selector struct {
	Rules []*Rule // in the order written

	projectColors map[string]string
	warnings      []Diagnostic
	index         index
}

// A Rule is a line that names functions, with the options below it.
type Rule struct {
	Pos             Position
	Text            string // as written, without its comment
	Exclude         bool
	BuiltIn         bool
	Project, Author string // from the header above; empty if there is none
	Options
	Meaning *Meaning // nil for a rule that selects by name

	number  int // in Selector.Rules
	pattern pattern
}

// Options is what the indented lines below a rule ask for.
type Options struct {
	Closures, Generated, Tests bool
	Args, System               bool
	Color                      string // "#rrggbb", or empty
	Messages                   []*Message
	// Slow is how long a call must last for INSTRUMENT_KEEP=slow to keep it, or 0.
	Slow time.Duration
}

// A Position is a place in a selector file. As in Go, Column counts bytes from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

func (p Position) plus(bytes int) Position {
	p.Column += bytes
	return p
}

// A Diagnostic is a mistake or a warning.
type Diagnostic struct {
	Pos     Position
	Message string
}

func (d Diagnostic) Error() string { return d.Pos.String() + ": " + d.Message }

// Diagnostics is an error that lists mistakes, one a line.
type Diagnostics []Diagnostic

func (list Diagnostics) Error() string {
	lines := make([]string, len(list))
	for i, d := range list {
		lines[i] = d.Error()
	}
	return strings.Join(lines, "\n")
}

// Parse reads the sources as one selector, in which later rules override
// earlier ones. A header ends with its file. The error is a Diagnostics with
// every mistake of every source.
func Parse(sources ...Source) (*Selector, error) {
	s := &Selector{projectColors: map[string]string{}}
	var mistakes Diagnostics
	for _, source := range sources {
		p := fileParser{selector: s, source: source}
		p.parse()
		mistakes = append(mistakes, p.mistakes...)
	}
	if len(mistakes) > 0 {
		return nil, mistakes
	}
	s.index = newIndex(s.Rules)
	return s, nil
}

// Default returns the selector in force when the user has none.
func Default() Source { return Source{Name: "(default)", Text: "*\n    closures\n"} }
