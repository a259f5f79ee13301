//go:build (amd64 || arm64) && !purego

package recorder

import "unsafe"

const hasAssembly = true

// ticksAndG returns the cycle counter plus counterOffset, and the running goroutine's g.
func ticksAndG() (ticks uint64, running unsafe.Pointer)

func getg() unsafe.Pointer
