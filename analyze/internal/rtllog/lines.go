package rtllog

import (
	"bufio"
	"bytes"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLine bounds the memory that a file without line ends takes.
const maxLine = 1 << 20

const byteOrderMark = "\ufeff"

// A position is a place in a file's text, once that is UTF-8.
type position struct {
	offset int64
	line   int // the lines before it
}

// lines reads a file line by line.
type lines struct {
	file *os.File
	in   *bufio.Reader
	end  byte // of a line
	next position
	// About the line that was read last.
	start   position
	unended bool
	tooLong bool
}

// openLines reads from start to the offset end.
func openLines(path string, start position, end int64) (*lines, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	head := make([]byte, 4096)
	n, _ := file.ReadAt(head, 0)
	var text io.Reader = file
	if isUTF16(head[:n]) {
		text = fromUTF16(file)
		_, err = io.CopyN(io.Discard, text, start.offset)
	} else {
		_, err = file.Seek(start.offset, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	size := end - start.offset
	in := bufio.NewReaderSize(io.LimitReader(text, size), int(min(size+1, maxLine)))
	return &lines{file: file, in: in, end: lineEnd(head[:n]), next: start}, nil
}

// lineEnd allows for old Macs.
func lineEnd(head []byte) byte {
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 {
		return '\r'
	}
	return '\n'
}

func isUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

func fromUTF16(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder())
}

// read returns the next line, which is valid until the next call, or io.EOF.
func (l *lines) read() ([]byte, error) {
	l.start, l.tooLong = l.next, false
	if trailer := l.readJoinedTrailer(); trailer != nil {
		return trailer, nil
	}
	line, err := l.in.ReadSlice(l.end)
	l.next.offset += int64(len(line))
	if err == bufio.ErrBufferFull {
		line, l.tooLong = bytes.Clone(line), true
	}
	for err == bufio.ErrBufferFull {
		var rest []byte
		rest, err = l.in.ReadSlice(l.end)
		l.next.offset += int64(len(rest))
	}
	if l.unended = err == io.EOF; err != nil && (!l.unended || len(line) == 0) {
		return nil, err
	}
	l.next.line++
	return trimLine(line), nil
}

// readJoinedTrailer allows for logs that cat has joined: a trailer has no line end.
func (l *lines) readJoinedTrailer() []byte {
	if first, _ := l.in.Peek(1); len(first) == 0 || first[0] != Closing[0] {
		return nil
	}
	ahead, _ := l.in.Peek(64)
	rest, ok := bytes.CutPrefix(ahead, []byte(Closing))
	_, digits := leadingNumber(rest)
	if !ok || !isHeader(rest[digits:]) {
		return nil
	}
	size, _ := l.in.Discard(len(Closing) + digits)
	l.next.offset += int64(size)
	return ahead[:size]
}

func trimLine(line []byte) []byte {
	return bytes.TrimLeft(bytes.TrimRight(bytes.TrimPrefix(line, []byte(byteOrderMark)), "\r\n"), " \t")
}
