package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// openTerminal returns the two ends of a new pseudo-terminal.
func openTerminal(t *testing.T) (keyboard, device *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { keyboard.Close() })
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	device, err = os.OpenFile("/dev/pts/"+strconv.Itoa(number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { device.Close() })
	return keyboard, device
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEverySignalReachesTheProgramOnce(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join("..", "..", "testdata", "signals"))))
	keyboard, device := openTerminal(t)
	output, programsEnd, err := os.Pipe()
	must(t, err)
	defer output.Close()
	run := exec.Command("instrument", "run", ".", "-quiet")
	run.Dir, run.Stdin, run.Stdout, run.Stderr = dir, device, programsEnd, programsEnd
	run.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, run.Start())
	programsEnd.Close()
	defer func() { _, _ = run.Process.Kill(), run.Wait() }()
	must(t, output.SetReadDeadline(time.Now().Add(5*time.Minute)))
	lines := bufio.NewReader(output)
	if first, _ := lines.ReadString('\n'); first < "1" || first > ":" {
		t.Fatalf("the program did not start: %q", first)
	}
	want := func(how, line string) {
		t.Helper()
		if got, err := lines.ReadString('\n'); got != line+"\n" {
			t.Fatalf("%s: the program says %q (%v), want %q", how, got, err, line)
		}
	}
	// Signals are passed on in order, so a second copy would come before this one.
	const marker = unix.Signal(64)
	wantOnce := func(how string, s unix.Signal) {
		t.Helper()
		want(how, fmt.Sprintf("signal %d", s))
		must(t, unix.Kill(run.Process.Pid, marker))
		want(fmt.Sprintf("%s, after %v", how, s), fmt.Sprintf("signal %d", marker))
	}

	for _, s := range []unix.Signal{
		unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGABRT, unix.SIGALRM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGWINCH, unix.SIGCONT, 40,
	} {
		must(t, unix.Kill(-run.Process.Pid, s))
		wantOnce("to the group", s)
		must(t, unix.Kill(run.Process.Pid, s))
		wantOnce("to the command alone", s)
	}
	for key, s := range map[string]unix.Signal{"\x03": unix.SIGINT, "\x1c": unix.SIGQUIT} {
		_, err := keyboard.WriteString(key)
		must(t, err)
		wantOnce("typed", s)
	}
	_, err = keyboard.WriteString("hello\n")
	must(t, err)
	want("typed", "read hello")

	must(t, run.Process.Kill())
	if rest, err := io.ReadAll(lines); err != nil || len(rest) > 0 {
		t.Errorf("after SIGKILL the program lives on: %q, %v", rest, err)
	}
}
