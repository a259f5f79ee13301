package graph

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// A moment is an event whose meaning depends on other goroutines.
type moment struct {
	at                Point
	kind              momentKind
	inferred          bool              // of a start
	state             trace.State       // of a wake-up
	waitedAt, wokenAt trace.BacktraceID // likewise

	// The goroutine that started, woke or sent to this one, and when it did. Of a release, since is when the lock was taken.
	other uint64
	since int64
	// segment is that of a release, or for a value that came straight from its sender, the sender's latest.
	segment SegmentID

	task    TaskID        // that a start begins, or that makes a Send
	key     string        // of a Send
	creator uint64        // the function that holds a go statement, as in builder.creators
	origin  *trace.Origin // of a start
	work    *Work
	call    *Call

	object trace.Object // the channel of a move, or the lock of a release
	slot   int64        // in that channel's buffer
	spot   Spot         // where the lock was taken
	shared bool         // by a reader

	// A write or a read has its stream in object, its offset in slot, and its length in other.
	// A Told or a Heard has its connection in object, the stream's id in slot, and its Flag in shared.
	isPipe       bool
	isOneRequest bool // of a write, as in Work
	isSure       bool // a write is for its goroutine's task alone, or a read is of an answer that its goroutine awaited
}

// The kinds of moment are in the order in which those of one time are taken: causes before their effects.
type momentKind uint8

const (
	entersCreator momentKind = iota
	leavesCreator
	starts
	wakes
	releases
	moves
	discards
	sends
	writes
	tells
	receives
	reads
	hears
	callBegins
	startEnds
	workEnds
	callEnds
	logEnds
	sendsExpire
)

// An agenda puts the moments of all logs in time order for the matcher.
type agenda struct {
	matcher *matcher
	waiting []moment
	due     []dueMoment
	reached int64 // all before this time has been passed on
}

// A dueMoment stands for a moment while they are sorted, being smaller.
type dueMoment struct {
	time  int64
	index int // in agenda.waiting
}

func (a *agenda) add(m moment) { a.waiting = append(a.waiting, m) }

// advance passes on the moments before a time, up to which all logs have been read. If
// that is in doubt, patience is how many moments to keep waiting in any case.
func (a *agenda) advance(before int64, patience int) error {
	if patience > 0 {
		if len(a.waiting) < patience {
			return nil
		}
		before = min(before, a.waiting[len(a.waiting)/2].at.Time+1)
	}
	a.reached, a.due = max(a.reached, before), a.due[:0]
	for i := range a.waiting {
		if time := a.waiting[i].at.Time; time < a.reached {
			a.due = append(a.due, dueMoment{time, i})
		}
	}
	slices.SortFunc(a.due, func(x, y dueMoment) int {
		if x.time != y.time {
			return cmp.Compare(x.time, y.time)
		}
		m, n := &a.waiting[x.index], &a.waiting[y.index]
		return cmp.Or(cmp.Compare(m.kind, n.kind), m.at.Goroutine.Process-n.at.Goroutine.Process, cmp.Compare(m.at.Goroutine.ID, n.at.Goroutine.ID), x.index-y.index)
	})
	for _, due := range a.due {
		if err := a.matcher.take(&a.waiting[due.index]); err != nil {
			return err
		}
	}
	kept := a.waiting[:0]
	for i := range a.waiting {
		if a.waiting[i].at.Time >= a.reached {
			kept = append(kept, a.waiting[i])
		}
	}
	clear(a.waiting[len(kept):])
	a.waiting = kept
	return a.matcher.reach(a.reached)
}
