package names

import (
	"strings"
	"unicode"
)

// ShellWord quotes a word of a command for the user to paste. It uses single
// quotes, within which a function's name or a regular expression stays readable.
func ShellWord(word string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.,/@=:+%", r)
	}
	if word != "" && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
