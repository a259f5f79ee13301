package text

import (
	"strings"

	"github.com/olekukonko/ll"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/instrument/instrument/internal/table"
)

// rememberedCells bounds the drawn cells that a grid keeps for each column.
const rememberedCells = 4096

// A painter is tablewriter's renderer. It is used directly, since tablewriter's
// Table holds every row, or else cuts the cells that are too wide.
type painter struct {
	renderer *renderer.Blueprint
	row      tw.RowContext
	out      strings.Builder
}

func newPainter() *painter {
	p := &painter{
		renderer: renderer.NewBlueprint(tw.Rendition{Borders: tw.BorderNone}),
		row:      tw.RowContext{Position: tw.Row, Current: map[int]tw.CellContext{}, Widths: tw.NewMapper[int, int]()},
	}
	// A logger that is merely disabled still formats a dozen messages for each cell.
	p.renderer.Logger(ll.New("").Suspend())
	_ = p.renderer.Start(&p.out) // which only notes the writer
	return p
}

// cell returns text with a space on each side. If it is wider than its column, it sticks out.
func (p *painter) cell(text string, width int, align tw.Align) string {
	p.row.Current[0] = tw.CellContext{Data: text, Align: align, Padding: tw.PaddingDefault}
	p.row.Widths[0] = max(width, twwidth.Width(text)) + 2
	p.out.Reset()
	p.renderer.Row(nil, tw.Formatting{Row: p.row})
	return strings.TrimSuffix(p.out.String(), "\n")
}

// A grid draws one table's rows. A cell takes microseconds to draw, and most
// cells of a long table repeat, so it remembers them.
type grid struct {
	painter *painter
	columns []gridColumn
}

type gridColumn struct {
	width int
	align tw.Align
	drawn map[string]string
}

func (w *writer) newGrid(t *table.Table, widths []int) *grid {
	g := &grid{painter: w.painter}
	for i, column := range t.Columns {
		align := tw.AlignLeft
		if rightAligned(column.Kind) {
			align = tw.AlignRight
		}
		g.columns = append(g.columns, gridColumn{widths[i], align, map[string]string{}})
	}
	return g
}

func (g *grid) draw(texts []string) string {
	line := append(make([]byte, 0, 160), ' ')
	for i, text := range texts {
		column := g.columns[i]
		cell, known := column.drawn[text]
		if !known {
			if len(column.drawn) == rememberedCells {
				clear(column.drawn)
			}
			cell = g.painter.cell(text, column.width, column.align)
			column.drawn[text] = cell
		}
		line = append(line, cell...)
	}
	return strings.TrimRight(string(line), " ")
}
