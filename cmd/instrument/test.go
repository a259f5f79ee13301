package main

import (
	"context"
	"flag"
	"fmt"
	"os/exec"

	"github.com/instrument/instrument/cmd/instrument/internal/child"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/session"
	"github.com/instrument/instrument/internal/rewrite"
)

func testVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "test",
		Args:    "[PACKAGES] [GO FLAGS] [-- ARGUMENTS]",
		Summary: "Be go test, with probes, and record",
		Details: `
Every flag that is not listed here goes to go, -run, -bench and -count among them, and all that
follows "--" or -args to the tests. Each package writes a log, and together they are one run. A summary
goes to standard error, and "instrument report" then shows the run.

With -golden DIR, each test that calls a selected function has a golden, DIR/TestName.golden from its
package's folder. The exit status is 3 if one differs, is missing, or has lost its test. -update then
rewrites the goldens, and does not go to the tests.`,
		Examples: []string{
			"instrument test ./... -select chart.sel",
			"instrument test ./store -run Query -runs 8 -log new/run",
			"instrument test ./... -golden testdata/calls -update",
		},
		Foreign:  rewrite.TakesValue,
		LastFlag: "args",
		Define: func(flags *flag.FlagSet) cli.Job {
			building, recording := defineBuildFlags(flags), session.DefineFlags(flags)
			goldens := defineGoldenFlags(flags)
			return func(ctx context.Context, call *cli.Call) error {
				if err := goldens.takeFlags(call, recording); err != nil {
					return err
				}
				building.budget.needsExactCounts = goldens.dir != ""
				s, err := newSession(ctx, call, rewrite.Test, building, recording)
				if err != nil {
					return err
				}
				defer s.Builder.Close()
				s.Command = func() *exec.Cmd {
					test := s.Builder.Command(ctx, call.Rest)
					test.Stderr = goErrors{call.Stderr}
					return test
				}
				if err := goldens.attach(s); err != nil {
					return err
				}
				if !s.Builder.RunsTests() {
					return positioned(child.Run(s.Connect(s.Command())))
				}
				err = s.Record(ctx)
				if slip := building.mistypedFlag(rewrite.Config{Verb: rewrite.Test, Args: call.Args}); err != nil && slip != nil && goldens.call == nil {
					fmt.Fprintln(call.Stderr, slip)
				}
				return err
			}
		},
	}
}
