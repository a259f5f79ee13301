// Package quietstart silences the standard logger while other packages initialize.
//
// Starlark logs a warning when it cannot reserve 4 GB of address space, as under
// "ulimit -v", and then works all the same. The language initializes packages in the
// order of their import paths, each once its own imports are done. So this one comes before
// go.starlark.net for as long as it imports nothing that package log does not.
package quietstart

import (
	"io"
	"log"
	"os"
)

func init() { log.SetOutput(io.Discard) }

// End gives the logger its voice back.
func End() { log.SetOutput(os.Stderr) }
