package message

import (
	"runtime/debug"
	"syscall"
	"testing"
	"unsafe"
)

func TestMemoryThatCannotBeReadIsNotFatal(t *testing.T) {
	size := syscall.Getpagesize()
	pages, err := syscall.Mmap(-1, 0, 2*size, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Munmap(pages) }()
	if _, _, errno := syscall.Syscall(syscall.SYS_MPROTECT, uintptr(unsafe.Pointer(&pages[size])), uintptr(size), syscall.PROT_NONE); errno != 0 {
		t.Fatal(errno)
	}
	type record struct {
		key  string
		size int
	}
	gone := unsafe.String(&pages[size], 8)
	var boxed any = record{}
	(*[2]unsafe.Pointer)(unsafe.Pointer(&boxed))[1] = unsafe.Pointer(&pages[size])
	for _, c := range [][2]string{
		{describe(gone), "(unreadable)(len 8)"},
		{describe(unsafe.String(&pages[size-2], 4)), "(unreadable)(len 4)"},
		{describe(unsafe.String(&pages[size-2], 2)), `"\x00\x00"`},
		{describe(record{gone, 7}), "{key:(unreadable)(len 8) size:7}"},
		{describe[any]([1]string{gone}), "{(unreadable)(len 8)}"},
		{describe(boxed), "(unreadable)"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
	if debug.SetPanicOnFault(false) {
		t.Error("the program's own faults would now be panics")
	}
}
