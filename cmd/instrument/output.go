package main

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/render/text"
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

// outputFlags are -o and -format, for a verb that writes only some of a report's formats.
type outputFlags struct {
	file, format string
	formats      []string // the first is the default
}

func defineOutputFlags(flags *flag.FlagSet, formats ...string) *outputFlags {
	f := &outputFlags{formats: formats}
	flags.StringVar(&f.format, "format", "", "the `format`: "+strings.Join(formats, ", "))
	flags.StringVar(&f.file, "o", "", "write to this `file`, whose extension implies the format")
	cli.Suggest(flags, "format", formats...)
	return f
}

func defineCommandLineFlag(flags *flag.FlagSet, into *bool) {
	flags.BoolVar(into, "command-line", false, "show the program's arguments, which may hold secrets; by default only text does")
}

func (f *outputFlags) toStdout() bool { return f.file == "" || f.file == "-" }

// choose goes by name, or else by the extension of the output file.
func (f *outputFlags) choose() (string, error) {
	name := f.format
	switch extension := strings.ToLower(filepath.Ext(f.file)); {
	case name == "md", name == "" && (extension == ".md" || extension == ".markdown"):
		name = "markdown"
	case name == "":
		implied, _ := chooseFormat("", f.file)
		name = implied.name
	}
	if !slices.Contains(f.formats, name) {
		return "", cli.Unknown("format", name, f.formats)
	}
	return name, nil
}

// writeLines writes text that came from logs or rules, so that it cannot act on a terminal.
func writeLines(w io.Writer, lines []string) error {
	for _, line := range lines {
		if _, err := fmt.Fprintln(w, text.Escape(line)); err != nil {
			return err
		}
	}
	return nil
}
