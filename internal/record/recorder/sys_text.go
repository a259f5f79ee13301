package recorder

import "github.com/instrument/instrument/internal/logformat"

// These stand in for package strings, which may hold probes.

func index(s, part string) int {
	for i := 0; i+len(part) <= len(s); i++ {
		if s[i:i+len(part)] == part {
			return i
		}
	}
	return -1
}

func cut(s, separator string) (before, after string, found bool) {
	if i := index(s, separator); i >= 0 {
		return s[:i], s[i+len(separator):], true
	}
	return s, "", false
}

// cutLast is cut at the last separator.
func cutLast(s string, separator byte) (before, after string) {
	for i := len(s) - 1; i >= 0; i-- {
		if s[i] == separator {
			return s[:i], s[i+1:]
		}
	}
	return s, ""
}

func cutPrefix(s, prefix string) (string, bool) {
	if len(s) < len(prefix) || s[:len(prefix)] != prefix {
		return s, false
	}
	return s[len(prefix):], true
}

func cutSuffix(s, suffix string) (string, bool) {
	if len(s) < len(suffix) || s[len(s)-len(suffix):] != suffix {
		return s, false
	}
	return s[:len(s)-len(suffix)], true
}

func trim(s string) string {
	for {
		before := len(s)
		for _, space := range [...]string{" ", "\t", "\n", "\u00a0", "\ufeff"} {
			s, _ = cutPrefix(s, space)
			s, _ = cutSuffix(s, space)
		}
		if len(s) == before {
			return s
		}
	}
}

func lower(s string) string {
	out := []byte(s)
	for i, c := range out {
		if 'A' <= c && c <= 'Z' {
			out[i] += 'a' - 'A'
		}
	}
	return string(out)
}

func decimal(n int) string { return logformat.Decimal(uint64(n)) }

// complain prints one line on standard error, with no control character in it.
func complain(text string) {
	line := []rune(text)
	for i, r := range line {
		if r < ' ' || 0x7f <= r && r < 0xa0 {
			line[i] = '?'
		}
	}
	if text = "instrument: " + string(line) + "\n"; mayComplain(len(text)) {
		print(text)
	}
}
