package main

import (
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/internal/render/text"
)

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
