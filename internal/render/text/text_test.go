package text

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/instrument/instrument/internal/table"
)

func render(t interface{ Fatal(...any) }, doc *table.Document, style Style) string {
	var out strings.Builder
	if err := Write(&out, doc, style); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func documentOf(tables ...*table.Table) *table.Document {
	return &table.Document{Sections: []table.Section{{Tables: tables}}}
}

func sample(names ...string) *table.Table {
	t := &table.Table{Columns: []table.Column{{Name: "calls", Kind: table.Count}, {Name: "name", Kind: table.Name}, {Name: "total", Kind: table.Duration}}}
	for i, name := range names {
		t.AddRow(table.Row{Indent: i, Cells: []table.Cell{table.Int(int64(i) * 600), table.String(name), table.Int(int64(i) * 1500)}})
	}
	return t
}

func TestLayout(t *testing.T) {
	doc := documentOf(sample("main", "表示", "f"))
	for style, want := range map[Style]string{
		{}:                "  calls  name     total\n      0  main       0ns\n    600    表示  1.50µs\n  1,200      f   3.00µs\n",
		{Unaligned: true}: "      calls  name      total\n          0  main        0ns\n          600  表示     1.50µs\n          1,200  f     3.00µs\n",
	} {
		if got := render(t, doc, style); got != want {
			t.Errorf("%+v: got\n%swant\n%s", style, got, want)
		}
	}
}

func TestALongCellSticksOutWhole(t *testing.T) {
	long := strings.Repeat("x", maxColumnWidth+1)
	got := render(t, documentOf(sample("main", long, "a  b")), Style{})
	want := "  calls  name       total\n      0  main         0ns\n    600    " + long + "  1.50µs\n  1,200      a  b  3.00µs\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestNothingActsOnATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		evil := "\x1b[2J\a\r\n\x9b\u009b\u202e\u2028\x7f" + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		rows := sample(evil)
		rows.Title, rows.Notes, rows.Columns[0].Name = evil, []string{evil}, evil
		doc := &table.Document{
			Title: evil, Warnings: []string{evil}, Notes: []string{evil}, Facts: []table.Fact{{Label: evil, Value: table.String(evil)}},
			Sections: []table.Section{{Title: evil, Tables: []*table.Table{rows}}},
		}
		got := render(t, doc, Style{Unaligned: rapid.Bool().Draw(t, "unaligned")})
		if strings.ContainsAny(got, "\x1b\a\r\u009b\u202e\u2028\x7f") || strings.ToValidUTF8(got, "") != got || !strings.Contains(got, `\x1b[2J\a\r\n\x9b\u009b\u202e`) {
			t.Fatalf("%q", got)
		}
	})
}

func TestColorOnlyWhenAsked(t *testing.T) {
	doc := &table.Document{Title: "app", Warnings: []string{"Cut."}}
	if got, want := render(t, doc, Style{Color: true}), "\x1b[1mapp\x1b[0m\n\x1b[33mwarning: Cut.\x1b[0m\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
