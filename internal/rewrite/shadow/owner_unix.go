//go:build unix

package shadow

import (
	"os"
	"syscall"
)

// isOwn reports whether dir is a folder of this user's, and not a link to one.
func isOwn(dir string) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}
