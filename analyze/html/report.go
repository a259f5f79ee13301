package html

import (
	"context"
	"io"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/table"
)

// Options say what a report's page holds besides the analysis.
type Options struct {
	Tabs  []table.Section // each becomes a tab, under its Name
	Start string          // the name of the tab to show first; empty leaves the choice to the page
}

type model struct{}

// Write writes the page of an analysis.
func Write(ctx context.Context, w io.Writer, a *analyze.Analysis, options Options) error {
	return WriteDocument(w, &table.Document{Title: "Report", Sections: options.Tabs})
}
