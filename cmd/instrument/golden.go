package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
	"github.com/instrument/instrument/internal/textfile"
)

// goldenReport returns the stable report. It refuses one that lists nothing, which
// would go on passing whatever the program did.
func goldenReport(ctx context.Context, path string, format format, analysis *engine.Analysis) (string, error) {
	if err := checkUnrestrained(analysis); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	var out strings.Builder
	var listed bool
	if format.name == "text" {
		doc, err := reading.TextDocument(ctx, analysis)
		if err != nil {
			return "", err
		}
		listed = slices.ContainsFunc(doc.Sections, func(s table.Section) bool {
			return slices.ContainsFunc(s.Tables, func(t *table.Table) bool { return t.Len() > 0 })
		})
		_ = text.Write(&out, doc, text.Style{Unaligned: true}) // a Builder cannot fail
	} else {
		report, err := analysis.Report(ctx, 0)
		if err != nil {
			return "", err
		}
		listed = slices.ContainsFunc(report.Functions, func(f model.Function) bool { return f.Calls.Value > 0 })
		if err := format.write(ctx, &out, analysis); err != nil {
			return "", err
		}
	}
	if !listed {
		return "", fmt.Errorf("%s: the report has no calls, so the golden would check nothing: %s", path, text.Escape(whyNoCalls(analysis)))
	}
	return out.String(), nil
}

func whyNoCalls(analysis *engine.Analysis) string {
	options, processes := analysis.Options(), analysis.Processes()
	switch {
	case !slices.ContainsFunc(processes, func(p model.Process) bool { return p.Mode != "baseline" }):
		return "the log was recorded in baseline mode, with the probes off"
	case !slices.ContainsFunc(processes, func(p model.Process) bool { return p.Calls > 0 }):
		return "the program called no selected function"
	case len(options.Flags()) > 0:
		return "none is left by " + strings.Join(options.Flags(), " ")
	}
	return "-view " + strings.Join(options.Views, ",") + " shows none of this log; use -view functions, or record with -mode trace"
}

// readGolden takes a file of 64 MB, or of any size that could hold the report, even as UTF-16.
func readGolden(path, report string) (string, error) {
	return textfile.Read(path, max(64<<20, 4*int64(len(report))))
}

// compareGolden prints a unified diff, and ends with status Finding, if the file does not hold the report.
func compareGolden(call *cli.Call, path, report string) error {
	want, err := readGolden(path, report)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: there is no such golden; add -update to create it", path)
	} else if err != nil {
		return err
	}
	if holds(want, report) {
		return nil
	}
	if err := printMismatch(call, path, want, report); err != nil {
		return err
	}
	return &cli.Exit{Status: cli.Finding, Err: fmt.Errorf("%s: the run differs from the golden; if that is intended, add -update", path)}
}

// printMismatch shows how a report differs from its golden.
func printMismatch(call *cli.Call, path, golden, report string) error {
	if tab := innerTab.FindStringIndex(golden); tab != nil {
		call.Warnf("%s:%d: the golden holds a tab, which no report does; if an editor has replaced its spaces, -update restores them", text.Escape(path), 1+strings.Count(golden[:tab[0]], "\n"))
	}
	return printDiff(call, path, "this run", undoEditing(golden), report)
}

// innerTab matches a line that is no comment, up to a tab that has text after it.
var innerTab = regexp.MustCompile(`(?m)^(?:[^#\n].*)?\t.*\S`)

func printDiff(call *cli.Call, oldName, newName, old, report string) error {
	for line := range strings.Lines(udiff.Unified(oldName, newName, old, undoEditing(report))) {
		if _, err := fmt.Fprintln(call.Stdout, text.Escape(strings.TrimSuffix(line, "\n"))); err != nil {
			return err
		}
	}
	return nil
}

// setName refuses an empty name, since a script's unset variable must not turn the check off.
func setName(into *string, noun string) func(string) error {
	return func(path string) error {
		if *into = path; path == "" {
			return errors.New("want the name of a " + noun)
		}
		return nil
	}
}

func holds(golden, report string) bool { return undoEditing(golden) == undoEditing(report) }

// updateGolden keeps the comments at the top of the file.
func updateGolden(call *cli.Call, path, report string, inputs []string) error {
	var comments strings.Builder
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !logs.IsRecording(path) {
		old, err := readGolden(path, report)
		if err != nil {
			return err
		}
		for line := range strings.Lines(old) {
			if !strings.HasPrefix(line, "#") {
				break
			}
			comments.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return writeOutput(call, path, inputs, func(w io.Writer) error {
		_, err := io.WriteString(w, comments.String()+report)
		return err
	})
}

// undoEditing removes comments, and the space that an editor may add or take at the ends of lines and of the file.
func undoEditing(report string) string {
	var out strings.Builder
	for line := range strings.Lines(report) {
		if !strings.HasPrefix(line, "#") {
			out.WriteString(strings.TrimRight(line, " \t\n") + "\n")
		}
	}
	return strings.Trim(out.String(), "\n") + "\n"
}
