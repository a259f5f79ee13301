package recorder

import (
	"os"
	"syscall"
	"unsafe"
)

const writeThrough = false

// systemIsReady waits for package os, since system calls need package syscall initialised.
func systemIsReady() bool { return os.Args != nil }

func isPrivileged() bool { return false }

// A handle is the open log file.
type handle struct{ file syscall.Handle }

func (h *handle) create(path string) (exists bool, err error) {
	h.file, err = syscall.Open(path, syscall.O_RDWR|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, 0o600)
	return err == syscall.ERROR_FILE_EXISTS, err
}

func (h *handle) discard(path string) {
	_ = syscall.Close(h.file)
	_ = syscall.Unlink(path)
}

func (h *handle) writeAt(data []byte, offset int64) error {
	var written uint32
	at := syscall.Overlapped{Offset: uint32(offset), OffsetHigh: uint32(offset >> 32)}
	return syscall.WriteFile(h.file, data, &written, &at)
}

func (h *handle) mapPages(offset, size int64) (unsafe.Pointer, error) {
	const granularity = 64 << 10
	mapping, err := syscall.CreateFileMapping(h.file, nil, syscall.PAGE_READWRITE, 0, 0, nil)
	if err != nil {
		return nil, err
	}
	defer syscall.CloseHandle(mapping) // the view keeps it alive
	skew := offset % granularity
	offset -= skew
	base, err := syscall.MapViewOfFile(mapping, syscall.FILE_MAP_WRITE, uint32(offset>>32), uint32(offset), uintptr(skew+size))
	if err != nil {
		return nil, err
	}
	return unsafe.Add(*(*unsafe.Pointer)(unsafe.Pointer(&base)), skew), nil
}

// isGone is false because an open file cannot be deleted here.
func (*handle) isGone() bool { return false }

func openToRead(path string) (syscall.Handle, error) {
	return syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
}

func cpuTime() (user, system int64) {
	var created, exited, inKernel, inUser syscall.Filetime
	self, _ := syscall.GetCurrentProcess()
	if syscall.GetProcessTimes(self, &created, &exited, &inKernel, &inUser) != nil {
		return 0, 0
	}
	return nanos(inUser), nanos(inKernel)
}

func nanos(t syscall.Filetime) int64 { return (int64(t.HighDateTime)<<32 | int64(t.LowDateTime)) * 100 }
