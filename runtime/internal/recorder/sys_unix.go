//go:build unix

package recorder

import (
	"syscall"
	"unsafe"
)

// writeThrough is set where files cannot be mapped, so that each change has to be written.
const writeThrough = false

// systemIsReady is always true here: these calls need no package initialised.
func systemIsReady() bool { return true }

// isPrivileged is true in a set-id program, whose caller must not choose where it writes.
func isPrivileged() bool {
	return syscall.Getuid() != syscall.Geteuid() || syscall.Getgid() != syscall.Getegid()
}

// syscall.Mmap keeps a map that may not exist yet.
//
//go:linkname mmap syscall.mmap
func mmap(address, length uintptr, protection, flags, fd int, offset int64) (unsafe.Pointer, error)

func (h *handle) mapPages(offset, size int64) (unsafe.Pointer, error) {
	skew := offset % int64(syscall.Getpagesize())
	base, err := mmap(0, uintptr(skew+size), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED, h.fd, offset-skew)
	if err != nil {
		return nil, err
	}
	return unsafe.Add(base, skew), nil
}

// isGone reports whether the log was deleted, or the program closed the
// descriptor, which may by now stand for a file of its own.
func (h *handle) isGone() bool {
	var now syscall.Stat_t
	if err := syscall.Fstat(h.fd, &now); err != nil {
		return err == syscall.EBADF
	}
	return now.Nlink == 0 || now.Ino != h.created.Ino || now.Dev != h.created.Dev
}

func cpuTime() (user, system int64) {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0, 0
	}
	return usage.Utime.Nano(), usage.Stime.Nano()
}
