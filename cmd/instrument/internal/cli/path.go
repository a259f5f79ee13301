package cli

import (
	"os"
	"path/filepath"
	"strings"
)

// Relative shortens a path that is below the working directory, or not far above it.
func Relative(path string) string {
	dir, _ := os.Getwd()
	if rel, err := filepath.Rel(dir, path); err == nil && len(rel) < len(path) && strings.Count(rel, "..") < 4 {
		return rel
	}
	return path
}
