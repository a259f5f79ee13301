//go:build !linux

package main

import (
	"io/fs"
	"os"
)

// createUnnamed returns nil, since only Linux can give a name to a file that has none.
func createUnnamed(string, fs.FileMode) (file *os.File, link func() error) { return nil, nil }
