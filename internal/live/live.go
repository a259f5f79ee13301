// Package live controls a running process through its log: it pauses and resumes the
// recording, narrows its selection, and takes snapshots. The process does not take part,
// so it may be idle, hung or stopped. Whoever may write to the log may control it.
//
// Two processes must not change one log at the same time.
package live

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/binlog"
	"github.com/instrument/instrument/internal/selectors"
	"github.com/instrument/instrument/internal/table"
)

// ErrNotLive is what Open's error wraps if no process is writing to the log.
var ErrNotLive = errors.New("there is no live process to control")

// A Process is one that is recording. Close it when that is done.
type Process struct {
	file   *os.File
	glance *binlog.Glance
}

// Open finds the process that is writing the log at path.
func Open(path string) (*Process, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	p := &Process{file: file}
	if p.glance, err = binlog.TakeGlance(file); err == nil {
		err = p.refusal()
	}
	if err == nil {
		err = p.readControl()
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func (p *Process) refusal() error {
	g := p.glance
	inUse, err := logformat.InUse(p.Path())
	switch status := g.Status; {
	case g.Version < logformat.Version2:
		return fmt.Errorf("the log has format %d, whose programs cannot be controlled; build the program again with this version of instrument", g.Version)
	case g.Version > logformat.Version:
		return fmt.Errorf("the log has format %d; install a newer version of instrument", g.Version)
	case status.Flags&logformat.Snapshot != 0:
		return fmt.Errorf("%w: this is a snapshot", ErrNotLive)
	case status.Flags&logformat.Ended != 0:
		return fmt.Errorf("%w: process %d has ended", ErrNotLive, status.PID)
	case status.Flags&(logformat.Closed|logformat.Deleted) != 0:
		return fmt.Errorf("%w: process %d has stopped recording for good", ErrNotLive, status.PID)
	case p.isElsewhere() && inUse:
		return fmt.Errorf("process %d runs on another machine or in a sandbox (host %s), and need not see what is written to its log here; run the command there", status.PID, g.Process.Get("host"))
	case p.isElsewhere():
		return fmt.Errorf("%w here: process %d began on another machine, in a sandbox or before a restart (host %s); if it still runs, run the command there", ErrNotLive, status.PID, g.Process.Get("host"))
	case err != nil:
		return fmt.Errorf("cannot tell whether its process is alive: %w", err)
	case !inUse:
		return fmt.Errorf("%w: process %d has died, or this is a copy of its log", ErrNotLive, status.PID)
	case g.Control == nil:
		return errors.New("the log's control record is damaged or missing")
	}
	return nil
}

// isElsewhere reports whether the log was made under another kernel. A network file system
// does not carry writes into that kernel's mapped pages, nor those pages' changes to this one.
func (p *Process) isElsewhere() bool {
	theirs, _, _ := strings.Cut(p.glance.Home.Get(logformat.HomeLock), " ")
	ours := kernelIdentity()
	return theirs != "" && ours != "" && theirs != ours
}

// kernelIdentity returns what the recorder would write at the start of logformat.HomeLock, or "".
func kernelIdentity() string {
	if runtime.GOOS != "linux" {
		return "" // the recorder writes the host's name, which may change while it runs
	}
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// Doubt says why the process may not see this machine's changes to its log, or is "" if it will.
// A container has a host name of its own, so where the kernel is unknown a name proves nothing.
func (p *Process) Doubt() string {
	ours, _ := os.Hostname()
	theirs := p.glance.Process.Get("host")
	if theirs == "" || theirs == ours || p.glance.Home.Get(logformat.HomeLock) != "" && kernelIdentity() != "" {
		return ""
	}
	return fmt.Sprintf("the log was made on host %s; unless that is this machine or a container on it, the command may have no effect, so run it there", theirs)
}

// Close leaves the process as it is.
func (p *Process) Close() error { return p.file.Close() }

// Path is that of the process's log.
func (p *Process) Path() string { return p.file.Name() }

// PID is the process's id.
func (p *Process) PID() int { return int(p.glance.Status.PID) }

// Status says, line by line, what the process was doing when it was opened, with the changes made since.
func (p *Process) Status() []string {
	g := p.glance
	since := func(wall int64) string { return table.FormatDuration(max(time.Now().UnixNano()-wall, 0)) }
	state := "recording"
	if g.Control.IsPaused() {
		state = "paused for " + since(g.Control.LatestPause().From)
	} else if g.Status.Mode == logformat.Baseline {
		state = "probes off"
	}
	size := fmt.Sprintf("%.1f of %.1f MB, keeping %s", float64(g.Status.Size)/1e6, float64(g.Process.Int("limit"))/1e6, g.Process.Get("keep"))
	if g.Status.Stopped != 0 {
		size += "; full, so calls are only counted"
	}
	lines := []string{
		p.Path() + ": " + state,
		fmt.Sprintf("  process    %d, up for %s: %s", p.PID(), since(g.Status.Wall), strings.Join(g.Process.List("arg"), " ")),
		fmt.Sprintf("  calls      %s in %s mode", table.FormatCount(g.Calls), g.Status.Mode),
		"  log        " + size,
	}
	if functions := g.Marks[1:]; len(functions) > 0 {
		selected := slices.DeleteFunc(slices.Clone(functions), func(marks logformat.Marks) bool { return marks&logformat.LeftOut != 0 })
		lines = append(lines, fmt.Sprintf("  functions  %d of %d selected", len(selected), len(functions)))
	}
	if budget := float64(g.Process.Int(logformat.Budget)) / logformat.WholeBudget; budget > 0 {
		lines = append(lines, fmt.Sprintf("  budget     %.6g%%: %d lowered to counting, %d to off", 100*budget, g.Counted, g.Off))
	}
	return lines
}

// Pause stops new calls, messages and samples from being recorded. Open calls are still timed to their ends.
func (p *Process) Pause() error {
	if c := p.glance.Control; !c.IsPaused() {
		c.PauseCount++
		*c.LatestPause() = logformat.Interval{From: time.Now().UnixNano()}
	}
	return p.change(p.writeHistory, p.writeGates)
}

// Resume ends a pause, if there is one.
func (p *Process) Resume() error {
	if c := p.glance.Control; c.IsPaused() {
		pause := c.LatestPause()
		pause.To = max(time.Now().UnixNano(), pause.From)
		c.PausedNanos += pause.To - pause.From
	}
	return p.change(p.writeGates, p.writeHistory)
}

// Select has the process record those of its functions with probes that the selector
// takes, and no others. It returns warnings about the rules that take none. The selector's
// owners and messages do not apply, and a function that the budget has lowered stays so.
func (p *Process) Select(selector *selectors.Selector) (selectors.Diagnostics, error) {
	g := p.glance
	if g.Catalog == nil {
		return nil, fmt.Errorf("%s: the log does not list the program's functions, which a test's does not, nor one whose INSTRUMENT_LIMIT is too small", p.Path())
	}
	for _, rule := range selector.Rules {
		if rule.Meaning != nil {
			return nil, selectors.Diagnostic{Pos: rule.Pos, Message: string(rule.Meaning.Kind) + " needs the program's source, so a live process can be narrowed only by names"}
		}
	}
	taken, warnings := g.Catalog.Select(selector)
	if !slices.Contains(taken, true) {
		return warnings, fmt.Errorf("%s: the selector takes none of the %d functions that have probes; nothing was changed", p.Path(), len(taken))
	}
	for i, take := range taken {
		if g.Marks[i+1] &^= logformat.LeftOut; !take {
			g.Marks[i+1] |= logformat.LeftOut | logformat.WasLeftOut
			g.Control.NarrowedAt = cmp.Or(g.Control.NarrowedAt, time.Now().UnixNano())
		}
	}
	return warnings, p.change(p.writeHistory, p.writeGates)
}

// SelectAll undoes Select.
func (p *Process) SelectAll() error {
	for slot := range p.glance.Marks {
		p.glance.Marks[slot] &^= logformat.LeftOut
	}
	return p.change(p.writeHistory, p.writeGates)
}

// change takes its steps in an order that never leaves a gate shut without the log saying so.
func (p *Process) change(steps ...func(*os.File) error) error {
	if p.glance.Status.Mode == logformat.Baseline {
		return fmt.Errorf("%s: the process runs in baseline mode, with its probes off for good", p.Path())
	}
	file, err := os.OpenFile(p.Path(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err == nil {
			err = step(file)
		}
	}
	return errors.Join(err, file.Close())
}

func (p *Process) writeHistory(file *os.File) error {
	g := p.glance
	g.Control.Check = g.Control.Sum()
	if err := writeShared(file, bytesOf(g.Marks), p.marksAt()); err != nil {
		return err
	}
	return writeShared(file, bytesOf(unsafe.Slice(g.Control, 1)), g.ControlAt)
}

func (p *Process) writeGates(file *os.File) error {
	g := p.glance
	gates := make([]logformat.Gate, len(g.Marks))
	for slot, marks := range g.Marks {
		if g.Control.IsPaused() || marks&logformat.LeftOut != 0 {
			gates[slot] = logformat.Shut
		}
	}
	return writeShared(file, bytesOf(gates), g.ControlAt+int64(unsafe.Sizeof(*g.Control)))
}

// readControl reads the control record again, as the process sees it.
func (p *Process) readControl() error {
	g := p.glance
	was := *g.Control
	if err := readShared(p.file, bytesOf(unsafe.Slice(g.Control, 1)), g.ControlAt); err != nil {
		return err
	}
	if g.Control.Check != g.Control.Sum() || g.Control.Slots != was.Slots {
		*g.Control = was // another command is changing it
	}
	return readShared(p.file, bytesOf(g.Marks), p.marksAt())
}

func (p *Process) marksAt() int64 {
	return p.glance.ControlAt + int64(p.glance.Control.Size()) - int64(len(p.glance.Marks))
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

// Snapshot makes an empty file, which must be readable by its name, a log of the process
// up to this moment. The process goes on recording meanwhile.
func (p *Process) Snapshot(to *os.File) error { return binlog.Snapshot(p.file, to) }

// IsSnapshot reports whether the file at path was made by Snapshot.
func IsSnapshot(path string) bool { return statusOf(path).Flags&logformat.Snapshot != 0 }

// Includes reports whether a snapshot has all that an earlier one has: it is of the same
// process, which has overwritten nothing.
func Includes(snapshot, earlier string) bool {
	now, then := statusOf(snapshot), statusOf(earlier)
	return now.PID == then.PID && now.Wall == then.Wall && now.Flags&logformat.Wrapped == 0
}

// statusOf returns the zero Status for a file that is no log.
func statusOf(path string) (status logformat.Status) {
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		status, _ = binlog.ReadStatus(file)
	}
	return status
}
