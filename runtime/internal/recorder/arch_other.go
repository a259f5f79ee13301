//go:build !(amd64 || arm64) || purego

package recorder

import "unsafe"

const hasAssembly = false

func ticksAndG() (ticks uint64, running unsafe.Pointer) { return 0, nil }

func getg() unsafe.Pointer { return nil }

func counterIsSteady() bool { return false }
