package main

import (
	"context"
	"flag"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/rewrite"
)

func showVerb() *cli.Verb {
	return &cli.Verb{
		Name:     "show",
		Args:     "FILE",
		Summary:  "Print a Go file with its probes",
		Details:  "The file is formatted for reading. As compiled, it has the same code on the original's lines.",
		Examples: []string{"instrument show chart/axis.go -select chart.sel"},
		Foreign:  rewrite.TakesValue,
		Define: func(flags *flag.FlagSet) cli.Job {
			selection := defineSelectionFlags(flags)
			return func(ctx context.Context, call *cli.Call) error {
				isFile := func(word string) bool { return strings.HasSuffix(word, ".go") }
				at := slices.IndexFunc(call.Args, isFile)
				if at < 0 || slices.ContainsFunc(call.Args[at+1:], isFile) {
					return cli.Usagef("name one Go file")
				}
				file := call.Args[at]
				folder := filepath.Dir(file)
				if !filepath.IsAbs(folder) {
					folder = "./" + filepath.ToSlash(folder)
				}
				_, plan, err := selection.plan(ctx, rewrite.Generate, slices.Replace(call.Args, at, at+1, folder))
				if err != nil {
					return err
				}
				source, edited, err := plan.Show(file)
				if err != nil {
					return err
				}
				if !edited {
					call.Warnf("%s has no probes", file)
				}
				_, err = call.Stdout.Write(source)
				return err
			}
		},
	}
}
