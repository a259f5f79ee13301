package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/render/parquet"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

// namesFolder reports whether -o is meant as a folder: it is one, or ends in a
// slash, or is a new name with no extension for the export of a folder.
func namesFolder(output string, inputs []string) bool {
	if output == "" || output == "-" {
		return false
	}
	if info, err := os.Stat(output); err == nil {
		return info.IsDir()
	}
	return os.IsPathSeparator(output[len(output)-1]) || filepath.Ext(output) == "" && slices.ContainsFunc(inputs, func(input string) bool {
		info, err := os.Stat(input)
		return err == nil && info.IsDir()
	})
}

// exportFolder adds to a folder of Parquet files the calls of each log that it lacks.
// One log that cannot be exported does not keep the rest from it.
func exportFolder(ctx context.Context, call *cli.Call, in *reading.Input, options views.Options, folder string) error {
	if options.From != 0 || options.To != 0 || !options.FromMoment.IsZero() || !options.ToMoment.IsZero() {
		return cli.Usagef("a folder gets whole logs, so -from and -to do not apply; choose by wall_start in the query, or write one file with -o FILE.parquet")
	}
	whole := views.Options{Filter: calls.Filter{Hosts: options.Hosts, PIDs: options.PIDs, Roots: options.Roots}}
	if len(options.Roots) > 0 {
		whole.Views = []string{"path"} // it refuses a misspelled root, which would empty every file
	}
	chosen, err := in.Analyze(whole)
	if err != nil {
		return err
	}
	in.Warn(call, chosen.Logs().Warnings()...)
	in.SayNotes(call)
	asked := options
	options.Hosts, options.PIDs, options.Progress = nil, nil, in.Progress.Show

	to := parquet.Folder{Path: folder, Create: func(path string, write func(io.Writer) error) error { return writeOutput(call, path, nil, write) }}
	var written, skipped, replaced int
	failed := len(in.Warnings()) // each is of a log that could not be opened
	for i, log := range chosen.Logs().Each() {
		path, mode := chosen.Processes()[i].Log, chosen.Processes()[i].Mode
		if mode != "trace" && chosen.Traced() {
			call.Warnf("warning: passed over %s: it was recorded in %s mode, which has no time stamps", text.Escape(path), text.Escape(mode))
			continue
		}
		result, err := exportLog(ctx, log, options, to, func(warning string) { in.Warn(call, path+": "+warning) })
		switch _, isUsage := errors.AsType[*views.OptionError](err); {
		case isUsage:
			return reading.Explain(err)
		case err != nil:
			call.Warnf("%s: not exported: %s", text.Escape(path), text.Escape(strings.TrimPrefix(err.Error(), path+": ")))
			failed++
		case result.Written:
			if written++; result.Replaced {
				replaced++
			}
		default:
			skipped++
		}
	}
	in.Progress.Clear()
	if err := to.Migrate(); err != nil {
		return err
	}
	call.Warnf("exported %s to %s; %d had been exported already", table.Plural(written, "log"), text.Escape(folder), skipped)
	if replaced > 0 {
		call.Warnf("replaced %s, made with other flags or from less of a log", table.Plural(replaced, "file"))
	}
	sayFilters(call, asked, true)
	if failed > 0 {
		return fmt.Errorf("%s could not be exported", table.Plural(failed, "log"))
	}
	return nil
}

func exportLog(ctx context.Context, log *logs.Set, options views.Options, to parquet.Folder, warn func(string)) (parquet.Result, error) {
	var said []string // by the passes over the log, of which there may be two
	one, err := engine.New(log, options)
	if err != nil {
		return parquet.Result{}, err
	}
	result, err := to.Export(ctx, one.WarningTo(func(warning string) { said = append(said, warning) }))
	if result.Written {
		for _, warning := range slices.Concat(one.Warnings(), slices.Compact(said)) {
			warn(warning)
		}
	}
	if result.OtherFlags {
		warn("Some of its calls stay as they were exported with other flags, beside calls that this log lacks; for one set of flags, export to another folder.")
	}
	return result, err
}
