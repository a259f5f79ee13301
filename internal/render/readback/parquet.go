package readback

import (
	"bytes"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go"
)

// Parquet returns a file's rows, by the names of their columns. A null is nil.
func Parquet(t T, data []byte) (records []map[string]any) {
	t.Helper()
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	checkBounds(t, file)
	fields, reader := file.Schema().Fields(), parquet.NewReader(file)
	for row := make([]parquet.Row, 1); ; {
		n, err := reader.ReadRows(row)
		if n == 0 && errors.Is(err, io.EOF) {
			return records
		} else if n == 0 {
			check(t, err)
		}
		record := map[string]any{}
		for i, value := range row[0] {
			switch name := fields[i].Name(); {
			case value.IsNull():
				record[name] = nil
			case value.Kind() == parquet.Int64:
				record[name] = value.Int64()
			default:
				record[name] = value.String()
			}
		}
		records = append(records, record)
	}
}

// checkBounds holds each value to its page's bounds in the index, by which Spark passes over pages.
func checkBounds(t T, file *parquet.File) {
	t.Helper()
	for _, group := range file.RowGroups() {
		for _, chunk := range group.ColumnChunks() {
			index, err := chunk.ColumnIndex()
			check(t, err)
			pages := chunk.Pages()
			for i := range index.NumPages() {
				page, err := pages.ReadPage()
				check(t, err)
				least, most, ok := page.Bounds()
				if ok && (chunk.Type().Compare(least, index.MinValue(i)) < 0 || chunk.Type().Compare(most, index.MaxValue(i)) > 0) {
					t.Fatalf("column %d has %v to %v in a page whose bounds are %v to %v", chunk.Column(), least, most, index.MinValue(i), index.MaxValue(i))
				}
			}
			check(t, pages.Close())
		}
	}
}
