//go:build unix || wasm

package recorder

import (
	"syscall"

	"github.com/instrument/instrument/internal/logformat"
)

// A handle is the open log file.
type handle struct {
	fd      int
	created syscall.Stat_t
}

// create makes a new file that only its owner can read.
func (h *handle) create(path string) (exists bool, err error) {
	for {
		h.fd, err = syscall.Open(path, syscall.O_RDWR|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, 0o600)
		if err != syscall.EINTR {
			break
		}
	}
	if err != nil {
		return err == syscall.EEXIST, err
	}
	if !hasHooks() {
		overwriteInPlace(h.fd)
	}
	h.fd = moveAside(h.fd)
	logformat.Hold(h.fd)
	return false, syscall.Fstat(h.fd, &h.created)
}

func (h *handle) close() { _ = syscall.Close(h.fd) }

func remove(path string) { _ = syscall.Unlink(path) }

func isTooLarge(err error) bool { return err == syscall.EFBIG }

func (h *handle) writeAt(data []byte, offset int64) error {
	if !mayReach(offset + int64(len(data))) {
		return syscall.EFBIG
	}
	for len(data) > 0 {
		n, err := pwrite(h.fd, data, offset)
		switch {
		case err == syscall.EINTR:
			continue
		case err != nil:
			return err
		case n == 0:
			return syscall.ENOSPC
		}
		data, offset = data[n:], offset+int64(n)
	}
	return nil
}

func openToRead(path string) (int, error) {
	return syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
}
