package sheet

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/instrument/instrument/internal/analysis/engine"
)

// The colours that both formats use.
const (
	headerColor = "#DDE3EA"
	linkColor   = "#0B57D0"
)

// WriteXLSX writes an Office Open XML workbook.
func WriteXLSX(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	sheets, err := layOut(ctx, a, formatLimits())
	if err != nil {
		return err
	}
	return writeXLSX(ctx, w, sheets)
}

type xlsx struct {
	*excelize.File
	styles map[xlsxStyle]int
}

type xlsxStyle struct {
	style
	link bool
}

func writeXLSX(ctx context.Context, w io.Writer, sheets []sheet) error {
	x := xlsx{excelize.NewFile(), map[xlsxStyle]int{}}
	defer x.Close()
	if err := x.SetSheetName(x.GetSheetName(0), sheets[0].name); err != nil {
		return err
	}
	for i := range sheets {
		if err := x.addSheet(ctx, &sheets[i]); err != nil {
			return err
		}
	}
	return x.Write(w)
}

func (x *xlsx) addSheet(ctx context.Context, s *sheet) error {
	_, err := x.NewSheet(s.name)
	err = errors.Join(err,
		x.SetSheetProps(s.name, &excelize.SheetPropsOptions{FitToPage: new(true)}),
		x.SetPageLayout(s.name, &excelize.PageLayoutOptions{Orientation: new("landscape"), FitToWidth: new(1), FitToHeight: new(0)}))
	if s.name == overviewName {
		err = errors.Join(err, x.addLinks(s))
	}
	if err != nil {
		return err
	}
	out, err := x.NewStreamWriter(s.name)
	if err != nil {
		return err
	}
	for i, width := range s.widths {
		err = errors.Join(err, out.SetColWidth(i+1, i+1, float64(width)))
	}
	err = errors.Join(err, out.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}))
	for i := 0; i < s.rows && err == nil; i++ {
		err = errors.Join(ctx.Err(), x.addRow(out, i, s.row(i)))
	}
	return errors.Join(err, out.Flush())
}

// addLinks comes before the rows are streamed, after which a sheet cannot be changed.
func (x *xlsx) addLinks(s *sheet) error {
	for i := range s.rows {
		for j, c := range s.row(i) {
			if !c.link {
				continue
			}
			at, err := excelize.CoordinatesToCellName(j+1, i+1)
			if err = errors.Join(err, x.SetCellHyperLink(s.name, at, "'"+c.text+"'!A1", "Location")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *xlsx) addRow(out *excelize.StreamWriter, i int, cells []cell) error {
	values := make([]any, len(cells))
	for j, c := range cells {
		id, err := x.styleID(xlsxStyle{c.style, c.link})
		switch {
		case err != nil:
			return err
		case c.format.numeric:
			values[j] = excelize.Cell{StyleID: id, Value: c.number}
		case c.text != "":
			values[j] = excelize.Cell{StyleID: id, Value: c.text}
		case c.header:
			values[j] = excelize.Cell{StyleID: id}
		}
	}
	at, err := excelize.CoordinatesToCellName(1, i+1)
	return errors.Join(err, out.SetRow(at, values, excelize.RowOpts{Height: wrappedHeight(cells)}))
}

// wrappedHeight is in points, or 0 if no cell wraps. Readers do not fit such rows by themselves.
func wrappedHeight(cells []cell) float64 {
	const lineHeight, mostLines = 13, 30
	for _, c := range cells {
		if c.wrap && textWidth(c.text) > overviewWidth {
			return float64(lineHeight * min(1+textWidth(c.text)/overviewWidth, mostLines))
		}
	}
	return 0
}

func (x *xlsx) styleID(s xlsxStyle) (int, error) {
	if id, known := x.styles[s]; known {
		return id, nil
	}
	out := &excelize.Style{
		Font:      &excelize.Font{Family: "Arial", Size: 10, Bold: s.bold},
		Alignment: &excelize.Alignment{Vertical: "top", Indent: s.indent, WrapText: s.wrap},
	}
	if s.format.numeric {
		out.CustomNumFmt = new(s.format.code())
	}
	if s.right {
		out.Alignment.Horizontal = "right"
	} else if s.left || s.indent > 0 {
		out.Alignment.Horizontal = "left"
	}
	if s.header {
		out.Fill = excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{headerColor}}
	}
	if s.link {
		out.Font.Color, out.Font.Underline = linkColor, "single"
	}
	id, err := x.NewStyle(out)
	x.styles[s] = id
	return id, err
}

func (f numberFormat) code() string {
	code := "0"
	if f.grouped {
		code = "#,##0"
	}
	if f.decimals > 0 {
		code += "." + strings.Repeat("0", f.decimals)
	}
	if f.percent {
		code += "%"
	}
	return code
}
