package views

import (
	"fmt"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// findingsTables are what a document opens with, if rules were run for it.
func findingsTables(r *model.Report) []*table.Table {
	t := &table.Table{View: Summary, Title: "findings", Prose: true, Columns: []table.Column{
		{Name: "finding"}, {Name: "at", Kind: table.Name}, {Name: "source", Kind: table.Name},
		{Name: "evidence"}, {Name: "also"}, {Name: "improve"}, {Name: "closer", Kind: table.Name},
	}}
	for _, f := range r.Findings {
		t.Add(table.String(f.Description), table.String(CauseText(f.Cause)), table.String(f.Source),
			table.String(f.Explanation), table.String(SymptomsText(f.Symptoms)), table.String(f.Improvement), table.String(f.Measurement))
	}
	if r.FindingsNote != "" {
		t.Notes = []string{r.FindingsNote}
	} else if t.Len() == 0 {
		return nil
	}
	return []*table.Table{t}
}

// CauseText spells a place with its whole path, so that a dependency's file can be found. It is empty for no place.
func CauseText(at model.Place) string {
	if at.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", at.File, at.Line)
}

// SymptomsText makes sentences of descriptions.
func SymptomsText(symptoms []string) string {
	return strings.Join(lists.Map(symptoms, func(symptom string) string { return strings.TrimSuffix(symptom, ".") + "." }), " ")
}
