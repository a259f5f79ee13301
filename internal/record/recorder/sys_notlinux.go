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
