package main

import (
	"context"
	"flag"
	"fmt"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/rewrite"
	"github.com/instrument/instrument/internal/table"
)

func generateVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "generate",
		Args:    "[PACKAGES]",
		Summary: "Write a shadow tree for go build -overlay (the default verb)",
		Details: `
The tree goes to .instrument/ in the root of the module or workspace, and your files stay as they are.
Generate with the toolchain, GOOS, GOARCH, GOEXPERIMENT, -tags and -race of the build. A program
that is built from a stale tree says so when it starts, if your source is on that machine.`,
		Examples: []string{
			"instrument ./... -select chart.sel && go build -overlay .instrument/overlay.json",
			"instrument ./... -select chart.sel -check",
			"//go:generate go tool instrument ./... -select chart.sel",
		},
		Foreign: rewrite.TakesValue,
		Define: func(flags *flag.FlagSet) cli.Job {
			selection := defineSelectionFlags(flags)
			selection.defineHooks(flags)
			dir := flags.String("shadow", "", "put the tree in this `folder`")
			check := flags.Bool("check", false, "write nothing, and exit 3 if the tree is stale")
			return func(ctx context.Context, call *cli.Call) error {
				_, plan, err := selection.planAndWarn(ctx, call, rewrite.Generate)
				if err != nil {
					return err
				}
				if *check {
					return checkTree(plan, *dir)
				}
				tree, err := plan.Generate(ctx, *dir)
				if err != nil {
					return err
				}
				fmt.Fprintf(call.Stdout, "%s. To build:\n  %s\n", describePlan(plan), shellquote.Join(tree.Build...))
				return nil
			}
		},
	}
}

func checkTree(plan *rewrite.Plan, dir string) error {
	stale, err := plan.Stale(dir)
	if err != nil || len(stale) == 0 {
		return err
	}
	const most = 10
	if len(stale) > most {
		stale = append(stale[:most], fmt.Sprintf("and %d more", len(stale)-most))
	}
	return &cli.Exit{Status: cli.Finding, Err: fmt.Errorf(
		"instrument: the shadow tree is stale; run this again without -check. Out of date or missing:\n  %s", strings.Join(stale, "\n  "))}
}

// describePlan says what has probes, and what does not.
func describePlan(plan *rewrite.Plan) string {
	var selected, system, skipped int
	files := map[string]bool{}
	for _, f := range plan.Functions {
		switch {
		case f.Skipped != "":
			skipped++
		case f.Rule.BuiltIn:
			system++
		default:
			selected++
			files[f.File] = true
		}
	}
	text := fmt.Sprintf("Instrumented %s in %s", table.Plural(selected, "function"), table.Plural(len(files), "file"))
	if system > 0 {
		text += fmt.Sprintf(", and %d for -system", system)
	}
	if skipped > 0 {
		text += fmt.Sprintf(`; skipped %d ("instrument list" says why)`, skipped)
	}
	return text
}
