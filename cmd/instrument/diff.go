package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/cmd/instrument/internal/terminal"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/judge/diff"
	"github.com/instrument/instrument/internal/render/html"
	"github.com/instrument/instrument/internal/render/json"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/rewrite"
	"github.com/instrument/instrument/internal/table"
	"github.com/instrument/instrument/internal/textfile"
)

const maxSavedReport = 1 << 30

func diffVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "diff",
		Args:    "OLD NEW, or -base BRANCH [PACKAGES] [GO FLAGS]",
		Summary: "Compare two versions, and gate the change",
		Details: `
Each side is a log, a folder of logs, or a report saved with -format json. Judging time takes
at least four runs a side: record them with "instrument run -runs 8 -mode time -log DIR/run".
Calls and allocations need one run. Each benchmark is compared by itself, for one iteration.

With -base, it records both sides itself: the tests and benchmarks of the packages (default ./...), here
and at the commit where this branch left that one, with probes in the functions that the branch changed.

With a gate, the exit status is 3 if a function exceeds it, and 1 if it cannot be judged.`,
		Examples: []string{
			"instrument diff old/ new/",
			"instrument diff baseline.json new/ -max-calls +0% -max-allocs +0%",
			"instrument diff old/ new/ -per ServeHTTP -max-cpu +10% -max-p99 +20%",
			"instrument diff old/ new/ -max-time +10% -project store -o comment.md",
			"instrument diff -base origin/main -max-allocs +5% -o comment.md",
		},
		Foreign: rewrite.TakesValue,
		Define:  func(flags *flag.FlagSet) cli.Job { return defineDiffFlags(flags).run },
	}
}

type diffFlags struct {
	flags     *flag.FlagSet
	filters   *filterFlags
	output    *outputFlags
	options   views.Options
	layout    diff.Layout
	gates     diff.Gates
	per, base string
	runs      int
}

func defineDiffFlags(flags *flag.FlagSet) *diffFlags {
	f := &diffFlags{flags: flags, filters: defineFilterFlags(flags), output: defineOutputFlags(flags, "text", "json", "markdown", "html")}
	bound := func(into **diff.Bound) func(string) error {
		return func(value string) error {
			b, err := diff.ParseBound(value)
			*into = &b
			return err
		}
	}
	flags.Func("max-calls", "fail if a function's calls rise by more than this `percentage`, such as +0%", bound(&f.gates.MaxCalls))
	flags.Func("max-time", "fail if a function's self time rises by more than this `percentage`, such as +10%", bound(&f.gates.MaxTime))
	flags.Func("max-allocs", "fail if a function's own allocations rise by more than this `percentage`", bound(&f.gates.MaxAllocs))
	flags.Func("max-bytes", "fail if the bytes that a function itself allocates rise by more than this `percentage`", bound(&f.gates.MaxBytes))
	flags.Func("max-cpu", "fail if a function's self time spent running rises by more than this `percentage`", bound(&f.gates.MaxCPU))
	flags.Func("max-p99", "fail if the 99th percentile of a function's calls rises by more than this `percentage`", bound(&f.gates.MaxP99))
	flags.Func("per", "divide every figure by the calls of this `function`, or compare only this benchmark", setName(&f.per, "function or benchmark"))
	flags.Func("negligible", "pass rises in time that add up to less than this `percentage` of the run (default 0.1%)", bound(&f.gates.Negligible))
	flags.Func("base", "record and compare this checkout and its merge base with this `branch`", setName(&f.base, "branch or commit"))
	flags.IntVar(&f.runs, "runs", 0, "with -base, record each side `n` times (default 4, or 8 for a gate on time)")
	flags.StringVar(&f.layout.Sort, "sort", "", "sort by the change in this `key`: "+strings.Join(diff.SortKeys(), ", "))
	cli.Suggest(flags, "sort", diff.SortKeys()...)
	flags.IntVar(&f.layout.Top, "top", 0, "show only the first `n` rows; gates still judge all")
	flags.BoolVar(&f.layout.All, "all", false, "show every row, changed or not")
	flags.BoolVar(&f.options.Raw, "raw", false, "leave the probes' cost in durations")
	return f
}

func (f *diffFlags) run(ctx context.Context, call *cli.Call) error {
	format, err := f.output.choose()
	sides := slices.Concat(call.Args, call.Rest)
	foreign := slices.IndexFunc(call.Args, func(word string) bool { return len(word) > 1 && word[0] == '-' })
	switch {
	case err != nil:
		return err
	case f.base == "" && foreign >= 0:
		name, _, _ := strings.Cut(strings.TrimLeft(call.Args[foreign], "-"), "=")
		return cli.Unknown("flag", "-"+name, cli.FlagNames(f.flags))
	case f.base == "" && len(sides) != 2:
		return cli.Usagef("diff takes two sides, OLD and NEW, but was given %d; put the logs of each side in a folder", len(sides))
	case f.base == "" && f.runs != 0:
		return cli.Usagef("-runs needs -base; otherwise each side has the runs that are in its logs")
	case f.layout.Sort != "" && !slices.Contains(diff.SortKeys(), f.layout.Sort):
		return cli.Unknown("sort key", f.layout.Sort, diff.SortKeys())
	case f.layout.Top < 0 || f.runs < 0:
		return cli.Usagef("-top and -runs cannot be negative")
	}
	if f.options.Filter, err = f.filters.load(); err != nil {
		return err
	}
	var comparison *diff.Comparison
	var inputs []string
	if f.base != "" {
		comparison, err = f.compareWithBase(ctx, call)
	} else {
		comparison, inputs, err = f.compare(ctx, call, sides, "")
	}
	if err != nil {
		return err
	}
	if err := writeOutput(call, f.output.file, inputs, func(w io.Writer) error { return f.write(w, format, comparison) }); err != nil {
		return err
	}
	return conclude(call, comparison, format == "text" && f.output.toStdout(), format == "text" || !f.output.toStdout())
}

// compare reads the two sides, which are in folder if that is set. It also returns the files that it read.
func (f *diffFlags) compare(ctx context.Context, call *cli.Call, names []string, folder string) (_ *diff.Comparison, inputs []string, _ error) {
	var sides [2]*diff.Side
	for i, name := range names {
		path := name
		if folder != "" {
			path = filepath.Join(folder, name)
		}
		side, files, err := readSide(ctx, call, name, path, f.options)
		if err == nil && f.per != "" {
			side, err = side.Per(f.per)
		}
		if err != nil {
			return nil, nil, reading.Explain(err)
		}
		sides[i], inputs = side, append(inputs, files...)
	}
	return diff.Compare(sides[0], sides[1], f.gates), inputs, nil
}

func (f *diffFlags) write(w io.Writer, format string, c *diff.Comparison) error {
	layout := f.layout
	switch format {
	case "json":
		return json.WriteValue(w, c)
	case "markdown":
		return c.WriteMarkdown(w, layout)
	case "html":
		layout.All = true
	}
	document := c.Document(layout)
	document.Verdicts = c.Verdicts()
	if format == "html" {
		return html.WriteDocument(w, document)
	}
	return text.Write(w, document, text.Style{Color: terminal.WantsColor(w)})
}

// conclude puts the verdict where a CI log shows it, unless it is there already, and sets the exit status.
func conclude(call *cli.Call, c *diff.Comparison, shown, stdoutIsFree bool) error {
	if !shown {
		w := call.Stderr
		if stdoutIsFree {
			w = call.Stdout
		}
		if err := writeLines(w, c.Verdict()); err != nil {
			return err
		}
	}
	switch outcome := c.Outcome(); {
	case outcome == table.Failed:
		return &cli.Exit{Status: cli.Finding}
	case outcome == table.Undecided && stdoutIsFree && !terminal.Is(call.Stdout):
		return errors.New(text.Escape(c.Undecided[0]))
	case outcome == table.Undecided:
		return &cli.Exit{Status: cli.Failure}
	}
	return nil
}

// readSide also returns the files that it read.
func readSide(ctx context.Context, call *cli.Call, name, path string, options views.Options) (*diff.Side, []string, error) {
	files := []string{path}
	if !isJSON(path) {
		logs, err := reading.Open(call, path)
		if err == nil {
			defer logs.Close()
			logs.SayNotes(call)
			options.Progress = logs.Progress.Show
			side, err := diff.FromLogs(ctx, name, logs.Set, options)
			return side, logs.Paths(), err
		}
		if files = savedReportsIn(path); len(files) == 0 {
			return nil, nil, err
		}
	}
	var reports []*model.Report
	for _, file := range files {
		report, err := readSavedReport(file)
		if err != nil {
			return nil, nil, err
		}
		reports = append(reports, report)
	}
	side, err := diff.FromReports(name, reading.DropCopies(call, reports, files), options.Filter)
	return side, files, err
}

func readSavedReport(path string) (*model.Report, error) {
	saved, err := textfile.Open(path, maxSavedReport)
	if err != nil {
		return nil, err
	}
	defer saved.Close()
	report, err := model.ReadReport(saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return report, nil
}

// isJSON allows for the byte-order mark and UTF-16 that a Windows shell's > writes.
func isJSON(path string) bool {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return false
	} else if !info.Mode().IsRegular() {
		return true // a log cannot come through a pipe, but <(git show main:baseline.json) can
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(textfile.NewReader(file), 64))
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{"))
}

// savedReportsIn returns the JSON files of a folder that has no logs.
func savedReportsIn(folder string) []string {
	var files []string
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		switch filepath.Ext(entry.Name()) {
		case ".json":
			files = append(files, filepath.Join(folder, entry.Name()))
		case ".log":
			return nil
		}
	}
	return files
}
