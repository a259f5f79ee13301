package binlog

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

var logName = regexp.MustCompile(`(_\d+(\.\d+)?\.log|\.nopid)$`)

// IsStub reports whether the file is what a process leaves if it ends while its
// recorder is starting, and so before any call could be recorded. The recorder
// creates the file, fills its first pages with zeros, writes the status and the
// text, and measures its probes, before it adds the first record.
func IsStub(path string) bool {
	const pageSize, largest = 4096, 16 << 10
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	data := aligned(largest + 1)
	size, _ := io.ReadFull(file, data)
	header := &view[logformat.Header](data)[0]
	if size%pageSize != 0 || header.Status[0].Records+header.Status[1].Records > 0 {
		return false
	}
	if status, err := ReadStatus(file); err == nil {
		return status.Size == uint64(size)
	}
	text, rest := bytes.TrimRight(header.Text[:], "\x00"), data[unsafe.Sizeof(*header):]
	return logName.MatchString(path) && bytes.HasPrefix([]byte(logformat.Magic), text) && len(bytes.TrimRight(rest, "\x00")) == 0
}
