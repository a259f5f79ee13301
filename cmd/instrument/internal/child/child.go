// Package child runs a command as if the user had started it: it gets each signal
// that is meant for it once, and its status can be passed on.
//
// The command stays in this process's group, so that the terminal, pipelines and
// job control treat it as they would the plain program. A signal that is sent to the
// group therefore reaches it directly, and only one sent to this process alone is
// passed on. Nothing in a signal says which it was, so a witness in the group does.
package child

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
)

// Run is cmd.Run, with signals passed on.
func Run(cmd *exec.Cmd) error {
	_, err := Watch(cmd)
	return err
}

// An Outcome is what Watch saw besides the command's status.
type Outcome struct {
	Elapsed     time.Duration
	Interrupted bool // the user asked for an end, which the command may have taken calmly
}

// Watch is Run, and says how it went.
func Watch(cmd *exec.Cmd) (Outcome, error) {
	// What is ignored, as under nohup, stays so, and the command inherits that.
	wanted := slices.DeleteFunc(relayed(), signal.Ignored)
	witness := startWitness(wanted)
	defer witness.close()
	signals := make(chan os.Signal, 64)
	for _, s := range wanted {
		signal.Notify(signals, s)
	}
	defer signal.Stop(signals)

	// The command's life is tied to that of the thread that starts it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	dieWithParent(cmd)
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return Outcome{}, err
	}
	var outcome Outcome
	done := make(chan error)
	go func() {
		err := cmd.Wait()
		outcome.Elapsed = time.Since(start)
		done <- err
	}()
	for {
		select {
		case err := <-done:
			signal.Stop(signals) // which waits for any that are on their way
			outcome.Interrupted = outcome.Interrupted || slices.ContainsFunc(drain(signals), asksForEnd)
			return outcome, err
		case first := <-signals:
			time.Sleep(settle)
			received := append([]os.Signal{first}, drain(signals)...)
			outcome.Interrupted = outcome.Interrupted || slices.ContainsFunc(received, asksForEnd)
			for _, s := range witness.missedBy(cmd.Process, received) {
				_ = cmd.Process.Signal(s) // it may just have ended
			}
		}
	}
}

// settle is how long a sender gets to reach the rest of the group. Some, such as
// timeout and systemd, signal this process first and the others straight after.
const settle = 20 * time.Millisecond

func asksForEnd(s os.Signal) bool { return s == os.Interrupt || s == syscall.SIGTERM }

func drain(signals <-chan os.Signal) (waiting []os.Signal) {
	for len(signals) > 0 {
		waiting = append(waiting, <-signals)
	}
	return waiting
}

// PassOn turns a command's failure into this process's exit status, the one that a
// shell would report, and adds nothing to what the command has said. Other errors stay as they are.
func PassOn(err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return &cli.Exit{Status: 128 + int(status.Signal())}
	}
	return &cli.Exit{Status: exit.ExitCode()}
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
