// Package tracetest makes logs in memory, by hand or at random, and works out
// what they mean in the most naive way, for tests to compare with.
//
// It imports no analyzer; logs.Join takes its logs.
package tracetest

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/internal/read/trace"
)

// A Log is a trace.Log that is being written. Info may be changed at will.
// Its counts, elapsed time and open stacks follow from what is recorded.
type Log struct {
	Info       trace.Process
	Open       []trace.Stack // behind Info.Open
	Goroutines []*Goroutine
	// RunLength and BatchRuns say how the events are cut up.
	RunLength, BatchRuns int
	// IgnoresWindows makes every pass yield all the events.
	IgnoresWindows bool
}

// NewLog returns an empty log in trace mode, whose probes cost nothing.
func NewLog(pid int) *Log {
	l := &Log{RunLength: 1000, BatchRuns: 8, Info: trace.Process{
		Path: fmt.Sprintf("test_%d.log", pid), PID: pid, Mode: "trace", Args: []string{"/bin/test"}, Ended: true,
		Start: time.Unix(1_700_000_000, 0).UTC(), Sites: make([]trace.Site, 1), Totals: make([]trace.Totals, 1),
	}}
	l.Info.Open = func(yield func(trace.Stack) bool) {
		slices.Values(slices.SortedStableFunc(slices.Values(l.Open), func(a, b trace.Stack) int { return cmp.Compare(a.Goroutine.ID, b.Goroutine.ID) }))(yield)
	}
	return l
}

// Describe adds a site, and returns its number.
func (l *Log) Describe(d trace.Site) uint32 {
	d.Class = cmp.Or(d.Class, trace.Function)
	l.Info.Sites, l.Info.Totals = append(l.Info.Sites, d), append(l.Info.Totals, trace.Totals{})
	return uint32(len(l.Info.Sites) - 1)
}

// Site returns the number of the site with a name such as "chart.Draw". A new
// one has its package as project, and the author "ann".
func (l *Log) Site(name string) uint32 {
	if i := slices.IndexFunc(l.Info.Sites, func(d trace.Site) bool { return d.Name == name }); i > 0 {
		return uint32(i)
	}
	pkg, _, _ := strings.Cut(name, ".")
	return l.Describe(trace.Site{Name: name, Package: pkg, Project: pkg, Author: "ann", File: pkg + "/" + pkg + ".go", Line: 10 * len(l.Info.Sites)})
}

// Lose counts calls of a site that have no events.
func (l *Log) Lose(site uint32, calls int64) {
	l.Info.Totals[site].Calls += calls
	l.Info.Totals[site].Lost += calls
	l.Info.LostCalls += calls
	l.Info.Truncated = true
}

// A Goroutine records events, whose times must not decrease. Every call must be exited.
type Goroutine struct {
	trace.Goroutine
	log     *Log
	events  []trace.Event
	notes   []trace.Note
	details []trace.Detail
	facts   []trace.Fact
	stack   []trace.Frame
	dying   bool
}

// Go adds a goroutine. One with a parent was started at main.go:20, in main.main.
func (l *Log) Go(id, parent uint64) *Goroutine {
	g := &Goroutine{Goroutine: trace.Goroutine{ID: id, Parent: parent}, log: l}
	if parent != 0 {
		g.Origin = &trace.Origin{Location: trace.Location{Function: "main.main", File: "app/main.go", Line: 20}}
	}
	l.Goroutines = append(l.Goroutines, g)
	return g
}

// Enter begins a call of the named function.
func (g *Goroutine) Enter(time int64, name string) *Goroutine {
	return g.Open(time, trace.Enter, g.log.Site(name))
}

// Exit returns from the innermost call.
func (g *Goroutine) Exit(time int64) *Goroutine { return g.Close(time, trace.Return) }

// Call records a call with nothing inside.
func (g *Goroutine) Call(start, end int64, name string) *Goroutine {
	return g.Enter(start, name).Exit(end)
}

// Message records a message of the innermost call.
func (g *Goroutine) Message(time int64, text string) *Goroutine {
	return g.Note(time, trace.Message, trace.Note{Text: text})
}

// Open records an Enter, or a Resume, which also counts as a lost call.
func (g *Goroutine) Open(time int64, kind trace.Kind, site uint32) *Goroutine {
	if kind == trace.Resume {
		g.log.Lose(site, 1)
	} else {
		g.log.Info.Totals[site].Calls++
	}
	g.stack = append(g.stack, trace.Frame{Site: site, Start: time})
	return g.record(time, kind, site)
}

// Close records any kind of exit.
func (g *Goroutine) Close(time int64, kind trace.Kind) *Goroutine {
	if kind == trace.Unfinished && !g.dying {
		g.dying = true
		g.log.Open = append(g.log.Open, trace.Stack{Goroutine: g.Goroutine, Frames: slices.Clone(g.stack)})
	}
	site := g.stack[len(g.stack)-1].Site
	g.stack = g.stack[:len(g.stack)-1]
	return g.record(time, kind, site)
}

// Note records a Message, Send, Receive or Overhead.
func (g *Goroutine) Note(time int64, kind trace.Kind, note trace.Note) *Goroutine {
	g.notes = append(g.notes, note)
	return g.record(time, kind, uint32(len(g.notes)-1))
}

func (g *Goroutine) record(time int64, kind trace.Kind, index uint32) *Goroutine {
	g.events = append(g.events, trace.Event{Time: time, Index: index, Kind: kind})
	g.log.Info.Elapsed = max(g.log.Info.Elapsed, time)
	return g
}

// Process implements trace.Log.
func (l *Log) Process() *trace.Process { return &l.Info }

// Close implements trace.Log.
func (l *Log) Close() error { return nil }

// Events implements trace.Log. It yields as little as the window allows, so that
// tests find whatever depends on more.
func (l *Log) Events(window trace.Window) (trace.Reader, error) {
	if l.IgnoresWindows {
		window = trace.Window{}
	}
	r := &reader{batchRuns: l.BatchRuns}
	for _, g := range l.Goroutines {
		if len(g.stack) > 0 {
			return nil, fmt.Errorf("tracetest: goroutine %d has a call with no exit", g.ID)
		}
		// A window trims the runs, and changes neither their cuts nor their order.
		from, to := within(window, g.events)
		for first := 0; first < len(g.events); first += l.RunLength {
			if low, high := max(first, from), min(first+l.RunLength, to); low < high {
				r.runs = append(r.runs, run{g, g.events[first].Time, g.events[low:high]})
			}
		}
	}
	slices.SortStableFunc(r.runs, func(a, b run) int { return cmp.Compare(a.start, b.start) })
	return r, nil
}

// within returns the bounds of the outermost calls and notes that overlap the window.
func within(window trace.Window, events []trace.Event) (from, to int) {
	depth, first := 0, 0
	for i, e := range events {
		if e.Kind.IsEntry() {
			depth++
		} else if e.Kind.IsExit() {
			depth--
		}
		if depth > 0 {
			continue
		}
		if e.Time < window.From {
			from = i + 1
		}
		if window.To == 0 || events[first].Time <= window.To {
			to = i + 1
		}
		first = i + 1
	}
	return from, to
}

type run struct {
	*Goroutine
	start  int64
	events []trace.Event
}

type reader struct {
	runs            []run
	next, batchRuns int
}

func (r *reader) Read(b *trace.Batch) error {
	if b.Reset(); r.next == len(r.runs) {
		return io.EOF
	}
	for ; r.next < len(r.runs) && len(b.Stretches) < r.batchRuns; r.next++ {
		run := r.runs[r.next]
		b.Stretches = append(b.Stretches, trace.Stretch{Goroutine: run.Goroutine.Goroutine, From: len(b.Events), To: len(b.Events) + len(run.events)})
		for _, e := range run.events {
			if e.Kind == trace.Noted {
				b.Facts = append(b.Facts, run.facts[e.Index])
				e.Index = uint32(len(b.Facts) - 1)
			} else if e.Kind.IsNote() {
				b.Notes = append(b.Notes, run.notes[e.Index])
				e.Index = uint32(len(b.Notes) - 1)
			} else if e.Kind.Role() == trace.Observes {
				b.Details = append(b.Details, run.details[e.Index])
				e.Index = uint32(len(b.Details) - 1)
			}
			b.Events = append(b.Events, e)
		}
	}
	return nil
}

func (r *reader) Progress() float64 { return float64(r.next) / float64(max(1, len(r.runs))) }
func (r *reader) Close() error      { return nil }
