package logs

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/binlog"
	"github.com/instrument/instrument/internal/read/rtllog"
	"github.com/instrument/instrument/internal/read/trace"
)

// An openFunc opens one of the recorder's logs.
type openFunc func(path string) (trace.Log, error)

// readerFor returns what opens a file that starts with head, or nil. A file may hold several logs.
func (o *opener) readerFor(head []byte) func(path string) ([]trace.Log, error) {
	switch version := binlog.Version(head); {
	case version > newestFormat:
		return func(path string) ([]trace.Log, error) {
			return nil, fmt.Errorf("%s: the log has format %d, and this instrument reads up to format %d; install a newer instrument", path, version, newestFormat)
		}
	case binlog.Sniff(head):
		// Each format only adds to the one before, so one reader serves all.
		return func(path string) ([]trace.Log, error) {
			log, err := o.openBinary(path)
			if err != nil {
				return nil, err
			}
			return []trace.Log{log}, nil
		}
	case rtllog.Sniff(head):
		return rtllog.Open
	}
	return nil
}

const newestFormat = logformat.Version

const sniffSize = 4096

var errForeign = errors.New("not a log")

func (o *opener) openLog(path string) ([]trace.Log, error) {
	head, err := readHead(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	if len(head) == 0 {
		return nil, fmt.Errorf("%s: %w: the file is empty; record again, and check that the disk has room", path, errForeign)
	}
	if open := o.readerFor(head); open != nil {
		return open(path)
	}
	return nil, fmt.Errorf("%s: %w; name a file that \"instrument run\" or INSTRUMENT_LOG wrote, or RTL_LOGFILE text", path, errForeign)
}

// IsRecording reports whether the file is a log that a program recorded, and
// so could not be made again. RTL text may be a mere export, and does not count.
func IsRecording(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // opening a pipe would wait for its writer
	}
	head, err := readHead(path)
	return err == nil && binlog.Sniff(head)
}

func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, sniffSize))
}
