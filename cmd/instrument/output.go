package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/read/logs"
)

// writeOutput sends what write produces to the file at path, or with none to
// standard output. A file is replaced only once write has succeeded, and never
// if it is one of the inputs or any other recording.
func writeOutput(call *cli.Call, path string, inputs []string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(call.Stdout)
	}
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return replaceFile(path, nil, write)
	case err != nil:
		return err
	case old.IsDir():
		return fmt.Errorf("%s: is a folder; name a file to write", path)
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, old) {
			return fmt.Errorf("%s: is an input, and will not be overwritten; name another file", path)
		}
	}
	// /dev/stdout may lead to a regular file, which must stay the one that the shell opened.
	if stdout, err := os.Stdout.Stat(); err == nil && os.SameFile(stdout, old) {
		return write(call.Stdout)
	}
	if old.Mode().IsRegular() && logs.IsRecording(path) {
		return fmt.Errorf("%s: is a log, and will not be overwritten; name another file", path)
	}
	// Opening also refuses a file that is read-only, which renaming would not.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if !old.Mode().IsRegular() {
		return errors.Join(write(file), file.Close())
	}
	file.Close()
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return err
	}
	return replaceFile(path, old, write)
}

// replaceFile makes a file that keeps old's permissions, if there is one.
func replaceFile(path string, old fs.FileInfo, write func(io.Writer) error) error {
	permissions := fs.FileMode(0o666)
	if old != nil {
		permissions = old.Mode().Perm()
	}
	return writeBeside(path, permissions, func(file *os.File) error {
		if old != nil {
			_ = file.Chmod(permissions) // undoes the umask, where the file system has permissions at all
		}
		return write(file)
	})
}

// writeBeside writes a draft, and renames it to path once it is whole.
func writeBeside(path string, permissions fs.FileMode, write func(*os.File) error) error {
	draft := filepath.Join(filepath.Dir(path), ".instrument-"+rand.Text()[:10])
	file, finish, remove, err := createDraft(draft, permissions)
	defer remove()
	if err != nil {
		return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	if err = write(file); err == nil {
		err = finish()
	}
	err = errors.Join(err, file.Close())
	if failed, ok := errors.AsType[*fs.PathError](err); ok && (failed.Path == draft || failed.Path == file.Name()) {
		return fmt.Errorf("%s: %w", path, failed.Err)
	} else if err != nil {
		return err
	}
	return os.Rename(draft, path)
}
