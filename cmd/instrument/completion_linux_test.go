package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/need"
)

// Zsh completes only in a terminal. Each line is typed, completed, and then run by a function that prints it.
func TestZshCompletes(t *testing.T) {
	need.Program(t, "zsh")
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "chart.sel"), nil, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "store.sel"), nil, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, ".zshrc"), []byte(`autoload compinit; compinit -u -D
eval "$(instrument completion zsh)"
instrument() { echo "$*" >&3 }
zle-line-init() { echo ready >&3 }; zle -N zle-line-init
`), 0o600))
	keyboard, device := openTerminal(t)
	go func() { _, _ = io.Copy(io.Discard, keyboard) }()
	output, shellsEnd, err := os.Pipe()
	must(t, err)
	defer output.Close()
	shell := exec.Command("zsh", "-d", "-i")
	shell.Dir, shell.Env = dir, append(os.Environ(), "ZDOTDIR="+dir, "TERM=xterm")
	shell.Stdin, shell.Stdout, shell.Stderr, shell.ExtraFiles = device, device, device, []*os.File{shellsEnd}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, shell.Start())
	shellsEnd.Close()
	defer func() { _, _ = shell.Process.Kill(), shell.Wait() }()
	must(t, output.SetReadDeadline(time.Now().Add(2*time.Minute)))
	lines := bufio.NewReader(output)

	for typed, want := range map[string]string{
		"rep\t":                      "report",
		"./... -sel\tch\t":           "./... -select=chart.sel",
		"report -view calls,tr\t":    "report -view calls,transactions",
		"report -sta\t -format ot\t": "report -stable -format otlp",
		"diff -max-al\t+0% ch\t":     "diff -max-allocs=+0% chart.sel",
		"ctl logs sn\t":              "ctl logs snapshot",
		"ctl st\t":                   "ctl store.sel",
		"ctl logs select st\t":       "ctl logs select store.sel",
	} {
		_, err := lines.ReadString('\n')
		must(t, err)
		_, err = fmt.Fprintf(keyboard, "instrument %s\n", typed)
		must(t, err)
		if got, err := lines.ReadString('\n'); strings.TrimSpace(got) != want {
			t.Errorf("%q became %q (%v), want %q", typed, got, err, want)
		}
	}
}
