// Package names takes function names apart, shortens them, and matches them
// against what people type.
package names

import (
	"regexp"
	"strings"
)

// Package returns the import path in a name as runtime.FuncForPC spells it, escapes and all.
func Package(name string) string {
	name, _, _ = strings.Cut(name, "[")
	slash := strings.LastIndexByte(name, '/') + 1
	last, _, _ := strings.Cut(name[slash:], ".")
	return unescape(name[:slash] + last)
}

// Clean drops type parameters and escapes from a name.
func Clean(name string) string {
	var out strings.Builder
	depth := 0
	for _, r := range name {
		switch {
		case r == '[':
			depth++
		case r == ']' && depth > 0:
			depth--
		case depth == 0:
			out.WriteRune(r)
		}
	}
	return unescape(out.String())
}

func unescape(name string) string { return strings.ReplaceAll(name, "%2e", ".") }

// Matcher returns a test for the names that spelling stands for: a whole name,
// or its end from a dot or slash on. "(*T)" means T, and "*" any characters.
func Matcher(spelling string) func(name string) bool {
	receiver := strings.NewReplacer("(*", "", "(", "", ")", "")
	plain := func(name string) string { return receiver.Replace(Clean(name)) }
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(plain(spelling), "\ufffd"))
	expr, err := regexp.Compile(`(?s)(^|[./])` + strings.ReplaceAll(quoted, `\*`, `.*`) + `$`)
	return func(name string) bool { return name == spelling || err == nil && expr.MatchString(plain(name)) }
}

// A Shortener maps import paths to their shortest endings that no other shares.
type Shortener map[string]string

// NewShortener returns a Shortener for these paths, which may repeat.
func NewShortener(paths []string) Shortener {
	short, users := Shortener{}, map[string]int{}
	for _, path := range paths {
		if _, ok := short[path]; !ok {
			short[path] = path
			for _, ending := range endings(path) {
				users[ending]++
			}
		}
	}
	for path := range short {
		for _, ending := range endings(path) {
			if users[ending] == 1 && !isMajorVersion(ending) {
				short[path] = ending
				break
			}
		}
	}
	return short
}

// Name returns the name of a function in the package path, with that path shortened.
func (s Shortener) Name(path, name string) string {
	if short, known := s[path]; known && strings.HasPrefix(name, path+".") {
		return short + name[len(path):]
	}
	return name
}

// Brief returns a function's name with only the last element of its path, and the one before a major version.
func Brief(name string) string {
	path := Package(name)
	return NewShortener([]string{path}).Name(path, unescape(name))
}

// endings returns "c", "b/c" and "a/b/c" for "a/b/c".
func endings(path string) []string {
	var all []string
	for i := len(path) - 1; i >= 0; i-- {
		if i == 0 || path[i-1] == '/' {
			all = append(all, path[i:])
		}
	}
	return all
}

func isMajorVersion(s string) bool {
	return len(s) > 1 && s[0] == 'v' && strings.Trim(s[1:], "0123456789") == ""
}

// PackageName guesses a package's name from its import path.
func PackageName(path string) string {
	for _, ending := range endings(path) {
		if !isMajorVersion(ending) {
			name, _, _ := strings.Cut(ending, "/")
			return name
		}
	}
	return path
}
