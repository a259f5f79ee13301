// Package fresh is linked into programs that are built from a generated tree,
// and says so at start-up if the tree was stale. A program holds only the hashes
// of its source, so it can tell only on a machine where that source is.
//
// The package is compiled as part of the user's module, so it keeps to the language
// of Go 1.16. Any function that it calls could have a probe and be counted, except
// those of runtime and syscall. So it calls into os only once a file differs, or
// if the constant mayUseOS says that nothing there has a probe.
package fresh

import (
	"os"
	"runtime"
	"syscall"
)

// A file is an original as it was when the tree was generated.
type file struct {
	path      string // from the root of the module or workspace, or else from GOROOT
	toolchain bool   // it is in GOROOT
	test      bool   // only test binaries are made from it
	sum       uint64
}

// A folder is a package's path from the root, with the Go files that were in it.
type folder struct {
	path  string
	names []string
}

var checked, stale bool

// Program is called from a package's folder, from which toRoot leads to the root.
func Program(toRoot string) bool {
	if !checked {
		checked = true
		checkDisk(findRoot(toRoot), false)
	}
	return true
}

// Tests is Program for a test binary. It fails a stale one, since go test hides what a
// passing one prints. If texts is not nil, it has the content of each of files at the build.
func Tests(toRoot string, texts []string) bool {
	for i, text := range texts {
		if Sum([]byte(text)) != files[i].sum {
			complain(files[i].path + " has changed")
		}
	}
	if root := findRoot(toRoot); texts == nil {
		checkDisk(root, true)
	} else if root != "" {
		checkFolders(root, true)
	}
	if stale {
		os.Exit(1)
	}
	return true
}

// findRoot returns the root of the module or workspace with a slash after it, or "".
// It is called by Program or Tests.
func findRoot(toRoot string) string {
	if _, caller, _, _ := runtime.Caller(2); isAbsolute(caller) {
		return parent(caller) + "/" + toRoot + "/"
	}
	// Under -trimpath a program does not know where it was built, but may run or lie there.
	workDir, _ := syscall.Getwd()
	places := []string{workDir}
	if mayUseOS {
		executable, _ := os.Executable()
		places = append(places, parent(executable))
	}
	for _, dir := range places {
		for ; dir != ""; dir = parent(dir) {
			if holdsTree(dir + "/") {
				return dir + "/"
			}
		}
	}
	return ""
}

// holdsTree reports whether the very tree that this program was built from is still there.
func holdsTree(root string) bool {
	_, ok := sumFile(root + stamp)
	return ok
}

// findToolchain returns GOROOT with a slash after it, or "" under -trimpath.
func findToolchain() string {
	var pc [1]uintptr
	runtime.Callers(0, pc[:])
	if frame, _ := runtime.CallersFrames(pc[:]).Next(); isAbsolute(frame.File) {
		return parent(parent(parent(frame.File))) + "/" // the file is in src/runtime
	}
	return ""
}

func checkDisk(root string, tests bool) {
	if root == "" {
		return
	}
	toolchain, gone, editedSince := findToolchain(), "", false
	for _, f := range files {
		base := root
		if f.toolchain {
			base = toolchain
		}
		if base == "" || f.test && !tests {
			continue
		}
		switch sum, ok := sumFile(base + f.path); {
		case !ok:
			if !f.toolchain && holdsTree(root) && isMissing(base+f.path) {
				gone = f.path
			}
		case sum == f.sum:
		case precedesBuild(base + f.path):
			complain(f.path + " has changed")
		default:
			editedSince = true
		}
	}
	// Nothing says when a file was deleted. If others were edited after the build, it probably went then.
	if gone != "" && !editedSince {
		complain(gone + " is gone")
	}
	checkFolders(root, tests)
}

// checkFolders looks for a Go file that was there at the build, and that the tree does not know.
func checkFolders(root string, tests bool) {
	for _, f := range folders {
		entries, _ := os.ReadDir(root + f.path)
		for _, entry := range entries {
			name := entry.Name()
			counts := hasSuffix(name, ".go") && (tests || !hasSuffix(name, "_test.go")) && name[0] != '.' && name[0] != '_'
			if counts && !contains(f.names, name) && precedesBuild(root+f.path+name) {
				complain(f.path + name + " is new")
			}
		}
	}
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return os.IsNotExist(err)
}

// precedesBuild reports whether a file was last written before the go command made this program.
func precedesBuild(path string) bool {
	executable, _ := os.Executable()
	// When no shadow has changed, go run reuses an older program from its cache,
	// where each lies in a folder that is named by 64 digits and "-d".
	if dir := parent(executable); hasSuffix(dir, "-d") && len(dir)-len(parent(dir)) == len("/-d")+64 {
		return true
	}
	program, programErr := os.Stat(executable)
	source, sourceErr := os.Stat(path)
	return programErr == nil && sourceErr == nil && !source.ModTime().After(program.ModTime())
}

// complain gives only the first cause.
func complain(cause string) {
	if !stale {
		stale = true
		println("instrument: this program was built from a stale shadow tree: " + cause + "; generate the tree again, and rebuild")
	}
}

func isAbsolute(path string) bool { return len(path) > 1 && (path[0] == '/' || path[1] == ':') }

// parent returns path less its last element and the separator before that.
func parent(path string) string {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i] == '/' || path[i] == os.PathSeparator {
			return path[:i]
		}
	}
	return ""
}

func hasSuffix(text, suffix string) bool {
	return len(text) >= len(suffix) && text[len(text)-len(suffix):] == suffix
}

func contains(names []string, name string) bool {
	for _, other := range names {
		if other == name {
			return true
		}
	}
	return false
}
