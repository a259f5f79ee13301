// Package textfile reads the files that people type (selectors, filters, rules
// and goldens) the same way however their editor saved them.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// Read returns the file as UTF-8 with "\n" line ends. It refuses a file of more
// than limit bytes; a limit of 0 means none.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var source io.Reader = file
	if limit > 0 {
		source = io.LimitReader(file, limit+1)
	}
	data, err := io.ReadAll(source)
	if err != nil {
		return "", err
	}
	if limit > 0 && int64(len(data)) > limit {
		return "", fmt.Errorf("%s: the file is larger than the limit of %d MB", path, limit>>20)
	}
	text, err := decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return text, nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

func decode(data []byte) (string, error) {
	if order, ok := utf16Order(data); ok {
		var err error
		if data, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err != nil {
			return "", err
		}
	}
	var text strings.Builder
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			// Byte by byte, so that one Latin-1 comment does not spoil UTF-8 names.
			r = charmap.Windows1252.DecodeByte(data[0])
		}
		text.WriteRune(r)
		data = data[size:]
	}
	// Files that were joined with cat have a byte order mark at each seam.
	joined := strings.ReplaceAll(lineEnds.Replace(text.String()), "\n\ufeff", "\n")
	return strings.TrimLeft(joined, "\ufeff"), nil
}

// utf16Order recognises UTF-16 by its mark, or by the NUL beside a first ASCII character.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
		return unicode.LittleEndian, false
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, bytes.HasPrefix(data, []byte{0xff, 0xfe}) || data[0] != 0 && data[1] == 0
}
