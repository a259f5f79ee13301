package recorder

import (
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Programs build and run here, but say that they cannot record.

const writeThrough = false

type handle struct{}

func systemIsReady() bool                                   { return true }
func isPrivileged() bool                                    { return false }
func openToRead(path string) (int, error)                   { return syscall.Open(path, syscall.O_RDONLY) }
func cpuTime() (user, system int64)                         { return 0, 0 }
func (*handle) create(string) (bool, error)                 { return false, unsupported }
func remove(string)                                         {}
func isTooLarge(error) bool                                 { return false }
func (*handle) close()                                      {}
func (*handle) writeAt([]byte, int64) error                 { return unsupported }
func (*handle) mapPages(_, _ int64) (unsafe.Pointer, error) { return nil, unsupported }
func (*handle) check(int64) logformat.Flags                 { return 0 }

const unsupported = syscall.ErrorString("not supported on Plan 9")
