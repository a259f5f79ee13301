//go:build (unix && !linux) || wasip1

package recorder

import "syscall"

func pwrite(fd int, data []byte, offset int64) (int, error) { return syscall.Pwrite(fd, data, offset) }
