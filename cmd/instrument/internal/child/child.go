// Package child runs a command as if the user had started it: it gets the
// signals that are sent to this process, and its status can be passed on.
package child

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Run is cmd.Run, with signals forwarded.
func Run(cmd *exec.Cmd) error {
	_, err := Watch(cmd)
	return err
}

// Watch is Run, and reports also whether the user asked for an end, which the command may have taken calmly.
func Watch(cmd *exec.Cmd) (interrupted bool, err error) {
	signals := make(chan os.Signal, 8)
	for _, s := range forwarded() {
		if !signal.Ignored(s) { // as under nohup; the child then inherits that
			signal.Notify(signals, s)
		}
	}
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return false, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			return interrupted || len(signals) > 0, err
		case s := <-signals:
			interrupted = interrupted || s == os.Interrupt || s == syscall.SIGTERM
			if !sentByTerminal(s) {
				_ = cmd.Process.Signal(s) // it may just have ended
			}
		}
	}
}

// Status returns the status that a shell would report.
func Status(exit *exec.ExitError) int {
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return exit.ExitCode()
}

// Signal names the signal that ended a command with err, if one did.
func Signal(err error) string {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return status.Signal().String()
		}
	}
	return ""
}
