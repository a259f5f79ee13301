//go:build !unix

package recorder

import "github.com/instrument/instrument/internal/logformat"

// These systems have no limit on a file's size that raises a signal, do not reuse
// the number of standard error, and do not let the recorder see its log deleted.

func rememberStderr()             {}
func mayComplain(int) bool        { return true }
func absolute(path string) string { return path }

// Nor do they have a way to survive a page that fails.

func blank(*logformat.Mapping)     {}
func isFault(error) bool           { return false }
func (*handle) lacksHeader() bool  { return false }
func (*handle) undoRegrowth() bool { return false }

// Windows enforces its own kind of lock on every host, and the others have none.
func (*handle) lockIdentity() string { return "" }
