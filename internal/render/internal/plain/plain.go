// Package plain makes a program's text fit for a cell.
package plain

import (
	"strings"

	"github.com/instrument/instrument/internal/render/text"
)

// Text spells, as Go would, what XML forbids or a terminal obeys. Tabs and line feeds stay.
func Text(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var out strings.Builder
	for {
		end := strings.IndexAny(s, "\t\n")
		if end < 0 {
			out.WriteString(text.Escape(s))
			return strings.ReplaceAll(strings.ReplaceAll(out.String(), "\ufffe", `\ufffe`), "\uffff", `\uffff`)
		}
		out.WriteString(text.Escape(s[:end]))
		out.WriteByte(s[end])
		s = s[end+1:]
	}
}
