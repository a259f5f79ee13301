package recorder

import (
	"os"
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

const writeThrough = false

// systemIsReady waits for package os, since system calls need package syscall initialised.
func systemIsReady() bool { return os.Args != nil }

func isPrivileged() bool { return false }

// A handle is the open log file.
type handle struct {
	file    syscall.Handle
	created syscall.ByHandleFileInformation
}

func (h *handle) create(path string) (exists bool, err error) {
	h.file, err = syscall.Open(path, syscall.O_RDWR|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, 0o600)
	if err != nil {
		return err == syscall.ERROR_FILE_EXISTS, err
	}
	return false, syscall.GetFileInformationByHandle(h.file, &h.created)
}

func (h *handle) close() { _ = syscall.Close(h.file) }

func remove(path string) { _ = syscall.Unlink(path) }

func isTooLarge(err error) bool { return err == syscall.Errno(223) } // ERROR_FILE_TOO_LARGE

// A view of a file starts at a multiple of granularity.
const granularity = 64 << 10

// writeAt goes through a view, like every other change to the log. Windows does
// not promise that views and WriteFile see each other's bytes.
func (h *handle) writeAt(data []byte, offset int64) error {
	view, err := h.mapPages(offset, int64(len(data)))
	if err != nil {
		return err
	}
	moveWords(view, data)
	return syscall.UnmapViewOfFile(uintptr(view) - uintptr(offset%granularity))
}

// mapPages makes the file that long if it is shorter, which claims the disk's blocks.
func (h *handle) mapPages(offset, size int64) (unsafe.Pointer, error) {
	end := offset + size
	mapping, err := syscall.CreateFileMapping(h.file, nil, syscall.PAGE_READWRITE, uint32(end>>32), uint32(end), nil)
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

// check says whether the program closed the handle, which may by now stand for a
// file of its own. An open file cannot be deleted here, nor a mapped one truncated.
func (h *handle) check(int64) logformat.Flags {
	const invalidHandle = syscall.Errno(6)
	var now syscall.ByHandleFileInformation
	err := syscall.GetFileInformationByHandle(h.file, &now)
	if was := &h.created; err == invalidHandle || err == nil && (now.FileIndexLow != was.FileIndexLow || now.FileIndexHigh != was.FileIndexHigh) {
		return logformat.Closed
	}
	return 0
}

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

// moveWords is a quicker move, for data whose length is a multiple of eight.
func moveWords(to unsafe.Pointer, data []byte) {
	from := unsafe.Pointer(unsafe.SliceData(data))
	for at := 0; at < len(data); at += 8 {
		*(*uint64)(unsafe.Add(to, at)) = *(*uint64)(unsafe.Add(from, at))
	}
}
