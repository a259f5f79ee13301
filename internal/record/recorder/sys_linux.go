package recorder

import (
	"runtime"
	"syscall"
	"unsafe"
)

// moveAside renumbers fd, so that the program's own files get the descriptors
// that they would have had. It stays under 64, past which the kernel has to
// grow its table, at a cost of milliseconds.
func moveAside(fd int) int { return moveTo(fd, 63) }

func moveTo(fd int, least uintptr) int {
	moved, _, errno := syscall.RawSyscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_DUPFD_CLOEXEC, least)
	if errno != 0 {
		return fd
	}
	_ = syscall.Close(fd)
	return int(moved)
}

// overwriteInPlace turns copy-on-write off for an empty file on btrfs, as "chattr +C" does.
// Otherwise every change needs a new block, and on a full disk a page faults. It is only for
// programs that a fault would kill: in its place, each store may wait for the full disk.
func overwriteInPlace(fd int) {
	const btrfs, noCopyOnWrite = 0x9123683e, 0x00800000
	var system syscall.Statfs_t
	if syscall.Fstatfs(fd, &system) != nil || uint32(system.Type) != btrfs { // its type differs between processors
		return
	}
	// FS_IOC_GETFLAGS and FS_IOC_SETFLAGS hold a direction, the size of a long, and a number.
	read, write := uintptr(1<<31), uintptr(1<<30)
	if index(runtime.GOARCH, "mips") == 0 || index(runtime.GOARCH, "ppc") == 0 {
		read, write = write, read
	}
	const request = unsafe.Sizeof(uintptr(0))<<16 | 'f'<<8
	var flags uint32
	if _, _, errno := syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(fd), read|request|1, uintptr(unsafe.Pointer(&flags))); errno == 0 {
		flags |= noCopyOnWrite
		_, _, _ = syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(fd), write|request|2, uintptr(unsafe.Pointer(&flags)))
	}
}

// pwrite keeps its P. Otherwise the scheduler may hand that on, and every goroutine
// that it then runs finds the lane held and has to yield.
func pwrite(fd int, data []byte, offset int64) (int, error) {
	if !hasAssembly {
		return syscall.Pwrite(fd, data, offset)
	}
	n, _, errno := syscall.RawSyscall6(syscall.SYS_PWRITE64, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), uintptr(offset), 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func hostname() string {
	name, _ := readFile("/proc/sys/kernel/hostname")
	return trim(name)
}

// stopLastingTimer stops the profiler's timer for the whole process, which would
// outlast an exec and kill the next program. Go's threads are sampled by timers
// of their own, which an exec removes.
func stopLastingTimer() {
	const profilingTimer = 2 // ITIMER_PROF
	var never [4]int64
	_, _, _ = syscall.RawSyscall(syscall.SYS_SETITIMER, profilingTimer, uintptr(unsafe.Pointer(&never)), 0)
}

// cpuTimeForMonitor calls nothing that the race detector follows, since the monitor thread is unknown to that.
func cpuTimeForMonitor() (user, system int64) {
	var usage syscall.Rusage
	_, _, _ = syscall.RawSyscall(syscall.SYS_GETRUSAGE, syscall.RUSAGE_SELF, uintptr(unsafe.Pointer(&usage)), 0) // a failure leaves zeros
	return nanosIn(usage.Utime), nanosIn(usage.Stime)
}

// threadCPUTime is in nanoseconds, or 0 if it is unknown.
func threadCPUTime() int64 {
	const threadClock = 3 // CLOCK_THREAD_CPUTIME_ID
	var t syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, threadClock, uintptr(unsafe.Pointer(&t)), 0) // a failure leaves zeros
	return int64(t.Sec)*1e9 + int64(t.Nsec)                                                              //nolint:unconvert // they are shorter on some processors
}

func nanosIn(t syscall.Timeval) int64 {
	return int64(t.Sec)*1e9 + int64(t.Usec)*1e3 //nolint:unconvert // they are shorter on some processors
}

// kernelIdentity is shared by the processes that see each other's locks on a local file, and by no others.
func kernelIdentity() string {
	id, _ := readFile("/proc/sys/kernel/random/boot_id")
	return trim(id)
}
