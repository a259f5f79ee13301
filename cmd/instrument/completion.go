package main

import (
	"context"
	"flag"
	"slices"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
)

func completionVerb(command *cli.Command) *cli.Verb {
	return &cli.Verb{
		Name:    "completion",
		Args:    "bash|zsh",
		Summary: "Print a script that completes verbs and flags in a shell",
		Details: "Put the line for your shell in ~/.bashrc, or in ~/.zshrc after compinit.",
		Examples: []string{
			`eval "$(instrument completion bash)"`,
			`eval "$(instrument completion zsh)"`,
		},
		Words: cli.Shells(),
		Define: func(*flag.FlagSet) cli.Job {
			return func(_ context.Context, call *cli.Call) error {
				if len(call.Args) != 1 || !slices.Contains(cli.Shells(), call.Args[0]) {
					return cli.Usagef("completion needs the name of one shell: bash or zsh")
				}
				return command.WriteCompletion(call.Stdout, call.Args[0])
			}
		},
	}
}
