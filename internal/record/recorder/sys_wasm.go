package recorder

import (
	"os"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

const writeThrough = true

// systemIsReady waits for package os, since files need package syscall initialised.
func systemIsReady() bool { return os.Args != nil }

func isPrivileged() bool { return false }

func (*handle) mapPages(_, size int64) (unsafe.Pointer, error) { return private(uintptr(size)), nil }

func (*handle) check(int64) logformat.Flags { return 0 }

func mayReach(int64) bool { return true }

func cpuTime() (user, system int64) { return 0, 0 }
