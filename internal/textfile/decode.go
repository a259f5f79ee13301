package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of source with "\n" line ends and no byte order marks.
// Source is UTF-8, unless it starts with the mark of UTF-16. Bytes that are not text pass as they are.
func NewReader(source io.Reader) io.Reader {
	return transform.NewReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), &lineEnds{})
}

// An EncodingError says that a line of a file is not UTF-8.
type EncodingError struct {
	Path string
	Line int
	NUL  bool // the line holds a NUL byte, which UTF-8 allows but no typed text has
}

func (e *EncodingError) Error() string {
	cause := "the text is not UTF-8, but perhaps Latin-1 or a Windows code page"
	if e.NUL {
		cause = "the file holds a NUL byte, so it is not text, or is UTF-16 without a byte order mark"
	}
	return fmt.Sprintf("%s:%d: %s; save it as UTF-8", e.Path, e.Line, cause)
}

// checked passes text on until it meets a byte that is not text.
type checked struct {
	valid io.Reader
	place EncodingError
	err   error
}

func newChecked(path string, text io.Reader) io.Reader {
	return &checked{valid: transform.NewReader(text, encoding.UTF8Validator), place: EncodingError{Path: path, Line: 1}}
}

func (c *checked) Read(p []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.valid.Read(p)
	text, _, hasNUL := bytes.Cut(p[:n], []byte{0})
	c.place.Line, c.place.NUL = c.place.Line+bytes.Count(text, []byte("\n")), hasNUL
	if hasNUL || errors.Is(err, encoding.ErrInvalidUTF8) {
		c.err = &c.place
		return len(text), c.err
	}
	return n, err
}

// lineEnds turns every line end into "\n". It also drops a byte order mark at
// the start of a line, since files that were joined with cat have one at each seam.
type lineEnds struct{ inLine bool }

func (l *lineEnds) Reset() { l.inLine = false }

func (l *lineEnds) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	const mark = "\ufeff"
	for read < len(src) {
		rest, room := src[read:], dst[written:]
		switch {
		case len(room) == 0:
			return written, read, transform.ErrShortDst
		case len(rest) < len(mark) && !atEOF && (rest[0] == '\r' || rest[0] == mark[0]):
			return written, read, transform.ErrShortSrc
		case !l.inLine && bytes.HasPrefix(rest, []byte(mark)):
			read += len(mark)
		case bytes.HasPrefix(rest, []byte("\r\n")), bytes.HasPrefix(rest, []byte("\r\r\n")):
			read += bytes.IndexByte(rest, '\n')
		case rest[0] == '\r':
			room[0], written, read, l.inLine = '\n', written+1, read+1, false
		default:
			size := 1
			for size < min(len(rest), len(room)) && rest[size] != '\r' && rest[size] != mark[0] {
				size++
			}
			written, read, l.inLine = written+copy(room, rest[:size]), read+size, rest[size-1] != '\n'
		}
	}
	return written, read, nil
}
