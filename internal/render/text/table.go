package text

import (
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/instrument/instrument/internal/table"
)

const (
	margin = "  " // before a table and its notes
	// maxIndent keeps deep recursion from making the output quadratic. Deeper rows give their level as a number.
	maxIndent = 32
	// A longer cell, such as a message, sticks out rather than widen every row.
	maxColumnWidth  = 120
	unalignedNumber = 9
)

func (w *writer) table(t *table.Table) {
	switch {
	case t.Len() == 0:
	case w.Unaligned:
		w.unaligned(t)
	default:
		g := w.newGrid(t, measure(t))
		w.line(faint, g.draw(header(t)))
		for i := range t.Len() {
			w.line("", g.draw(cells(t, i)))
		}
	}
}

// unaligned indents whole lines, and pads only numbers.
func (w *writer) unaligned(t *table.Table) {
	widths := make([]int, len(t.Columns))
	for i, column := range t.Columns {
		if rightAligned(column.Kind) {
			widths[i] = unalignedNumber
		}
	}
	g := w.newGrid(t, widths)
	if slices.Contains(widths, unalignedNumber) {
		w.line(faint, g.draw(header(t)))
	}
	for i := range t.Len() {
		row := t.Row(i)
		w.line("", strings.TrimRight(indentation(row.Indent)+g.draw(format(t, row)), " "))
	}
}

func rightAligned(kind table.Kind) bool { return kind.Numeric() && kind != table.Bar }

func header(t *table.Table) []string {
	var names []string
	for _, column := range t.Columns {
		names = append(names, Escape(column.Name))
	}
	return names
}

func format(t *table.Table, row table.Row) []string {
	texts := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		texts[i] = Escape(column.Kind.Format(row.Cells[i]))
	}
	return texts
}

// cells returns row i, with its name indented.
func cells(t *table.Table, i int) []string {
	row := t.Row(i)
	texts := format(t, row)
	if name := slices.IndexFunc(t.Columns, func(c table.Column) bool { return c.Kind == table.Name }); name >= 0 {
		texts[name] = indentation(row.Indent) + texts[name]
	}
	return texts
}

func indentation(level int) string {
	if level > maxIndent {
		return strings.Repeat("  ", maxIndent) + "[" + strconv.Itoa(level) + "] "
	}
	return strings.Repeat("  ", level)
}

// measure returns each column's width.
func measure(t *table.Table) []int {
	widths := make([]int, len(t.Columns))
	widen := func(texts []string) {
		for i, text := range texts {
			if len(text) <= widths[i] {
				continue // no character is wider than it has bytes
			}
			if n := twwidth.Width(text); n <= maxColumnWidth {
				widths[i] = max(widths[i], n)
			}
		}
	}
	widen(header(t))
	for i := range t.Len() {
		widen(cells(t, i))
	}
	return widths
}
