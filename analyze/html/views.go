package html

import (
	"context"
	"slices"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/table"
)

// overview returns the report, and a document with a section, named for its
// view, for each view that the options name or that has rows. It leaves out
// calls and functions, which the script draws.
func overview(ctx context.Context, a *analyze.Analysis) (*analyze.Report, *table.Document, error) {
	options := a.Options()
	asked := options.Views
	options.Views = slices.DeleteFunc(analyze.ViewNames(), func(view string) bool {
		switch view {
		case "transactions":
			return len(options.Roots) == 0
		case "system": // it costs a tally for each goroutine
			return !slices.Contains(asked, view) && !slices.ContainsFunc(a.Sites(), func(s *analyze.Site) bool { return s.System })
		}
		return view == "calls" || view == "functions"
	})
	wide, err := a.With(options)
	if err != nil {
		return nil, nil, err
	}
	report, doc, err := wide.ReportAndDocument(ctx, analyze.Paths, analyze.Layout{Fold: true, TotalsOnly: true})
	if err != nil {
		return nil, nil, err
	}
	byView := map[string][]*table.Table{}
	for _, section := range doc.Sections {
		for _, t := range section.Tables {
			byView[t.View] = append(byView[t.View], t)
		}
	}
	doc.Sections = nil
	for _, view := range options.Views {
		if slices.Contains(asked, view) || slices.ContainsFunc(byView[view], func(t *table.Table) bool { return t.Len() > 0 }) {
			doc.Sections = append(doc.Sections, table.Section{Name: view, Tables: byView[view]})
		}
	}
	return report, doc, nil
}
