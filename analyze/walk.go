package analyze

import (
	"context"

	"github.com/instrument/instrument/analyze/internal/trace"
)

// StampKind says what a Stamp marks.
type StampKind uint8

// The kinds of stamp.
const (
	// Begin comes once for a goroutine, before its first stamp that is kept, and
	// has that stamp's time: logs do not say when a goroutine was created.
	Begin StampKind = iota
	Enter
	Exit
	Message
	Send    // the tail of an arrow; Text is its key
	Receive // the head of the arrow with that key, which may be yielded before its Send
)

// Outcome says how a call ended.
type Outcome uint8

// The outcomes.
const (
	Returned   Outcome = iota
	Panicked           // a panic unwound it
	Goexited           // runtime.Goexit unwound it
	Unfinished         // it was running at its process's last stamp
	Cut                // it went on, but its end is not in the log
)

func (o Outcome) String() string {
	return [...]string{"returned", "panic", "goexit", "unfinished", "cut"}[o]
}

func (s *step) outcome() Outcome { return Outcome(s.kind - trace.Return) }

// A Stamp is one event that the filters keep.
type Stamp struct {
	Kind      StampKind
	Process   *Process
	Goroutine Goroutine // its Process, PID, ID, Parent and Origin
	Time      int64
	Depth     int // the calls around it, hidden ones included
	Level     int // the calls around it that are kept
	// Site is the call's, or a note's owner: the call around it, or else a site
	// with no name, and perhaps no project either. It is nil for Begin.
	Site *Site
	Text string // of a Message, Send or Receive

	// Resumed is set on both stamps of a call whose entry is not in the log. It
	// starts where the log first knows of it, and counts among the lost calls.
	Resumed bool

	// The rest is set on Exit. Time - Start is as measured; Duration and Self are compensated.
	Start, Duration, Self int64
	Outcome               Outcome
	Outermost             bool // it is not inside another call of the same Site
}

// Walk calls visit for each stamp that the filters keep, and stops at its first
// error. The Stamp is reused, so visit must copy what it keeps. Calls of visit do not overlap.
//
// Processes come one after another. On each goroutine stamps are in time order,
// and entries and exits nest; different goroutines interleave in roughly time order.
// Memory does not grow with the length of the logs.
func (a *Analysis) Walk(ctx context.Context, visit func(*Stamp) error) error {
	a, err := a.withTop(ctx)
	if err != nil {
		return err
	}
	return a.scanWith(ctx, 1, func(s *source) []collector {
		return []collector{&walker{analysis: a, source: s, visit: visit, begun: idSet{}}}
	})
}

type walker struct {
	analysis *Analysis
	source   *source
	visit    func(*Stamp) error
	begun    idSet
	levels   perStrand[int]
	stamp    Stamp
}

func (w *walker) collect(in *stretch) error {
	if len(in.kept) == 0 {
		return nil
	}
	out, level := &w.stamp, w.levels.of(in.strand)
	*out = Stamp{Process: &w.analysis.processes[w.source.index], Goroutine: w.source.goroutine(in.Goroutine), Time: in.kept[0].time}
	if w.begun.add(in.ID) {
		if err := w.visit(out); err != nil {
			return err
		}
	}
	for i := range in.kept {
		s := &in.kept[i]
		out.Time, out.Depth, out.Level = s.time, int(s.depth), *level
		out.Site, out.Text, out.Resumed = w.analysis.catalog.sites[s.site], "", s.flags&resumed != 0
		out.Start, out.Duration, out.Self, out.Outcome, out.Outermost = 0, 0, 0, Returned, false
		switch {
		case s.isEntry():
			out.Kind = Enter
			*level++
		case s.isExit():
			*level--
			out.Kind, out.Level = Exit, *level
			out.Start, out.Duration, out.Self = s.start, s.total, s.self
			out.Outcome, out.Outermost = s.outcome(), s.flags&outermost != 0
		default:
			out.Kind, out.Text = Message+StampKind(s.kind-trace.Message), in.keptNotes[s.other].Text
		}
		if err := w.visit(out); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) finish() {}
