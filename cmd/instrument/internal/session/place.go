package session

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A place is a log prefix, and the logs that had it before a run.
type place struct {
	Prefix string
	Older  []string
}

// preparePlace makes the folder for prefix, which may itself be a folder's name and a slash.
func preparePlace(prefix string) (place, error) {
	if os.IsPathSeparator(prefix[len(prefix)-1]) {
		prefix += "run"
	}
	prefix, err := filepath.Abs(prefix)
	if err != nil {
		return place{}, err
	}
	_ = os.MkdirAll(filepath.Dir(prefix), 0o777) // the program runs even if it can write no log, and says so
	return place{prefix, place{Prefix: prefix}.written()}, nil
}

// What the recorder puts after a prefix.
var (
	logEnding   = regexp.MustCompile(`^_\d+(\.\d+)?\.log$`)
	noPIDEnding = regexp.MustCompile(`^(\.\d+)?\.nopid$`)
)

// written returns the logs with the prefix, less the older ones.
func (p place) written() []string {
	dir, base := filepath.Split(p.Prefix)
	ending := logEnding
	if stem, ok := strings.CutSuffix(base, ".nopid"); ok {
		base, ending = stem, noPIDEnding
	}
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		rest, ok := strings.CutPrefix(entry.Name(), base)
		if path := filepath.Join(dir, entry.Name()); ok && ending.MatchString(rest) && !slices.Contains(p.Older, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
