package reading

import (
	"path/filepath"
	"strings"
)

// expandWildcards does what a Unix shell would have done with * and ?, which no
// name on Windows can hold. A pattern that matches nothing stays, to be reported as missing.
func expandWildcards(paths []string) []string {
	var expanded []string
	for _, path := range paths {
		var matches []string
		if volume := filepath.VolumeName(path); strings.ContainsAny(path[len(volume):], "*?") {
			// A bracket is an ordinary character there, and without one no pattern is malformed.
			matches, _ = filepath.Glob(strings.ReplaceAll(path, "[", "[[]"))
		}
		if matches == nil {
			matches = []string{path}
		}
		expanded = append(expanded, matches...)
	}
	return expanded
}
