// Package sourcesums tells whether a source file is still what a program was built from.
// The build records a hash of each file that can be edited, and of the version of each module that cannot.
// The hashes hold neither names nor text. They notice an edit, and are no defence against a forgery.
package sourcesums

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
)

// Standard stands for the standard library where a module's path is wanted.
const Standard = "std"

// Sums is entries in order. Each is 16 hexadecimal digits: the hash of a name, and the hash of what that named.
type Sums string

const entrySize = 16

func sum(text []byte) string {
	hash := fnv.New32a()
	hash.Write(text)
	return fmt.Sprintf("%08x", hash.Sum32())
}

// OfFile returns the entry for a file. Its name is its package's import path, and then its own.
func OfFile(name string, text []byte) string { return sum([]byte(name)) + sum(text) }

// OfModule returns the entry for all files of a module that has a version.
func OfModule(path, version string) string { return OfFile("@"+path, []byte(version)) }

// Join may reorder the entries.
func Join(entries []string) Sums {
	slices.Sort(entries)
	return Sums(strings.Join(slices.Compact(entries), ""))
}

// A File is a source file as it is today.
type File struct {
	Text            []byte
	Module, Version string // the version is empty if the module is a folder
}

// Check reports whether the build knew a file or its module, and if so whether that is unchanged.
func (s Sums) Check(name string, file File) (known, same bool) {
	for _, entry := range []string{OfFile(name, file.Text), OfModule(file.Module, file.Version)} {
		for rest := string(s); len(rest) >= entrySize; rest = rest[entrySize:] {
			known, same = known || rest[:entrySize/2] == entry[:entrySize/2], same || rest[:entrySize] == entry
		}
		if known {
			break
		}
	}
	return known, same
}
