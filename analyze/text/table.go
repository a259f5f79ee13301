package text

import (
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/instrument/instrument/analyze/table"
)

const (
	margin = "  " // before each column
	// maxIndent keeps deep recursion from making the output quadratic. Deeper rows give their level as a number.
	maxIndent = 32
	// A longer cell, such as a message, sticks out rather than widen every row.
	maxColumnWidth = 120
	// tablewriter holds a whole table, and takes tens of microseconds a cell. After this
	// many cells, rows are streamed in the same layout instead.
	tablewriterCells = 2000
	unalignedNumber  = 9
)

func (w *writer) table(t *table.Table) error {
	switch {
	case t.Len() == 0:
		return nil
	case w.Unaligned:
		w.unaligned(t)
		return nil
	}
	widths, overlong := measure(t)
	if cells := t.Len() * len(t.Columns); cells <= w.budget && !overlong {
		w.budget -= cells
		return w.withTablewriter(t)
	}
	w.line(faint, join(t, header(t), widths))
	for i := range t.Len() {
		w.line("", join(t, cells(t, i), widths))
	}
	return nil
}

func (w *writer) withTablewriter(t *table.Table) error {
	var alignment tw.Alignment
	for _, column := range t.Columns {
		if rightAligned(column.Kind) {
			alignment = append(alignment, tw.AlignRight)
		} else {
			alignment = append(alignment, tw.AlignLeft)
		}
	}
	var text strings.Builder
	grid := tablewriter.NewTable(&text,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Separators: tw.SeparatorsNone, Lines: tw.LinesNone},
		})),
		tablewriter.WithAlignment(alignment), tablewriter.WithTrimSpace(tw.Off),
		tablewriter.WithRowAutoWrap(tw.WrapNone), tablewriter.WithHeaderAutoWrap(tw.WrapNone), tablewriter.WithHeaderAutoFormat(tw.Off))
	grid.Header(header(t))
	for i := range t.Len() {
		if err := grid.Append(cells(t, i)); err != nil {
			return err
		}
	}
	if err := grid.Render(); err != nil {
		return err
	}
	attribute := faint
	for line := range strings.Lines(text.String()) {
		w.line(attribute, strings.TrimRight(" "+line, " \n"))
		attribute = ""
	}
	return nil
}

// unaligned indents whole lines, and pads only numbers.
func (w *writer) unaligned(t *table.Table) {
	widths := make([]int, len(t.Columns))
	for i, column := range t.Columns {
		if rightAligned(column.Kind) {
			widths[i] = unalignedNumber
		}
	}
	if slices.Contains(widths, unalignedNumber) {
		w.line(faint, join(t, header(t), widths))
	}
	for i := range t.Len() {
		row := t.Row(i)
		w.line("", strings.TrimRight(indentation(row.Indent)+join(t, format(t, row), widths), " "))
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

// measure returns each column's width, and whether any cell is too long to count.
func measure(t *table.Table) (widths []int, overlong bool) {
	widths = make([]int, len(t.Columns))
	widen := func(texts []string) {
		for i, text := range texts {
			if n := width(text); n > maxColumnWidth {
				overlong = true
			} else {
				widths[i] = max(widths[i], n)
			}
		}
	}
	widen(header(t))
	for i := range t.Len() {
		widen(cells(t, i))
	}
	return widths, overlong
}

func width(text string) int {
	n := 0
	for _, r := range text {
		if r > 0xff {
			return twwidth.Width(text)
		}
		n++
	}
	return n
}

func join(t *table.Table, texts []string, widths []int) string {
	line := make([]byte, 0, 160)
	for i, text := range texts {
		padding := strings.Repeat(" ", max(0, widths[i]-width(text)))
		if line = append(line, margin...); rightAligned(t.Columns[i].Kind) {
			line = append(append(line, padding...), text...)
		} else {
			line = append(append(line, text...), padding...)
		}
	}
	return strings.TrimRight(string(line), " ")
}
