//go:build !unix && !windows

package recorder

// These systems cannot tell whether a log's process has ended.

type cannotTell struct{}

func (cannotTell) Error() string { return "this system cannot tell which logs are in use" }

func isSeparator(c byte) bool              { return c == '/' }
func eachName(string, func(string)) error  { return cannotTell{} }
func removeLog(string) error               { return cannotTell{} }
func inspectLog(string) (earlierLog, bool) { return earlierLog{}, false }
