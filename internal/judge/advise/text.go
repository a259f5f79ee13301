package advise

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

// WriteText writes the advice for a terminal, on which none of its characters can act.
func (r *Result) WriteText(w io.Writer) error {
	var out strings.Builder
	for _, warning := range r.LogWarnings {
		fmt.Fprintf(&out, "Warning: %s\n", text.Escape(warning))
	}
	if len(r.LogWarnings) > 0 {
		out.WriteString("\n")
	}
	paragraph := func(label, content string) {
		for line := range strings.Lines(strings.TrimSpace(content)) {
			fmt.Fprintf(&out, "%-15s%s\n", label, text.Escape(strings.TrimSuffix(line, "\n")))
			label = ""
		}
	}
	for _, a := range r.Advice {
		paragraph(fmt.Sprintf("%3.0f  %s", a.Index, a.Class), a.Description)
		paragraph("     Cause", views.CauseText(a.Cause))
		paragraph("     Source", a.Source)
		paragraph("     Evidence", a.Explanation)
		paragraph("     Also", views.SymptomsText(a.Symptoms))
		paragraph("     Improve", a.Improvement)
		paragraph("     Measure", a.Measurement)
		out.WriteString("\n")
	}
	for _, line := range append([]string{r.Summary()}, r.skipNotes()...) {
		fmt.Fprintln(&out, text.Escape(line))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Section returns the advice as a table, with a row for each piece.
func (r *Result) Section() table.Section {
	t := &table.Table{
		View: "advice", Title: "Advice",
		Columns: []table.Column{
			{Name: "Index", Kind: table.Count}, {Name: "Class"}, {Name: "Description"},
			{Name: "Cause"}, {Name: "Source"}, {Name: "Evidence"}, {Name: "Also"}, {Name: "Improve"}, {Name: "Measure"},
		},
		Notes: slices.Concat([]string{r.Summary()}, r.skipNotes(), r.Errors),
	}
	if len(r.Findings()) == 0 {
		t.Answer = r.Verdict()
	}
	for _, a := range r.Advice {
		texts := []string{a.Class, a.Description, views.CauseText(a.Cause), a.Source, a.Explanation, views.SymptomsText(a.Symptoms), a.Improvement, a.Measurement}
		t.Add(append([]table.Cell{table.Int(int64(math.Round(a.Index)))}, lists.Map(texts, table.String)...)...)
	}
	return table.Section{Name: "Advice", Tables: []*table.Table{t}}
}
