package record

import (
	"fmt"

	"github.com/instrument/instrument/internal/stdlib"
)

const exitHookSource = `// Package exithook tells the recorder when the process ends in good order. It also
// starts it: packages are initialised in order of import path as their imports allow,
// so this one follows os, and few others can see the recorder's arguments.
package exithook

import (
	_ "os"
	"unsafe"
)

%s

//go:linkname atExit instrument_probe.atExit
func atExit()

//go:linkname start instrument_probe.start
func start() unsafe.Pointer

func init() {
	add(atExit, true)
	start()
}
`

// The ways to add a hook, from Go 1.23 and before that.
const (
	addByPackage = `import "internal/runtime/exithook"

func add(f func(), onFailure bool) { exithook.Add(exithook.Hook{F: f, RunOnFailure: onFailure}) }`

	addByLinkName = `//go:linkname add runtime.addExitHook
func add(f func(), onFailure bool)`
)

// ExitHook returns the only file of a package that stamps the log at os.Exit, or
// nil if the toolchain at goroot cannot do that. No event depends on it: it gives
// the log its orderly end, its elapsed time and its last samples. The runtime offers
// its exit hooks to the standard library alone, so the package must be mounted in GOROOT.
func ExitHook(goroot string) []byte {
	switch {
	case stdlib.HasExitHook(goroot):
		return fmt.Appendf(nil, exitHookSource, addByPackage)
	case stdlib.HasOldExitHook(goroot):
		return fmt.Appendf(nil, exitHookSource, addByLinkName)
	}
	return nil
}
