package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/live"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/render/text"
)

const ownerOnly = 0o600 // as a log is

// saveSnapshot loses no recording. In a folder it takes a name that is free. Given a file's
// name, it moves an earlier snapshot aside, unless the new one has all that is in it.
func saveSnapshot(call *cli.Call, process *live.Process, output string, several bool) (err error) {
	old, statErr := os.Stat(output)
	switch {
	case several || statErr == nil && old.IsDir() || os.IsPathSeparator(output[len(output)-1]):
		if err := os.MkdirAll(output, 0o700); err != nil {
			return fmt.Errorf("-o names a folder if it ends in a slash, or if there are several processes: %w", err)
		}
		if output, err = reserveName(filepath.Join(output, filepath.Base(process.Path()))); err != nil {
			return err
		}
		defer func() {
			if info, statErr := os.Stat(output); statErr == nil && info.Size() == 0 {
				_ = os.Remove(output)
			}
		}()
	case statErr == nil && (!old.Mode().IsRegular() || logs.IsRecording(output) && !live.IsSnapshot(output)):
		return fmt.Errorf("%s: is a log or no plain file, and will not be overwritten; name another file", output)
	}
	err = writeBeside(output, ownerOnly, func(file *os.File) error {
		if err := process.Snapshot(file); err != nil {
			return fmt.Errorf("%s: %w", process.Path(), err)
		}
		if !live.IsSnapshot(output) || live.Includes(file.Name(), output) {
			return nil
		}
		aside, err := reserveName(output)
		if err != nil {
			return err
		}
		if err := os.Rename(output, aside); err != nil {
			return errors.Join(err, os.Remove(aside))
		}
		call.Warnf("%s", text.Escape(fmt.Sprintf("the earlier %s is now %s", output, aside)))
		return nil
	})
	if err != nil {
		return err
	}
	return writeLines(call.Stdout, []string{fmt.Sprintf("%s: a snapshot of process %d", output, process.PID())})
}

// reserveName makes an empty file at path or, if that is taken, under that name with a number.
// So no two commands choose one name, even from different hosts.
func reserveName(path string) (string, error) {
	extension := filepath.Ext(path)
	for n, name := 2, path; ; n++ {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, ownerOnly)
		if err == nil {
			return name, file.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, extension), n, extension)
	}
}
