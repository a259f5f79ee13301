//go:build unix && !aix && !solaris

package logformat

import "syscall"

// Hold marks a new log as in use until its descriptor is closed and its pages are
// unmapped, which even a kill does. The lock is exclusive, so that readers, who
// try for a shared one, cannot take each other for the writer.
func Hold(fd int) {
	// InUse may have the lock for a moment.
	for tries := 0; tries < 100 && syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == syscall.EWOULDBLOCK; tries++ {
	}
}

// InUse reports whether the process that writes the log at path is alive, be it
// hung or stopped. It fails where the system cannot tell.
func InUse(path string) (bool, error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false, err
	}
	err = syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB)
	_ = syscall.Close(fd)
	if err == syscall.EWOULDBLOCK {
		return true, nil
	}
	return false, err
}
