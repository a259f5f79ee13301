package graph

import (
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// A contended lock has segments like a goroutine, whose id is 0: a Woken one for each hold, which leads to the
// holder, and one in the state Lock where the log names no holder. So a wait for a lock is a walk along those.
// Their task tells the lock from others.

// A lockWait is a goroutine's wait for a lock that it has not yet been seen to release.
type lockWait struct {
	lock           trace.Object
	ready, resumed int64
}

func (t *goroutine) noteLockWait(w lockWait) {
	const most = 4
	t.lockWaits = slices.DeleteFunc(t.lockWaits, func(old lockWait) bool { return old.lock == w.lock })
	if len(t.lockWaits) == most {
		t.lockWaits = slices.Delete(t.lockWaits, 0, 1)
	}
	t.lockWaits = append(t.lockWaits, w)
}

// release ends a hold that others have waited for.
func (b *builder) release(t *goroutine, now int64, fact *trace.Fact) {
	// A hold is untimed only if nobody was waiting when it began.
	since := int64(Always)
	if fact.Value != 0 {
		since = now - fact.Value
	}
	// A waiter has the lock in effect from when it is woken for it, since the others wait on while it gets a CPU.
	if i := slices.IndexFunc(t.lockWaits, func(w lockWait) bool { return w.lock == fact.Object }); i >= 0 {
		if w := t.lockWaits[i]; since == Always || w.ready < since && since <= w.resumed+nextToNothing {
			since = w.ready
		}
		t.lockWaits = slices.Delete(t.lockWaits, i, i+1)
	}
	b.graph.add(t, now, b.busy, Released, 0)
	b.agenda.add(moment{
		kind: releases, at: b.point(t, now), object: fact.Object, since: since, segment: t.last,
		spot: b.spotAt(t, fact.Backtrace, recentSpot{}), shared: fact.Flag,
	})
}

type lockKey struct {
	process int
	lock    trace.Object
}

// A lock is the state of one whose segments are being written.
type lock struct {
	goroutine
	reader *moment // the latest release by a reader, if no writer has followed
}

// release adds a hold to its lock, and leads the holder's Released segment to what came before.
func (m *matcher) release(now *moment) {
	g, key := m.graph, lockKey{now.at.Goroutine.Process, now.object}
	l := m.locks[key]
	if l == nil {
		m.forgetLocks()
		l = &lock{goroutine: goroutine{now: Always, task: g.newTask()}}
		m.locks[key] = l
		g.addAt(&l.goroutine, now.spot, Always, trace.Lock, Plain, 0)
	}
	before := l.last
	if now.shared {
		// Readers hold the lock together, and a writer waits only for the last of them.
		l.reader = new(*now)
	} else {
		if l.reader != nil {
			l.hold(g, l.reader)
			l.reader = nil
		}
		before = l.hold(g, now)
	}
	if now.at.Time >= g.floor {
		g.segments.Change(int64(now.segment)).detail = int64(before)
	}
}

// hold adds one, and returns the segment before it.
func (l *lock) hold(g *Graph, release *moment) (before SegmentID) {
	if release.since > l.now {
		g.addAt(&l.goroutine, release.spot, release.since, trace.Lock, Plain, 0)
	}
	before = l.last
	g.addAt(&l.goroutine, release.spot, release.at.Time, trace.Running, Woken, slotOf(release.at.Goroutine.Process, release.at.Goroutine.ID))
	return before
}

// forgetLocks now and then drops those whose holds nobody will look at.
func (m *matcher) forgetLocks() {
	if len(m.locks) >= m.forgetLocksAt {
		maps.DeleteFunc(m.locks, func(_ lockKey, l *lock) bool {
			return l.now < m.graph.floor && (l.reader == nil || l.reader.at.Time < m.graph.floor)
		})
		m.forgetLocksAt = 2*len(m.locks) + 1<<10
	}
}

// EarlierHolders is for a wait for a lock, whose waker was in a segment at the wake-up, as [Graph.Waker] says. It returns
// the lock's own segment that ends when the waker took the lock, or Nowhere if the log does not tell.
func (g *Graph) EarlierHolders(waker Point, at SegmentID) SegmentID {
	if at == Ongoing {
		at = g.lastOf(waker.Goroutine)
	}
	// The release comes just before the wake-up, but the waker may lose its CPU or be sampled in between.
	const farthest = 8
	for range farthest {
		s := g.At(at)
		if at == Nowhere || s.Ending == Woken {
			break
		} else if s.Ending == Released && s.To <= waker.Time {
			return SegmentID(s.detail)
		}
		at = s.Previous
	}
	return Nowhere
}
