package diff

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// unjudgedRows is how many rows a table shows for their times alone, when there are too few runs to judge those.
const unjudgedRows = 10

// A Layout says which rows a document shows. The zero Layout shows every row
// that changed, and counts the rest in a note.
type Layout struct {
	Sort string // one of SortKeys; empty means changed rows first
	Top  int    // so many rows a table, changed or not
	All  bool   // every row
}

// SortKeys returns what Layout.Sort may be. Figures sort by the size of their change.
func SortKeys() []string {
	return []string{"self", "total", "calls", "cpu", "wait", "allocs", "bytes", "name"}
}

// Document returns the comparison as tables. The caller may add [Comparison.Verdicts].
func (c *Comparison) Document(layout Layout) *table.Document {
	d := &table.Document{Title: "Comparison of " + c.Old.Name + " and " + c.New.Name, Warnings: slices.Clone(c.Warnings), Notes: slices.Clone(c.Notes)}
	if c.Elapsed == nil { // as from Nothing
		d.Sections = []table.Section{{Name: "Comparison"}}
		return d
	}
	fact := func(label, text string) {
		d.Facts = append(d.Facts, table.Fact{Label: label, Kind: table.Text, Value: table.String(text)})
	}
	d.Lead = c.Headline
	fact("old", c.Old.describe())
	fact("new", c.New.describe())
	fact("elapsed", formatTime(c.wall.Old.Median)+" -> "+formatTime(c.wall.New.Median))
	if len(c.Filters) > 0 {
		d.Notes = append(d.Notes, "Filtered by "+strings.Join(c.Filters, " ")+".")
	}
	if c.Old.Runs > 1 || c.New.Runs > 1 {
		d.Notes = append(d.Notes, "Figures are medians over the runs.")
	}
	functions := c.rowTable("Functions", "function", c.Functions, layout)
	if functions.Len() > 0 && slices.ContainsFunc(c.Functions, func(r *Row) bool { return r.Self != nil && !r.hasTooFewRuns() }) {
		legend := "± is the wider 95% interval of the two self times, and p allows for the number of rows."
		if functions.Len() > countChanged(c.Functions) || layout.Sort != "" && layout.Top > 0 {
			legend = "~ means no change beyond noise. " + legend
		}
		functions.Notes = append(functions.Notes, legend)
	}
	functions.Answer = c.Headline
	owners := c.rowTable("Owners", "owner", c.Owners, layout)
	tables := slices.Concat([]*table.Table{functions, owners}, c.usageTables(layout), c.riseTables(layout))
	if len(c.Benchmarks) > 0 {
		tables = append(tables, c.benchmarkTable())
	}
	d.Sections = []table.Section{{Name: "Comparison", Tables: tables}}
	return d
}

func (s Summary) describe() string {
	runs := "1 run"
	if s.Runs != 1 {
		runs = fmt.Sprint(s.Runs, " runs")
	}
	return fmt.Sprintf("%s, %s mode", runs, strings.Join(s.Modes, " and "))
}

type column struct {
	name string
	kind table.Kind
	cell func(*Row) table.Cell
}

func columns() []column {
	return slices.Concat(
		[]column{{"verdict", table.Text, verdictCell}},
		changeColumns("calls", table.Count, callCount),
		changeColumns("self", table.Duration, selfTime),
		[]column{changeColumn("±", table.Share, selfTime, intervalCell), changeColumn("p", table.Text, selfTime, pCell)},
		changeColumns("total", table.Duration, func(r *Row) *Change { return r.Total }),
		[]column{{"owner", table.Text, func(r *Row) table.Cell { return table.String(names.Owner(r.Project, r.Author)) }}},
		nameColumns())
}

func nameColumns() []column {
	benchmark := func(r *Row) table.Cell {
		if r.outside {
			return table.String("(none)")
		}
		return table.String(r.Benchmark)
	}
	return []column{
		{"benchmark", table.Text, benchmark},
		{"name", table.Name, func(r *Row) table.Cell { return table.Cell{Text: r.Name, Short: r.short, Valid: r.Name != ""} }},
	}
}

// changeColumn is blank in the rows that lack its figure.
func changeColumn(name string, kind table.Kind, of func(*Row) *Change, cell func(*Change) table.Cell) column {
	return column{name, kind, func(r *Row) table.Cell {
		if of(r) == nil {
			return table.Cell{}
		}
		return cell(of(r))
	}}
}

// changeColumns show a figure's old value, its new one, and the change.
func changeColumns(name string, kind table.Kind, of func(*Row) *Change) []column {
	return []column{
		changeColumn("old "+name, kind, of, func(c *Change) table.Cell { return figureCell(c.Old.Median) }),
		changeColumn("new "+name, kind, of, func(c *Change) table.Cell { return figureCell(c.New.Median) }),
		changeColumn("change", table.Change, of, ratioCell),
	}
}

// figureCell suits a column of whole numbers as well as one of fractions.
func figureCell(value float64) table.Cell {
	return table.Cell{Int: int64(math.Round(value)), Float: value, Valid: true}
}

// hasTooFewRuns reports whether the row has times, but too few to tell a change from noise.
func (r *Row) hasTooFewRuns() bool {
	return r.Self != nil && !r.Self.hasEnoughRuns()
}

func verdictCell(r *Row) table.Cell {
	switch {
	case r.Status != Same || r.Self == nil:
		return table.String(string(r.Status))
	case r.Self.gross && r.Self.delta() > 0:
		return table.String("likely slower")
	case r.Self.gross:
		return table.String("likely faster")
	case r.hasTooFewRuns():
		return table.String("same calls")
	}
	return table.String("~")
}

func ratioCell(c *Change) table.Cell {
	if c.Ratio == nil || *c.Ratio == 0 || c.divided && !c.Significant && math.Abs(*c.Ratio) < 0.0005 {
		return table.Cell{}
	}
	return table.Cell{Float: *c.Ratio, Valid: true, Noise: !c.standsOut()}
}

func intervalCell(c *Change) (cell table.Cell) {
	for _, e := range []Estimate{c.Old, c.New} {
		if e.Low != nil && e.Median > 0 {
			cell = table.Float(max(cell.Float, *e.High/e.Median-1, 1-*e.Low/e.Median))
		}
	}
	return cell
}

func pCell(c *Change) table.Cell {
	switch {
	case c.P == nil:
		return table.Cell{}
	case *c.P < 0.001:
		return table.String("<0.001")
	}
	return table.String(fmt.Sprintf("%.3f", *c.P))
}

// newTable leaves out the columns that would be blank throughout.
func newTable(title string, rows []*Row, columns []column) *table.Table {
	t := &table.Table{View: "diff", Title: title}
	used := slices.DeleteFunc(columns, func(c column) bool {
		return !slices.ContainsFunc(rows, func(r *Row) bool { return c.cell(r).Valid })
	})
	for _, c := range used {
		if c.kind == table.Count && slices.ContainsFunc(rows, func(r *Row) bool { return r.Calls.divided }) {
			c.kind = table.Number
		}
		t.Columns = append(t.Columns, table.Column{Name: c.name, Kind: c.kind})
	}
	for _, row := range rows {
		t.Add(lists.Map(used, func(c column) table.Cell { return c.cell(row) })...)
	}
	return t
}

func (c *Comparison) rowTable(title, noun string, all []*Row, layout Layout) *table.Table {
	if len(c.Benchmarks) > 0 { // each has its own row for a function or owner
		noun = "row"
	}
	rows := layout.pick(all)
	t := newTable(title, rows, columns())
	changed := countChanged(all) - countChanged(rows)
	if changed > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("-top hides %s that changed.", table.Plural(changed, noun)))
	}
	if same := len(all) - len(rows) - changed; same > 0 {
		what := "no change beyond noise"
		if all[0].Self == nil {
			what = "the same calls"
		} else if all[0].hasTooFewRuns() {
			what = "the same calls, and too few runs to judge time"
		}
		if len(rows) > 0 {
			noun = "other " + noun
		}
		t.Notes = append(t.Notes, fmt.Sprintf("%s with %s; -all shows every row.", table.Plural(same, noun), what))
	}
	return t
}

func countChanged(rows []*Row) int {
	return len(lists.Where(rows, func(r *Row) bool { return r.Status != Same }))
}

func (l Layout) pick(all []*Row) []*Row {
	rows := slices.Clone(all)
	size := func(r *Row) float64 {
		return math.Abs(map[string]*Change{"self": r.Self, "total": r.Total, "calls": r.Calls, "cpu": r.CPU, "wait": r.Wait, "allocs": r.SelfAllocs, "bytes": r.SelfBytes}[l.Sort].delta())
	}
	if l.Sort != "" {
		slices.SortFunc(rows, func(a, b *Row) int {
			return cmp.Or(cmp.Compare(size(b), size(a)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Project, b.Project), cmp.Compare(a.Author, b.Author))
		})
	}
	switch {
	case l.Top > 0:
		return rows[:min(len(rows), l.Top)]
	case l.All:
		return rows
	}
	// What cannot be judged is not known to be noise, so a difference of a hundredth of the run is shown.
	unjudged := 0
	return slices.DeleteFunc(rows, func(r *Row) bool {
		if r.Status == Same && r.hasTooFewRuns() && math.Abs(r.Self.delta()) > max(r.Self.floor, r.elapsed/100) {
			unjudged++
			return unjudged > unjudgedRows
		}
		return r.Status == Same
	})
}
