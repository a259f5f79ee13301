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

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/parquet"
	"github.com/instrument/instrument/analyze/table"
	"github.com/instrument/instrument/analyze/text"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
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

// exportFolder writes each log to a Parquet file of its own below folder, unless that is done already.
// One log that cannot be exported does not keep the rest from it.
func exportFolder(ctx context.Context, call *cli.Call, in *reading.Input, options analyze.Options, folder string) error {
	if options.From != 0 || options.To != 0 || !options.FromMoment.IsZero() || !options.ToMoment.IsZero() {
		return cli.Usagef("a folder gets whole logs, so -from and -to do not apply; choose by wall_start in the query, or write one file with -o FILE.parquet")
	}
	chosen, err := in.Analyze(analyze.Options{Filter: analyze.Filter{Hosts: options.Hosts, PIDs: options.PIDs}})
	if err != nil {
		return err
	}
	for _, warning := range chosen.Logs().Warnings() {
		call.Warnf("warning: %s", text.Escape(warning))
	}
	in.SayNotes(call)
	options.Hosts, options.PIDs, options.Progress = nil, nil, in.Progress.Show

	var written, done, failed int
	for i, log := range chosen.Logs().Each() {
		path, mode := chosen.Processes()[i].Log, chosen.Processes()[i].Mode
		if mode != "trace" && chosen.Traced() {
			call.Warnf("warning: passed over %s: it was recorded in %s mode, which has no time stamps", text.Escape(path), text.Escape(mode))
			continue
		}
		wrote, err := exportLog(ctx, call, log, options, folder)
		switch _, isUsage := errors.AsType[*analyze.OptionError](err); {
		case isUsage:
			return reading.Explain(err)
		case err != nil:
			call.Warnf("%s: not exported: %s", text.Escape(path), text.Escape(strings.TrimPrefix(err.Error(), path+": ")))
			failed++
		case wrote:
			written++
		default:
			done++
		}
	}
	in.Progress.Clear()
	call.Warnf("exported %s to %s; %d had been exported already", table.Plural(written, "log"), folder, done)
	if failed > 0 {
		return fmt.Errorf("%s could not be exported", table.Plural(failed, "log"))
	}
	return nil
}

func exportLog(ctx context.Context, call *cli.Call, log *analyze.Logs, options analyze.Options, folder string) (wrote bool, err error) {
	one, err := analyze.New(log, options)
	if err != nil {
		return false, err
	}
	path := filepath.Join(folder, parquet.PartitionPath(one))
	if parquet.IsExported(one, path) {
		return false, nil
	}
	for _, warning := range one.Warnings() {
		call.Warnf("warning: %s: %s", text.Escape(one.Processes()[0].Log), text.Escape(warning))
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return false, err
	}
	return true, writeOutput(call, path, nil, func(w io.Writer) error { return parquet.Write(ctx, w, one) })
}
