//go:build !purego

package recorder

import "runtime"

// counterIsSteady is true wherever programs may read the counter: the
// architecture gives all cores the same one.
func counterIsSteady() bool {
	switch runtime.GOOS {
	case "linux", "android", "darwin", "ios", "freebsd", "windows":
		return true
	}
	return false
}
