package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/stuck"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/table"
)

func needHangs(_ *presenter, sel *calls.Selection) summary.Part { return stuck.New(sel) }

// hangTables words the first causes of stuck goroutines, or all if most is 0. Each is a title and some sentences.
func (p *presenter) hangTables(most int) (tables []*table.Table) {
	for _, hang := range model.First(most, p.report.Hangs) {
		tables = append(tables, &table.Table{Title: p.processPrefix(p.Sources[hang.Process]) + hang.Headline, Notes: slices.Clone(hang.Evidence)})
	}
	if rest := len(p.report.Hangs) - len(tables); rest > 0 {
		last := tables[len(tables)-1]
		last.Notes = append(last.Notes, fmt.Sprintf("%s of stuck goroutines left out; -all shows every one.", table.Plural(rest, "more cause")))
	}
	return tables
}
