package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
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
		if signal.Ignored(s) {
			continue // as when the tests run under nohup
		}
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
	rest, err := io.ReadAll(lines)
	// The command leads the session, so the kernel hangs up on the program just before it kills it.
	hangUp := strings.NewReplacer(fmt.Sprintf("signal %d\n", unix.SIGHUP), "", fmt.Sprintf("signal %d\n", unix.SIGCONT), "")
	if err != nil || hangUp.Replace(string(rest)) != "" {
		t.Errorf("after SIGKILL the program lives on: %q, %v", rest, err)
	}
}

// draftWriter is a command that starts to write a file, says so, and goes on when its input ends.
func draftWriter() {
	err := writeOutput(&cli.Call{}, "report.txt", nil, func(w io.Writer) error {
		fmt.Println("writing")
		_, err := io.Copy(w, os.Stdin)
		return err
	})
	if err != nil {
		panic(err)
	}
}

func TestAnEndingSignalLeavesNoDraft(t *testing.T) {
	if os.Getenv("WRITE_DRAFT") != "" {
		draftWriter()
		return
	}
	self, err := os.Executable()
	must(t, err)
	interrupt := func(s syscall.Signal, ignored bool) (status int, left []os.DirEntry) {
		words := []string{self, "-test.run", "^" + t.Name() + "$"}
		if ignored {
			words = append([]string{"nohup"}, words...)
		}
		writer := exec.Command(words[0], words[1:]...)
		writer.Dir, writer.Env = t.TempDir(), append(os.Environ(), "WRITE_DRAFT=1")
		input, err := writer.StdinPipe()
		must(t, err)
		output, err := writer.StdoutPipe()
		must(t, err)
		must(t, writer.Start())
		_, err = bufio.NewReader(output).ReadString('\n')
		must(t, err)
		must(t, writer.Process.Signal(s))
		if ignored {
			input.Close()
		}
		_ = writer.Wait()
		left, err = os.ReadDir(writer.Dir)
		must(t, err)
		return writer.ProcessState.ExitCode(), left
	}
	for _, s := range []syscall.Signal{unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT, unix.SIGABRT} {
		if signal.Ignored(s) {
			continue // as when the tests run under nohup
		}
		if status, left := interrupt(s, false); status != 128+int(s) || len(left) > 0 {
			t.Errorf("%v: status %d, leaving %v", s, status, left)
		}
	}
	if _, left := interrupt(unix.SIGKILL, false); len(left) > 0 && hasUnnamedFiles(t) {
		t.Errorf("SIGKILL leaves %v", left)
	}
	if status, left := interrupt(unix.SIGHUP, true); status != 0 || len(left) != 1 || left[0].Name() != "report.txt" {
		t.Errorf("under nohup: status %d, leaving %v", status, left)
	}
}

func hasUnnamedFiles(t *testing.T) bool {
	fd, err := unix.Open(t.TempDir(), unix.O_TMPFILE|unix.O_WRONLY, 0o600)
	return err == nil && unix.Close(fd) == nil
}
