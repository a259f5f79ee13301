// Package reading is how every verb opens logs and analyzes them: with progress
// on a terminal, and with errors that are fit to print.
package reading

import (
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/table"
	"github.com/instrument/instrument/analyze/text"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/terminal"
)

// An Input is open logs, and the line that shows how far they have been read.
type Input struct {
	*analyze.Logs
	Progress *terminal.Progress
}

// Open opens logs, and the logs in folders.
func Open(call *cli.Call, paths ...string) (*Input, error) {
	return OpenFor(call, analyze.Filter{}, paths...)
}

// OpenFor is Open for analyses with this filter.
func OpenFor(call *cli.Call, filter analyze.Filter, paths ...string) (*Input, error) {
	if runtime.GOOS == "windows" {
		paths = expandWildcards(paths)
	}
	logs, err := analyze.OpenFor(filter, paths...)
	if err != nil {
		return nil, Explain(err)
	}
	return &Input{logs, terminal.NewProgress(call.Stderr, "reading logs")}, nil
}

// Close clears the progress line, and closes the logs.
func (in *Input) Close() {
	in.Progress.Clear()
	in.Logs.Close()
}

// SayNotes says on standard error which files were passed over at no loss.
func (in *Input) SayNotes(call *cli.Call) {
	for _, note := range in.Notes() {
		call.Warnf("note: %s", text.Escape(note))
	}
}

// Warn says on standard error what the logs lack, on a line clear of progress.
func (in *Input) Warn(call *cli.Call, warnings ...string) {
	in.Progress.Clear()
	for _, warning := range warnings {
		call.Warnf("warning: %s", text.Escape(warning))
	}
}

// Analyze prepares an analysis that shows its progress.
func (in *Input) Analyze(options analyze.Options) (*analyze.Analysis, error) {
	options.Progress = in.Progress.Show
	analysis, err := analyze.New(in.Logs, options)
	return analysis, Explain(err)
}

// Explain makes a bad option a usage error, and keeps names that came from a log from acting on a terminal.
func Explain(err error) error {
	if _, isOption := errors.AsType[*analyze.OptionError](err); isOption || err == nil {
		return ExplainOptions(err)
	}
	return errors.New(text.Escape(err.Error()))
}

// ExplainOptions makes a bad option a usage error, and leaves any other as it is.
func ExplainOptions(err error) error {
	if _, ok := errors.AsType[*analyze.OptionError](err); ok {
		return cli.Usagef("%v", err)
	}
	return err
}

// TextDocument computes the report that the text format shows.
func TextDocument(ctx context.Context, analysis *analyze.Analysis) (*table.Document, error) {
	return analysis.Document(ctx, analyze.Layout{Fold: true})
}

// WriteText writes the report in the text format.
func WriteText(ctx context.Context, w io.Writer, analysis *analyze.Analysis) error {
	doc, err := TextDocument(ctx, analysis)
	if err != nil {
		return err
	}
	stable := analysis.Options().Stable
	return text.Write(w, doc, text.Style{Color: terminal.WantsColor(w) && !stable, Unaligned: stable})
}
