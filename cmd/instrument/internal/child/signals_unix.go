//go:build unix

package child

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// relayed returns every signal but those that cannot be caught, that stop a process,
// or that this process raises in its own work.
func relayed() []os.Signal {
	own := []unix.Signal{
		unix.SIGKILL, unix.SIGSTOP,
		unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU,
		unix.SIGCHLD, unix.SIGPIPE, unix.SIGURG, unix.SIGPROF,
	}
	last := unix.Signal(31)
	if runtime.GOOS == "linux" {
		last, own = 64, append(own, 32, 33, 34) // C libraries keep the first real-time signals
	}
	var signals []os.Signal
	for s := unix.Signal(1); s <= last; s++ {
		if !slices.Contains(own, s) {
			signals = append(signals, s)
		}
	}
	return signals
}

const (
	// patience is how long a witness may take to answer, as when it has been stopped.
	patience = 5 * time.Second
	// memory is how long a signal that the witness got explains one that this process gets.
	memory = 2 * time.Second
)

// A witness is an idle shell in this process's group, which prints the number of
// each signal that it gets. A shell runs its traps before its next command, so once
// it has echoed a line, it has told of every earlier signal. Under another name
// than ours, it is also spared by "pkill instrument".
type witness struct {
	shell *exec.Cmd // nil if there is none, and then every signal is passed on
	ask   io.WriteCloser
	lines chan sighting
	seen  map[os.Signal]time.Time
}

// A sighting is a line from the witness. An echo has no signal.
type sighting struct {
	signal unix.Signal
	at     time.Time
}

func startWitness(signals []os.Signal) *witness {
	var script strings.Builder
	for _, s := range signals {
		fmt.Fprintf(&script, "trap 't=1; echo %d' %[1]d; ", s)
	}
	// A trap makes read fail, as the end of the input does.
	script.WriteString(`while t=; do if read -r line; then echo; elif [ -z "$t" ]; then exit; fi; done`)
	shell := exec.Command("/bin/sh", "-c", script.String())
	shell.Env = []string{}
	w := &witness{lines: make(chan sighting, 256), seen: map[os.Signal]time.Time{}}
	answers, err := shell.StdoutPipe()
	if err == nil {
		w.ask, err = shell.StdinPipe()
	}
	if err != nil || shell.Start() != nil {
		return w
	}
	w.shell = shell
	go func() {
		defer close(w.lines)
		for lines := bufio.NewScanner(answers); lines.Scan(); {
			number, _ := strconv.Atoi(lines.Text())
			w.lines <- sighting{unix.Signal(number), time.Now()}
		}
	}()
	w.catchUp() // its traps are then set
	return w
}

// catchUp learns of every signal that the witness has got so far.
func (w *witness) catchUp() {
	if w.shell == nil {
		return
	}
	_, _ = io.WriteString(w.ask, "\n") // if it is gone, its output ends too
	for timeout := time.After(patience); ; {
		select {
		case line := <-w.lines:
			if line.signal == 0 {
				return
			}
			w.seen[line.signal] = line.at
		case <-timeout:
			w.close()
			return
		}
	}
}

// missedBy returns those of the signals just received that did not also go to the process.
func (w *witness) missedBy(process *os.Process, received []os.Signal) []os.Signal {
	since := time.Now().Add(-memory)
	w.catchUp()
	own, _ := unix.Getpgid(0)
	group, _ := unix.Getpgid(process.Pid)
	missed := slices.DeleteFunc(slices.Clone(received), func(s os.Signal) bool { return group == own && w.seen[s].After(since) })
	for _, s := range received {
		delete(w.seen, s)
	}
	return missed
}

func (w *witness) close() {
	if w.shell == nil {
		return
	}
	_ = w.shell.Process.Kill()
	_ = w.shell.Wait()
	for range w.lines { // which lets their reader end
	}
	w.shell = nil
}
