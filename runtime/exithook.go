package runtime

import "github.com/instrument/instrument/internal/stdlib"

const exitHookSource = `// Package exithook tells the recorder when the process ends in good order. It also
// starts it: packages are initialised in order of import path as their imports allow,
// so this one follows os, and few others can see the recorder's arguments.
package exithook

import (
	"internal/runtime/exithook"
	_ "os"
	"unsafe"
)

//go:linkname atExit instrument_probe.atExit
func atExit()

//go:linkname start instrument_probe.start
func start() unsafe.Pointer

func init() {
	exithook.Add(exithook.Hook{F: atExit, RunOnFailure: true})
	start()
}
`

// ExitHook returns the only file of a package that stamps the log at os.Exit, or
// nil if the toolchain at goroot cannot do that. No event depends on it: it gives
// the log its elapsed time and its last samples. The runtime offers its exit
// hooks to the standard library alone, so the package must be mounted in GOROOT.
func ExitHook(goroot string) []byte {
	if !stdlib.HasExitHook(goroot) {
		return nil
	}
	return []byte(exitHookSource)
}
