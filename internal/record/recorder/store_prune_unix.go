//go:build unix

package recorder

import (
	"syscall"

	"github.com/instrument/instrument/internal/logformat"
)

func isSeparator(c byte) bool { return c == '/' }

// eachName visits the names in a folder, once it has read them all. A missing folder is empty.
func eachName(folder string, visit func(string)) error {
	fd, err := openToRead(folder)
	if err != nil {
		return unlessMissing(err)
	}
	var names []string
	for buffer := make([]byte, 16<<10); ; {
		var n int
		if n, err = syscall.ReadDirent(fd, buffer); err != nil || n <= 0 {
			break
		}
		_, _, names = syscall.ParseDirent(buffer[:n], -1, names)
	}
	_ = syscall.Close(fd)
	for _, name := range names {
		visit(name)
	}
	return err
}

func unlessMissing(err error) error {
	if err == syscall.ENOENT {
		return nil
	}
	return err
}

func removeLog(path string) error { return unlessMissing(syscall.Unlink(path)) }

// inspectLog passes over links, and over files that are no logs.
func inspectLog(path string) (earlierLog, bool) {
	var info syscall.Stat_t
	if syscall.Lstat(path, &info) != nil || info.Mode&syscall.S_IFMT != syscall.S_IFREG {
		return earlierLog{}, false
	}
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return earlierLog{}, false
	}
	defer syscall.Close(fd)
	log := earlierLog{path: path}
	if !log.readHead(func(data []byte) int {
		n, _ := syscall.Read(fd, data)
		return n
	}) {
		return log, false
	}
	// A lock that seems free proves nothing if it was taken in another kernel or sandbox.
	inUse, err := logformat.InUse(path)
	lock := log.home.Get(logformat.HomeLock)
	log.ended = !inUse && (log.status.Flags&logformat.Ended != 0 || err == nil && lock != "" && lock == lockIdentityOf(&info))
	return log, true
}
