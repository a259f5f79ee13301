package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/child"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/rewrite"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/textfile"
)

const (
	defaultSelector = "instrument.sel"
	maxSelectorSize = 16 << 20
)

// selectionFlags are those of every verb that applies a selector.
type selectionFlags struct {
	flags          *flag.FlagSet
	files          cli.List
	dir            string
	system, strict bool
	budget         budgetFlag
	hooks          rewrite.Hooks
	notify         func(rewrite.Notice)
}

func defineSelectionFlags(flags *flag.FlagSet) *selectionFlags {
	f := &selectionFlags{flags: flags}
	flags.Var(&f.files, "select", "a selector `file`; may repeat (default "+defaultSelector+" in the module root, or else your functions outside test and generated files)")
	flags.BoolVar(&f.system, "system", false, "also trace the standard library's calls that do I/O or wait")
	flags.BoolVar(&f.strict, "strict", false, "fail if a rule matches nothing")
	f.budget.define(flags)
	flags.StringVar(&f.dir, "C", "", "change to this `folder` first")
	return f
}

// plan loads the program and applies the selector to it, after changing folder for -C.
func (f *selectionFlags) plan(ctx context.Context, verb rewrite.Verb, args []string) (*rewrite.Program, *rewrite.Plan, error) {
	// Planning makes little garbage, and rebuilds are quick enough for collecting it to show.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
	config := rewrite.Config{Verb: verb, Args: args}
	config.Hooks, config.Notify = f.hooks, f.notify
	if flag := lacksValue(args); flag != "" {
		return nil, nil, cli.Usagef("%s needs a value", flag)
	}
	slip := f.mistypedFlag(config)
	if slip != nil && verb != rewrite.Test { // a test may have flags of its own
		return nil, nil, slip
	}
	if f.dir != "" {
		if err := os.Chdir(f.dir); err != nil {
			return nil, nil, fmt.Errorf("-C: %w", err)
		}
	}
	sources, err := readSelectors(f.files)
	if err != nil {
		return nil, nil, err
	}
	program, err := rewrite.Load(ctx, config)
	if err != nil {
		return nil, nil, positioned(err)
	}
	if len(sources) == 0 {
		if sources, err = readSelectors(findSelector(program)); err != nil {
			return nil, nil, err
		}
	}
	// A call graph is large, and five times its size may not fit.
	if os.Getenv("GOGC") == "" && slices.ContainsFunc(sources, mayNeedCalls) {
		debug.SetGCPercent(75)
	}
	selection := rewrite.Selection{Sources: sources, System: f.system}
	f.budget.apply(&selection)
	plan, err := program.Plan(ctx, selection)
	return program, plan, positioned(err)
}

func mayNeedCalls(source selectors.Source) bool {
	return strings.Contains(source.Text, string(selectors.Reachable))
}

// planAndWarn is plan for the verbs that take the whole selector seriously.
func (f *selectionFlags) planAndWarn(ctx context.Context, call *cli.Call, verb rewrite.Verb) (*rewrite.Program, *rewrite.Plan, error) {
	f.notify = notifier(call.Stderr)
	program, plan, err := f.plan(ctx, verb, call.Args)
	if err != nil {
		return nil, nil, err
	}
	if f.strict && len(plan.Unmatched) > 0 {
		return nil, nil, positioned(plan.Unmatched)
	}
	warnOfRules(call, slices.Concat(plan.Unmatched, plan.Warnings))
	return program, plan, nil
}

func warnOfRules(call *cli.Call, warnings selectors.Diagnostics) {
	for _, warning := range warnings {
		fmt.Fprintf(call.Stderr, "%s: warning: %s\n", warning.Pos, warning.Message)
	}
}

// mistypedFlag returns an error for a flag that is neither ours nor known to be go's.
// For build and test, one that is close to none may belong to a later Go, and is left to it.
func (f *selectionFlags) mistypedFlag(config rewrite.Config) error {
	known, unknown := config.GoFlags()
	choices := append(cli.FlagNames(f.flags), known...)
	for _, name := range unknown {
		near := len(name) > 3 && cli.Nearest(name, choices) != ""
		switch {
		case config.Verb == rewrite.Run && near:
			return cli.Usagef(`unknown flag %q; did you mean %q? The program's own flags go after "--"`, name, cli.Nearest(name, choices))
		case config.Verb == rewrite.Run:
			return cli.Usagef(`unknown flag %q; the program's own flags go after "--"`, name)
		case near:
			return cli.Unknown("flag", name, choices)
		case config.Verb == rewrite.Generate:
			return cli.Unknown("flag", name, cli.FlagNames(f.flags))
		}
	}
	return nil
}

// lacksValue returns a last flag of go's that has no value. Flags are moved
// before the packages, so it would take the first of those.
func lacksValue(args []string) string {
	for i := 0; i < len(args); i++ {
		name := strings.TrimLeft(args[i], "-")
		switch {
		case name == args[i]:
		case name == "args":
			return ""
		case rewrite.TakesValue(name):
			if i++; i == len(args) {
				return args[i-1]
			}
		}
	}
	return ""
}

func readSelectors(paths []string) ([]selectors.Source, error) {
	var sources []selectors.Source
	for _, path := range paths {
		text, err := textfile.Read(path, maxSelectorSize)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, missingSelector(path)
		} else if err != nil {
			return nil, err
		}
		sources = append(sources, selectors.Source{Name: path, Text: text})
	}
	return sources, nil
}

func missingSelector(path string) error {
	others, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.sel"))
	if nearest := cli.Nearest(path, others); nearest != "" {
		return fmt.Errorf("%s: no such selector file; did you mean %s?", path, nearest)
	}
	return fmt.Errorf("%s: no such selector file", path)
}

func findSelector(program *rewrite.Program) []string {
	for _, dir := range []string{program.ModuleRoot(), program.Root()} {
		if path := filepath.Join(dir, defaultSelector); exists(path) {
			return []string{cli.Relative(path)}
		}
	}
	return nil
}

// positioned keeps "file:line:col:" at the start of the line, and adds nothing to what a child has said.
func positioned(err error) error {
	_, inSelector := errors.AsType[selectors.Diagnostics](err)
	_, inSource := errors.AsType[*rewrite.SourceError](err)
	if inSelector || inSource {
		return &cli.Exit{Status: cli.Failure, Err: err}
	}
	return child.PassOn(err)
}
