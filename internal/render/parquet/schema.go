package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/rows"
)

// maxDictionary makes values that seldom repeat, as some messages do, be stored as they are.
const maxDictionary = 1 << 20

// layoutOf says how the rows of some logs are stored. SkipPageBounds would save a tenth of the
// time, but it leaves empty bounds in the page index, by which Spark then finds no row.
func layoutOf(in *calls.Input) []parquet.WriterOption {
	return []parquet.WriterOption{
		schemaOf(in), parquet.Compression(&zstd.Codec{Level: zstd.SpeedFastest}),
		parquet.DictionaryMaxBytes(maxDictionary), parquet.DataPageStatistics(false),
	}
}

// schemaOf gives every file the same columns and types, so that a folder of them reads as one table.
func schemaOf(in *calls.Input) *parquet.Schema {
	table, nullable := orderedGroup{parquet.Group{}}, nullableColumns(in)
	for column := range rows.ColumnCount {
		node := nodeOf(column)
		if nullable[column] {
			node = parquet.Optional(node)
		}
		table.Group[column.String()] = node
	}
	return parquet.NewSchema("calls", table)
}

// nullableColumns are as few as these logs allow, since one takes twice the time to write.
func nullableColumns(in *calls.Input) (nullable [rows.ColumnCount]bool) {
	nullable[rows.ParentID], nullable[rows.TransactionID] = true, true
	nullable[rows.WallStart] = slices.ContainsFunc(in.Processes, func(p model.Process) bool { return p.Start.IsZero() })
	lacksHooks := slices.ContainsFunc(in.Processes, func(p model.Process) bool { return !p.Hooked })
	for column := rows.FirstState; column < rows.ColumnCount; column++ {
		nullable[column] = lacksHooks
	}
	return nullable
}

// nodeOf avoids what Spark cannot read as it is meant: unsigned numbers, and time stamps in nanoseconds.
func nodeOf(column rows.Column) parquet.Node {
	switch {
	case isText(column):
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	case column == rows.Goroutine, column > rows.FirstState && column < rows.SelfAllocs: // a few take turns; most waits are 0
		return parquet.Encoded(parquet.Int(64), &parquet.RLEDictionary)
	case column == rows.Partial:
		return parquet.Leaf(parquet.BooleanType)
	case column == rows.WallStart:
		return parquet.Encoded(parquet.Timestamp(parquet.Microsecond), &parquet.DeltaBinaryPacked)
	}
	return parquet.Encoded(parquet.Int(64), &parquet.DeltaBinaryPacked)
}

func isText(column rows.Column) bool {
	return slices.Contains([]rows.Column{rows.Kind, rows.Project, rows.Author, rows.Name, rows.Message, rows.Outcome, rows.Host, rows.Run}, column)
}

// An orderedGroup has its fields in the order of the columns, where a Group sorts them by name.
type orderedGroup struct{ parquet.Group }

func (g orderedGroup) Fields() []parquet.Field {
	sorted, fields := g.Group.Fields(), make([]parquet.Field, rows.ColumnCount)
	for column := range rows.ColumnCount {
		fields[column] = sorted[slices.IndexFunc(sorted, func(f parquet.Field) bool { return f.Name() == column.String() })]
	}
	return fields
}
