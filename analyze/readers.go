package analyze

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// A reader opens the logs of one format, which it knows by their first bytes.
type reader struct {
	sniff func(head []byte) bool
	open  func(path string) (trace.Log, error)
}

func readers() []reader {
	return []reader{}
}

const sniffSize = 4096

var errForeign = errors.New("not a log")

func openLog(path string) (trace.Log, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, sniffSize))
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
