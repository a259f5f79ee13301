//go:build !windows && (!unix || aix || solaris)

package logformat

import "syscall"

// Hold does nothing, since this system has no flock.
func Hold(int) {}

// InUse fails, since this system cannot tell whether a log's writer is alive.
func InUse(string) (bool, error) { return false, syscall.EINVAL }
