// Package textfile is the one place where bytes become text. It reads what people
// type or save (selectors, filters, rules, goldens, reports, RTL text) as UTF-8,
// or as a byte order mark says, with any line ends. It refuses a file that is past its limit.
package textfile

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// A LimitError says that a file holds more than Limit bytes.
type LimitError struct {
	Path  string
	Limit int64
}

func (e *LimitError) Error() string {
	return fmt.Sprintf("%s: the file is larger than the limit of %d MB", e.Path, e.Limit>>20)
}

// Read returns the file as UTF-8 with "\n" line ends. It refuses a file of more than limit
// bytes with a [LimitError], and one that is not text with an [EncodingError].
func Read(path string, limit int64) (string, error) {
	file, err := Open(path, limit)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var text strings.Builder
	if _, err := io.Copy(&text, file); err != nil {
		return "", err
	}
	return text.String(), nil
}

// Open is Read as a stream. A regular file that is too large is refused at once,
// and a pipe or a device when it has given more than limit bytes.
func Open(path string, limit int64) (io.ReadCloser, error) {
	text, err := OpenUnchecked(path, limit)
	if err != nil {
		return nil, err
	}
	return readCloser{newChecked(path, text), text}, nil
}

// OpenUnchecked is Open for a log, which holds whatever bytes a program wrote, and must open all the same.
func OpenUnchecked(path string, limit int64) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	tooLarge := &LimitError{path, limit}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > limit {
		file.Close()
		return nil, tooLarge
	}
	return readCloser{NewReader(&limited{file, limit, tooLarge}), file}, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// limited differs from io.LimitedReader in that it ends with an error.
type limited struct {
	file     fs.File
	left     int64
	tooLarge error
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.file.Read(p)
	if l.left -= int64(n); l.left < 0 {
		return 0, l.tooLarge
	}
	return n, err
}
