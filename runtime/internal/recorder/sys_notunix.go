//go:build !unix

package recorder

// These systems have no limit on a file's size that raises a signal, do not reuse
// the number of standard error, and do not let the recorder see its log deleted.

func rememberStderr()             {}
func mayComplain(int) bool        { return true }
func absolute(path string) string { return path }
