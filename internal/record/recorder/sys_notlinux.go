//go:build !linux

package recorder

import "os"

func moveAside(fd int) int { return fd }

func overwriteInPlace(int) {}

func hostname() string {
	name, _ := os.Hostname()
	return name
}

// stopLastingTimer does nothing, since the profiler has just one timer here.
func stopLastingTimer() {}

// cpuTimeForMonitor knows nothing here, where a system call needs a goroutine.
func cpuTimeForMonitor() (user, system int64) { return 0, 0 }

// kernelIdentity is shared by the processes that see each other's locks on a local file.
func kernelIdentity() string { return hostname() }

// threadCPUTime is unknown here, and so is any limit on it.
func threadCPUTime() int64 { return 0 }

func findQuota() {}

func renewQuota(bool) {}
