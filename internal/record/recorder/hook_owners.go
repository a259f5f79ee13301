package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The place of a stack is its innermost frame outside the standard library. These tell which frames are inside.

// standardFolder is where the binary says that the standard library lay, with a final slash.
// Under -trimpath it is empty, and files are named by their package's import path.
var standardFolder string

func findStandardFolder() {
	source, _ := hooks.Describe(**(**uintptr)(unsafe.Pointer(&hooks.Start)), 0)
	folder, _ := cutLast(source.File, '/')
	standardFolder, _ = cutSuffix(folder, "runtime")
}

// wrapsLock reports whether a function only stands for a lock's own method, as (*SafeMutex).Lock does.
// It counts as the standard library's, so that a lock is listed with the line that called it.
func wrapsLock(function string) bool {
	_, name := cutLast(function, '.')
	return name == "Lock" || name == "RLock" || name == "TryLock" || name == "TryRLock" || name == "lock" || name == "rlock"
}

func ownerOf(pc uintptr) logformat.CodeOwner {
	for depth := 0; ; depth++ {
		source, ok := hooks.Describe(pc, depth)
		if !ok {
			return logformat.StandardCode
		}
		if !source.Wrapper && !isStandard(&source) && !wrapsLock(source.Function) {
			return logformat.UserCode
		}
	}
}

// isStandard looks at the file first: a literal that has been inlined is named after the function that it was inlined in.
func isStandard(source *logformat.Source) bool {
	folder, name := cutLast(source.File, '/')
	if _, isTest := cutSuffix(name, "_test.go"); isTest {
		return false
	}
	if source.File == "_testmain.go" {
		return true
	}
	if inside, ok := cutPrefix(folder, standardFolder); ok && name != "" {
		return isStandardPackage(inside)
	}
	// A downloaded toolchain is reached through a link, so its files have two names.
	return isStandardPackage(packageOf(source.Function))
}

func packageOf(function string) string {
	function, _, _ = cut(function, "[")
	name := function
	if index(function, "/") >= 0 {
		_, name = cutLast(function, '/')
	}
	last, _, _ := cut(name, ".")
	return function[:len(function)-len(name)+len(last)]
}

func isStandardPackage(path string) bool {
	first, _, _ := cut(path, "/")
	switch {
	case first == "", first == "main", first == "cmd", first == "command-line-arguments":
		return false
	case index(first, ".") >= 0, index(first, "%2e") >= 0, index(path, "@") >= 0, index(first, ":") == 1:
		return false
	}
	return !logformat.Fields(buildFields).Has(logformat.Dotless, path)
}
