package html

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/internal/table"
)

const (
	maxRows   = 2000 // of one table on a report's page
	maxIndent = 24   // levels; deeper rows give their level as a number
)

// These headings are spelled out, since the style sheet would capitalize "cpu" as "Cpu".
var initialisms = regexp.MustCompile(`\b(cpu|gc)\b`)

type section struct {
	Title   string
	Answers []string
	Tables  []grid
}

// A grid is a table with its cells spelled out. It has either Rows or Cards.
type grid struct {
	Title    string
	Columns  []cell
	Rows     [][]cell
	Cards    []card
	Notes    []string
	Sortable bool
	Wraps    bool // its names give way to its other columns
}

type cell struct {
	Class  string
	Text   string
	Full   string // if Text is shortened
	Value  string // to sort by, if it is a number
	Indent int
	Bar    string // a percentage
}

// A card is one piece of advice.
type card struct {
	Rank, Class, Headline string
	Urgent                bool
	Parts                 []cardPart
	Finding               string // its key, if it has evidence to show
	Tables                []grid // a part of that evidence
}

type cardPart struct {
	Label string
	Lines []cardLine
}

type cardLine struct {
	Text    string
	Command bool
}

// newSections keeps at most limit rows of each table; 0 keeps all.
func newSections(sections []table.Section, limit int) []section {
	out := make([]section, len(sections))
	for i, s := range sections {
		out[i].Title = printable(s.Title)
		for _, t := range s.Tables {
			out[i].Tables = append(out[i].Tables, newGrid(t, limit))
			if t.Answer != "" {
				out[i].Answers = append(out[i].Answers, printable(t.Answer))
			}
		}
	}
	return out
}

func newGrid(t *table.Table, limit int) grid {
	g := grid{Title: printable(t.Title), Sortable: true}
	g.Notes = printables(slices.DeleteFunc(slices.Clone(t.Notes), func(note string) bool { return note == t.Answer }))
	for i, c := range t.Columns {
		// A terminal has no room to say what changed.
		if figure, isNew := strings.CutPrefix(t.Columns[max(i-1, 0)].Name, "new "); isNew && c.Name == "change" {
			c.Name = figure + " change"
		}
		c.Name = initialisms.ReplaceAllStringFunc(c.Name, strings.ToUpper)
		g.Columns = append(g.Columns, cell{Class: class(c.Kind), Text: printable(c.Name)})
	}
	count := t.Len()
	if limit > 0 && count > limit {
		g.Notes = append(g.Notes, fmt.Sprintf("These are the first %s of %s rows; -all shows every one.",
			table.FormatCount(int64(limit)), table.FormatCount(int64(count))))
		count = limit
	}
	for i := range count {
		row := t.Row(i)
		cells := make([]cell, len(t.Columns))
		for j, c := range t.Columns {
			cells[j] = newCell(c.Kind, row.Cells[j], row.Indent)
			if c.Kind == table.Change && !row.Cells[j].Noise {
				cells[j].Class += [...]string{" better", "", " worse"}[1+cmp.Compare(row.Cells[j].Float, 0)]
			}
		}
		if t.View == "advice" && len(cells) >= 3 {
			g.Cards = append(g.Cards, newCard(g.Columns, cells))
		} else {
			g.Rows = append(g.Rows, cells)
		}
		// Sorting would part indented rows from their parents.
		g.Sortable = g.Sortable && row.Indent == 0
	}
	if g.Sortable && len(g.Cards) == 0 {
		if t.View == "diff" { // its many figures would push the owner out of sight
			g.leadWith(func(c cell) bool { return c.Text == "owner" })
			g.Wraps = true
		}
		// Views put names last for the sake of terminals, where they would push the figures out of line.
		g.leadWith(func(c cell) bool { return c.Class == "name" })
	}
	return g
}

// leadWith moves the first such column to the front, unless the table is in order of time.
func (g *grid) leadWith(wanted func(cell) bool) {
	at := slices.IndexFunc(g.Columns, wanted)
	if at < 0 || slices.ContainsFunc(g.Columns, func(c cell) bool { return c.Class == "num time" }) {
		return
	}
	for _, row := range append(slices.Clip(g.Rows), g.Columns) {
		name := row[at]
		copy(row[1:], row[:at])
		row[0] = name
	}
}

func class(kind table.Kind) string {
	switch {
	case kind == table.Name:
		return "name"
	case kind == table.Bar:
		return "bar"
	case kind == table.Time:
		return "num time"
	case kind.Numeric():
		return "num"
	}
	return "text"
}

func newCell(kind table.Kind, c table.Cell, indent int) cell {
	out := cell{Class: class(kind), Text: printable(kind.Format(c))}
	if !c.Valid {
		return out
	}
	switch kind {
	case table.Name:
		if c.Short != "" && c.Short != c.Text {
			out.Full = printable(c.Text)
		}
		if out.Indent = min(indent, maxIndent); indent > maxIndent {
			out.Text = fmt.Sprintf("[%d] %s", indent, out.Text)
		}
	case table.Count, table.ID, table.Duration, table.Time, table.Bytes:
		out.Value = strconv.FormatInt(c.Int, 10)
	case table.Share, table.Bar, table.Change, table.Number:
		out.Value = strconv.FormatFloat(c.Float, 'g', -1, 64)
	}
	if kind == table.Bar {
		out.Text, out.Bar = "", strconv.FormatFloat(100*min(max(c.Float, 0), 1), 'f', 1, 64)
	}
	return out
}

func newCard(columns, cells []cell) card {
	rank, _ := strconv.ParseFloat(cells[0].Value, 64)
	c := card{Rank: cells[0].Text, Class: cells[1].Text, Headline: cells[2].Text, Urgent: rank >= 60}
	for i := 3; i < len(cells); i++ {
		part := cardPart{Label: columns[i].Text}
		for line := range strings.Lines(cells[i].Text) {
			line = strings.TrimSpace(line)
			part.Lines = append(part.Lines, cardLine{line, strings.HasPrefix(line, "instrument ") || strings.HasPrefix(line, "go ")})
		}
		if len(part.Lines) > 0 {
			c.Parts = append(c.Parts, part)
		}
	}
	return c
}
