package rtllog

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	// maxLine bounds the memory that a file without line ends takes.
	maxLine = 1 << 20
	// maxJunk is how much text may go by without one whole line of a log.
	maxJunk = 64 << 20
)

// A position is a place in a file's decoded text.
type position struct {
	offset int64
	line   int // the lines before it
}

// lines reads decoded text line by line.
type lines struct {
	in   *bufio.Reader
	next position
	// sound is the end of the last line that made sense.
	sound position
	// About the line that was read last.
	start   position
	unended bool
	tooLong bool
	notUTF8 bool
}

// newLines reads text, which begins at start, up to the offset end.
func newLines(text io.Reader, start position, end int64) *lines {
	size := end - start.offset
	return &lines{in: bufio.NewReaderSize(io.LimitReader(text, size), int(min(size+1, maxLine))), next: start, sound: start}
}

// read returns the next line, which is valid until the next call, or io.EOF.
func (l *lines) read() ([]byte, error) {
	l.start, l.tooLong, l.notUTF8 = l.next, false, false
	if trailer := l.readJoinedTrailer(); trailer != nil {
		return trailer, nil
	}
	line, err := l.in.ReadSlice('\n')
	l.next.offset += int64(len(line))
	if err == bufio.ErrBufferFull {
		line, l.tooLong = bytes.Clone(line), true
	}
	for err == bufio.ErrBufferFull && !l.isJunk() {
		var rest []byte
		rest, err = l.in.ReadSlice('\n')
		l.next.offset += int64(len(rest))
	}
	if l.isJunk() {
		return nil, fmt.Errorf("from line %d on, over %d MB hold no whole line of RTL text, which is the limit; cut the file there", l.sound.line+1, maxJunk>>20)
	}
	if l.unended = err == io.EOF; err != nil && (!l.unended || len(line) == 0) {
		return nil, err
	}
	l.next.line++
	if l.notUTF8 = !utf8.Valid(line); l.notUTF8 {
		line = migrateBytes(line)
	}
	return trimLine(line), nil
}

// migrateBytes reads each byte that is not UTF-8 as Windows-1252, in which the office suite
// wrote its logs. So names in a stored log stay apart, and its goldens and exported ids stay the same.
func migrateBytes(line []byte) (text []byte) {
	for len(line) > 0 {
		r, size := utf8.DecodeRune(line)
		if size == 1 {
			r = charmap.Windows1252.DecodeByte(line[0])
		}
		text, line = utf8.AppendRune(text, r), line[size:]
	}
	return text
}

func (l *lines) isJunk() bool { return l.next.offset-l.sound.offset > maxJunk }

// readJoinedTrailer allows for logs that cat has joined: a trailer has no line end.
func (l *lines) readJoinedTrailer() []byte {
	if first, _ := l.in.Peek(1); len(first) == 0 || first[0] != Closing[0] {
		return nil
	}
	ahead, _ := l.in.Peek(64)
	rest, ok := bytes.CutPrefix(ahead, []byte(Closing))
	_, digits := leadingNumber(rest)
	// The decoder drops a byte order mark only at the start of a line.
	next := bytes.TrimPrefix(rest[digits:], []byte("\ufeff"))
	if !ok || !isHeader(next) {
		return nil
	}
	size, _ := l.in.Discard(len(ahead) - len(next))
	l.next.offset += int64(size)
	return ahead[:len(Closing)+digits]
}

func trimLine(line []byte) []byte {
	return bytes.TrimLeft(bytes.TrimSuffix(line, []byte("\n")), " \t")
}
