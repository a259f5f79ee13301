//go:build !amd64 || purego

package recorder

import "unsafe"

const hasTracedAssembly = false

// These are never called.

func enterTraced(*Site) (ticks uint64, running unsafe.Pointer) { return 0, nil }

func exitTraced() (ticks uint64, running unsafe.Pointer) { return 0, nil }
