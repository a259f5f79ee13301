// Package spill has the temporary file to which data goes that must not stay in memory.
package spill

import "os"

// A File goes when it is closed. Where an open file can be removed, it goes even if the process is killed.
type File struct{ *os.File }

// Create makes an empty File, whose name begins with the prefix.
func Create(prefix string) (*File, error) {
	file, err := os.CreateTemp("", prefix)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	return &File{file}, nil
}

// Close does nothing to a nil File.
func (f *File) Close() error {
	if f == nil {
		return nil
	}
	defer os.Remove(f.Name())
	return f.File.Close()
}
