package main

import (
	"context"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/judge/advise"
	"github.com/instrument/instrument/internal/render/html"
	"github.com/instrument/instrument/internal/render/json"
)

func adviseVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "advise",
		Args:    "[LOG or DIR]...",
		Summary: "Say what stands out in logs, and what to measure next",
		Details: `
With no argument, it reads the last "instrument run" or "instrument test". Each log is a dataset.
Advice comes from rules in Starlark: the built-in ones, and yours. If one of them fails, the
others still run, and the exit status is 1. The last lines name any that the logs lack the figures for.`,
		Examples: []string{
			"instrument advise",
			"instrument advise logs/ -class io,system -cutoff 50",
			"instrument advise -rules team.star -o advice.html",
		},
		Define: func(flags *flag.FlagSet) cli.Job { return defineAdviseFlags(flags).run },
	}
}

type adviseFlags struct {
	output  *outputFlags
	options advise.Options
	rules   ruleFlags
	classes cli.List
	builtIn bool
}

func defineAdviseFlags(flags *flag.FlagSet) *adviseFlags {
	f := &adviseFlags{output: defineOutputFlags(flags, "text", "json", "html")}
	f.rules.define(flags)
	flags.BoolVar(&f.builtIn, "builtin", true, "run the built-in rules; -builtin=false runs only yours")
	flags.Var(&f.classes, "class", "keep only this `list` of classes: "+strings.Join(advise.Classes(), ", "))
	flags.Float64Var(&f.options.Cutoff, "cutoff", 0, "keep only advice with at least this `index`, from 0 to 100")
	defineCommandLineFlag(flags, &f.options.CommandLine)
	cli.Suggest(flags, "class", advise.Classes()...)
	return f
}

func (f *adviseFlags) run(ctx context.Context, call *cli.Call) error {
	format, err := f.output.choose()
	if err != nil {
		return err
	}
	if err := f.load(call); err != nil {
		return err
	}
	logs, err := openLogs(call, calls.Filter{})
	if err != nil {
		return err
	}
	defer logs.Close()
	logs.SayNotes(call)
	f.options.Progress, f.options.Correct, f.options.Source = logs.Progress.Show, correctLaunch, sourceOf
	f.options.CommandLine = f.options.CommandLine || format == "text"
	var result *advise.Result
	runRules := func(ctx context.Context) (_ html.Advice, err error) {
		if result, err = advise.Run(ctx, logs.Set, f.options); err != nil {
			return html.Advice{}, err
		}
		return html.Advice{Tab: result.Section()}, nil
	}
	// A page runs the rules itself, so that they share its reading of the logs.
	if format != "html" {
		if _, err := runRules(ctx); err != nil {
			return err
		}
	}
	err = writeOutput(call, f.output.file, slices.Concat(logs.Paths(), f.rules.files), func(w io.Writer) error {
		switch format {
		case "json":
			return json.WriteValue(w, result)
		case "html":
			analysis, err := logs.Analyze(views.Options{CommandLine: f.options.CommandLine})
			if err != nil {
				return err
			}
			return html.Write(ctx, w, analysis, html.Options{Advise: runRules, Start: adviceTab})
		}
		return result.WriteText(w)
	})
	if err != nil {
		return err
	}
	if err := writeLines(call.Stderr, slices.Concat(result.Printed, result.Warnings, result.Errors)); err != nil || len(result.Errors) == 0 {
		return err
	}
	return &cli.Exit{Status: cli.Failure}
}

// load checks the flags and reads the rules.
func (f *adviseFlags) load(call *cli.Call) error {
	f.options.Classes = splitList(f.classes)
	for _, class := range f.options.Classes {
		if !slices.Contains(advise.Classes(), class) {
			return cli.Unknown("class", class, advise.Classes())
		}
	}
	if cutoff := f.options.Cutoff; !(0 <= cutoff && cutoff <= 100) {
		return cli.Usagef("-cutoff %v: want an index from 0 to 100", cutoff)
	}
	if f.builtIn {
		f.options.Sources = advise.BuiltIn()
	}
	err := f.rules.load(call)
	f.options.Sources = append(f.options.Sources, f.rules.sources...)
	return err
}
