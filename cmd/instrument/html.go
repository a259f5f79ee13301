package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/judge/advise"
	"github.com/instrument/instrument/internal/render/html"
	"github.com/instrument/instrument/internal/table"
)

// adviceTab is the name that advise.Result gives its section.
const adviceTab = "Advice"

func writeHTML(ctx context.Context, w io.Writer, a *engine.Analysis) error {
	return html.Write(ctx, w, a, pageOptions(a))
}

// pageOptions give a report's page a tab of advice.
func pageOptions(a *engine.Analysis) html.Options {
	advice := func(ctx context.Context) ([]table.Section, error) {
		options := a.Options()
		if len(options.Flags()) > 0 {
			const note = "Advice is about whole runs, and would name what the filters hide. For it, leave them out or use instrument advise."
			return insteadOfAdvice(note), nil
		}
		result, err := advise.Run(ctx, a.Logs(), advise.Options{Sources: advise.BuiltIn(), CommandLine: options.CommandLine, Progress: options.Progress, Correct: correctLaunch})
		if err != nil {
			return nil, err
		}
		return []table.Section{result.Section()}, nil
	}
	return html.Options{MoreTabs: advice, Fleeting: slices.ContainsFunc(a.Logs().Paths(), isScratch)}
}

// viewerOptions leave advice out if the logs are larger than so many bytes. It may follow every
// request, which for gigabytes takes minutes and much of the disk, and nobody has asked for it.
func viewerOptions(a *engine.Analysis, most int64) html.Options {
	options := pageOptions(a)
	var size int64
	for _, p := range a.Processes() {
		size += p.LogSize
	}
	if size > most {
		options.MoreTabs = nil
		options.Tabs = insteadOfAdvice("Advice on logs this large can take minutes, so the viewer leaves it out. For it, give them to instrument advise.")
	}
	return options
}

func insteadOfAdvice(note string) []table.Section {
	return []table.Section{{Name: adviceTab, Tables: []*table.Table{{Notes: []string{note}}}}}
}

// isScratch reports whether a log is in a folder of rewrite.Builder.Scratch, which has a lock beside it.
func isScratch(log string) bool {
	_, err := os.Stat(filepath.Dir(log) + ".lock")
	return err == nil
}
