package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/judge/tune"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/rewrite"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/table"
)

func tuneVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "tune",
		Args:    "[LOG or DIR]... -select FILE",
		Summary: "Print a selector without the functions whose probes cost more than they tell",
		Details: `
From a log of any mode that counts calls, it predicts the overhead and the log size of a full
trace, and adds the exclusions that bring the overhead within the budget. With no log, it reads
the last "instrument run" or "instrument test". Outer and long-running functions are never dropped.`,
		Examples: []string{
			"instrument run . -select chart.sel -mode count",
			"instrument tune -select chart.sel -budget 2% -o tuned.sel",
		},
		Define: func(flags *flag.FlagSet) cli.Job {
			f := &tuneFlags{budget: 0.05}
			flags.Var(&f.selectors, "select", "the selector `file` that the program was built with")
			flags.Var(&f.budget, "budget", "the overhead to allow, as a `percentage` of the plain program's time")
			flags.StringVar(&f.output, "o", "", "write to this `file`, which may be the selector itself")
			return f.run
		},
	}
}

type tuneFlags struct {
	selectors cli.List
	budget    budget
	output    string
}

// A budget is a share, written as a percentage.
type budget float64

func (b *budget) String() string { return fmt.Sprintf("%.6g%%", 100*float64(*b)) }

func (b *budget) Set(value string) error {
	number, isPercent := strings.CutSuffix(value, "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	// A bare 0.05 could mean 5% as well as 0.05%.
	if err != nil || !(percent > 0 && percent <= 1e6) || !isPercent && percent < 1 {
		return errors.New("want a percentage above zero, such as 5%")
	}
	*b = budget(percent / 100)
	return nil
}

func (f *tuneFlags) run(ctx context.Context, call *cli.Call) error {
	logs, err := openLogs(call, calls.Filter{})
	if err != nil {
		return err
	}
	defer logs.Close()
	logs.SayNotes(call)
	analysis, err := logs.Analyze(views.Options{})
	if err != nil {
		return err
	}
	sources, err := f.sources(analysis.Processes()[0])
	if err != nil {
		return err
	}
	report, err := analysis.Report(ctx, 0)
	if err != nil {
		return err
	}
	if err := checkCounted(report.Processes); err != nil {
		return err
	}
	plan, err := tune.New(report, float64(f.budget))
	if err != nil {
		return fmt.Errorf("%s: %w", logs.Paths()[0], err)
	}
	// Any selector turns the default budget off, and would take what that passed over.
	passedOver := slices.IndexFunc(analysis.Selection().Sources, func(s *calls.Source) bool { return s.Build.Inlined > 0 })
	if passedOver >= 0 && sources[0] == selectors.Default() {
		if plan.Inlined, err = inlinedIn(ctx, analysis.Selection().Sources[passedOver].Path); err != nil {
			return err
		}
	}
	// Exclusions must come last to override every rule.
	last := sources[len(sources)-1]
	err = writeOutput(call, f.output, logs.Paths(), func(w io.Writer) error {
		_, err := io.WriteString(w, plan.Apply(last.Text))
		return err
	})
	if err != nil {
		return err
	}
	if len(sources) > 1 {
		call.Warnf("this replaces %s; keep the other -select files before it", last.Name)
	}
	f.summarize(call, report, plan)
	return nil
}

// checkCounted refuses counts that are too low, from which any selector might seem to fit the budget.
func checkCounted(processes []model.Process) error {
	for _, p := range processes {
		cause := cmp.Or(p.Interruption(), p.Shortfall)
		if cause == "" && p.Damaged {
			cause = "has a damaged log"
		}
		if cause != "" {
			return fmt.Errorf("%s: the process %s, so its counts are too low to predict from; record a whole run, as with -mode count", p.Log, cause)
		}
	}
	return nil
}

// inlinedIn returns the functions that a build with no selector passed over for its budget.
// A log has only their number, so the build is planned again, with a budget and without.
func inlinedIn(ctx context.Context, log string) (names []string, err error) {
	recipe, ok := session.RecipeOf(log)
	if !ok {
		return nil, fmt.Errorf("%s: its build passed over functions that the compiler inlines, which a selector would take, and the log does not name them; record with instrument run -mode count", log)
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.Chdir(here)) }()
	probed := map[string]bool{}
	for _, budget := range []budgetFlag{{text: "100%", share: 1}, {text: "off"}} {
		selection := &selectionFlags{flags: new(flag.FlagSet), dir: recipe.Dir, system: recipe.System, budget: budget}
		_, plan, err := selection.plan(ctx, rewrite.Verb(recipe.Verb), slices.DeleteFunc(slices.Clone(recipe.Build), func(word string) bool { return strings.HasPrefix(word, "-hooks=") }))
		if err != nil {
			return nil, err
		}
		for _, f := range plan.Functions {
			if f.Skipped == "" && !probed[f.Name] {
				if probed[f.Name] = true; budget.share == 0 {
					names = append(names, f.Name)
				}
			}
		}
	}
	return names, nil
}

// sources returns the selector files named, or else those that the log names.
func (f *tuneFlags) sources(process model.Process) ([]selectors.Source, error) {
	paths := f.selectors
	if len(paths) == 0 {
		paths = findRecordedSelectors(process.Selectors)
		if recipe, ok := session.RecipeOf(process.Log); ok {
			paths = nil
			for _, path := range recipe.Selectors {
				paths = append(paths, cli.Relative(path))
			}
		}
	}
	if len(paths) == 0 {
		return []selectors.Source{selectors.Default()}, nil
	}
	sources, err := readSelectors(paths)
	if err == nil {
		_, err = selectors.Parse(sources...)
	}
	return sources, positioned(err)
}

func (f *tuneFlags) summarize(call *cli.Call, report *model.Report, plan *tune.Plan) {
	for _, warning := range report.Warnings {
		call.Warnf("warning: %s", text.Escape(warning))
	}
	call.Warnf("predicted for a full trace: %v", plan.Before)
	if len(plan.Drops) > 0 {
		call.Warnf("with %d of %d functions dropped: %v", len(plan.Drops), len(report.Functions), plan.After)
	}
	if len(plan.Inlined) > 0 {
		call.Warnf("the selector leaves out %s that the compiler inlines, as the run did", table.Plural(len(plan.Inlined), "function"))
	} else if slices.ContainsFunc(report.Processes, func(p model.Process) bool { return p.Budget > 0 }) {
		call.Warnf("the run had a budget, so a full trace costs more than that; build with -budget again, or wildcards also take the functions that the compiler inlines")
	}
	if plan.OfCPU && plan.Before.Overhead >= 0.001 {
		call.Warnf("overhead is a share of CPU time; the program also waited, so its elapsed time grows by less")
	}
	switch {
	case !plan.Fits():
		call.Warnf("warning: that is over the budget of %v, but what is left is outer or long-running functions and hand-written scopes", &f.budget)
	case len(plan.Drops)+len(plan.Inlined) == 0:
		call.Warnf("that is within the budget of %v, so the selector is unchanged", &f.budget)
	}
}
