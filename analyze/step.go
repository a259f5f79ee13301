package analyze

import "github.com/instrument/instrument/analyze/internal/trace"

// A step is an event with what its place in the call stack implies. Every view
// is computed from steps, so that no two can disagree about a call.
type step struct {
	time int64
	// Of an exit only.
	start, total, self, system int64

	site  int32 // in the catalog; for a note, its owner
	other int32 // for an exit the caller's site; for a note its index in the batch
	depth int32 // the number of calls around it
	kind  trace.Kind
	flags flags
}

type flags uint8

const (
	// No call of the same package, owner or site is around this one.
	firstOfPackage flags = 1 << iota
	firstOfOwner
	outermost

	resumed // its entry is not in the log
	// inScope is set on what Filter's first group keeps, and shown on what all
	// of it keeps. On an entry or a note both are promises that hold only if the
	// call around proves to be long and late enough.
	inScope
	shown
	rooted   // a root call, or inside one
	rootCall // an outermost call of a Filter.Roots function
)

func (s *step) isEntry() bool { return s.kind <= trace.Resume }
func (s *step) isExit() bool  { return s.kind >= trace.Return && s.kind <= trace.Cut }

func (s *step) partial() bool { return s.flags&resumed != 0 || s.kind == trace.Cut }

// A strand is the state of a goroutine that is inside a call. It is dropped
// when the goroutine leaves its outermost call, so ended goroutines cost nothing.
type strand struct {
	trace.Goroutine
	slot          int     // small, and reused: collectors index their own state by it
	stack         []frame // the first is no call, but the caller of the outermost ones
	lastOutermost int32   // heads a list through stack of its distinct sites, which ends at 0
	rootDepth     int     // of the root call that it is in, or -1
	held          heldBack
}

type frame struct {
	start          int64
	uncosted       int64 // measured time in children, and the recorder's rare work
	children       int64 // their compensated time
	system         int64
	calls          int64
	site           *siteState
	priorOutermost int32
	flags          flags
}

// A stretch is some consecutive steps of one goroutine. It is valid only during
// the call that it is passed to.
type stretch struct {
	*strand
	steps []step // all of them, in scope or not
	kept  []step // those that the filter keeps, entries and exits in pairs
	notes []trace.Note
	// keptNotes is what the notes in kept index.
	keptNotes []trace.Note
}

// A collector computes something from the steps of some of one log's goroutines.
type collector interface {
	collect(*stretch) error
	// finish adds what was collected to the result. Calls do not overlap.
	finish()
}

// perStrand holds a collector's state for each goroutine that is inside a call.
type perStrand[T any] []T

func (p *perStrand[T]) of(g *strand) *T {
	for len(*p) <= g.slot {
		*p = append(*p, *new(T))
	}
	return &(*p)[g.slot]
}
