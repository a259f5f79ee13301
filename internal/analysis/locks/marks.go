package locks

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/spool"
)

type markKind uint8

const (
	waitBegins markKind = iota
	waitEnds            // since is when it began
	did                 // the holder that is about to release was in state at a place, for length from since
	released            // since is when it was taken, or 0 if that is unknown
	moved               // a value was sent or received
)

// A mark is something that happened to a lock or a buffered channel.
type mark struct {
	kind          markKind
	operation     trace.Operation
	state         trace.State
	sending       bool
	shared        bool // a reader released it
	unfinished    bool // the log ends first
	at            trace.BacktraceID
	object        trace.Object
	goroutine     uint64
	since, length int64
}

func (m *mark) encode(data []byte) []byte {
	head := int64(m.kind) | spool.Bit(m.sending)<<3 | spool.Bit(m.unfinished)<<4 | spool.Bit(m.shared)<<5 | int64(m.operation)<<8 | int64(m.state)<<16 | int64(m.at)<<24
	return spool.AppendInts(data, head, int64(m.object), int64(m.goroutine), m.since, m.length)
}

func decode(record spool.Ints) mark {
	head := record.Next()
	return mark{
		kind: markKind(head & 7), sending: head&(1<<3) != 0, unfinished: head&(1<<4) != 0, shared: head&(1<<5) != 0,
		operation: trace.Operation(head >> 8), state: trace.State(head >> 16), at: trace.BacktraceID(head >> 24),
		object: trace.Object(record.Next()), goroutine: uint64(record.Next()), since: record.Next(), length: record.Next(),
	}
}

// A deed is a wait or a CPU sample of a goroutine.
type deed struct {
	at           trace.BacktraceID
	state        trace.State
	object       trace.Object
	from, length int64
}

// maxDeeds is how many of its latest deeds can be told of a holder.
const maxDeeds = 256

// A past is what is kept of a living goroutine.
type past struct {
	deeds []deed
	slots []slot // its latest use of a few buffered channels
}

type slot struct {
	object  trace.Object
	sending bool
	time    int64
}

// A marker turns the events of one log into marks.
type marker struct {
	*calls.Source
	marks *spool.Spool
	// contended has all that was waited for, and is false for a channel that was too busy to follow.
	contended map[trace.Object]bool
	pasts     map[uint64]*past
	record    []byte
	err       error
}

func newMarker(s *calls.Source, marks *spool.Spool) *marker {
	return &marker{Source: s, marks: marks, contended: map[trace.Object]bool{}, pasts: map[uint64]*past{}}
}

func (m *marker) add(time int64, one mark) {
	if m.err == nil {
		m.record = one.encode(m.record[:0])
		m.err = m.marks.Add(time, m.record)
	}
}

func (p *past) add(d deed) {
	if len(p.deeds) == 2*maxDeeds {
		p.deeds = append(p.deeds[:0], p.deeds[maxDeeds:]...)
	}
	p.deeds = append(p.deeds, d)
}

func (m *marker) read(who trace.Goroutine, events []trace.Event, batch *trace.Batch) error {
	for _, e := range events {
		switch e.Kind { //nolint:exhaustive // calls and notes say nothing of locks
		case trace.Wait:
			m.wait(who.ID, &batch.Details[e.Index].Pause, e.Time)
		case trace.Noted:
			m.fact(who.ID, &batch.Facts[e.Index], e.Time)
		case trace.End:
			delete(m.pasts, who.ID)
		}
	}
	return m.err
}

func (m *marker) wait(id uint64, p *trace.Pause, end int64) {
	from, at, own := end-p.Duration(), end-p.Duration(), lists.At(m.pasts, id)
	for state, length := range p.Parts() {
		own.add(deed{p.Backtrace, state, p.Object, at, length})
		at += length
	}
	if p.Object == 0 || p.Blocked == 0 || !p.Operation.IsLock() && !p.Object.IsBuffered() || p.ByClose {
		return
	}
	if _, known := m.contended[p.Object]; !known {
		m.contended[p.Object] = true
	}
	ready := from + p.Blocked
	one := mark{kind: waitBegins, operation: p.Operation, sending: p.Sending, at: p.Backtrace, object: p.Object}
	m.add(from, one)
	one.kind, one.since, one.unfinished = waitEnds, from, ready >= m.Elapsed
	m.add(ready, one)
	// A value that is handed straight to a waiting receiver has no Fact.
	if p.Operation.IsLock() || p.Waker == 0 {
		return
	}
	if !p.Sending {
		m.move(p.Waker, p.Object, true, p.WakerBacktrace, ready)
	}
	m.move(id, p.Object, p.Sending, p.Backtrace, ready)
}

func (m *marker) fact(id uint64, f *trace.Fact, time int64) {
	switch f.Kind {
	case trace.Ran:
		if !f.Flag && !m.Backtrace(f.Backtrace).Probes {
			lists.At(m.pasts, id).add(deed{f.Backtrace, trace.Running, 0, time - f.Ago, f.Value})
		}
	case trace.Unlocked:
		one := mark{kind: released, shared: f.Flag, at: f.Backtrace, object: f.Object, goroutine: id}
		if f.Value != 0 {
			one.since = max(1, time-f.Value)
		}
		if f.Other == 0 {
			m.tellDeeds(id, f.Object, one.since, time)
		}
		m.add(time, one)
	case trace.Put, trace.Took:
		if f.Other == 0 && f.Object.IsBuffered() { // a freed sender's own Wait tells of its value
			lists.At(m.pasts, id) // so that move remembers the slot
			m.move(id, f.Object, f.Kind == trace.Put, f.Backtrace, time)
		}
	case trace.Unfollowed:
		m.contended[f.Object] = false
	case trace.Made, trace.AlsoAwaited, trace.Wrote, trace.Read, trace.Told, trace.Heard:
	}
}

func (m *marker) move(id uint64, object trace.Object, sending bool, at trace.BacktraceID, time int64) {
	const maxSlots = 4
	if own := m.pasts[id]; own != nil { // a waker may have ended
		if i := slices.IndexFunc(own.slots, func(s slot) bool { return s.object == object }); i >= 0 {
			if before := own.slots[i]; before.sending != sending {
				m.tellDeeds(id, object, before.time, time)
			}
			own.slots = slices.Delete(own.slots, i, i+1)
		} else if len(own.slots) == maxSlots {
			own.slots = slices.Delete(own.slots, 0, 1)
		}
		own.slots = append(own.slots, slot{object, sending, time})
	}
	m.add(time, mark{kind: moved, sending: sending, at: at, object: object, goroutine: id})
}

// tellDeeds marks what a goroutine has done between two times. The marks come just before that of the release.
func (m *marker) tellDeeds(id uint64, object trace.Object, since, until int64) {
	own := m.pasts[id]
	if own == nil {
		return
	}
	for _, d := range slices.Backward(own.deeds) {
		// Its own wait for the lock came before the hold.
		if d.object == object || d.state != trace.Running && d.from+d.length <= since {
			return
		}
		if d.from < until && (d.state != trace.Running || d.from >= since) {
			m.add(until, mark{kind: did, state: d.state, at: d.at, object: object, goroutine: id, since: d.from, length: d.length})
		}
	}
}

// markEnd releases the locks that were still held, so that their holders answer for the waits that had not ended.
func (m *marker) markEnd() {
	held, unlisted := map[trace.Object]bool{}, false
	for i := range m.Activities {
		a := &m.Activities[i]
		unlisted = unlisted || a.MoreHolds // it may have a lock at the address of one that was left
		for _, hold := range a.Holds() {
			// A writer that waits for readers is listed already, but they are to blame.
			if m.contended[hold.Lock] && (a.Operation != trace.OnReaders || a.Object != hold.Lock || hold.Shared) {
				m.tellLastDeeds(a.Goroutine.ID, hold.Lock)
				m.add(m.Elapsed, mark{kind: released, unfinished: true, at: hold.Taken, object: hold.Lock, goroutine: a.Goroutine.ID})
				held[hold.Lock] = true
			}
		}
	}
	for _, left := range m.LeftLocks {
		if m.contended[left.Lock] && !held[left.Lock] && !unlisted {
			m.add(m.Elapsed, mark{kind: released, unfinished: true, at: left.Taken, object: left.Lock, goroutine: left.Goroutine.ID})
		}
	}
}

func (m *marker) tellLastDeeds(id uint64, lock trace.Object) {
	if own := m.pasts[id]; own != nil && len(own.deeds) > 0 {
		if last := &own.deeds[len(own.deeds)-1]; last.object == lock && last.from+last.length >= m.Elapsed {
			last.object = 0 // it waits for a lock that it has
		}
	}
	m.tellDeeds(id, lock, 0, m.Elapsed)
}
