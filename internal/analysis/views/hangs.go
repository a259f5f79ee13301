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

// summaryHangs is how many causes of stuck goroutines the summary tells of.
const summaryHangs = 3

func needHangs(_ *presenter, sel *calls.Selection) summary.Part { return stuck.New(sel) }

// hangTables words the first causes of stuck goroutines, or all if most is 0. Each is a title and some sentences.
func (p *presenter) hangTables(most int, hint string) (tables []*table.Table) {
	for _, hang := range model.First(most, p.report.Hangs) {
		tables = append(tables, &table.Table{Title: p.processPrefix(p.Sources[hang.Process]) + hang.Headline, Notes: slices.Clone(hang.Evidence)})
	}
	if rest := len(p.report.Hangs) - len(tables); rest > 0 {
		last := tables[len(tables)-1]
		last.Notes = append(last.Notes, fmt.Sprintf("%s of stuck goroutines left out; %s shows every one.", table.Plural(rest, "more cause"), hint))
	}
	return tables
}

// leadWithHangs puts the causes of stuck goroutines before the summary's tables, unless the open view has them.
func leadWithHangs(tables func(*presenter) []*table.Table) func(*presenter) []*table.Table {
	return func(p *presenter) []*table.Table {
		if slices.Contains(p.options.Views, openView().name) {
			return tables(p)
		}
		return append(p.hangTables(summaryHangs, "-view open -all"), tables(p)...)
	}
}
