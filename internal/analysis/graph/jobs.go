package graph

import "github.com/instrument/instrument/internal/read/trace"

// A job is the Work that follows a value from a channel. Not every value is one: a reply belongs to whoever
// awaits it, and a pool's connection to whoever borrows it. So a job begins only where package idle
// finds that goroutines get their work, and lasts until the goroutine comes back there.

// remember bounds its map, in a program that makes a queue for each connection.
func remember(byChannel map[trace.Object]uint64, channel trace.Object, goroutine uint64) {
	const most = 1 << 16
	if len(byChannel) == most {
		clear(byChannel)
	}
	byChannel[channel] = goroutine
}

// A slotKey names a place in a channel's buffer.
type slotKey struct {
	process int
	channel trace.Object
	slot    int64
}

// A bufferedValue is in a channel's buffer.
type bufferedValue struct {
	queuedSend
	waited bool // its sender had to wait for room
}

func (b *builder) put(t *goroutine, now int64, fact *trace.Fact) {
	server, isServed := b.servers[fact.Object]
	t.hasAsked = t.hasAsked || b.httpPartAt(fact.Backtrace) == asksHTTP
	if fact.Other == 0 {
		b.noteAct(t.id, now)
		if t.actedAt = max(t.actedAt, now); isServed {
			t.question = question{asked: server, askedAt: now}
		}
	}
	if b.httpParts.at(fact.Backtrace) == asksHTTP {
		remember(b.askers, fact.Object, t.id)
	}
	if isServed || b.Stations().IsQueue(fact.Object) || b.httpPartAt(fact.Backtrace) == asksHTTP {
		b.agenda.add(moment{kind: moves, at: b.point(t, now), object: fact.Object, slot: fact.Value, other: fact.Other, task: t.task})
	}
}

// take begins a job, if that is what the goroutine has received. The moment says where the value came from.
func (b *builder) take(t *goroutine, now int64, at trace.BacktraceID, from moment) {
	if from.other == 0 && b.httpParts.at(at) == writesHTTP {
		t.isAskedBy(b.live.Get(b.askers[from.object]), now)
	}
	part := b.httpPartAt(at)
	if part == readsHTTP && from.other == 0 {
		from.kind, from.at = discards, b.point(t, now)
		b.agenda.add(from)
	}
	if t.root != nil || !b.Stations().GivesWork(at) && part != writesHTTP {
		return
	}
	w := &Work{Edge: Edge{Kind: Handoff, To: b.point(t, now), Task: b.graph.newTask()}, Spot: t.spot(), Depth: len(t.frames)}
	b.graph.add(t, now, b.busy, Took, int64(w.Task))
	b.awaitJob(t, now)
	t.job, w.isOneRequest = w, part == writesHTTP
	t.chooseTask()
	remember(b.servers, from.object, t.id)
	from.kind, from.at, from.work = moves, w.To, w
	b.agenda.add(from)
}

// awaitJob is for a goroutine that turns to its next piece of work. It is done with
// its job, and from then on it does not work for whoever started it.
func (b *builder) awaitJob(t *goroutine, now int64) {
	if t.born != 0 {
		b.agenda.add(moment{kind: startEnds, at: b.point(t, now), task: t.born})
		t.born = 0
	}
	b.endJob(t, now)
}

func (b *builder) endJob(t *goroutine, now int64) {
	if w := t.job; w != nil {
		if w.End, w.Last, t.job = now, t.last, nil; w.Kind != Transfer {
			w.LastActive = now
		}
		b.agenda.add(moment{kind: workEnds, at: b.point(t, now), work: w})
	}
	t.chooseTask()
}

// move takes a value that enters a buffer or, if the moment has a Work, one that begins a job.
func (m *matcher) move(now *moment) error {
	process := now.at.Goroutine.Process
	key := slotKey{process, now.object, now.slot}
	if now.work == nil {
		m.buffer(key, now)
		return nil
	}
	value := bufferedValue{queuedSend: queuedSend{goroutine: now.other, time: now.since}}
	if now.other != 0 { // it came straight from its sender
		value.sender = m.senderOf(now)
	} else {
		var found bool
		if value, found = m.buffered[key]; !found {
			return nil
		}
		// After a gap in the log, another value may be in that slot.
		if delete(m.buffered, key); m.graph.processes[process].gaps.wholeUntil(value.time) < now.at.Time {
			m.drop(value)
			return nil
		}
	}
	return m.pair(now.work, process, value.queuedSend, value.waited)
}

func (m *matcher) buffer(key slotKey, now *moment) {
	if old, found := m.buffered[key]; found {
		m.drop(old)
	} else if len(m.buffered) >= m.graph.options.MaxQueued {
		m.graph.Overflow += int64(len(m.buffered))
		m.dropBuffered(func(slotKey) bool { return true })
	}
	value := bufferedValue{queuedSend{goroutine: now.at.Goroutine.ID, time: now.at.Time}, now.other != 0}
	if value.waited {
		value.goroutine, now.since = now.other, now.at.Time
		value.sender = m.senderOf(now)
	} else if m.visitor.Sent != nil {
		value.sender = m.visitor.Sent(now.task)
	}
	m.buffered[key] = value
}

func (m *matcher) senderOf(now *moment) TaskID {
	p := now.tail()
	if m.visitor.Sent == nil || p.Time < m.graph.floor {
		return 0
	}
	return m.visitor.Sent(m.graph.SegmentAt(p, m.graph.FindNear(p, now.segment)).Task)
}

func (m *matcher) drop(value bufferedValue) {
	if m.visitor.Unreceived != nil {
		m.visitor.Unreceived(value.sender, false)
	}
}

// discard forgets a value that was taken, and was no job.
func (m *matcher) discard(key slotKey) {
	if value, found := m.buffered[key]; found {
		m.drop(value)
		delete(m.buffered, key)
	}
}

func (m *matcher) dropBuffered(chosen func(slotKey) bool) {
	for key, value := range m.buffered {
		if chosen(key) {
			m.drop(value)
			delete(m.buffered, key)
		}
	}
}
