//go:build !plan9

package fresh

import "syscall"

// sumFile returns the Sum of a file, if it can be read.
func sumFile(path string) (sum uint64, ok bool) {
	handle, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, false
	}
	defer syscall.Close(handle)
	return sumReads(func(buffer []byte) (int, error) { return syscall.Read(handle, buffer) })
}
