package textfile

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of source as UTF-8 with "\n" line ends and no byte order
// marks. It reads UTF-8, UTF-16 and Windows-1252, which stored files rely on, and no more.
func NewReader(source io.Reader) io.Reader {
	buffered := bufio.NewReaderSize(source, 64<<10)
	head, err := buffered.Peek(2)
	source = buffered
	if err != nil {
		source = io.MultiReader(bytes.NewReader(head), failing{err})
	} else if order, ok := utf16Order(head); ok {
		source = transform.NewReader(source, unicode.UTF16(order, unicode.UseBOM).NewDecoder())
	}
	return transform.NewReader(source, &normalizer{})
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// utf16Order recognises UTF-16 by its mark, or by the NUL beside a first ASCII character.
func utf16Order(head []byte) (unicode.Endianness, bool) {
	if head[0] == 0xfe && head[1] == 0xff || head[0] == 0 && head[1] != 0 {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, head[0] == 0xff && head[1] == 0xfe || head[0] != 0 && head[1] == 0
}

// A normalizer turns what is mostly UTF-8 into what NewReader promises.
type normalizer struct{ inLine bool }

func (n *normalizer) Reset() { n.inLine = false }

func (n *normalizer) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest, room := src[read:], dst[written:]
		if len(room) < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		if size := plainPrefix(rest[:min(len(rest), len(room))]); size > 0 {
			copy(room, rest[:size])
			written, read, n.inLine = written+size, read+size, rest[size-1] != '\n'
			continue
		}
		if len(rest) < utf8.UTFMax && !atEOF {
			return written, read, transform.ErrShortSrc
		}
		r, size := utf8.DecodeRune(rest)
		switch {
		case bytes.HasPrefix(rest, []byte("\r\r\n")):
			r, size = '\n', 3
		case bytes.HasPrefix(rest, []byte("\r\n")):
			r, size = '\n', 2
		case r == '\r':
			r = '\n'
		case r == utf8.RuneError && size == 1:
			// Byte by byte, so that one Latin-1 comment does not spoil UTF-8 names.
			r = charmap.Windows1252.DecodeByte(rest[0])
		}
		read += size
		// Files that were joined with cat have a byte order mark at each seam.
		if r != '\ufeff' || n.inLine {
			written, n.inLine = written+utf8.EncodeRune(room, r), r != '\n'
		}
	}
	return written, read, nil
}

// plainPrefix returns how many of the first bytes need no change.
func plainPrefix(data []byte) int {
	for i, b := range data {
		if b >= utf8.RuneSelf || b == '\r' {
			return i
		}
	}
	return len(data)
}
