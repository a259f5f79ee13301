package main

import (
	"context"
	"io"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/advise"
	"github.com/instrument/instrument/analyze/html"
	"github.com/instrument/instrument/analyze/table"
)

// adviceTab is the name that advise.Result gives its section.
const adviceTab = "Advice"

// writeHTML writes a report's page, with a tab of advice.
func writeHTML(ctx context.Context, w io.Writer, a *analyze.Analysis) error {
	advice := func(ctx context.Context) ([]table.Section, error) {
		options := a.Options()
		if len(options.Flags()) > 0 {
			const note = "Advice is about whole runs, and would name what the filters hide. For it, leave them out or use instrument advise."
			return []table.Section{{Name: adviceTab, Tables: []*table.Table{{Notes: []string{note}}}}}, nil
		}
		result, err := advise.Run(ctx, a.Logs(), advise.Options{Sources: advise.BuiltIn(), Progress: options.Progress})
		if err != nil {
			return nil, err
		}
		return []table.Section{result.Section()}, nil
	}
	return html.Write(ctx, w, a, html.Options{MoreTabs: advice})
}
