// Package text renders documents for a terminal or a plain file.
package text

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/instrument/instrument/internal/table"
)

// Style says how to render. The zero value is aligned, and has no colour.
type Style struct {
	Color bool
	// Unaligned makes each line depend on its own row alone, so that a change
	// to one row is one line of a diff.
	Unaligned bool
}

// The terminal's attributes.
const (
	bold   = "\x1b[1m"
	faint  = "\x1b[2m"
	yellow = "\x1b[33m"
	title  = "\x1b[1;36m"
	reset  = "\x1b[0m"
)

// proseWidth is where sentences wrap.
const proseWidth = 110

type writer struct {
	*bufio.Writer
	Style
	started bool
	painter *painter
}

// Write renders doc. No character of its text can act on a terminal.
func Write(w io.Writer, doc *table.Document, style Style) error {
	out := &writer{Writer: bufio.NewWriterSize(w, 64<<10), Style: style, painter: newPainter()}
	if doc.Lead != "" {
		out.prose(bold, "", doc.Lead)
		out.gap()
	}
	if doc.Title != "" {
		out.line(bold, Escape(doc.Title))
	}
	var facts []string
	for _, fact := range doc.Facts {
		facts = append(facts, Escape(fact.Label+" "+fact.Kind.Format(fact.Value)))
	}
	if len(facts) > 0 {
		out.line("", strings.Join(facts, " · "))
	}
	for _, warning := range doc.Warnings {
		out.prose(yellow, "warning: ", warning)
	}
	for _, section := range doc.Sections {
		out.section(section)
	}
	if len(doc.Notes) > 0 {
		out.gap()
	}
	for _, note := range doc.Notes {
		out.prose(faint, "", note)
	}
	if len(doc.Verdicts) > 0 {
		out.gap()
	}
	for _, verdict := range doc.Verdicts {
		out.line("", Escape(verdict.String()))
	}
	return out.Flush()
}

func (w *writer) section(s table.Section) {
	if s.Title != "" {
		w.gap()
		w.line(title, "== "+Escape(s.Title))
	}
	for _, t := range s.Tables {
		if t.Prose {
			w.paragraphs(t)
			continue
		}
		w.gap()
		if t.Title != "" {
			w.line(bold, Escape(t.Title))
		}
		w.table(t)
		for _, note := range t.Notes {
			w.prose(faint, margin, note)
		}
	}
}

// paragraphs numbers the rows. The first cell heads each, and the others follow under their columns' names.
func (w *writer) paragraphs(t *table.Table) {
	for i := range t.Len() {
		w.gap()
		cells := t.Row(i).Cells
		w.prose(bold, strconv.Itoa(i+1)+". ", cells[0].Text)
		for j, column := range t.Columns {
			switch label := fmt.Sprintf("   %-9s ", column.Name); {
			case j == 0 || !cells[j].Valid:
			case column.Kind == table.Name:
				w.line("", label+Escape(cells[j].Text))
			default:
				w.prose("", label, cells[j].Text)
			}
		}
	}
	for _, note := range t.Notes {
		w.gap()
		w.prose(bold, "", note)
	}
}

func (w *writer) gap() {
	if w.started {
		w.line("", "")
	}
}

// line leaves errors to Flush, since a bufio.Writer keeps its first.
func (w *writer) line(attribute, text string) {
	w.started = true
	if w.Color && attribute != "" {
		text = attribute + text + reset
	}
	_, _ = w.WriteString(text)
	_ = w.WriteByte('\n')
}

// prose writes a sentence, wrapped between words.
func (w *writer) prose(attribute, prefix, sentence string) {
	line, empty := prefix, true
	for word := range strings.SplitSeq(Escape(sentence), " ") {
		switch {
		case empty:
			line, empty = line+word, false
		case len(line)+1+len(word) > proseWidth:
			w.line(attribute, line)
			line = strings.Repeat(" ", len(prefix)) + word
		default:
			line += " " + word
		}
	}
	w.line(attribute, line)
}

// Escape spells, as Go would, whatever in s could act on a terminal or hide
// text: control characters, line breaks, direction marks and bytes that are not UTF-8.
func Escape(s string) string { return EscapeIf(s, isControl) }

// EscapeCell is Escape for a spreadsheet's cell. Tabs and line feeds stay, and what XML forbids does not.
func EscapeCell(s string) string {
	return EscapeIf(s, func(r rune) bool { return r != '\t' && r != '\n' && isControl(r) || r == 0xfffe || r == 0xffff })
}

// EscapeIf spells the bytes that are not UTF-8, and the characters that are chosen, which printable ASCII must not be.
func EscapeIf(s string, chosen func(rune) bool) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return (r < ' ' || r > '~') && (r == utf8.RuneError || chosen(r)) }) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if chosen(r) || r == utf8.RuneError && size == 1 {
			quoted := strconv.QuoteToASCII(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r >= 0x61c && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
