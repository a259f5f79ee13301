package reference

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	exectrace "golang.org/x/exp/trace"

	"github.com/instrument/instrument/internal/read/binlog"
	"github.com/instrument/instrument/internal/read/trace"
)

// A life is the nanoseconds that one goroutine spent in each state, from its creation to its end.
type life [overdue + 1]int64

// overdue holds, of a life from the log, the part of its time runnable that followed a timer.
const overdue = trace.Unknown + 1

func (l *life) length() (sum int64) {
	for _, nanos := range l {
		sum += nanos
	}
	return sum
}

// awaitTimerAsIn moves back the time that a timer was overdue. The tracer has a goroutine
// blocked until the scheduler runs its timer, and the hooks only until that was due.
func (l *life) awaitTimerAsIn(traced *life) {
	for _, state := range []trace.State{trace.Sleep, trace.Channel} {
		moved := min(max(traced[state]-l[state], 0), l[overdue])
		l[state], l[trace.Runnable], l[overdue] = l[state]+moved, l[trace.Runnable]-moved, l[overdue]-moved
	}
	l[overdue] = 0
}

// The standard library's own tests run once, with the execution tracer and the hooks both on.
func TestStatesAgreeWithTheExecutionTracer(t *testing.T) {
	dir := t.TempDir()
	traced, log := filepath.Join(dir, "trace.out"), filepath.Join(dir, "log.nopid")
	binary := filepath.Join(dir, "rpc.test")
	run(t, dir, nil, instrument(t), "test", "-budget", "off", "-c", "-o", binary, "net/rpc")
	// The tracer has no state for the collector's assists, so the collector is off.
	run(t, dir, []string{"GOGC=off", "INSTRUMENT_LOG=" + log}, binary, "-test.short", "-test.count=10", "-test.trace", traced)

	want, got := livesInTrace(t, traced), livesInLog(t, log)
	var compared int
	var worst float64
	var all life
	for id, theirs := range want {
		ours := got[id]
		// The two take their time stamps microseconds apart, which only a longer life can absorb.
		if ours == nil || theirs.length() < 2e6 {
			continue
		}
		compared++
		ours.awaitTimerAsIn(theirs)
		for state := range theirs {
			all[state] += ours[state]
			off := float64(max(ours[state]-theirs[state], theirs[state]-ours[state])) / float64(theirs.length())
			if worst = max(worst, off); off > 0.05 {
				t.Errorf("goroutine %d, %v: %d ns, and the tracer has %d of %d", id, trace.State(state), ours[state], theirs[state], theirs.length())
			}
		}
	}
	t.Logf("%d goroutines, the worst off by %.2f%% of its life; in all %v", compared, 100*worst, all)
	if compared < 10 || all[trace.Network] == 0 || all[trace.Channel] == 0 || all[trace.Syscall] == 0 {
		t.Error("too little was compared")
	}
}

func instrument(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "instrument")
	run(t, filepath.Join("..", ".."), nil, "go", "build", "-o", binary, "./cmd/instrument")
	return binary
}

func run(t *testing.T, dir string, env []string, words ...string) {
	t.Helper()
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", words, err, out)
	}
}

// alike folds the states that the tracer does not tell apart.
func alike(state trace.State) trace.State {
	switch state {
	case trace.Lock, trace.Other:
		return trace.Sync
	case trace.Descheduled:
		return trace.Running
	case trace.GC:
		return trace.Runnable
	default:
		return state
	}
}

var statesByReason = map[string]trace.State{
	"chan receive": trace.Channel, "chan send": trace.Channel, "select": trace.Channel, "forever": trace.Channel,
	"sleep": trace.Sleep, "network": trace.Network, "preempted": trace.Runnable,
}

func stateAfter(change exectrace.StateTransition) trace.State {
	switch _, to := change.Goroutine(); to {
	case exectrace.GoRunning:
		return trace.Running
	case exectrace.GoRunnable:
		return trace.Runnable
	case exectrace.GoSyscall:
		return trace.Syscall
	default:
		if state, ok := statesByReason[change.Reason]; ok {
			return state
		}
		return trace.Sync
	}
}

// livesInTrace returns the goroutines that began and ended while the tracer was on.
func livesInTrace(t *testing.T, path string) map[uint64]*life {
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	events, err := exectrace.NewReader(file)
	check(t, err)
	type living struct {
		life
		state trace.State
		since exectrace.Time
	}
	alive, ended := map[exectrace.GoID]*living{}, map[uint64]*life{}
	for {
		event, err := events.ReadEvent()
		if errors.Is(err, io.EOF) {
			return ended
		}
		check(t, err)
		if event.Kind() != exectrace.EventStateTransition || event.StateTransition().Resource.Kind != exectrace.ResourceGoroutine {
			continue
		}
		change := event.StateTransition()
		id := change.Resource.Goroutine()
		from, to := change.Goroutine()
		if from == exectrace.GoNotExist {
			alive[id] = &living{since: event.Time()}
		}
		if g := alive[id]; g != nil && from != to {
			g.life[g.state] += int64(event.Time() - g.since)
			if g.state, g.since = stateAfter(change), event.Time(); to == exectrace.GoNotExist {
				ended[uint64(id)] = &g.life
			}
		}
	}
}

func livesInLog(t *testing.T, path string) map[uint64]*life {
	log, err := binlog.Open(path)
	check(t, err)
	defer log.Close()
	events, err := log.Events(trace.Window{Everyone: true})
	check(t, err)
	defer events.Close()
	lives, latest := map[uint64]*life{}, map[uint64]int64{}
	for batch := new(trace.Batch); ; {
		err := events.Read(batch)
		if errors.Is(err, io.EOF) {
			return lives
		}
		check(t, err)
		for _, run := range batch.Stretches {
			id := run.Goroutine.ID
			for _, event := range batch.Events[run.From:run.To] {
				var pause trace.Pause
				if event.Kind == trace.Wait || event.Kind == trace.Start {
					pause = batch.Details[event.Index].Pause
				}
				if event.Kind == trace.Start {
					if pause.State == trace.Sleep { // to the tracer it begins when its timer fires
						pause.Blocked = 0
					}
					lives[id], latest[id] = new(life), event.Time-pause.Duration()
				}
				if l := lives[id]; l != nil {
					l[trace.Running] += event.Time - pause.Duration() - latest[id]
					for state, nanos := range pause.Parts() {
						l[alike(state)] += nanos
					}
					if pause.ByTimer || pause.State == trace.Sleep && event.Kind == trace.Wait {
						l[overdue] += pause.Runnable
					}
					latest[id] = event.Time
				}
			}
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
