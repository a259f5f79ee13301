package advise

import (
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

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
