package analyze

import (
	"context"
	"slices"

	"github.com/instrument/instrument/analyze/table"
)

// Overview is for a format that has room for every view. From one pass it
// returns the report, without Goroutines, and a document with a section of
// totals, named for its view, for each that the options name or that has rows.
func (a *Analysis) Overview(ctx context.Context, detail Detail) (*Report, *table.Document, error) {
	asked := a.options.Views
	wide := *a
	wide.options.Views = slices.DeleteFunc(ViewNames(), func(name string) bool {
		return name == "calls" || !slices.Contains(asked, name) &&
			(name == "transactions" && len(a.options.Roots) == 0 || name == "system" && !a.hasSystem)
	})
	p := &page{Analysis: &wide, layout: Layout{Fold: true, TotalsOnly: true}, capped: !a.options.All}
	for _, v := range wide.options.views() {
		detail |= v.detail
	}
	plan, err := p.plan(ctx, detail)
	if err != nil {
		return nil, nil, err
	}
	if p.report, p.lanes, err = wide.summarize(ctx, detail, plan); err != nil {
		return nil, nil, err
	}
	doc := &table.Document{Title: p.title(), Facts: p.facts(plan), Warnings: p.report.Warnings, Notes: slices.Concat(p.report.Notes, p.modeNotes())}
	for _, v := range wide.options.views() {
		if v.totals == nil {
			continue
		}
		tables := v.claim(v.totals(p))
		if slices.Contains(asked, v.name) || slices.ContainsFunc(tables, func(t *table.Table) bool { return t.Len() > 0 }) {
			doc.Sections = append(doc.Sections, table.Section{Name: v.name, Tables: tables})
		}
	}
	return p.report, doc, nil
}
