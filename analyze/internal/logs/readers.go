package logs

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/instrument/instrument/analyze/internal/binlog"
	"github.com/instrument/instrument/analyze/internal/rtllog"
	"github.com/instrument/instrument/analyze/internal/trace"
)

// A reader opens the logs of one format, which it knows by their first bytes.
type reader struct {
	sniff func(head []byte) bool
	open  func(path string) ([]trace.Log, error) // a file may hold several
}

func readers() []reader {
	return []reader{
		{binlog.Sniff, openBinary},
		{rtllog.Sniff, rtllog.Open},
	}
}

func openBinary(path string) ([]trace.Log, error) {
	log, err := binlog.Open(path)
	if err != nil {
		return nil, err
	}
	return []trace.Log{log}, nil
}

const sniffSize = 4096

var errForeign = errors.New("not a log")

func openLog(path string) ([]trace.Log, error) {
	head, err := readHead(path)
	if err != nil {
		return nil, err
	}
	if len(head) == 0 {
		return nil, fmt.Errorf("%s: %w: the file is empty; record again, and check that the disk has room", path, errForeign)
	}
	for _, r := range readers() {
		if r.sniff(head) {
			return r.open(path)
		}
	}
	return nil, fmt.Errorf("%s: %w; name a file that \"instrument run\" or INSTRUMENT_LOG wrote, or RTL_LOGFILE text", path, errForeign)
}

// IsRecording reports whether the file is a log that a program recorded, and
// so could not be made again. RTL text may be a mere export, and does not count.
func IsRecording(path string) bool {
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
