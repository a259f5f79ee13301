package rtllog

import (
	"io"
	"math"
	"sync/atomic"

	"github.com/instrument/instrument/internal/spill"
	"github.com/instrument/instrument/internal/textfile"
)

// A decoded is a temporary copy of the text of a file that holds several logs.
// Decoding cannot start in the middle, and each log is read from its own place.
type decoded struct {
	*spill.File
	users atomic.Int32
}

func decodeToCopy(path string, users int) (*decoded, error) {
	text, err := textfile.OpenUnchecked(path, maxFile)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	file, err := spill.Create("instrument-text")
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(file, text); err != nil {
		_ = file.Close()
		return nil, err
	}
	d := &decoded{File: file}
	d.users.Store(int32(users))
	return d, nil
}

// Close removes the copy with the last log that uses it.
func (l *log) Close() error {
	if l.shared == nil || l.shared.users.Add(-1) != 0 {
		return nil
	}
	return l.shared.Close()
}

// openText returns the decoded text from the start of the log.
func (l *log) openText() (io.ReadCloser, error) {
	if l.shared != nil {
		return io.NopCloser(io.NewSectionReader(l.shared, l.start.offset, math.MaxInt64-l.start.offset)), nil
	}
	return textfile.OpenUnchecked(l.process.Path, maxFile)
}
