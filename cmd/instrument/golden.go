package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/instrument/instrument/analyze/text"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/textfile"
)

// compareGolden prints a unified diff, and ends with status Finding, if write
// does not produce what the file holds.
func compareGolden(call *cli.Call, path string, write func(io.Writer) error) error {
	want, err := textfile.Read(path, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: there is no such golden; add -update to create it", path)
	} else if err != nil {
		return err
	}
	var got strings.Builder
	if err := write(&got); err != nil {
		return err
	}
	diff := udiff.Unified(path, "this run", undoEditing(want), undoEditing(got.String()))
	if diff == "" {
		return nil
	}
	for line := range strings.Lines(diff) {
		if _, err := fmt.Fprintln(call.Stdout, text.Escape(strings.TrimSuffix(line, "\n"))); err != nil {
			return err
		}
	}
	return &cli.Exit{Status: cli.Finding, Err: fmt.Errorf("%s: the run differs from the golden; if that is intended, add -update", path)}
}

// undoEditing removes what an editor may change on saving: space at the ends
// of lines and of the file.
func undoEditing(report string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimRight(report, " \t\n")) {
		out.WriteString(strings.TrimRight(line, " \t\n") + "\n")
	}
	return out.String()
}
