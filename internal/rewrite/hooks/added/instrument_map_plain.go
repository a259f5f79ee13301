//go:build ignore && unix && !(linux || (freebsd && amd64))

package runtime

import "unsafe"

// instrumentMap needs no g.
//
//go:nosplit
func instrumentMap(at unsafe.Pointer, length uintptr, protection, flags int32) (unsafe.Pointer, int) {
	return mmap(at, length, protection, flags, -1, 0)
}
