package html

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/instrument/instrument/internal/render/text"
)

// printable spells out the characters that would be invisible, or would turn
// the text around them backwards.
func printable(s string) string {
	return text.EscapeIf(strings.ToValidUTF8(s, "\ufffd"), func(r rune) bool {
		return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
	})
}

func printables(texts []string) []string {
	out := make([]string, len(texts))
	for i, s := range texts {
		out[i] = printable(s)
	}
	return out
}

func capitalized(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return s
	}
	return string(unicode.ToUpper(first)) + s[size:]
}
