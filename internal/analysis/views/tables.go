package views

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/table"
)

func position(file string, line int) table.Cell {
	if file == "" {
		return table.Cell{}
	}
	text := fmt.Sprintf("%s:%d", file, line)
	return table.Cell{Text: text, Short: path.Base(text), Valid: true}
}

// A column makes one cell of a row of type T.
type column[T any] struct {
	name string
	kind table.Kind
	cell func(*T) table.Cell
}

func intColumn[T any](name string, kind table.Kind, value func(*T) int64) column[T] {
	return column[T]{name, kind, func(row *T) table.Cell { return table.Int(value(row)) }}
}

func shareColumn[T any](value func(*T) int64, whole int64) column[T] {
	return column[T]{"share", table.Share, func(row *T) table.Cell { return table.Ratio(value(row), whole) }}
}

// tableOf makes a table of rows, with those columns that have anything to show.
func tableOf[T any](p *presenter, title string, rows []T, columns ...column[T]) *table.Table {
	return indentedTable(p, title, rows, func(*T) int { return 0 }, columns...)
}

// indentedTable is tableOf for rows that are nested.
func indentedTable[T any](p *presenter, title string, rows []T, level func(*T) int, columns ...column[T]) *table.Table {
	columns = slices.DeleteFunc(columns, func(c column[T]) bool {
		if p.options.Stable && c.kind > table.Count {
			return true
		}
		// Programs read what is not folded, and want the same columns every time.
		if !p.layout.Fold && !c.kind.Numeric() {
			return false
		}
		for i := range rows {
			if c.cell(&rows[i]).Valid {
				return false
			}
		}
		return true
	})
	t := &table.Table{Title: title}
	if at := slices.IndexFunc(columns, func(c column[T]) bool { return c.name == ownerHeading }); at >= 0 && p.isForPeople() {
		if owner := sharedText(rows, columns[at]); owner != "" && owner == p.owner {
			columns = slices.Delete(columns, at, at+1)
		} else if owner != "" && len(rows) > 1 {
			columns, t.Notes = slices.Delete(columns, at, at+1), []string{"The owner of every row is " + owner + "."}
		}
	}
	for _, c := range columns {
		t.Columns = append(t.Columns, table.Column{Name: c.name, Kind: c.kind})
	}
	t.Generate(len(rows), func(i int) table.Row {
		row := table.Row{Cells: make([]table.Cell, len(columns)), Indent: level(&rows[i])}
		for j, c := range columns {
			row.Cells[j] = c.cell(&rows[i])
		}
		return row
	})
	return t
}

// ownerHeading names the column that is left out where all rows agree on it.
const ownerHeading = "owner"

// sharedText returns what a column says in every row, or "" if the rows differ.
func sharedText[T any](rows []T, c column[T]) (text string) {
	for i := range rows {
		if i == 0 {
			text = c.cell(&rows[i]).Text
		} else if c.cell(&rows[i]).Text != text {
			return ""
		}
	}
	return text
}

// limit returns a display cap if caps apply, and else 0, which is no limit.
func (p *presenter) limit(displayCap int) int {
	if p.capped {
		return displayCap
	}
	return 0
}

// rankedTable is tableOf for rows in order of interest, of which it keeps as
// many as Options.Top says, or else as the display cap does.
func rankedTable[T any](p *presenter, title string, displayCap int, rows []T, columns ...column[T]) *table.Table {
	kept, hint := model.First(cmp.Or(p.options.Top, p.limit(displayCap)), rows), "-all"
	if p.options.Top > 0 {
		hint = "a higher -top"
	}
	return noted(tableOf(p, title, kept, columns...),
		when(len(kept) < len(rows), "The first %d of %s; %s shows the rest.", len(kept), table.Plural(len(rows), "row"), hint))
}

// when returns some words if they hold, and otherwise none. Notes and marks are lists of such words.
func when(holds bool, format string, args ...any) []string {
	if !holds {
		return nil
	}
	return []string{fmt.Sprintf(format, args...)}
}

// noted adds notes to a table, and returns it.
func noted(t *table.Table, notes ...[]string) *table.Table {
	t.Notes = append(t.Notes, slices.Concat(notes...)...)
	return t
}

// notedBelow adds notes to the last of some tables, and returns them all.
func notedBelow(tables []*table.Table, notes ...[]string) []*table.Table {
	noted(tables[len(tables)-1], notes...)
	return tables
}

// remark is a table that only says why it has no rows.
func remark(title, format string, args ...any) []*table.Table {
	return []*table.Table{{Title: title, Notes: []string{fmt.Sprintf(format, args...)}}}
}

// siteNameCell marks, where the name is displayed, a function whose figures are partial.
func siteNameCell(s *model.Site) table.Cell {
	cell := bareNameCell(s)
	if s.Throttled != "" {
		cell.Short += " [throttled: " + s.Throttled + "]"
	}
	return cell
}

func bareNameCell(s *model.Site) table.Cell {
	return table.Cell{Text: s.Name, Short: s.Short, Valid: s.Name != ""}
}

func siteOwnerCell(s *model.Site) table.Cell { return ownerCell(s.Project, s.Author) }

func ownerCell(project, author string) table.Cell {
	return table.String(names.Owner(project, author))
}

// siteNamed is enough of a site for siteNameCell.
func (p *presenter) siteNamed(name string) *model.Site {
	return &model.Site{Name: name, Short: p.Short[name], Throttled: p.Throttled[name]}
}

// nameCell is for a name that may be a site's.
func (p *presenter) nameCell(name string) table.Cell {
	return table.Cell{Text: name, Short: p.Short[name], Valid: name != ""}
}
