// Package fresh is linked into programs that are built from a generated tree,
// and says so at start-up if the tree was stale. It is compiled as part of the
// user's module, so it keeps to the language of Go 1.16.
package fresh

import (
	"os"
	"runtime"
	"strings"
)

// A file is an original as it was at the build, and when the tree was generated.
type file struct{ name, now, then string }

// A folder is a package's place from here, its import path, and its Go files between slashes.
type folder struct{ dir, path, files string }

func init() { check(programFiles(), false) }

var stale bool

// Tests is called by test binaries. It fails a stale one, since go test hides what a passing one prints.
func Tests() bool {
	check(testFiles(), true)
	if stale {
		os.Exit(1)
	}
	return true
}

func check(files []file, tests bool) {
	for _, f := range files {
		if f.now != f.then {
			complain(f.name + " has changed")
			return
		}
	}
	if name := newFile(tests); name != "" {
		complain(name + " is new")
	}
}

// newFile returns a Go file that was there at the build and that the tree does
// not know. It can tell only where the program runs beside its source.
func newFile(tests bool) string {
	if len(folders) == 0 {
		return ""
	}
	_, here, _, _ := runtime.Caller(0)
	here = strings.TrimSuffix(here, "fresh.go")
	for _, f := range folders {
		entries, _ := os.ReadDir(here + f.dir)
		for _, entry := range entries {
			name := entry.Name()
			counts := strings.HasSuffix(name, ".go") && strings.HasSuffix(name, "_test.go") == tests && name[0] != '.' && name[0] != '_'
			if counts && !strings.Contains(f.files, "/"+name+"/") && olderThanProgram(here+f.dir+"/"+name) {
				return f.path + "/" + name
			}
		}
	}
	return ""
}

func olderThanProgram(path string) bool {
	executable, _ := os.Executable()
	program, programErr := os.Stat(executable)
	source, sourceErr := os.Stat(path)
	return programErr == nil && sourceErr == nil && !source.ModTime().After(program.ModTime())
}

func complain(cause string) {
	stale = true
	println("instrument: this program was built from a stale shadow tree: " + cause + "; generate the tree again, and rebuild")
}
