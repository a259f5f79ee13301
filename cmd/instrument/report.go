package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/cmd/instrument/internal/terminal"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/perfetto"
	"github.com/instrument/instrument/internal/render/text"
)

func reportVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "report",
		Args:    "[LOG or DIR]...",
		Summary: "Show what logs recorded",
		Details: `
With no argument, it reads the last "instrument run" or "instrument test". Several logs read as one.

Views:
` + views.Help() + `
-goroutine, -root, -from and -to choose the part of the run that is added up.
The other filters hide rows, and change no figure.`,
		Examples: []string{
			"instrument report",
			"instrument report -view functions -sort self -top 10",
			"instrument report logs/ -project store -hide 'String$' -o run.html",
			"instrument report -view transactions -root ServeHTTP -slowest 3",
			"instrument report -view path -root ServeHTTP -band p99 -by message",
			"instrument report logs/ -format parquet -o lake/",
			"instrument report -golden calls.golden -update",
		},
		Define: func(flags *flag.FlagSet) cli.Job { return defineReportFlags(flags).run },
	}
}

type reportFlags struct {
	options                views.Options
	perfetto               perfetto.Options
	filters                *filterFlags
	rules                  ruleFlags
	views                  cli.List
	format, output, golden string
	update                 bool
}

func defineReportFlags(flags *flag.FlagSet) *reportFlags {
	f := &reportFlags{filters: defineFilterFlags(flags)}
	flags.Var(&f.views, "view", "a `list` of views (default "+strings.Join(views.Defaults(), ",")+")")
	flags.StringVar(&f.format, "format", "", "the `format`: "+strings.Join(formatNames(), ", "))
	flags.StringVar(&f.output, "o", "", "write to this `file`, whose extension implies the format; for parquet, a folder gets one file for each log")
	flags.StringVar(&f.options.Sort, "sort", "", "sort by this `key`: "+strings.Join(totals.SortKeys(), ", "))
	flags.IntVar(&f.options.Top, "top", 0, "keep only the first `n` functions")
	flags.BoolVar(&f.options.All, "all", false, "fold, group and cut nothing")
	flags.BoolVar(&f.options.Exits, "exits", false, "give exits rows of their own in the calls view")
	flags.BoolVar(&f.options.Raw, "raw", false, "leave the probes' cost in durations")
	flags.IntVar(&f.options.Slowest, "slowest", 0, "show the `n` slowest calls of -root, as trees or as paths")
	defineBandFlag(flags, &f.options.Band)
	flags.StringVar(&f.options.By, "by", "", "with `message`, group the calls of -root by their first message")
	flags.BoolVar(&f.perfetto.WakeUps, "wakeups", false, "in the perfetto format, draw an arrow for each wake-up")
	flags.BoolVar(&f.options.Stable, "stable", false, "leave out all that differs between runs: times, ids, paths")
	flags.BoolVar(&f.options.Pooled, "pooled", false, "with -stable, show a worker pool as one, whichever worker took which job")
	f.rules.define(flags)
	defineCommandLineFlag(flags, &f.options.CommandLine)
	flags.Func("golden", "compare the stable report with this `file`, and exit 3 if it differs", setName(&f.golden, "file"))
	flags.BoolVar(&f.update, "update", false, "rewrite the -golden file")
	cli.Suggest(flags, "view", views.Names()...)
	cli.Suggest(flags, "format", formatNames()...)
	cli.Suggest(flags, "sort", totals.SortKeys()...)
	cli.Suggest(flags, "by", "message")
	return f
}

func defineBandFlag(flags *flag.FlagSet, band *float64) {
	flags.Func("band", "set the calls of -root at or above this `percentile`, such as p99, against the median", setPercentile(band))
	cli.Suggest(flags, "band", "p90", "p95", "p99", "p99.9")
}

func (f *reportFlags) run(ctx context.Context, call *cli.Call) error {
	format, err := f.check()
	if err != nil {
		return err
	}
	f.options.CommandLine = f.options.CommandLine || format.name == "text"
	if f.options.Filter, err = f.filters.load(); err != nil {
		return err
	}
	if err := f.rules.load(call); err != nil {
		return err
	}
	window := f.options.Filter
	if format.numbered {
		window = calls.Filter{}
	}
	logs, err := openLogs(call, window)
	if err != nil {
		return err
	}
	defer logs.Close()
	if format.name == "parquet" && namesFolder(f.output, call.Args) {
		return exportFolder(ctx, call, logs, f.options, f.output)
	}
	analysis, err := logs.Analyze(f.options)
	if err != nil {
		return err
	}
	analysis = analysis.WarningTo(func(warning string) { logs.Warn(call, warning) })
	if f.opensWithFindings(analysis) {
		// A saved report outlives the last run, so its commands name their log.
		analysis = analysis.AdvisedBy(f.rules.adviser(len(call.Args) == 0 && f.output == "" && format.name == "text"))
	}
	if !format.annotated || f.output != "" || f.options.Stable {
		logs.Warn(call, analysis.Warnings()...)
		logs.SayNotes(call)
	}
	inputs := slices.Concat(logs.Paths(), f.filters.include, f.filters.exclude, f.rules.files)
	switch {
	case f.golden != "":
		report, err := goldenReport(ctx, f.golden, format, analysis)
		if err != nil {
			return err
		} else if f.update {
			return updateGolden(call, f.golden, report, inputs)
		}
		return compareGolden(call, f.golden, report)
	case f.output == "" && terminal.Is(call.Stdout) && format.binary:
		return cli.Usagef("the %s format is not for a terminal; add -o FILE", format.name)
	case f.output == "" && terminal.Is(call.Stdout) && !format.annotated:
		logs.Progress.Stop() // it would mix with what is streamed
	}
	var counted countingWriter
	err = writeOutput(call, f.output, inputs, func(w io.Writer) error {
		if format.numbered {
			w = io.MultiWriter(w, &counted)
		}
		return format.write(ctx, w, analysis)
	})
	if err != nil {
		return reading.ExplainOptions(err)
	}
	if !format.annotated {
		sayFilters(call, f.options, format.ranked)
	}
	if format.numbered && counted == 0 {
		call.Warnf("warning: the export is empty: the logs hold no call that passes the filters")
	}
	if ranks := rankFlags(f.options); format.numbered && !format.ranked && len(ranks) > 0 {
		call.Warnf("warning: %s has no effect on %s; parquet and otlp can hold only the slow calls", strings.Join(ranks, " "), format.name)
	}
	if format.measured && !f.options.Raw && slices.ContainsFunc(analysis.Processes(), func(p model.Process) bool { return p.ProbeCost > 0 }) {
		call.Warnf("%s holds time stamps as measured, so its durations are those of -raw", format.name)
	}
	return f.rules.status()
}

// opensWithFindings is true of the summary, and of a format's own choice of views.
func (f *reportFlags) opensWithFindings(a *engine.Analysis) bool {
	return slices.Contains(a.Options().Views, views.Summary) || len(f.views) == 0 && len(f.options.Views) > 0
}

type countingWriter int

func (c *countingWriter) Write(p []byte) (int, error) {
	*c += countingWriter(len(p))
	return len(p), nil
}

// sayFilters says what an export leaves out. It is ranked if it holds only the slow calls.
func sayFilters(call *cli.Call, options views.Options, ranked bool) {
	flags := options.Flags()
	if options.Top != 0 {
		flags = append(flags, fmt.Sprint("-top ", options.Top))
	}
	if ranked {
		flags = append(flags, rankFlags(options)...)
	}
	if len(flags) > 0 {
		call.Warnf("filtered by %s", text.Escape(strings.Join(flags, " ")))
	}
}

func rankFlags(options views.Options) (flags []string) {
	if options.Band != 0 {
		flags = append(flags, fmt.Sprint("-band p", options.Band))
	}
	if options.By != "" {
		flags = append(flags, "-by "+options.By)
	}
	if options.Slowest != 0 {
		flags = append(flags, fmt.Sprint("-slowest ", options.Slowest))
	}
	return flags
}

// check completes the options from the flags that need no file, and returns the format.
func (f *reportFlags) check() (format, error) {
	f.options.Views = splitList(f.views)
	for _, view := range f.options.Views {
		if !slices.Contains(views.Names(), view) {
			return format{}, cli.Unknown("view", view, views.Names())
		}
	}
	if key := f.options.Sort; key != "" && !slices.Contains(totals.SortKeys(), key) {
		return format{}, cli.Unknown("sort key", key, totals.SortKeys())
	}
	switch {
	case f.update && f.golden == "":
		return format{}, cli.Usagef("-update needs -golden FILE")
	case f.golden != "" && f.output != "":
		return format{}, cli.Usagef("-golden and -o cannot be used together; -update writes the golden")
	}
	f.options.Stable = f.options.Stable || f.golden != ""
	chosen, err := chooseFormat(f.format, f.output+f.golden)
	if err == nil && f.options.Stable && !chosen.stable {
		err = cli.Usagef("-stable and -golden need the text or json format, not %s, which is made of times", chosen.name)
	}
	if err == nil && chosen.name != "parquet" && namesFolder(f.output, nil) {
		err = fmt.Errorf("%s: is a folder; name a file to write, or add -format parquet for one file a log", f.output)
	}
	if chosen.name == "html" {
		chosen.write = f.rules.writeHTML
	}
	if chosen.name == "perfetto" {
		chosen.write = f.perfetto.Write
	} else if err == nil && f.perfetto.WakeUps {
		err = cli.Usagef("-wakeups needs the perfetto format, not %s; add -o FILE.pftrace", chosen.name)
	}
	if len(f.options.Views) == 0 && f.options.Slowest == 0 && f.options.Band == 0 && f.options.By == "" {
		f.options.Views = chosen.views
	}
	return chosen, err
}

// openLogs opens the logs that the arguments name, or else those of the last run.
func openLogs(call *cli.Call, filter calls.Filter) (*reading.Input, error) {
	paths := call.Args
	if len(paths) == 0 {
		var err error
		if paths, err = session.LastRun(); err != nil {
			return nil, err
		}
	}
	return reading.OpenFor(call, filter, paths...)
}
