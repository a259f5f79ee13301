package calls

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// An Event is a raw event with what its place in the call stack implies. Every view
// is computed from events, so that no two can disagree about a call.
type Event struct {
	Time int64
	// Of an exit only.
	Start, Total, Self, System int64
	// Number is set on entries and notes, with Query.Numbered.
	Number int64

	Site  int32 // in Input.Sites; for a note, its owner
	Other int32 // for an exit the caller's site; for a note its index in the batch
	Depth int32 // the number of calls around it
	Kind  trace.Kind
	Flags Flags
	role  trace.Role // of Kind; collectors ask for it at every event
	usage uint8      // of an exit: 0, or its place in Stretch.usages from 1
}

// Flags say where an event stands among its callers and in the query.
type Flags uint8

// The flags.
const (
	// No call of the same package, owner or site is around this one.
	FirstOfPackage Flags = 1 << iota
	FirstOfOwner
	Outermost

	Resumed // its entry is not in the log
	// Counted is set on what Filter's first group keeps, and Shown on what all
	// of it keeps. On an entry or a note they do not yet allow for -min and
	// -from, which are decided at the exit; Stretch.Kept does.
	Counted
	Shown
	Rooted   // a root call, or inside one
	RootCall // an outermost call of a Filter.Roots function
)

// IsEntry reports whether the event begins a call.
func (s *Event) IsEntry() bool { return s.role == trace.Opens }

// IsExit reports whether the event ends a call, in whatever way.
func (s *Event) IsExit() bool { return s.role == trace.Closes }

// Partial reports whether the log holds only a part of the call that the event ends.
func (s *Event) Partial() bool { return s.Flags&Resumed != 0 || s.Kind == trace.Cut }

// A Stack is the state of a goroutine that is inside a call. It is dropped
// when the goroutine leaves its outermost call, so ended goroutines cost nothing.
type Stack struct {
	trace.Goroutine
	slot          int       // small, and reused: collectors index their own state by it
	frames        []frame   // the first is no call, but the caller of the outermost ones
	bodies        []body    // of loops, innermost last
	lastOutermost int32     // heads a list through frames of its distinct sites, which ends at 0
	rootDepth     int       // of the root call that it is in, or -1
	held          *heldBack // nil until a sieve needs it
}

// Depth is the number of calls that the goroutine is inside, after the stretch.
func (g *Stack) Depth() int { return len(g.frames) - 1 }

// A frame is an open call.
type frame struct {
	start          int64
	uncosted       int64 // measured time in children, and the recorder's rare work
	children       int64 // their compensated time
	system         int64
	calls          int64
	site           *siteState
	usage          *Usage // nil until it or a callee waits or allocates
	priorOutermost int32
	flags          Flags
}

// A Stretch is some consecutive events of one goroutine. It is valid only during
// the call that it is passed to.
type Stretch struct {
	*Stack
	Events []Event // all of them, counted or not
	Kept   []Event // those that the filter keeps, entries and exits in pairs
	Notes  []trace.Note
	// KeptNotes is what the notes in Kept index.
	KeptNotes []trace.Note
	usages    []Usage
}

// CountedExits yields the exits that count towards totals.
func (in *Stretch) CountedExits(yield func(*Event) bool) {
	for i := range in.Events {
		if s := &in.Events[i]; s.IsExit() && s.Flags&Counted != 0 && !yield(s) {
			return
		}
	}
}

// Matters reports whether anything in the stretch is counted or kept.
func (in *Stretch) Matters() bool {
	if len(in.Kept) > 0 {
		return true
	}
	for range in.CountedExits {
		return true
	}
	return false
}

// A Collector computes something from the events of some of one log's goroutines. It sets the functions that it needs.
type Collector struct {
	Collect func(*Stretch) error
	// Observe is for raw events, such as those of hooks, which make no Event. It is shown each stretch
	// before that is paired, as the log has it: unfiltered, on the log's clock, and with the log's names.
	Observe func(who trace.Goroutine, events []trace.Event, batch *trace.Batch)
	// Placer is for ScanPlaces.
	Placer Placer
	// Finish adds what was collected to the result. Calls do not overlap.
	Finish func() error
}

// PerStack holds a collector's state for each goroutine that is inside a call.
// It grows by pages, so that a million goroutines leave no copies behind.
type PerStack[T any] struct{ pages []*[perPage]T }

const perPage = 64

// Of returns the state for a stack. It is as the last goroutine in that slot left it.
func (p *PerStack[T]) Of(g *Stack) *T {
	page, at := uint(g.slot)/perPage, uint(g.slot)%perPage
	for uint(len(p.pages)) <= page {
		p.pages = append(p.pages, new([perPage]T))
	}
	return &p.pages[page][at]
}

// NoteText spells a note for a list of calls.
func NoteText(kind trace.Kind, text string) string {
	switch kind {
	case trace.Send:
		return "[send " + text + "]"
	case trace.Receive:
		return "[receive " + text + "]"
	default:
		return text
	}
}

// Outcome says how the call that the event ends did so.
func (s *Event) Outcome() model.Outcome {
	switch s.Kind {
	case trace.Panic:
		return model.Panicked
	case trace.Goexit:
		return model.Goexited
	case trace.Unfinished:
		return model.Unfinished
	case trace.Cut:
		return model.Cut
	default:
		return model.Returned
	}
}
