package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func wantsColor(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// A progress is a line on a terminal that appears once work has taken a while.
type progress struct {
	out     io.Writer // nil if there is no terminal
	label   string
	next    time.Time
	written int
}

func newProgress(stderr io.Writer, label string) *progress {
	p := &progress{label: label, next: time.Now().Add(500 * time.Millisecond)}
	if isTerminal(stderr) {
		p.out = stderr
	}
	return p
}

// show clears the line at the end of each pass, so that output starts on a clean one.
func (p *progress) show(share float64) {
	if share >= 1 {
		p.clear()
	} else if now := time.Now(); p.out != nil && now.After(p.next) {
		p.next = now.Add(100 * time.Millisecond)
		p.written, _ = fmt.Fprintf(p.out, "\r%s: %2d%%", p.label, int(100*share))
	}
}

func (p *progress) clear() {
	if p.written > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.written, "")
		p.written = 0
	}
}

func (p *progress) stop() { p.out = nil }
