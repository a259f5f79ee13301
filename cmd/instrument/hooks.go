package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strconv"

	"github.com/instrument/instrument/cmd/instrument/internal/terminal"
	"github.com/instrument/instrument/internal/rewrite"
)

func (f *selectionFlags) defineHooks(flags *flag.FlagSet) {
	const usage = "put hooks in the Go runtime, which tell what goroutines wait for and allocate (default true, except with plugins)"
	f.hooks = rewrite.UsualHooks
	flags.BoolFunc("hooks", usage, func(text string) error {
		wanted, err := strconv.ParseBool(text)
		if f.hooks = rewrite.NoHooks; wanted {
			f.hooks = rewrite.AlwaysHooks
		}
		if err != nil {
			return errors.New("it must be true or false")
		}
		return nil
	})
}

// notifier prints a build's notices. Only a person who is waiting wants to hear of progress.
func notifier(stderr io.Writer) func(rewrite.Notice) {
	return func(notice rewrite.Notice) {
		if !notice.Progress || terminal.Is(stderr) {
			fmt.Fprintf(stderr, "instrument: %s\n", notice.Text)
		}
	}
}
