package sheet

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

const (
	maxCellLength = 32767 // UTF-16 units
	maxExact      = 1e15  // numbers keep 15 digits
	ellipsis      = "…"

	maxIndent = 30 // deeper rows are told apart by the level column
	// In characters.
	indentWidth = 2
	maxWidth    = 120
	padding     = 2
)

// A grid spells a table's rows as cells.
type grid struct {
	table    *table.Table
	decimals int // of milliseconds
	levelAt  int // the column before which each row's indent is given as a number, or -1
	widths   []int
	cut      int // cells
	cells    []cell
}

// newGrid measures the first rows of a table.
func newGrid(t *table.Table, rows int) *grid {
	g := &grid{table: t, decimals: 3, levelAt: -1, widths: make([]int, len(t.Columns))}
	largest := make([]table.Cell, len(t.Columns))
	indented := t.View == views.Calls
	for i := range rows {
		row := t.Row(i)
		indented = indented || row.Indent > 0
		for j, value := range row.Cells {
			kind := t.Columns[j].Kind
			if isText(kind) {
				c, cut := valueCell(kind, value, 0)
				if g.widths[j] = max(g.widths[j], textWidth(c.text)+indentWidth*indentOf(kind, row)); cut {
					g.cut++
				}
			} else if value.Valid && size(value) >= size(largest[j]) {
				largest[j] = value
			}
			// Three decimals would leave a short call with one digit, or none.
			if kind == table.Duration && value.Int != 0 && size(value) < 1e4 {
				g.decimals = 6
			}
		}
	}
	for j, column := range t.Columns {
		if c, _ := valueCell(column.Kind, largest[j], g.decimals); !isText(column.Kind) {
			g.widths[j] = len(c.shown()) + 1 // for a sign
		}
		g.widths[j] = min(max(g.widths[j], textWidth(heading(column).text)+indentWidth), maxWidth) + padding
	}
	if indented {
		g.levelAt = max(0, slices.IndexFunc(t.Columns, func(c table.Column) bool { return !c.Kind.Numeric() }))
		g.widths = slices.Insert(g.widths, g.levelAt, len("1000000")+padding)
	}
	return g
}

func size(c table.Cell) float64 { return math.Abs(float64(c.Int) + c.Float) }

func isText(kind table.Kind) bool { return !kind.Numeric() || kind == table.Bar }

// indentOf indents all text by at least 1, to part it from a number on its left.
func indentOf(kind table.Kind, row table.Row) int {
	switch {
	case !isText(kind):
		return 0
	case kind != table.Name:
		return 1
	}
	return 1 + min(row.Indent, maxIndent)
}

// row returns row i of the sheet, where 0 is the header.
func (g *grid) row(i int) []cell {
	g.cells = g.cells[:0]
	level := heading(table.Column{Name: "level", Kind: table.ID})
	if i == 0 {
		for _, column := range g.table.Columns {
			g.cells = append(g.cells, heading(column))
		}
	} else {
		row := g.table.Row(i - 1)
		level, _ = valueCell(table.ID, table.Int(int64(row.Indent)), 0)
		for j, column := range g.table.Columns {
			c, _ := valueCell(column.Kind, row.Cells[j], g.decimals)
			c.indent = indentOf(column.Kind, row)
			g.cells = append(g.cells, c)
		}
	}
	if g.levelAt >= 0 {
		g.cells = slices.Insert(g.cells, g.levelAt, level)
	}
	return g.cells
}

func heading(column table.Column) cell {
	c, _ := textCell(withUnit(column.Name, column.Kind))
	c.style = style{header: true, bold: true, right: !isText(column.Kind), indent: indentOf(column.Kind, table.Row{})}
	return c
}

func withUnit(label string, kind table.Kind) string {
	if kind == table.Duration || kind == table.Time {
		return label + " (ms)"
	}
	return label
}

func formatOf(kind table.Kind, decimals int) numberFormat {
	switch kind {
	case table.Count, table.Bytes:
		return numberFormat{numeric: true, grouped: true}
	case table.Duration, table.Time:
		return numberFormat{numeric: true, grouped: true, decimals: decimals}
	case table.Share, table.Change:
		return numberFormat{numeric: true, percent: true, decimals: 1}
	case table.Number:
		return numberFormat{numeric: true, grouped: true, decimals: 2}
	}
	return numberFormat{numeric: true}
}

// valueCell also reports whether it had to cut text.
func valueCell(kind table.Kind, value table.Cell, decimals int) (cell, bool) {
	c := cell{style: style{format: formatOf(kind, decimals)}, number: float64(value.Int) + value.Float}
	switch {
	case !value.Valid || math.IsNaN(c.number) || math.IsInf(c.number, 0):
		return cell{}, false
	case !kind.Numeric():
		return textCell(value.Text)
	case kind == table.Bar, kind == table.ID && size(value) >= maxExact:
		return textCell(kind.Format(value))
	case kind == table.Duration || kind == table.Time:
		c.number /= 1e6
	}
	return c, false
}

func textCell(raw string) (cell, bool) {
	// Calc drops the tabs in a cell.
	shown, cut := cutText(strings.ReplaceAll(text.EscapeCell(raw), "\t", `\t`), maxCellLength)
	return cell{text: shown}, cut
}

// cutText keeps text within so many UTF-16 units.
func cutText(text string, limit int) (string, bool) {
	if len(text) <= limit {
		return text, false
	}
	units, fits := 0, 0
	for i, r := range text {
		if units < limit {
			fits = i
		}
		if units += utf16.RuneLen(r); units > limit {
			return text[:fits] + ellipsis, true
		}
	}
	return text, false
}

// shown spells a cell as an English spreadsheet shows it.
func (c *cell) shown() string {
	if !c.format.numeric {
		return c.text
	}
	number, suffix := c.number, ""
	if c.format.percent {
		number, suffix = 100*number, "%"
	}
	text := strconv.FormatFloat(number, 'f', c.format.decimals, 64)
	if c.format.grouped {
		whole, _, _ := strings.Cut(text, ".")
		for i := len(whole) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
			text = text[:i] + "," + text[i:]
		}
	}
	return text + suffix
}

// textWidth estimates the longest line's width, in digits.
func textWidth(text string) int {
	longest := 0
	for line := range strings.SplitSeq(text, "\n") {
		tenths := 0
		for _, r := range line {
			switch {
			case r >= utf8.RuneSelf && width.LookupRune(r).Kind() == width.EastAsianWide:
				tenths += 20
			case r >= utf8.RuneSelf, 'A' <= r && r <= 'Z', r == 'm', r == 'w', r == '@', r == '%':
				tenths += 14
			default:
				tenths += 10
			}
		}
		longest = max(longest, (tenths+9)/10)
	}
	return longest
}
