package gotool

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/instrument/instrument/internal/textfile"
)

// An Overlay maps a file that the go command sees to the file that holds its
// content, or to "" if it is to be missing. All paths are absolute.
type Overlay map[string]string

const maxOverlay = 64 << 20

type overlayFile struct{ Replace Overlay }

// ReadOverlay reads the file of an -overlay flag.
func (t Tool) ReadOverlay(path string) (Overlay, error) {
	data, err := textfile.Read(t.Abs(path), maxOverlay)
	if err != nil {
		return nil, err
	}
	var file overlayFile
	if err := json.Unmarshal([]byte(data), &file); err != nil {
		return nil, fmt.Errorf("%s: not an overlay file: %w", path, err)
	}
	overlay := Overlay{}
	for seen, actual := range file.Replace {
		if actual != "" {
			actual = t.Abs(actual)
		}
		overlay[t.Abs(seen)] = actual
	}
	return overlay, nil
}

// CheckOverlaySize refuses an -overlay file that is past the limit, or is no text and so may be. It must come
// before the go command is run, which would read the whole of it.
func (t Tool) CheckOverlaySize() error {
	if path, _ := t.AllFlags(Env{GOFLAGS: os.Getenv("GOFLAGS")}).Lookup("overlay"); path != "" {
		_, err := textfile.Read(t.Abs(path), maxOverlay)
		if _, unreadable := errors.AsType[*fs.PathError](err); !unreadable { // which the go command reports
			return err
		}
	}
	return nil
}

// Actual returns the file that holds path's content.
func (o Overlay) Actual(path string) string {
	if actual := o[path]; actual != "" {
		return actual
	}
	return path
}

// ReadFile returns path's content as the go command sees it.
func (o Overlay) ReadFile(path string) ([]byte, error) { return os.ReadFile(o.Actual(path)) }

// Encode returns the file for an -overlay flag.
func (o Overlay) Encode() []byte {
	data, _ := json.MarshalIndent(overlayFile{o}, "", "\t") // a map of strings always encodes
	return append(data, '\n')
}
