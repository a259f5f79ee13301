package parquet

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/rows"
)

// maxDictionary makes values that seldom repeat, as some messages do, be stored as they are.
const maxDictionary = 1 << 20

// The keys of a file's metadata.
const (
	originKey   = "instrument.origin"
	warningsKey = "instrument.warnings"
)

// newWriter does without SkipPageBounds. That would save a tenth of the time, but it
// leaves empty bounds in the page index, by which Spark then finds no row.
func newWriter(w io.Writer, schema *parquet.Schema, warnings string) *parquet.GenericWriter[any] {
	return parquet.NewGenericWriter[any](w, schema, parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}),
		parquet.DictionaryMaxBytes(maxDictionary), parquet.DataPageStatistics(false), parquet.KeyValueMetadata(warningsKey, warnings))
}

// A layout says which columns a file has, and which of them may be null.
type layout struct {
	columns  []rows.Column
	nullable [rows.ColumnCount]bool
}

// newLayout has as few nullable columns as those processes allow, since one takes twice the time to write.
func newLayout(processes []model.Process) (l layout) {
	for column := range rows.ColumnCount {
		l.columns = append(l.columns, column)
		l.nullable[column] = slices.ContainsFunc(processes, func(p model.Process) bool { return !column.IsKnownOf(&p) })
	}
	lacksStart := slices.ContainsFunc(processes, func(p model.Process) bool { return p.Start.IsZero() })
	l.nullable[rows.ParentID], l.nullable[rows.TransactionID], l.nullable[rows.WallStart] = true, true, lacksStart
	l.nullable[rows.WaitedAt], l.nullable[rows.WokenAt] = true, true
	return l
}

// folderLayout is the same for every log, so that a folder reads as one table. The host is
// in the path alone, because pyarrow and BigQuery refuse a column that is also a partition key.
func folderLayout() layout {
	l := newLayout([]model.Process{{}}) // of which nothing is known
	l.columns = slices.Delete(l.columns, int(rows.Host), int(rows.Host)+1)
	return l
}

func (l layout) schema() *parquet.Schema {
	table := orderedGroup{parquet.Group{}, l.columns}
	for _, column := range l.columns {
		node := nodeOf(column)
		if l.nullable[column] {
			node = parquet.Optional(node)
		}
		table.Group[column.String()] = node
	}
	return parquet.NewSchema("calls", table)
}

// nodeOf avoids what Spark cannot read as it is meant: unsigned numbers, and time stamps in nanoseconds.
func nodeOf(column rows.Column) parquet.Node {
	switch state, isState := column.State(); {
	case isText(column):
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	case column == rows.Goroutine, column == rows.LongestWait, isState && model.State(state) != model.Running: // a few take turns; most waits are 0
		return parquet.Encoded(parquet.Int(64), &parquet.RLEDictionary)
	case column == rows.Partial:
		return parquet.Leaf(parquet.BooleanType)
	case column == rows.WallStart:
		return parquet.Encoded(parquet.Timestamp(parquet.Microsecond), &parquet.DeltaBinaryPacked)
	}
	return parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked)
}

func isText(column rows.Column) bool {
	return slices.Contains([]rows.Column{rows.Kind, rows.Project, rows.Author, rows.Name, rows.Message, rows.Outcome, rows.Host, rows.Run, rows.WaitedAt, rows.WokenAt}, column)
}

// An orderedGroup has its fields in the order of the columns, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	columns []rows.Column
}

func (g orderedGroup) Fields() []parquet.Field {
	sorted, fields := g.Group.Fields(), make([]parquet.Field, len(g.columns))
	for i, column := range g.columns {
		fields[i] = sorted[slices.IndexFunc(sorted, func(f parquet.Field) bool { return f.Name() == column.String() })]
	}
	return fields
}
