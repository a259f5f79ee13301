// Instrument is a selective tracing profiler for Go. It puts probes into the
// functions that a selector file names, in a shadow of the source tree, and
// turns the logs that they write into reports. Run "instrument help" for its verbs.
package main

import (
	"context"
	"os"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/quietstart"
)

const about = `
instrument traces the Go functions that a selector file names.

  instrument run . -select chart.sel    build with probes, run and record
  instrument report                     show that run, goroutine by goroutine
  instrument ./... -select chart.sel    write the shadow tree, for go generate
`

func main() {
	quietstart.End()
	command := &cli.Command{About: about, IsArgument: isPackagePattern}
	command.Verbs = []*cli.Verb{
		// Building. The first verb is the one that needs no name.
		generateVerb(), buildVerb(), runVerb(), testVerb(), listVerb(), showVerb(),

		// Recording.
		ctlVerb(),

		// Reading logs.
		reportVerb(), viewVerb(),

		// Comparing and advising.
		diffVerb(), adviseVerb(), tuneVerb(),

		completionVerb(command), versionVerb(),
	}
	call := &cli.Call{Args: os.Args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	os.Exit(command.Run(context.Background(), call, os.Getenv("INSTRUMENT_FLAGS")))
}

// isPackagePattern is false for a bare word, which is more likely a mistyped
// verb; "instrument generate WORD" takes one as a package.
func isPackagePattern(word string) bool {
	return strings.ContainsAny(word, `./\`) || word == "all" || word == "work"
}
