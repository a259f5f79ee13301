package main

import (
	"context"
	"io"

	"github.com/instrument/instrument/analyze"
)

// A format is one way to write a report.
type format struct {
	name       string
	extensions []string // of an -o file that imply it
	binary     bool     // not for a terminal
	write      func(context.Context, io.Writer, *analyze.Analysis) error
}

// formats lists every format; the first is the default.
func formats() []format {
	return []format{}
}
