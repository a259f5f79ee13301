// Package terminal holds what the command does only when a person is watching: colour and progress.
package terminal

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// Is reports whether w is a terminal.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// WantsColor reports whether w is a terminal whose user has not turned colour off.
func WantsColor(w io.Writer) bool {
	return Is(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// A Progress is a line on a terminal that appears once work has taken a while.
type Progress struct {
	out     io.Writer // nil if there is no terminal
	label   string
	next    time.Time
	written int
}

// NewProgress returns a line for stderr, which stays silent unless that is a terminal.
func NewProgress(stderr io.Writer, label string) *Progress {
	p := &Progress{label: label, next: time.Now().Add(500 * time.Millisecond)}
	if Is(stderr) {
		p.out = stderr
	}
	return p
}

// Show takes the share that is done. It clears the line at the end of each pass,
// so that output starts on a clean one.
func (p *Progress) Show(share float64) {
	if share >= 1 {
		p.Clear()
	} else if now := time.Now(); p.out != nil && now.After(p.next) {
		p.next = now.Add(100 * time.Millisecond)
		p.written, _ = fmt.Fprintf(p.out, "\r%s: %2d%%", p.label, int(100*share))
	}
}

// Clear removes the line.
func (p *Progress) Clear() {
	if p.written > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.written, "")
		p.written = 0
	}
}

// Stop keeps the line from appearing.
func (p *Progress) Stop() { p.out = nil }
