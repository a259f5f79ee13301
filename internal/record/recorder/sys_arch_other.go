//go:build !(amd64 || arm64) || purego

package recorder

import "unsafe"

const hasAssembly = false

// getg needs the layout. The goroutine cannot change threads inside it.
//
//go:nosplit
//go:noinline
func getg() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Add(getm(), offsetCurG)) }

// ticksAndG is never called, since counterIsSteady is false.
func ticksAndG() (ticks uint64, running unsafe.Pointer) { return 0, nil }

func counterIsSteady() bool { return false }
