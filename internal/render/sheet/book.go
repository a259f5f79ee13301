package sheet

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

const (
	maxNameLength = 31
	overviewName  = "Overview"
	overviewWidth = 100
)

// A book gives each table that has rows a sheet, and lists them in an overview.
type book struct {
	doc   *table.Document
	most  limits
	taken map[string]bool // names, in lower case

	tables             []sheet
	totals, goroutines [][]cell // the overview's rows about them
	remarks            []string // of tables that have no rows
	dropped, cutCells  int
	cutSheets          int
}

func newBook(doc *table.Document, most limits) *book {
	// Excel keeps "history" for itself.
	b := &book{doc: doc, most: most, taken: map[string]bool{strings.ToLower(overviewName): true, "history": true}}
	for i := range doc.Sections {
		for _, t := range doc.Sections[i].Tables {
			b.add(&doc.Sections[i], t)
		}
	}
	return b
}

func (b *book) add(section *table.Section, t *table.Table) {
	switch {
	case t.Len() == 0:
		for _, note := range t.Notes {
			b.remarks = append(b.remarks, t.Title+": "+note)
		}
		return
	case len(b.tables)+1 == b.most.sheets:
		b.dropped++
		return
	}
	about, notes, name, index := t.Title, t.Notes, shortTitle(t), &b.totals
	if section.Title != "" {
		about = section.Title + ": " + t.Title
	}
	if section.Goroutine {
		name, index = section.Name+" "+name, &b.goroutines
	}
	rows := min(t.Len(), b.most.rows-1)
	if rows < t.Len() {
		notes = append(slices.Clip(notes), fmt.Sprintf("Only the first %s of %s rows fit.", table.FormatCount(int64(rows)), table.FormatCount(int64(t.Len()))))
	}
	// The calls view has notes only when it is cut short.
	if rows < t.Len() || t.View == views.Calls && len(t.Notes) > 0 {
		b.cutSheets++
	}
	g := newGrid(t, rows)
	s := sheet{name: b.uniqueName(name), widths: g.widths, rows: rows + 1, row: g.row}
	b.tables, b.cutCells = append(b.tables, s), b.cutCells+g.cut
	count := cell{style: style{format: formatOf(table.Count, 0)}, number: float64(rows)}
	*index = append(*index, []cell{{text: s.name, link: true}, sentence(about), count})
	for _, note := range notes {
		c := sentence(note)
		c.indent = 1
		*index = append(*index, []cell{{}, c})
	}
}

// shortTitle names a table within what a sheet's name can hold.
func shortTitle(t *table.Table) string {
	for prefix, name := range map[string]string{
		"system calls, by": "system calls by caller", "bands of": "transaction bands", "what the slowest": "slowest against median",
	} {
		if strings.HasPrefix(t.Title, prefix) {
			return name
		}
	}
	title, _, _ := strings.Cut(t.Title, ":")
	if title, _, _ = strings.Cut(title, ","); strings.HasPrefix(title, "by ") {
		title = t.View + " " + title
	}
	if title != "" && len(title) <= maxNameLength {
		return title
	}
	return cmp.Or(t.View, "table")
}

func (b *book) uniqueName(wanted string) string {
	wanted = strings.Map(func(r rune) rune {
		if strings.ContainsRune(":\\/?*[]'\t\n", r) {
			return '_'
		}
		return r
	}, text.EscapeCell(wanted))
	name, _ := cutText(wanted, maxNameLength)
	for n := 2; b.taken[strings.ToLower(name)]; n++ {
		suffix := fmt.Sprint(" ", n)
		name, _ = cutText(wanted, maxNameLength-len(suffix))
		name += suffix
	}
	b.taken[strings.ToLower(name)] = true
	return name
}

func sentence(text string) cell {
	c, _ := textCell(text)
	c.wrap = true
	return c
}

func (b *book) sheets() []sheet { return append([]sheet{b.overview()}, b.tables...) }

func (b *book) overview() sheet {
	heading := style{header: true, bold: true}
	title, _ := textCell(b.doc.Title)
	rows := [][]cell{{{style: heading, text: "instrument report"}, {style: heading, text: title.text}, {style: heading}}}
	for _, fact := range b.doc.Facts {
		value, _ := valueCell(fact.Kind, fact.Value, 3)
		value.left = true
		rows = append(rows, []cell{{text: withUnit(fact.Label, fact.Kind)}, value})
	}
	say := func(label string, sentences ...string) {
		for _, text := range sentences {
			rows = append(rows, []cell{{style: style{bold: label != "note"}, text: label}, sentence(text)})
		}
	}
	say("warning", b.doc.Warnings...)
	if b.cutSheets > 0 {
		say("left out", fmt.Sprintf("Rows are left out of %d of the sheets; the list below says how many. The totals include them.", b.cutSheets))
	}
	if b.dropped > 0 {
		say("left out", fmt.Sprintf("The last %d tables are left out: a workbook holds %d sheets.", b.dropped, b.most.sheets))
	}
	if b.cutCells > 0 {
		say("left out", fmt.Sprintf("The text in %d of the cells is cut at %d characters, and ends in %s.", b.cutCells, maxCellLength, ellipsis))
	}
	say("note", append(slices.Clip(b.doc.Notes), b.remarks...)...)
	if len(b.tables) > 0 {
		rows = append(rows, nil, []cell{{style: heading, text: "sheet"}, {style: heading, text: "contents"}, {style: style{header: true, bold: true, right: true}, text: "rows"}})
		rows = slices.Concat(rows, b.totals, b.goroutines)
	}
	widths := []int{0, overviewWidth, len("1,048,576") + padding}
	for _, row := range rows {
		if len(row) > 0 {
			widths[0] = max(widths[0], textWidth(row[0].text)+padding)
		}
	}
	return sheet{name: overviewName, widths: widths, rows: len(rows), row: func(i int) []cell { return rows[i] }}
}
