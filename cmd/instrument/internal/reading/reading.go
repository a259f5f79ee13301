// Package reading is how every verb opens logs and analyzes them: with progress
// on a terminal, and with errors that are fit to print.
package reading

import (
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/terminal"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

// An Input is open logs, and the line that shows how far they have been read.
type Input struct {
	*logs.Set
	Progress *terminal.Progress
}

// Open opens logs, and the logs in folders.
func Open(call *cli.Call, paths ...string) (*Input, error) {
	return OpenFor(call, calls.Filter{}, paths...)
}

// OpenFor is Open for analyses with this filter.
func OpenFor(call *cli.Call, filter calls.Filter, paths ...string) (*Input, error) {
	if runtime.GOOS == "windows" {
		paths = expandWildcards(paths)
	}
	// Until the logs are open it is not known whether they hold a crowd, so a soft limit keeps the garbage down.
	const softLimit = 440 << 20
	limit := debug.SetMemoryLimit(min(softLimit, debug.SetMemoryLimit(-1)))
	logs, err := engine.OpenFor(filter, paths...)
	debug.SetMemoryLimit(limit)
	if err != nil {
		return nil, Explain(err)
	}
	alive := 0
	for _, log := range logs.All() {
		alive += len(log.Process().Activities)
	}
	// Most of the heap then stays, and the default would double it.
	if alive >= calls.Crowd && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(10)
		debug.FreeOSMemory() // of the records that opening has read
	}
	return &Input{logs, terminal.NewProgress(call.Stderr, "reading logs")}, nil
}

// Close clears the progress line, and closes the logs.
func (in *Input) Close() {
	in.Progress.Clear()
	in.Set.Close()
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
func (in *Input) Analyze(options views.Options) (*engine.Analysis, error) {
	options.Progress = in.Progress.Show
	analysis, err := engine.New(in.Set, options)
	return analysis, Explain(err)
}

// Explain makes a bad option a usage error, and keeps names that came from a log from acting on a terminal.
func Explain(err error) error {
	if _, isOption := errors.AsType[*views.OptionError](err); isOption || err == nil {
		return ExplainOptions(err)
	}
	return errors.New(text.Escape(err.Error()))
}

// ExplainOptions makes a bad option a usage error, and leaves any other as it is.
func ExplainOptions(err error) error {
	if _, ok := errors.AsType[*views.OptionError](err); ok {
		return cli.Usagef("%v", err)
	}
	return err
}

// TextDocument computes the report that the text format shows.
func TextDocument(ctx context.Context, analysis *engine.Analysis) (*table.Document, error) {
	return analysis.Document(ctx, views.Layout{Fold: true})
}

// WriteText writes the report in the text format.
func WriteText(ctx context.Context, w io.Writer, analysis *engine.Analysis) error {
	doc, err := TextDocument(ctx, analysis)
	if err != nil {
		return err
	}
	stable := analysis.Options().Stable
	return text.Write(w, doc, text.Style{Color: terminal.WantsColor(w) && !stable, Unaligned: stable})
}
