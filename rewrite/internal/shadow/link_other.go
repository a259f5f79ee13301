//go:build !windows

package shadow

import "os"

// makeLink makes link lead to target.
func makeLink(target, link string) error { return os.Symlink(target, link) }
