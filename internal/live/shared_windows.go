package live

import (
	"errors"
	"os"
	"syscall"
	"unsafe"
)

// Windows promises that two views of a local file agree, but not that a view agrees
// with ReadFile and WriteFile. The process has a view, so these functions use one too.

func readShared(file *os.File, data []byte, offset int64) error {
	return withView(file, syscall.PAGE_READONLY, syscall.FILE_MAP_READ, offset, len(data), func(view []byte) { copy(data, view) })
}

func writeShared(file *os.File, data []byte, offset int64) error {
	return withView(file, syscall.PAGE_READWRITE, syscall.FILE_MAP_WRITE, offset, len(data), func(view []byte) { copy(view, data) })
}

func withView(file *os.File, protection, access uint32, offset int64, size int, use func([]byte)) error {
	const granularity = 64 << 10 // of a view's offset
	mapping, err := syscall.CreateFileMapping(syscall.Handle(file.Fd()), nil, protection, 0, 0, nil)
	if err != nil {
		return os.NewSyscallError("CreateFileMapping", err)
	}
	start := offset - offset%granularity
	length := int(offset-start) + size
	address, err := syscall.MapViewOfFile(mapping, access, uint32(start>>32), uint32(start), uintptr(length))
	if err != nil {
		return errors.Join(os.NewSyscallError("MapViewOfFile", err), syscall.CloseHandle(mapping))
	}
	use(unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), length)[offset-start:])
	return errors.Join(syscall.UnmapViewOfFile(address), syscall.CloseHandle(mapping))
}
