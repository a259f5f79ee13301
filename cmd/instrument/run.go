package main

import (
	"context"
	"flag"
	"os/exec"
	"slices"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/internal/rewrite"
)

func runVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "run",
		Args:    "[PACKAGE] [GO FLAGS] [-- ARGUMENTS]",
		Summary: "Build a program with probes, run it and record",
		Details: `
Every flag that is not listed here goes to go, and all that follows "--" to the program.
A summary goes to standard error, and the exit status is the program's. "instrument report"
then shows the run. Without -log, its logs are kept until the next run or test.`,
		Examples: []string{
			"instrument run . -select chart.sel -report",
			"instrument run ./cmd/server -system -mode time -- -port 8080",
			"instrument run . -runs 8 -log old/run",
			"instrument run . -overhead",
		},
		Foreign: rewrite.TakesValue,
		Define: func(flags *flag.FlagSet) cli.Job {
			building, recording := defineBuildFlags(flags), session.DefineFlags(flags)
			overhead := flags.Bool("overhead", false, "run in each mode, and print what each costs this program")
			return func(ctx context.Context, call *cli.Call) error {
				if err := recording.CheckOverhead(); *overhead && err != nil {
					return err
				}
				s, err := newSession(ctx, call, rewrite.Run, building, recording)
				if err != nil {
					return err
				}
				executable, err := s.Builder.Executable(ctx, goErrors{call.Stderr})
				s.Builder.Close()
				if err != nil {
					return positioned(err)
				}
				defer executable.Close()
				words := slices.Concat(executable.Command, call.Rest)
				s.Command = func() *exec.Cmd { return exec.CommandContext(ctx, words[0], words[1:]...) }
				if *overhead {
					return s.MeasureOverhead()
				}
				return s.Record(ctx)
			}
		},
	}
}
