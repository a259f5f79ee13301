package analyze

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/analyze/table"
)

// A view makes tables from a page. Either function may be nil.
type view struct {
	name      string
	stable    bool   // it has something to show under Options.Stable
	detail    Detail // what it needs besides the totals
	goroutine func(*page, *lane) []*table.Table
	totals    func(*page) []*table.Table
}

func allViews() []view {
	return []view{
		{name: "calls", stable: true, goroutine: callsView},
		{name: "functions", stable: true, goroutine: goroutineFunctionsView, totals: functionsView},
		{name: "packages", stable: true, totals: packagesView},
		{name: "owners", stable: true, totals: ownersView},
		{name: "open", totals: openView},
		{name: "system", detail: Goroutines | Edges, totals: systemView},
		{name: "samples", totals: samplesView},
		{name: "transactions", totals: transactionsView},
	}
}

// ViewNames returns what Options.Views may hold.
func ViewNames() []string {
	var names []string
	for _, v := range allViews() {
		names = append(names, v.name)
	}
	return names
}

// views returns the chosen views, each once, in the order given.
func (o *Options) views() []view {
	var chosen []view
	for i, name := range o.Views {
		if slices.Index(o.Views, name) == i {
			chosen = append(chosen, allViews()[slices.Index(ViewNames(), name)])
		}
	}
	return chosen
}

func (v view) claim(tables []*table.Table) []*table.Table {
	for _, t := range tables {
		t.View = v.name
	}
	return tables
}

// A column makes one cell of a row of type T.
type column[T any] struct {
	name string
	kind table.Kind
	cell func(*T) table.Cell
}

// An indenter is a row that is indented.
type indenter interface{ indent() int }

// tableOf makes a table of rows, with those columns that have anything to show.
func tableOf[T any](p *page, title string, rows []T, columns ...column[T]) *table.Table {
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
	for _, c := range columns {
		t.Columns = append(t.Columns, table.Column{Name: c.name, Kind: c.kind})
	}
	t.Generate(len(rows), func(i int) table.Row {
		row := table.Row{Cells: make([]table.Cell, len(columns))}
		for j, c := range columns {
			row.Cells[j] = c.cell(&rows[i])
		}
		if indented, ok := any(&rows[i]).(indenter); ok {
			row.Indent = indented.indent()
		}
		return row
	})
	return t
}

// rankedTable is tableOf for rows in order of interest, of which it keeps as
// many as Options.Top says, or else as the display cap does.
func rankedTable[T any](p *page, title string, displayCap int, rows []T, columns ...column[T]) *table.Table {
	kept, hint := first(p.options.Top, rows), "a higher -top"
	if p.options.Top == 0 && p.capped {
		kept, hint = first(displayCap, rows), "-all"
	}
	t := tableOf(p, title, kept, columns...)
	if len(kept) < len(rows) {
		t.Notes = append(t.Notes, fmt.Sprintf("The first %d of %s; %s shows the rest.", len(kept), table.Plural(len(rows), "row"), hint))
	}
	return t
}

// remark is a table that only says why it has no rows.
func remark(title, format string, args ...any) []*table.Table {
	return []*table.Table{{Title: title, Notes: []string{fmt.Sprintf(format, args...)}}}
}

func (s *Site) nameCell() table.Cell {
	return table.Cell{Text: s.Name, Short: s.Short, Valid: s.Name != ""}
}

func (s *Site) ownerCell() table.Cell { return ownerCell(s.Project, s.Author) }

func ownerCell(project, author string) table.Cell {
	if author == "" {
		return table.String(project)
	}
	return table.String(project + " (" + author + ")")
}

// nameCell is for a name that may be a site's.
func (p *page) nameCell(name string) table.Cell {
	return table.Cell{Text: name, Short: p.catalog.short[name], Valid: name != ""}
}
