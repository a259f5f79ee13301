package parquet

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/parquet-go/parquet-go"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/rows"
	"github.com/instrument/instrument/internal/read/trace"
)

// A batch is full with so many rows, or so much text.
const (
	batchRows = 1 << 13
	batchText = 4 << 20
)

// null stands for no value in a column of numbers.
const null = math.MinInt64

// A batch holds rows column by column, as they are written.
type batch struct {
	*sharedText
	count, textSize int
	// numbers has, for a column of text, an index into its sharedText.
	numbers  [rows.ColumnCount][batchRows + cacheLineWords]int64
	messages [batchRows]string
}

// cacheLineWords pads the columns, or all of a row's numbers would compete for one set of the cache.
const cacheLineWords = 8

// sharedText holds the values that many rows have.
type sharedText struct {
	*calls.Input
	layout
	values [rows.ColumnCount][]parquet.Value
	// firstPlace is, by process, the index of its backtrace 0 among the values of WaitedAt and WokenAt.
	firstPlace []int64
}

// The columns Kind and Outcome have a value for messages before all others.
const forMessages = 0

func newSharedText(in *calls.Input, l layout) *sharedText {
	s := &sharedText{Input: in, layout: l}
	add := func(column rows.Column, text string) {
		s.values[column] = append(s.values[column], textValue(validText(text)))
	}
	add(rows.Kind, (&rows.Facts{IsMessage: true}).Kind(nil))
	for _, site := range in.Sites {
		add(rows.Kind, new(rows.Facts).Kind(site))
		add(rows.Project, site.Project)
		add(rows.Author, site.Author)
		add(rows.Name, site.Name)
	}
	add(rows.Outcome, "")
	for outcome := range model.Cut + 1 {
		add(rows.Outcome, outcome.String())
	}
	for _, source := range in.Sources {
		add(rows.Host, source.Host)
		add(rows.Run, rows.RunOf(source))
		s.addPlaces(source)
	}
	return s
}

func (s *sharedText) addPlaces(source *calls.Source) {
	s.firstPlace = append(s.firstPlace, int64(len(s.values[rows.WaitedAt])))
	for _, column := range []rows.Column{rows.WaitedAt, rows.WokenAt} {
		for id := range max(1, len(source.Backtraces)) {
			value := parquet.NullValue()
			if name := source.PlaceName(trace.BacktraceID(id)); name != "" {
				value = textValue(validText(name)).Level(0, 1, slices.Index(s.columns, column))
			}
			s.values[column] = append(s.values[column], value)
		}
	}
}

// validText is needed because DuckDB refuses a whole file for one byte that is not UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

// textValue makes no copy: the writer only reads it.
func textValue(text string) parquet.Value {
	return parquet.ByteArrayValue(unsafe.Slice(unsafe.StringData(text), len(text)))
}

func (b *batch) isFull() bool { return b.count == batchRows || b.textSize >= batchText }

func (b *batch) add(r *rows.Row) {
	at, process := b.count, &b.Processes[r.Process]
	set := func(column rows.Column, value int64) { b.numbers[column][at] = value }
	setUnlessZero := func(column rows.Column, value int64) {
		if set(column, value); value == 0 {
			set(column, null)
		}
	}
	set(rows.Kind, 1+int64(r.Site))
	set(rows.Outcome, 1+int64(r.Outcome))
	if r.IsMessage {
		set(rows.Kind, forMessages)
		set(rows.Outcome, forMessages)
	}
	set(rows.PID, int64(process.PID))
	set(rows.Host, int64(r.Process))
	set(rows.Name, int64(r.Site))
	set(rows.Goroutine, int64(r.Goroutine))
	set(rows.Depth, int64(r.Depth))
	set(rows.Start, r.Start)
	set(rows.Duration, r.Duration)
	set(rows.Self, r.Self)
	if set(rows.Partial, 0); r.Partial {
		set(rows.Partial, 1)
	}
	wall := rows.UnixNano(process, r.Start)
	set(rows.Unix, wall)
	setUnlessZero(rows.WallStart, wall/1e3)
	set(rows.CallID, r.ID)
	setUnlessZero(rows.ParentID, r.Parent)
	setUnlessZero(rows.TransactionID, r.Transaction)
	for state, time := range r.States[:model.GC+1] {
		set(rows.FirstState+rows.Column(state), time)
	}
	set(rows.OtherState, r.States[model.Other])
	if set(rows.Descheduled, r.States[model.Descheduled]); !process.ThreadClock {
		set(rows.Descheduled, null)
	}
	set(rows.SelfAllocs, r.SelfAllocs.Objects)
	set(rows.SelfBytes, r.SelfAllocs.Bytes)
	set(rows.Allocs, r.Total.Objects)
	set(rows.Bytes, r.Total.Bytes)
	if set(rows.LongestWait, r.Longest.Length); !process.HasPlaces {
		set(rows.LongestWait, null)
	}
	set(rows.WaitedAt, b.firstPlace[r.Process]+int64(r.Longest.At))
	set(rows.WokenAt, b.firstPlace[r.Process]+int64(r.Longest.Waker))
	for column := rows.FirstState; !process.Hooked && column <= rows.Bytes; column++ {
		set(column, null)
	}
	b.messages[at] = validText(r.Text)
	b.count, b.textSize = at+1, b.textSize+len(r.Text)
}

// write passes a column on, in parts as long as scratch.
func (b *batch) write(to *parquet.ColumnWriter, column rows.Column, scratch []parquet.Value) error {
	// Most columns have one value for long stretches, and then one filling does for all parts.
	numbers := b.numbers[sourceOf(column)][:b.count]
	isConstant := b.count > 0 && slices.Equal(numbers[1:], numbers[:b.count-1]) && (column != rows.Message || b.textSize == 0)
	for from := 0; from < b.count; from += len(scratch) {
		values := scratch[:min(len(scratch), b.count-from)]
		if from == 0 || !isConstant {
			b.fill(column, from, values)
		}
		if _, err := to.WriteRowValues(values); err != nil {
			return err
		}
	}
	return nil
}

// sourceOf returns the column whose numbers stand for those of another.
func sourceOf(column rows.Column) rows.Column {
	switch column {
	case rows.Project, rows.Author:
		return rows.Name
	case rows.Run:
		return rows.Host
	}
	return column
}

// fill sets values to those of a column, from a row on.
func (b *batch) fill(column rows.Column, from int, values []parquet.Value) {
	numbers := b.numbers[sourceOf(column)][from:][:len(values)]
	switch shared := b.values[column]; {
	case column == rows.Message:
		for i := range values {
			values[i] = textValue(b.messages[from+i])
		}
	case isText(column):
		for i, index := range numbers {
			values[i] = shared[index]
		}
	case column == rows.Partial:
		for i, number := range numbers {
			values[i] = parquet.BooleanValue(number != 0)
		}
	case b.nullable[column]:
		place := slices.Index(b.columns, column)
		for i, number := range numbers {
			switch {
			case number == null:
				values[i] = parquet.NullValue()
			case i > 0 && number == numbers[i-1]:
				values[i] = values[i-1]
			default:
				values[i] = parquet.Int64Value(number).Level(0, 1, place)
			}
		}
	default:
		for i, number := range numbers {
			values[i] = parquet.Int64Value(number)
		}
	}
}
