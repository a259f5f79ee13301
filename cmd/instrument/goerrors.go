package main

import (
	"io"
	"regexp"
)

// shadowPosition is how the compiler follows a position inside a message, such
// as that of an earlier declaration, with the same place in the shadow file.
var shadowPosition = regexp.MustCompile(`(:\d+)\[[^\n]*?[/\\]build[/\\]src[/\\][^\n]*?:\d+\]`)

// goErrors passes on what the go command writes, less the names of shadow files.
// That writes each package's errors in one piece.
type goErrors struct{ to io.Writer }

func (w goErrors) Write(text []byte) (int, error) {
	_, err := w.to.Write(shadowPosition.ReplaceAll(text, []byte("$1")))
	return len(text), err
}
