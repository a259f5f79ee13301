package main

import (
	"context"
	"io"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/json"
)

// A format is one way to write a report.
type format struct {
	name       string
	extensions []string // of an -o file that imply it
	binary     bool     // not for a terminal
	stable     bool     // it can leave out all that differs between runs
	annotated  bool     // it holds the warnings and notes, which otherwise go to standard error
	write      func(context.Context, io.Writer, *analyze.Analysis) error
}

// formats lists every format; the first is the default.
func formats() []format {
	return []format{
		{name: "text", extensions: []string{".txt", ".golden"}, stable: true, annotated: true, write: writeText},
		{name: "json", extensions: []string{".json"}, stable: true, annotated: true, write: json.Write},
		{name: "html", extensions: []string{".html", ".htm"}, annotated: true, write: writeHTML},
	}
}
