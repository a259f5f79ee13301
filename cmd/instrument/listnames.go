package main

import (
	"io"
	"regexp"
	"strings"

	"github.com/instrument/instrument/internal/rewrite"
)

var literalEnding = regexp.MustCompile(`\.func\d+(\.\d+)*$`)

// writeNames writes a selector that takes the same functions in another version of the code. A
// literal may have another number there, so it goes by the function around it, with all its literals.
func writeNames(w io.Writer, functions []rewrite.Function) error {
	var names []string
	closures := map[string]bool{}
	for _, f := range functions {
		if f.Skipped != "" {
			continue
		}
		outer := literalEnding.ReplaceAllString(f.Name, "")
		if _, listed := closures[outer]; !listed {
			names = append(names, outer)
		}
		closures[outer] = closures[outer] || outer != f.Name
	}
	var out strings.Builder
	for _, name := range names {
		if out.WriteString(name + "\n"); closures[name] {
			out.WriteString("    closures\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
