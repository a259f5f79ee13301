// Package advise runs rules, written in Starlark, over logs and ranks what they
// say. The built-in rules are the files in the folder rules; docs/rules.md
// describes what a rule can ask.
//
// Rules can only read the figures that they are given: they have no way to
// reach files, the network or the clock.
package advise

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/table"
)

// Schema is the version of Result's JSON form. Keys may be added without a new version.
const Schema = 1

//go:embed rules/*.star
var builtInFiles embed.FS

// A Source is the text of a file of rules.
type Source struct{ Name, Text string }

// BuiltIn returns the built-in rules, one a source.
func BuiltIn() []Source {
	// Reading what was embedded cannot fail.
	entries, _ := builtInFiles.ReadDir("rules")
	var sources []Source
	for _, entry := range entries {
		text, _ := builtInFiles.ReadFile("rules/" + entry.Name())
		sources = append(sources, Source{"built-in/" + entry.Name(), string(text)})
	}
	return sources
}

// Classes returns what Advice.Class may be.
func Classes() []string { return []string{"general", "cpu", "memory", "io", "system"} }

// Advice is one thing that a rule found.
type Advice = model.Advice

// Skipped is a rule that could not run, since the logs lack what it needs.
type Skipped struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"` // words that follow "because"
}

// Options say which rules to run, and which advice to keep.
type Options struct {
	Sources []Source
	Classes []string // none means all
	Cutoff  float64  // the least index

	// These two are as in views.Options.
	CommandLine bool
	Progress    func(share float64)

	// Correct, if set, may change what a log suggests of how to record its program again.
	Correct func(log string, launch *Launch)
	// Source, if set, gives findings their lines of source.
	Source SourceFinder
	// Unnamed is a log that commands need not name, since it is the one that they read unasked.
	Unnamed string
	// Shared, if set, is an analysis of the same logs that is under way. The rules then add little to its pass.
	Shared *engine.Analysis
}

// A SourceFinder returns the text of a file that a process was built from, or nil if that is not at hand.
type SourceFinder func(ctx context.Context, process *trace.Process, file string) []byte

// A Result is what the rules said.
type Result struct {
	Schema   int       `json:"schema"`
	Datasets []string  `json:"datasets"` // the logs, in the order of their numbers
	Rules    int       `json:"rules"`    // how many ran to their end, those in Skipped included
	Advice   []Advice  `json:"advice"`   // highest index first
	Hidden   int       `json:"hidden"`   // by class or cut-off
	Skipped  []Skipped `json:"skipped,omitempty"`
	// LogWarnings are sentences that say what the logs lack.
	LogWarnings []string `json:"log_warnings,omitempty"`

	// These are lines of the form "file:line:col: message". A rule with an error gives no advice.
	Errors   []string `json:"errors,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Printed  []string `json:"printed,omitempty"`

	blindSpot string
}

// Run runs every rule, with each log as a dataset. A faulty rule does not make
// it fail, nor keep the others from running: see Result.Errors.
func Run(ctx context.Context, logs *logs.Set, options Options) (*Result, error) {
	each := logs.Each()
	datasets, jobs := make([]*dataset, len(each)), make([]func(context.Context) error, len(each))
	for i, log := range each {
		jobs[i] = func(ctx context.Context) (err error) {
			datasets[i], err = readDataset(ctx, log, options)
			return err
		}
	}
	if err := calls.Together(ctx, jobs...); err != nil {
		return nil, err
	}
	joinTalkers(logs, datasets)
	result := runRules(ctx, datasets, options)
	for _, d := range datasets {
		if d.err != nil {
			return nil, d.err
		}
	}
	result.LogWarnings = slices.Concat(logs.Warnings(), result.LogWarnings)
	return result, ctx.Err()
}

func runRules(ctx context.Context, datasets []*dataset, options Options) *Result {
	e := &interpreter{datasets: numbered(datasets), unnamed: options.Unnamed, result: &Result{Schema: Schema}}
	r := e.result
	for _, d := range e.datasets {
		d.ctx = ctx
		r.Datasets = append(r.Datasets, d.process.Log)
		r.LogWarnings = append(r.LogWarnings, d.report.Warnings...)
		if d.launch = d.guessLaunch(); options.Correct != nil {
			options.Correct(d.process.Log, &d.launch)
		}
		if !options.CommandLine {
			d.launch.hideArguments(d.guessLaunch().Build)
		}
	}
	for _, source := range options.Sources {
		e.runSource(ctx, source)
	}
	wanted := slices.DeleteFunc(slices.Clone(e.pieces), func(p piece) bool {
		return p.Index < options.Cutoff || len(options.Classes) > 0 && !slices.Contains(options.Classes, p.Class)
	})
	r.Hidden, r.Advice, r.blindSpot = len(e.pieces)-len(wanted), rank(wanted), blindSpot(e.datasets)
	r.namePrograms(e.datasets)
	if options.Source != nil {
		r.addSource(ctx, e.datasets, options.Source)
	}
	return r
}

// Summary returns a sentence that says how much advice there is, and from what.
func (r *Result) Summary() string {
	found := "No advice"
	if len(r.Advice) > 0 {
		found = table.Plural(len(r.Advice), "piece") + " of advice"
	}
	summary := fmt.Sprintf("%s from %s on %s", found, table.Plural(r.Rules-len(r.Skipped), "rule"), table.Plural(len(r.Datasets), "log"))
	if r.Hidden > 0 {
		summary += fmt.Sprintf("; %d more hidden by -class or -cutoff", r.Hidden)
	}
	return summary + "."
}

// skipNotes returns a sentence for each reason why rules could not run.
func (r *Result) skipNotes() []string {
	return lists.Map(lists.Groups(r.Skipped, func(s Skipped) string { return s.Reason }), func(like []Skipped) string {
		rules := lists.Map(like, func(s Skipped) string { return s.Rule })
		return fmt.Sprintf("Could not run, because %s: %s.", like[0].Reason, strings.Join(rules, ", "))
	})
}
