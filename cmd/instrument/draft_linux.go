package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// createUnnamed creates a file that has no name until link is called, so that not even SIGKILL
// leaves a part of it. It returns nil on a file system that cannot, such as NFS, or without /proc.
func createUnnamed(path string, permissions fs.FileMode) (file *os.File, link func() error) {
	fd, err := unix.Open(filepath.Dir(path), unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(permissions))
	if err != nil {
		return nil, nil
	}
	handle := "/proc/self/fd/" + strconv.Itoa(fd)
	file = os.NewFile(uintptr(fd), handle) // a snapshot is read back by its name
	if _, err := os.Stat(handle); err != nil {
		file.Close()
		return nil, nil
	}
	return file, func() error {
		if err := unix.Linkat(unix.AT_FDCWD, handle, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW); err != nil {
			return &fs.PathError{Op: "link", Path: path, Err: err}
		}
		return nil
	}
}
