package rtllog

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The lines that are not stamps begin with these.
const (
	Opening       = "opening log file "
	Corresponding = "corresponding to "
	ProcessID     = "Process id is "
	Closing       = "closing log file at "
)

// Messages on thread 0 that begin with these are about the log itself. To other
// readers they are ordinary messages.
const (
	Remark = "instrument: "
	Loss   = Remark + "warning: "
)

// The marks that say what a stamp is.
const (
	Entry   = '{'
	Exit    = '}'
	Message = '|'
)

const (
	timeWidth = 6
	// maxMillis is over a year, and keeps sums of nanoseconds from overflowing.
	maxMillis = 1 << 35
)

// A stamp is a line "T ID MARK REST".
type stamp struct {
	time   int64
	thread uint64
	mark   byte
	rest   []byte
	width  int // of T
}

func parseStamp(line []byte) (s stamp, ok bool) {
	millis, width := leadingNumber(line)
	if width == 0 || millis > maxMillis || !isBlank(line, width) {
		return s, false
	}
	line = bytes.TrimLeft(line[width:], " \t")
	thread, n := leadingNumber(line)
	if n == 0 || !isBlank(line, n) {
		return s, false
	}
	line = bytes.TrimLeft(line[n:], " \t")
	if len(line) < 2 || !isMark(line[0]) || !isBlank(line, 1) {
		return s, false
	}
	return stamp{int64(millis) * int64(time.Millisecond), thread, line[0], line[2:], width}, true
}

func isMark(c byte) bool           { return c == Entry || c == Exit || c == Message }
func isDigit(c byte) bool          { return '0' <= c && c <= '9' }
func isBlank(b []byte, i int) bool { return i < len(b) && (b[i] == ' ' || b[i] == '\t') }

// leadingNumber returns the number that b starts with and its length, which is 0 if there is none.
func leadingNumber(b []byte) (uint64, int) {
	n := 0
	for n < len(b) && isDigit(b[n]) {
		n++
	}
	value, err := strconv.ParseUint(string(b[:n]), 10, 64)
	if err != nil {
		return 0, 0
	}
	return value, n
}

// findStamp returns where another thread's stamp, with a time of that many
// digits, broke into text; or -1.
func findStamp(text []byte, width int) int {
	for mark := width + 3; mark+1 < len(text); mark++ {
		if !isMark(text[mark]) || text[mark-1] != ' ' || text[mark+1] != ' ' {
			continue
		}
		thread := skipDigitsBack(text, mark-1)
		if thread < mark-1 && thread > width && text[thread-1] == ' ' && skipDigitsBack(text, thread-1) < thread-width {
			return thread - 1 - width
		}
	}
	return -1
}

func skipDigitsBack(text []byte, end int) int {
	for end > 0 && isDigit(text[end-1]) {
		end--
	}
	return end
}

// splitText splits what follows the mark at the first " : ".
func splitText(rest []byte) (subject, text []byte, found bool) {
	if len(rest) > 0 && rest[0] == ':' && (len(rest) == 1 || rest[1] == ' ') {
		return nil, rest[min(2, len(rest)):], true
	}
	if subject, text, found = bytes.Cut(rest, []byte(" : ")); !found {
		subject, found = bytes.CutSuffix(rest, []byte(" :"))
	}
	return bytes.TrimRight(subject, " \t"), text, found
}

// splitOwner takes "project (author) name" apart. Any other text is a name.
func splitOwner(subject string) (project, author, name string) {
	project, rest, _ := strings.Cut(subject, " ")
	rest, opened := strings.CutPrefix(rest, "(")
	author, name, closed := strings.Cut(rest, ")")
	if !opened || !closed || strings.ContainsAny(project+author, "()") || name != "" && name[0] != ' ' {
		return "", "", strings.Trim(subject, " \t")
	}
	return project, author, strings.Trim(name, " \t")
}

// Subject spells a site so that it reads back as it was.
func Subject(project, author, name string) string {
	name = escape(name, func(i int) bool {
		return name[i] == ' ' && (i == 0 || i == len(name)-1) || name[i] == ':' && standsAlone(name, i)
	})
	if project == "" && author == "" {
		if p, a, _ := splitOwner(name); p != "" || a != "" || strings.Contains(name, " ()") {
			name = strings.Replace(name, " (", ` \u0028`, 1)
		}
		return name
	}
	special := func(s, chars string) string {
		return escape(s, func(i int) bool { return strings.IndexByte(chars, s[i]) >= 0 || s[i] == ':' && standsAlone(s, i) })
	}
	return strings.TrimSuffix(special(project, " ()")+" ("+special(author, "()")+") "+name, " ")
}

// Text spells a message so that it is one line, and no sub-scope.
func Text(text string) string {
	first := len(text) - len(strings.TrimLeft(text, " "))
	return escape(text, func(i int) bool { return i == first && (text[i] == Entry || text[i] == Exit) })
}

func standsAlone(s string, i int) bool {
	return (i == 0 || s[i-1] == ' ') && (i == len(s)-1 || s[i+1] == ' ')
}

// escape writes as \uXXXX the characters at the offsets that special picks, and
// all that would end the line, steer a terminal or pass for a stamp. The format
// has no escapes of its own, and \n would change paths such as C:\new in others' logs.
func escape(s string, special func(i int) bool) string {
	var out []byte
	for i, r := range s {
		_, isEscape := escapeAt(s[i:])
		if special(i) || isUnsafe(r) || isEscape || isMark(s[i]) && i > 1 && standsAlone(s, i) && isDigit(s[i-2]) {
			out = append(append(out, `\u`...), strconv.FormatInt(0x10000+int64(r), 16)[1:]...)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return string(out)
}

func isUnsafe(r rune) bool {
	return unicode.IsControl(r) || r >= 0x2028 && (r <= 0x202e || 0x2066 <= r && r <= 0x2069)
}

const escapeSize = len(`\u0000`)

// escapeAt decodes the escape that s starts with, if it is one that escape writes.
func escapeAt(s string) (rune, bool) {
	if len(s) < escapeSize || s[0] != '\\' || s[1] != 'u' {
		return 0, false
	}
	code, err := strconv.ParseUint(s[2:escapeSize], 16, 16)
	r := rune(code)
	return r, err == nil && (isUnsafe(r) || strings.ContainsRune(`\ :(){}|`, r))
}

// decode undoes escape.
func decode(s string) string {
	if !strings.Contains(s, `\u`) {
		return s
	}
	var out []byte
	for s != "" {
		if r, ok := escapeAt(s); ok {
			out, s = utf8.AppendRune(out, r), s[escapeSize:]
		} else {
			out, s = append(out, s[0]), s[1:]
		}
	}
	return string(out)
}
