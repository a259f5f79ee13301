package main

import (
	"context"
	"flag"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/judge/advise"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/render/html"
	"github.com/instrument/instrument/internal/sourcesums"
	"github.com/instrument/instrument/internal/table"
	"github.com/instrument/instrument/internal/textfile"
)

const maxRulesFile = 4 << 20

// ruleFlags are the user's rules, which run beside the built-in ones.
type ruleFlags struct {
	files   cli.List
	sources []advise.Source
	call    *cli.Call
	failed  atomic.Bool
}

func (rules *ruleFlags) define(flags *flag.FlagSet) {
	flags.Var(&rules.files, "rules", "also run the rules in this `file`")
}

func (rules *ruleFlags) load(call *cli.Call) error {
	rules.call = call
	for _, path := range rules.files {
		text, err := textfile.Read(path, maxRulesFile)
		if err != nil {
			return err
		}
		rules.sources = append(rules.sources, advise.Source{Name: path, Text: text})
	}
	return nil
}

// adviseOn runs all rules on an analysis without filters, and says on standard error what went wrong in any.
func (rules *ruleFlags) adviseOn(ctx context.Context, a *engine.Analysis, unnamedLog string) (*advise.Result, error) {
	result, err := advise.Run(ctx, a.Logs(), advise.Options{
		Sources: slices.Concat(advise.BuiltIn(), rules.sources), CommandLine: a.Options().CommandLine, Progress: a.Options().Progress,
		Correct: correctLaunch, Source: sourceOf, Unnamed: unnamedLog, Shared: a,
	})
	if err != nil {
		return nil, err
	}
	rules.failed.Store(len(result.Errors) > 0)
	return result, writeLines(rules.call.Stderr, slices.Concat(result.Printed, result.Warnings, result.Errors))
}

// adviser gives the findings. If the logs are the last run's and there is just one, their commands need not name it.
func (rules *ruleFlags) adviser(ofLastRun bool) engine.Adviser {
	return func(ctx context.Context, a *engine.Analysis) ([]model.Advice, string, error) {
		if options := a.Options(); len(options.Flags()) > 0 {
			return nil, "", nil
		}
		var unnamed string
		if processes := a.Processes(); ofLastRun && len(processes) == 1 {
			unnamed = processes[0].Log
		}
		result, err := rules.adviseOn(ctx, a, unnamed)
		if err != nil {
			return nil, "", err
		}
		return result.Findings(), result.Verdict(), nil
	}
}

// status is a failure if a rule failed.
func (rules *ruleFlags) status() error {
	if rules.failed.Load() {
		return &cli.Exit{Status: cli.Failure}
	}
	return nil
}

// sourceOf leaves out a file that has changed since the build, whose lines would be other ones.
func sourceOf(ctx context.Context, process *trace.Process, name string) []byte {
	file, err := findSource(ctx, process.Path, name)
	if known, same := sourcesums.Sums(process.Build.Sources).Check(name, file); err != nil || known && !same {
		return nil
	}
	return file.Text
}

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
func isScratch(log string) bool { return exists(filepath.Dir(log) + ".lock") }
