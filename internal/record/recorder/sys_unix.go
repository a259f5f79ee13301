//go:build unix

package recorder

import (
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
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

// blank puts private zeros in the place of a mapping. If that fails, the pages stay as they are.
func blank(m *logformat.Mapping) {
	_, _ = mmap(m.Start, m.Length, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE|syscall.MAP_FIXED, -1, 0)
}

func isFault(err error) bool { return err == syscall.EFAULT }

// lacksHeader reports whether the file is still the log's, and starts with nothing or with a hole.
func (h *handle) lacksHeader() bool {
	var first [1]byte
	if h.check(0) != 0 {
		return false
	}
	_, err := syscall.Pread(h.fd, first[:], 0)
	return err == nil && first[0] == 0
}

// undoRegrowth empties a truncated file again, if a write that was under way has left a long
// hole in it. It reports whether the file is empty.
func (h *handle) undoRegrowth() bool { return h.lacksHeader() && syscall.Ftruncate(h.fd, 0) == nil }

// check says whether the log was deleted, or cut to less than size, or the program closed
// the descriptor, which may by now stand for a file of its own. It returns 0 if all is well.
func (h *handle) check(size int64) logformat.Flags {
	var now syscall.Stat_t
	switch err := syscall.Fstat(h.fd, &now); {
	case err == syscall.EBADF, err == nil && !isSameFile(&now, &h.created):
		return logformat.Closed
	case err == nil && now.Nlink == 0:
		return logformat.Deleted
	case err == nil && now.Size < size:
		return logformat.Truncated
	}
	return 0
}

func isSameFile(a, b *syscall.Stat_t) bool { return a.Ino == b.Ino && a.Dev == b.Dev }

// mayReach reports whether "ulimit -f" allows a file of that size. A write beyond
// it raises SIGXFSZ, which Go programs ignore but which kills a C host.
func mayReach(size int64) bool {
	var limit syscall.Rlimit
	return syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) != nil || uint64(size) <= uint64(limit.Cur) //nolint:unconvert // it is signed on some systems
}

// firstStderr is what standard error was when the log was created.
var firstStderr *syscall.Stat_t

func rememberStderr() {
	firstStderr = new(syscall.Stat_t)
	_ = syscall.Fstat(2, firstStderr) // a closed one matches no file
}

// mayComplain is false where a line on standard error could harm the program: if
// that descriptor now stands for another file, or for one that may grow no more.
func mayComplain(length int) bool {
	var now syscall.Stat_t
	if syscall.Fstat(2, &now) != nil || firstStderr != nil && !isSameFile(&now, firstStderr) {
		return false
	}
	return now.Mode&syscall.S_IFMT != syscall.S_IFREG || mayReach(now.Size+int64(length))
}

func absolute(path string) string {
	if folder, err := syscall.Getwd(); err == nil && path[0] != '/' {
		return folder + "/" + path
	}
	return path
}

func cpuTime() (user, system int64) {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0, 0
	}
	return usage.Utime.Nano(), usage.Stime.Nano()
}

func (h *handle) lockIdentity() string { return lockIdentityOf(&h.created) }

func lockIdentityOf(info *syscall.Stat_t) string {
	kernel := kernelIdentity()
	if kernel == "" {
		return ""
	}
	return kernel + " " + logformat.Decimal(uint64(info.Dev)) + " " + logformat.Decimal(uint64(info.Ino)) //nolint:unconvert // their types differ between systems
}
