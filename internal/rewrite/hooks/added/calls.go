//go:build ignore

package calls

import "unsafe"

// This file is added to each package but the runtime that has hooks, under that package's name.

//go:linkname instrumentFollowsLocks runtime.instrumentFollowsLocks
var instrumentFollowsLocks bool

//go:linkname instrumentLocked runtime.instrumentLocked
func instrumentLocked(lock uint64, timed bool)

//go:linkname instrumentUnlocked runtime.instrumentUnlocked
func instrumentUnlocked(lock uint64, waitedFor, wakes bool)

//go:linkname instrumentAdmitsReaders runtime.instrumentAdmitsReaders
func instrumentAdmitsReaders(lock uint64)

//go:linkname instrumentWants runtime.instrumentWants
func instrumentWants(lock, semaphore uint64, cause uint32)

//go:linkname instrumentFollowsStreams runtime.instrumentFollowsStreams
var instrumentFollowsStreams bool

//go:linkname instrumentCalled runtime.instrumentCalled
func instrumentCalled(number, a1, a2, a3, a4, result uintptr)

func instrumentAt[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }
