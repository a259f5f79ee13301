package rewrite

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/rewrite/gotool"
)

// embeds is the //go:embed patterns of a build, by folder. The go command
// resolves them through the overlay, so whatever they match must be left alone.
type embeds map[string][]string

func findEmbeds(graph gotool.Graph) embeds {
	found := embeds{}
	for _, pkg := range graph {
		patterns := pkg.EmbedPatterns
		if !pkg.DepOnly {
			patterns = slices.Concat(patterns, pkg.TestEmbedPatterns, pkg.XTestEmbedPatterns)
		}
		for _, pattern := range patterns {
			found[pkg.Dir] = append(found[pkg.Dir], strings.TrimPrefix(pattern, "all:"))
		}
	}
	return found
}

// match reports whether a pattern matches the file, or a folder above it.
func (e embeds) match(file string) bool {
	if len(e) == 0 {
		return false
	}
	rel := filepath.Base(file)
	for dir := filepath.Dir(file); dir != filepath.Dir(dir); dir, rel = filepath.Dir(dir), filepath.Base(dir)+"/"+rel {
		for _, pattern := range e[dir] {
			for name := rel; name != "."; name = path.Dir(name) {
				if matched, _ := path.Match(pattern, name); matched {
					return true
				}
			}
		}
	}
	return false
}
