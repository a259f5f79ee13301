package main

import (
	"context"
	"io"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/advise"
	"github.com/instrument/instrument/analyze/html"
	"github.com/instrument/instrument/analyze/table"
)

// writeHTML writes a report's page, with a tab of advice.
func writeHTML(ctx context.Context, w io.Writer, a *analyze.Analysis) error {
	options := a.Options()
	advice := table.Section{Name: "Advice", Tables: []*table.Table{{
		Notes: []string{"Advice is about whole runs, and would name what the filters hide. For it, leave them out or use instrument advise."},
	}}}
	if len(options.Flags()) == 0 {
		result, err := advise.Run(ctx, a.Logs(), advise.Options{Sources: advise.BuiltIn(), Progress: options.Progress})
		if err != nil {
			return err
		}
		advice = result.Section()
	}
	return html.Write(ctx, w, a, html.Options{Tabs: []table.Section{advice}})
}
