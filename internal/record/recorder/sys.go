package recorder

import (
	"syscall"
	"unsafe"
)

// readFile returns the start of a small file.
func readFile(path string) (string, bool) {
	fd, err := openToRead(path)
	if err != nil {
		return "", false
	}
	var data []byte
	var block [4096]byte
	for len(data) <= maxSettingsFile {
		n, err := syscall.Read(fd, block[:])
		if err != nil || n <= 0 {
			break
		}
		data = append(data, block[:n]...)
	}
	_ = syscall.Close(fd)
	return string(data), true
}

// private returns zeroed memory that is not part of the log.
func private(size uintptr) unsafe.Pointer { return unsafe.Pointer(&make([]uint64, size/8+1)[0]) }

func bytesAt(p unsafe.Pointer, size uintptr) []byte { return unsafe.Slice((*byte)(p), size) }

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// move is a copy that the race detector does not see.
func move(to, from []byte) {
	for i, b := range from { //nolint:staticcheck // the race detector sees copy
		to[i] = b
	}
}

// grown is append that the race detector does not see. It returns a slice of that length.
func grown[T any](old []T, length int) []T {
	larger := make([]T, length)
	for i := range old { //nolint:staticcheck // the race detector sees copy
		larger[i] = old[i]
	}
	return larger
}

func roundUp(n, unit uintptr) uintptr { return (n + unit - 1) / unit * unit }
