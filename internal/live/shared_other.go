//go:build !windows

package live

import "os"

// On these systems a file and its mapped pages are one and the same memory.

func readShared(file *os.File, data []byte, offset int64) error {
	_, err := file.ReadAt(data, offset)
	return err
}

func writeShared(file *os.File, data []byte, offset int64) error {
	_, err := file.WriteAt(data, offset)
	return err
}
