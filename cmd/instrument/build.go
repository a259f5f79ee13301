package main

import (
	"context"
	"flag"
	"io"
	"regexp"

	"github.com/instrument/instrument/cmd/instrument/internal/child"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/rewrite"
)

func buildVerb() *cli.Verb {
	return &cli.Verb{
		Name:    "build",
		Args:    "[PACKAGES] [GO FLAGS]",
		Summary: "Be go build, with probes",
		Details: `
Every flag that is not listed here goes to go. The program records only when it is
given a log prefix, as INSTRUMENT_LOG=prefix or the argument -env:INSTRUMENT_LOG=prefix.`,
		Examples: []string{"instrument build -select chart.sel -o chart .", "instrument build -system -race ./cmd/server"},
		Foreign:  rewrite.TakesValue,
		Define: func(flags *flag.FlagSet) cli.Job {
			building := defineBuildFlags(flags)
			return func(ctx context.Context, call *cli.Call) error {
				if len(call.Rest) > 0 {
					return cli.Usagef(`build runs nothing, so nothing can follow "--"`)
				}
				_, builder, err := building.open(ctx, call, rewrite.Build)
				if err != nil {
					return err
				}
				defer builder.Close()
				build := builder.Command(ctx, nil)
				build.Stdout, build.Stderr = call.Stdout, goErrors{call.Stderr}
				return positioned(child.Run(build))
			}
		},
	}
}

// buildFlags are those of build, run and test.
type buildFlags struct {
	*selectionFlags
	shadow string
}

func defineBuildFlags(flags *flag.FlagSet) *buildFlags {
	f := &buildFlags{selectionFlags: defineSelectionFlags(flags)}
	f.defineHooks(flags)
	flags.StringVar(&f.shadow, "shadow", "", "keep the shadow tree in this `folder`")
	return f
}

func (f *buildFlags) open(ctx context.Context, call *cli.Call, verb rewrite.Verb) (*rewrite.Program, *rewrite.Builder, error) {
	program, plan, err := f.planAndWarn(ctx, call, verb)
	if err != nil {
		return nil, nil, err
	}
	builder, err := plan.Open(ctx, f.shadow)
	return program, builder, err
}

// shadowPosition is how the compiler follows a position inside a message, such
// as that of an earlier declaration, with the same place in the shadow file.
var shadowPosition = regexp.MustCompile(`(:\d+)\[[^\n]*?[/\\]build[/\\]src[/\\][^\n]*?:\d+\]`)

// goErrors passes on what the go command writes, less the names of shadow files.
// That writes each package's errors in one piece.
type goErrors struct{ to io.Writer }

func (w goErrors) Write(text []byte) (int, error) {
	_, err := w.to.Write(shadowPosition.ReplaceAll(text, []byte("$1")))
	return len(text), err
}
