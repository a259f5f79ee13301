package recorder

import "unsafe"

// The runtime marks all of these as reachable by link name.

//go:linkname getm runtime.getm
func getm() unsafe.Pointer

//go:linkname procPin runtime.procPin
func procPin() int

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

//go:linkname wallClock time.now
func wallClock() (seconds int64, nanos int32, monotonic int64)

// syscall.Getenv, called before its package is initialised, would leave the
// program an empty environment for good.
//
//go:linkname runtimeEnvironment syscall.runtime_envs
func runtimeEnvironment() []string

//go:linkname runtimeArguments os.runtime_args
func runtimeArguments() []string

//go:linkname readProfile runtime/pprof.readProfile
func readProfile() (data []uint64, tags []*byte, eof bool)
