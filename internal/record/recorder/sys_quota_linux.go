package recorder

import (
	"syscall"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A container's CPU limit stops all of its threads for the rest of a period. The kernel
// counts that for the control group, in the file cpu.stat.

// quota is guarded by file's lock.
var quota struct {
	record *logformat.Quota // in the log; nil if there is no limit
	fd     int              // of cpu.stat
	first  logformat.Quota
	readAt int64
	text   [1024]byte
}

// findQuota looks for the lowest limit on the process's control group, or on any above it.
func findQuota() {
	groups, _ := readFile("/proc/self/cgroup")
	var lowest string
	for line, rest, _ := cut(groups, "\n"); line != ""; line, rest, _ = cut(rest, "\n") {
		_, line, _ = cut(line, ":")
		controllers, group, _ := cut(line, ":")
		if controllers != "" && index(","+controllers+",", ",cpu,") < 0 {
			continue
		}
		for {
			folder := "/sys/fs/cgroup/" + controllers + group
			if limit := milliCPUsOf(folder); limit > 0 && (lowest == "" || limit < quota.first.MilliCPUs) {
				lowest, quota.first.MilliCPUs = folder, limit
			}
			if len(group) <= 1 || group[0] != '/' {
				break
			}
			group, _ = cutLast(group, '/')
		}
	}
	if lowest == "" {
		return
	}
	if fd, err := openToRead(lowest + "/cpu.stat"); err == nil {
		quota.fd = moveTo(fd, 62)
		quota.first, _ = readQuota()
		quota.record = (*logformat.Quota)(allocate(logformat.TagQuota, 0, unsafe.Sizeof(*quota.record), nil, rankCounts))
		renewQuota(true)
	}
}

// milliCPUsOf reads the files of version 2, or else of version 1. "max" and "-1" mean no limit.
func milliCPUsOf(folder string) uint64 {
	text, ok := readFile(folder + "/cpu.max")
	allowed, each, _ := cut(text, " ")
	if !ok {
		if allowed, ok = readFile(folder + "/cpu.cfs_quota_us"); ok {
			each, _ = readFile(folder + "/cpu.cfs_period_us")
		}
	}
	micros, _ := logformat.LeadingNumber(allowed)
	period, _ := logformat.LeadingNumber(each)
	return 1000 * micros / max(period, 1)
}

// readQuota fails if the program has closed the descriptor. Reading another file through it does no harm.
func readQuota() (now logformat.Quota, ok bool) {
	// The race detector would hear of the buffer from syscall.Pread, and it sees no order between those who fill that.
	n, _, _ := syscall.RawSyscall6(syscall.SYS_PREAD64, uintptr(quota.fd), uintptr(unsafe.Pointer(&quota.text)), uintptr(len(quota.text)), 0, 0, 0)
	text := unsafe.String(&quota.text[0], max(int(n), 0)) // a failure gives -1
	number := func(key string) uint64 {
		_, rest, found := cut(text, key)
		value, _ := logformat.LeadingNumber(rest)
		ok = ok || found
		return value
	}
	now.MilliCPUs, now.Periods = quota.first.MilliCPUs, number("nr_throttled ")
	now.ThrottledNanos = 1000*number("throttled_usec ") + number("throttled_time ")
	return now, ok
}

// renewQuota saves the counts, if they have not just been saved or must be.
func renewQuota(must bool) {
	const every = 50e6
	if quota.record == nil || !must && nanotime()-quota.readAt < every {
		return
	}
	file.acquire()
	quota.readAt = nanotime()
	if now, ok := readQuota(); ok {
		now.Periods, now.ThrottledNanos = now.Periods-quota.first.Periods, now.ThrottledNanos-quota.first.ThrottledNanos
		now.Check = now.Sum()
		*quota.record = now
	}
	file.release()
}
