package rtllog

import (
	"io"
	"math"
	"os"
	"sync/atomic"

	"github.com/instrument/instrument/internal/textfile"
)

// A decoded is a temporary copy of the text of a file that holds several logs.
// Decoding cannot start in the middle, and each log is read from its own place.
type decoded struct {
	*os.File
	users atomic.Int32
}

func decodeToCopy(path string, users int) (*decoded, error) {
	text, err := textfile.OpenUnchecked(path, maxFile)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	file, err := os.CreateTemp("", "instrument-text")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that it goes even if this process is killed
	d := &decoded{File: file}
	d.users.Store(int32(users))
	if _, err := io.Copy(file, text); err != nil {
		_ = d.remove()
		return nil, err
	}
	return d, nil
}

func (d *decoded) release() error {
	if d.users.Add(-1) != 0 {
		return nil
	}
	return d.remove()
}

func (d *decoded) remove() error {
	err := d.Close()
	_ = os.Remove(d.Name()) // where it could not be removed while open
	return err
}

// openText returns the decoded text from the start of the log.
func (l *log) openText() (io.ReadCloser, error) {
	if l.shared != nil {
		return io.NopCloser(io.NewSectionReader(l.shared, l.start.offset, math.MaxInt64-l.start.offset)), nil
	}
	return textfile.OpenUnchecked(l.process.Path, maxFile)
}
