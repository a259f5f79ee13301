//go:build ignore && (linux || (freebsd && amd64))

package runtime

import "unsafe"

// instrumentMap bypasses C, since mmap needs a g to call that.
//
//go:nosplit
func instrumentMap(at unsafe.Pointer, length uintptr, protection, flags int32) (unsafe.Pointer, int) {
	return sysMmap(at, length, protection, flags, -1, 0)
}
