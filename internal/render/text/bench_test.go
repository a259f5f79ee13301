package text

import (
	"io"
	"strconv"
	"testing"

	"github.com/instrument/instrument/internal/table"
)

// BenchmarkLongTable writes what the calls view gives under -all.
func BenchmarkLongTable(b *testing.B) {
	const rows = 100_000
	long := &table.Table{Columns: []table.Column{
		{Name: "time", Kind: table.Time}, {Name: "duration", Kind: table.Duration}, {Name: "owner"}, {Name: "name", Kind: table.Name},
	}}
	long.Generate(rows, func(i int) table.Row {
		return table.Row{Indent: i % 7, Cells: []table.Cell{
			table.Int(int64(i) * 1234), table.Int(int64(i % 5000)), table.String("chart (ann)"), table.String("example.com/app/chart.draw" + strconv.Itoa(i%50)),
		}}
	})
	for name, style := range map[string]Style{"aligned": {}, "unaligned": {Unaligned: true}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, documentOf(long), style); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
