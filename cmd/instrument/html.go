package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/render/html"
	"github.com/instrument/instrument/internal/table"
)

// adviceTab is the name that advise.Result gives its section.
const adviceTab = "Advice"

func (rules *ruleFlags) writeHTML(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	return html.Write(ctx, w, a.AdvisedBy(nil), rules.pageOptions(a))
}

// pageOptions give a report's page its findings, and a tab of all advice.
func (rules *ruleFlags) pageOptions(a *engine.Analysis) html.Options {
	advice := func(ctx context.Context) (html.Advice, error) {
		if options := a.Options(); len(options.Flags()) > 0 {
			const note = "Advice is about whole runs, and would name what the filters hide. For it, leave them out or use instrument advise."
			return html.Advice{Tab: table.Section{Name: adviceTab, Tables: []*table.Table{{Notes: []string{note}}}}}, nil
		}
		result, err := rules.adviseOn(ctx, a, "")
		if err != nil {
			return html.Advice{}, err
		}
		return html.Advice{Tab: result.Section(), Findings: result.Findings(), Verdict: result.Verdict()}, nil
	}
	return html.Options{Advise: advice, Fleeting: slices.ContainsFunc(a.Logs().Paths(), isScratch)}
}

// isScratch reports whether a log is in a folder of rewrite.Builder.Scratch, which has a lock beside it.
func isScratch(log string) bool {
	_, err := os.Stat(filepath.Dir(log) + ".lock")
	return err == nil
}
