package recorder

import "syscall"

// moveAside renumbers fd, so that the program's own files get the descriptors
// that they would have had. It stays under 64, past which the kernel has to
// grow its table, at a cost of milliseconds.
func moveAside(fd int) int {
	moved, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_DUPFD_CLOEXEC, 63)
	if errno != 0 {
		return fd
	}
	_ = syscall.Close(fd)
	return int(moved)
}

func hostname() string {
	name, _ := readFile("/proc/sys/kernel/hostname")
	return trim(name)
}
