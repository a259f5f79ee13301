package graph

import (
	"cmp"
	"math"

	"github.com/instrument/instrument/internal/spill/paged"
)

// MaxQueued is how many Sends may await their Receives. Each may keep a request in memory.
const MaxQueued = 1 << 18

// A matcher makes all edges. It takes moments in time order, and tells the visitor.
type matcher struct {
	graph   *Graph
	visitor *Visitor
	edge    Edge // the one that the visitor is being given

	backlogs map[int]*backlog // by process
	queued   int              // the Sends in all of those
	buffered map[slotKey]bufferedValue

	links

	locks         map[lockKey]*lock
	forgetLocksAt int // how many there may be until the next look for old ones

	creatorCalls *paged.Array[creatorCalls] // by goroutine and function
}

// creatorCalls is what is known of one goroutine's calls of a function that holds a go statement.
type creatorCalls struct {
	open     int32
	isCalled bool
	last     int64 // the last nanosecond of those that have ended
}

func (m *matcher) take(now *moment) error {
	switch v := m.visitor; now.kind {
	case entersCreator:
		c := m.creatorCalls.Change(m.creatorSlot(now, now.at.Goroutine.ID))
		c.open, c.isCalled, c.last = c.open+1, true, max(c.last, now.at.Time)
	case leavesCreator:
		c := m.creatorCalls.Change(m.creatorSlot(now, now.at.Goroutine.ID))
		c.open, c.last = c.open-1, max(c.last, now.at.Time-1)
	case starts:
		m.edge = Edge{Kind: Start, From: now.tail(), To: now.at, Task: now.task, Origin: now.origin, Inferred: now.inferred}
		if now.creator != 0 {
			if c := m.creatorCalls.At(m.creatorSlot(now, now.other)); c.isCalled && c.open == 0 {
				m.edge.From.Time = min(now.since, c.last)
			}
		}
		return tell(v.Edge, &m.edge)
	case wakes:
		m.edge = Edge{Kind: WakeUp, From: now.tail(), To: now.at, State: now.state, WaitedAt: now.waitedAt, WokenAt: now.wokenAt}
		return v.WakeUp(&m.edge)
	case releases:
		m.release(now)
	case moves:
		return m.move(now)
	case discards:
		m.discard(slotKey{now.at.Goroutine.Process, now.object, now.slot})
	case writes:
		return m.write(now)
	case reads:
		return m.read(now)
	case tells:
		m.tell(now)
	case hears:
		return m.hear(now)
	case callBegins:
		v.Entered(now.call, now.task)
	case startEnds:
		if v.Left != nil {
			v.Left(now.task, now.at.Time)
		}
	case sends:
		m.send(now)
	case receives:
		return m.receive(now.work)
	case workEnds:
		if now.work.hasEnded = true; now.work.isPaired {
			return tell(v.WorkEnded, now.work)
		}
	case callEnds:
		return tell(v.CallEnded, now.call)
	case sendsExpire:
		m.dropBacklog(now.at.Goroutine.Process)
	case logEnds:
		m.dropBuffered(func(key slotKey) bool { return key.process == now.at.Goroutine.Process })
	}
	return nil
}

// tell calls one of a visitor's functions, if it has that one.
func tell[T any](visit func(T) error, about T) error {
	if visit == nil {
		return nil
	}
	return visit(about)
}

// tail returns where a start or a wake-up came from.
func (now *moment) tail() Point {
	return Point{Goroutine{Process: now.at.Goroutine.Process, ID: now.other}, now.since}
}

func (m *matcher) creatorSlot(now *moment, goroutine uint64) int64 {
	return slotOf(now.at.Goroutine.Process, goroutine*uint64(len(m.graph.options.Creators))+now.creator)
}

func (m *matcher) send(now *moment) {
	sent := queuedSend{goroutine: now.at.Goroutine.ID, time: now.at.Time}
	backlog := m.backlogAt(now.at)
	if m.visitor.Sent != nil {
		sent.sender = m.visitor.Sent(now.task)
	}
	backlog.push(now.key, sent)
	if m.queued++; m.queued <= m.graph.options.MaxQueued {
		return
	}
	for _, other := range m.backlogs {
		if cmp.Or(other.count-backlog.count, backlog.process-other.process) > 0 {
			backlog = other
		}
	}
	before := m.queued
	backlog.dropUntil(backlog.medianTime(), m.giveUp)
	m.graph.Overflow += int64(before - m.queued)
}

func (m *matcher) receive(w *Work) error {
	backlog := m.backlogAt(w.To)
	if m.graph.Talks(backlog.process) && len(backlog.byKey[w.Key])+backlog.dropped[w.Key] == 0 {
		backlog = cmp.Or(m.backlogElsewhere(w), backlog)
	}
	sent, ok := backlog.pop(w.Key)
	if !ok {
		return nil
	}
	m.queued--
	return m.pair(w, backlog.process, sent, false)
}

// backlogElsewhere returns that of the process which has the oldest Send for a Receive, or nil.
func (m *matcher) backlogElsewhere(w *Work) (oldest *backlog) {
	for process, b := range m.backlogs {
		waiting := b.byKey[w.Key]
		if len(waiting) == 0 || !m.graph.Talks(process) || w.To.Time > b.nextGap {
			continue
		}
		if oldest == nil || cmp.Or(cmp.Compare(waiting[0].time, oldest.byKey[w.Key][0].time), process-oldest.process) < 0 {
			oldest = b
		}
	}
	return oldest
}

// pair makes the edge from a send to the work that it began.
func (m *matcher) pair(w *Work, process int, sent queuedSend, waited bool) error {
	w.From, w.Sender, w.isPaired = Point{Goroutine{Process: process, ID: sent.goroutine}, sent.time}, sent.sender, true
	*m.graph.handoffs.Change(int64(w.Task)) = Link{From: w.From, Received: w.To.Time, Waited: waited}
	return tell(m.visitor.Edge, &w.Edge)
}

// backlogAt returns the Sends that a Receive at a point could take. After a gap in the log, there are none.
func (m *matcher) backlogAt(p Point) *backlog {
	process := p.Goroutine.Process
	b := m.backlogs[process]
	if b == nil || p.Time > b.nextGap {
		m.dropBacklog(process)
		b = newBacklog(process, m.graph.processes[process].gaps.wholeUntil(p.Time))
		m.backlogs[process] = b
	}
	return b
}

func (m *matcher) dropBacklog(process int) {
	if b := m.backlogs[process]; b != nil {
		b.dropUntil(math.MaxInt64, m.giveUp)
		delete(m.backlogs, process)
	}
}

func (m *matcher) giveUp(sent queuedSend) {
	if m.queued--; m.visitor.Unreceived != nil {
		m.visitor.Unreceived(sent.sender, true)
	}
}

// reach is called once all moments before a time have been taken.
func (m *matcher) reach(time int64) error {
	if err := cmp.Or(m.graph.err(), m.creatorCalls.Err()); err != nil {
		return err
	}
	return tell(m.visitor.Reached, time)
}
