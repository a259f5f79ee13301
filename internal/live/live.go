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
	"slices"
	"time"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/binlog"
	"github.com/instrument/instrument/internal/selectors"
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
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

func (p *Process) refusal() error {
	g := p.glance
	inUse, err := logformat.InUse(p.file.Name())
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
	case err != nil:
		return fmt.Errorf("cannot tell whether its process is alive: %w", err)
	case !inUse:
		return fmt.Errorf("%w: process %d has died, or this is a copy of its log", ErrNotLive, status.PID)
	case g.Control == nil:
		return errors.New("the log's control record is damaged or missing")
	}
	return nil
}

// Close leaves the process as it is.
func (p *Process) Close() error { return p.file.Close() }

// A Status is what a process was doing when it was opened, with the changes made since.
type Status struct {
	PID     int
	Args    []string
	Mode    string
	Start   time.Time
	Size    int64 // of the log
	Limit   int64
	Keep    string
	Full    bool // the log takes no more events
	Calls   int64
	Paused  time.Time // since when; zero while it records
	Pauses  int
	Budget  float64 // a share of the program's CPU time, or 0
	Counted int     // functions that the budget has lowered to counting
	Off     int     // and to off

	// Functions is how many Select can choose from, and Selected how many it has.
	Functions, Selected int
}

// Status reads no events, so it is quick.
func (p *Process) Status() Status {
	g := p.glance
	s := Status{
		PID: int(g.Status.PID), Args: g.Process.List("arg"), Mode: g.Status.Mode.String(), Start: g.Start(),
		Size: int64(g.Status.Size), Limit: g.Process.Int("limit"), Keep: g.Process.Get("keep"), Full: g.Status.Stopped != 0,
		Calls: g.Calls, Pauses: int(g.Control.PauseCount), Functions: len(g.Marks) - 1,
		Budget: float64(g.Process.Int(logformat.Budget)) / logformat.WholeBudget, Counted: g.Counted, Off: g.Off,
	}
	if g.Control.IsPaused() {
		s.Paused = time.Unix(0, g.Control.LatestPause().From)
	}
	for _, marks := range g.Marks[1:] {
		if marks&logformat.LeftOut == 0 {
			s.Selected++
		}
	}
	return s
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
		return nil, fmt.Errorf("%s: the log does not list the program's functions, which a test's does not, nor one whose INSTRUMENT_LIMIT is too small", p.file.Name())
	}
	for _, rule := range selector.Rules {
		if rule.Meaning != nil {
			return nil, selectors.Diagnostic{Pos: rule.Pos, Message: string(rule.Meaning.Kind) + " needs the program's source, so a live process can be narrowed only by names"}
		}
	}
	taken, warnings := g.Catalog.Select(selector)
	if !slices.Contains(taken, true) {
		return warnings, fmt.Errorf("%s: the selector takes none of the %d functions that have probes; nothing was changed", p.file.Name(), len(taken))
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
		return fmt.Errorf("%s: the process runs in baseline mode, with its probes off for good", p.file.Name())
	}
	file, err := os.OpenFile(p.file.Name(), os.O_WRONLY, 0)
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
	if err := writeAt(file, g.Marks, g.ControlAt+int64(g.Control.Size())-int64(len(g.Marks))); err != nil {
		return err
	}
	return writeAt(file, unsafe.Slice(g.Control, 1), g.ControlAt)
}

func (p *Process) writeGates(file *os.File) error {
	g := p.glance
	gates := make([]logformat.Gate, len(g.Marks))
	for slot, marks := range g.Marks {
		if g.Control.IsPaused() || marks&logformat.LeftOut != 0 {
			gates[slot] = logformat.Shut
		}
	}
	return writeAt(file, gates, g.ControlAt+int64(unsafe.Sizeof(*g.Control)))
}

func writeAt[T any](file *os.File, values []T, offset int64) error {
	_, err := file.WriteAt(unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0]))), offset)
	return err
}

// Snapshot makes an empty file, which must be readable by its name, a log of the process
// up to this moment. The process goes on recording meanwhile.
func (p *Process) Snapshot(to *os.File) error { return binlog.Snapshot(p.file, to) }

// IsSnapshot reports whether the file at path was made by Snapshot.
func IsSnapshot(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	g, err := binlog.TakeGlance(file)
	return err == nil && g.Status.Flags&logformat.Snapshot != 0
}
