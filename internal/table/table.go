// Package table is what views produce and renderers consume: titled tables of
// typed cells. A renderer that handles every Kind can show any view.
//
// All text is raw, as the traced program or the user wrote it. Escaping it is
// the renderer's job.
package table

// A Document is a whole report.
type Document struct {
	Lead     string // sentences that answer the first question, before all else
	Title    string
	Facts    []Fact   // about the whole: the program, its elapsed time, and so on
	Warnings []string // sentences that say what is lost or doubtful
	Notes    []string // sentences that say what was filtered or compensated
	Sections []Section
	Verdicts []Verdict // what the gates found, if there were any
}

// An Outcome is how a gate ended.
type Outcome uint8

// The outcomes, from best to worst.
const (
	Passed Outcome = iota
	Undecided
	Failed
)

// A Verdict is one finding of a gate.
type Verdict struct {
	Outcome Outcome
	Text    string // the gates that passed, why one cannot be judged, or what failed
}

// String returns the verdict as a line for a log.
func (v Verdict) String() string {
	switch v.Outcome {
	case Passed:
		return "PASS " + v.Text
	case Failed:
		return "FAIL " + v.Text
	case Undecided: // its text says so
	}
	return v.Text
}

// A Fact is one labelled value.
type Fact struct {
	Label string
	Kind  Kind
	Value Cell
}

// A Section holds the tables about one goroutine, a group of them, or the totals.
type Section struct {
	Name      string // short, as for a sheet: "g7", or "Totals"
	Title     string // may be empty
	Goroutine bool   // it is about goroutines, not the totals
	Tables    []*Table
}

// A Table is one view's rows.
type Table struct {
	View    string // the view that made it, which may make several
	Title   string
	Columns []Column
	Notes   []string // sentences to show below it, even if it has no rows
	// Answer, if set, answers the view's question. A page shows it above the view; other formats do if it is among the Notes.
	Answer string
	// Prose says that the cells are sentences. Text then gives each row a paragraph, in which a Name is never wrapped.
	Prose bool

	rows     []Row
	count    int
	generate func(int) Row
}

// A Column says how to show its cells.
type Column struct {
	Name string
	Kind Kind
}

// Kind is the type of a column's cells.
type Kind uint8

// The kinds, each with the field of Cell that holds its value.
const (
	Text     Kind = iota // Text
	Name                 // Text, and perhaps Short; indented by Row.Indent
	Count                // Int
	ID                   // Int, shown without separators
	Duration             // Int, in nanoseconds
	Time                 // Int, in nanoseconds since the first process began
	Share                // Float, where 1 is 100%
	Bar                  // Float from 0 to 1, drawn as a bar
	Change               // Float, where 0.1 is +10%
	Number               // Float
	Bytes                // Int
)

// Numeric reports whether cells of this kind hold a number.
func (k Kind) Numeric() bool { return k >= Count }

// A Row has one cell for each column.
type Row struct {
	Cells  []Cell
	Indent int // levels, for the Name column; may be far more than fits a page
}

// A Cell is one value. The zero Cell is blank, which is not the same as 0.
type Cell struct {
	Text  string
	Short string // for a Name, an unambiguous shorter spelling, if there is one
	Int   int64
	Float float64
	Valid bool
	Noise bool // of a Change: it may be chance, so it is not to be coloured
}

// String returns a cell of kind Text or Name.
func String(s string) Cell { return Cell{Text: s, Valid: s != ""} }

// Int returns a cell of kind Count, ID, Duration, Time or Bytes.
func Int(n int64) Cell { return Cell{Int: n, Valid: true} }

// Float returns a cell of kind Share, Bar, Change or Number.
func Float(x float64) Cell { return Cell{Float: x, Valid: true} }

// Ratio returns part/whole, or a blank if whole is 0.
func Ratio(part, whole int64) Cell {
	if whole == 0 {
		return Cell{}
	}
	return Float(float64(part) / float64(whole))
}

// Add appends a row that is not indented.
func (t *Table) Add(cells ...Cell) { t.AddRow(Row{Cells: cells}) }

// AddRow appends a row.
func (t *Table) AddRow(row Row) { t.rows = append(t.rows, row) }

// Generate gives t, before any added rows, count rows that are made on demand,
// so that millions of them need not be held as cells.
func (t *Table) Generate(count int, row func(i int) Row) { t.count, t.generate = count, row }

// Len returns the number of rows.
func (t *Table) Len() int { return t.count + len(t.rows) }

// Row returns row i, which the caller must not change.
func (t *Table) Row(i int) Row {
	if i < t.count {
		return t.generate(i)
	}
	return t.rows[i-t.count]
}
