package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/text"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/textfile"
)

const maxGolden = 64 << 20

// compareGolden prints a unified diff, and ends with status Finding, if write
// does not produce what the file holds.
func compareGolden(call *cli.Call, path string, write func(io.Writer) error) error {
	want, err := textfile.Read(path, maxGolden)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: there is no such golden; add -update to create it", path)
	} else if err != nil {
		return err
	}
	var got strings.Builder
	if err := write(&got); err != nil {
		return err
	}
	// A report holds no tabs, so any in the file are an editor's, of unknown width.
	report := undoEditing(got.String(), 1)
	if slices.ContainsFunc([]int{8, 4, 2}, func(tab int) bool { return undoEditing(want, tab) == report }) {
		return nil
	}
	diff := udiff.Unified(path, "this run", undoEditing(want, 8), report)
	for line := range strings.Lines(diff) {
		if _, err := fmt.Fprintln(call.Stdout, text.Escape(strings.TrimSuffix(line, "\n"))); err != nil {
			return err
		}
	}
	return &cli.Exit{Status: cli.Finding, Err: fmt.Errorf("%s: the run differs from the golden; if that is intended, add -update", path)}
}

// updateGolden keeps the comments at the top of the file.
func updateGolden(call *cli.Call, path string, inputs []string, write func(io.Writer) error) error {
	var comments strings.Builder
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !analyze.IsRecording(path) {
		old, err := textfile.Read(path, maxGolden)
		if err != nil {
			return err
		}
		for line := range strings.Lines(old) {
			if !strings.HasPrefix(line, "#") {
				break
			}
			comments.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return writeOutput(call, path, inputs, func(w io.Writer) error {
		if _, err := io.WriteString(w, comments.String()); err != nil {
			return err
		}
		return write(w)
	})
}

// undoEditing removes comments, and what an editor may change on saving: tabs
// for spaces, and space at the ends of lines and of the file.
func undoEditing(report string, tabWidth int) string {
	var out strings.Builder
	for line := range strings.Lines(report) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		column := 0
		for _, r := range strings.TrimRight(line, " \t\n") {
			if column++; r != '\t' {
				out.WriteRune(r)
				continue
			}
			for out.WriteByte(' '); column%tabWidth != 0; column++ {
				out.WriteByte(' ')
			}
		}
		out.WriteByte('\n')
	}
	return strings.Trim(out.String(), "\n") + "\n"
}
