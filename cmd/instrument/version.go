package main

import (
	"context"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
)

// release is set by the linker in release archives.
var release string

func versionVerb() *cli.Verb {
	return &cli.Verb{
		Name:     "version",
		Summary:  "Print the version",
		Examples: []string{"instrument version"},
		Define: func(*flag.FlagSet) cli.Job {
			return func(_ context.Context, call *cli.Call) error {
				_, err := fmt.Fprintf(call.Stdout, "instrument %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
				return err
			}
		},
	}
}

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
