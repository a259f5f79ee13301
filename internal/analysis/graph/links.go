package graph

import (
	"cmp"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// A Link is what is known of the write, or the Told, behind a Delivered or an Arrived
// segment. Behind a Received or a Took one is a send, whose Certainty is NoLink.
type Link struct {
	From      Point  // where that began; the zero Point if the logs have none
	Sender    TaskID // what Visitor.Sent returned for it, if the link is sure
	Received  int64
	IsRelayed bool // whatever the Certainty, the writer sends what others leave for it
	IsShare   bool // it is one of several writes in a read, and only its place among them ties it to the task; see turns.go
	Waited    bool // the sender had waited for room in a channel, until From
	Certainty Certainty
	toShares  int32 // the distance to the first task that has a share of this read, or 0
}

// Certainty says whether what a writer did before its write is why the reader's own waiters had to wait.
type Certainty uint8

// The degrees of certainty.
const (
	NoLink  Certainty = iota
	Mixed             // the read holds the bytes of several tasks
	Relayed           // the writer sends what other goroutines leave for it, perhaps several at once
	Sure              // the read is a job, and the writer wrote it for its own task
	Reply             // likewise, but a server wrote it, and the reader hands it out: the write may yet hold the replies to others
	Awaited           // the reader waited for this answer itself
)

// LinkOf follows an edge backwards from a segment's Work. Any other task has the zero Link.
func (g *Graph) LinkOf(task TaskID) Link {
	if task <= 0 {
		return Link{}
	}
	return *g.handoffs.At(int64(task))
}

// A write is some bytes of a stream that are not all read yet. A close counts as one byte, which the read of the end takes.
type write struct {
	at                   Point
	from, to             int64
	task, sender         TaskID
	isSure, isOneRequest bool
}

func (w *write) certainty() Certainty {
	if w.isSure {
		return Sure
	}
	return Relayed
}

// continues reports whether a write is for the same purpose as an earlier one.
func (w *write) continues(earlier *write) bool {
	return w.sender != 0 && w.sender == earlier.sender || w.at.Goroutine == earlier.at.Goroutine && (!w.isSure || w.task == earlier.task)
}

// A stream is one direction of a connection, or a pipe.
type stream struct {
	unread  []write
	written int64
	writer  int   // the process
	usedAt  int64 // when it was last written or read
	isPipe  bool
	// isMixed is set for a pipe with several writers, whose offsets then mean nothing.
	isMixed bool
	early   *moment // a read whose write has not been seen, since clocks agree only so far
}

// A substreamKey is one direction of one of the many streams of a connection.
type substreamKey struct {
	connection trace.Object
	id         int64
	isAnswer   bool
}

// links is the part of the matcher that joins reads to writes.
type links struct {
	streams map[trace.Object]*stream
	told    map[substreamKey]write // the latest of each
	size    int                    // of both maps and all unread writes, at most
	inRead  []write                // room for the messages of one read
}

// mostEarly is how long before its write a read may seem to be.
const mostEarly = 50e6

func (m *matcher) streamOf(now *moment) *stream {
	s := m.streams[now.object]
	if s == nil {
		m.grow()
		s = &stream{}
		m.streams[now.object] = s
	}
	s.usedAt = now.at.Time
	return s
}

// writeOf does not keep the sender's request in memory, since most writes go to peers that have no log.
func (m *matcher) writeOf(now *moment) write {
	w := write{at: now.at, task: now.task, from: now.slot, to: now.slot + max(1, int64(now.other)), isSure: now.isSure || now.kind == tells, isOneRequest: now.isOneRequest}
	if w.isSure && m.visitor.Owner != nil {
		w.sender = m.visitor.Owner(now.task)
	}
	return w
}

func (m *matcher) write(now *moment) error {
	m.grow()
	s, w, process := m.streamOf(now), m.writeOf(now), now.at.Goroutine.Process
	switch s.isPipe = now.isPipe; {
	case s.isPipe && now.other == 0 && (s.written == 0 || s.writer != process || w.from != s.written): // the reader's own close
		return nil
	case s.isPipe && s.written > 0 && (s.writer != process || w.from < s.written):
		s.isMixed, s.unread = true, nil
	case w.from < s.written: // a later connection has the same ports
		s.unread = nil
	}
	if s.written, s.writer = w.to, process; s.isMixed {
		return nil
	}
	s.unread = append(s.unread, w)
	early := s.early
	if early == nil || now.at.Time-early.at.Time > mostEarly {
		m.giveUpEarly(s)
		return nil
	}
	s.early = nil
	return m.match(s, early)
}

func (m *matcher) read(now *moment) error {
	s := m.streamOf(now)
	if m.giveUpEarly(s); s.isMixed {
		return nil
	}
	return m.match(s, now)
}

// giveUpEarly is for a read whose write has not come. If a pipe's writer has logged all that it wrote, there is another writer.
func (m *matcher) giveUpEarly(s *stream) {
	if s.early != nil && s.isPipe && s.written > 0 && m.graph.processes[s.writer].isWholeAt(s.early.at.Time) {
		s.isMixed, s.unread = true, nil
	}
	s.early = nil
}

// match finds the write that holds a read's first byte, and drops those that the read has finished.
func (m *matcher) match(s *stream, now *moment) error {
	from, to := now.slot, now.slot+max(1, int64(now.other))
	for len(s.unread) > 0 && s.unread[0].to <= from {
		s.unread = s.unread[1:]
	}
	if len(s.unread) == 0 {
		s.unread, s.early = nil, new(*now)
		return nil
	}
	first, certainty := s.unread[0], s.unread[0].certainty()
	if first.from > from {
		return nil
	}
	for m.inRead = m.inRead[:0]; len(s.unread) > 0 && s.unread[0].from < to; {
		w := s.unread[0]
		if w.isOneRequest && !first.isOneRequest { // it follows the end of a TLS handshake
			first, certainty, m.inRead = w, Sure, m.inRead[:0]
		} else if !w.continues(&first) {
			certainty = Mixed
		}
		if n := len(m.inRead) - 1; n >= 0 && w.isSure && w.continues(&m.inRead[n]) {
			m.inRead[n].to = w.to
		} else {
			m.inRead = append(m.inRead, w)
		}
		if w.to > to {
			break
		}
		s.unread = s.unread[1:]
	}
	if now.isSure {
		certainty = Awaited
	}
	if now.other == 0 && len(s.unread) == 0 {
		delete(m.streams, now.object)
	}
	if n := len(m.inRead); now.work.isJob && n > 1 && m.inRead[n-1].to == to {
		return cmp.Or(m.link(now.work, first, certainty, false), m.share(now.work, m.inRead))
	}
	return m.link(now.work, first, certainty, false)
}

func (m *matcher) tell(now *moment) {
	m.grow()
	m.told[substreamKey{now.object, now.slot, now.shared}] = m.writeOf(now)
}

func (m *matcher) hear(now *moment) error {
	if told, found := m.told[substreamKey{now.object, now.slot, now.shared}]; found {
		return m.link(now.work, told, Sure, false)
	}
	return nil
}

// link makes the edge from a write to a read.
func (m *matcher) link(w *Work, from write, certainty Certainty, isShare bool) error {
	if from.at.Time = min(from.at.Time, w.To.Time); certainty < Sure {
		from.sender = 0
	} else if certainty == Sure && w.isReply {
		certainty = Reply
	}
	w.IsCall = w.IsCall || from.isOneRequest
	if w.From, w.isPaired = from.at, w.isJob && !w.hasEnded; w.isPaired && from.sender != 0 && m.visitor.Sent != nil {
		w.Sender = m.visitor.Sent(from.sender)
	}
	*m.graph.handoffs.Change(int64(w.Task)) = Link{From: from.at, Received: w.To.Time, Sender: from.sender, IsRelayed: !from.isSure, IsShare: isShare, Certainty: certainty}
	return tell(m.visitor.Edge, &w.Edge)
}

// grow makes room for one more entry. When there may be too many, it drops all but the latest third.
func (m *matcher) grow() {
	most := m.graph.options.MaxQueued
	if m.size++; m.size <= most {
		return
	}
	var times []int64
	for _, s := range m.streams {
		times = append(times, s.usedAt)
		for _, w := range s.unread {
			times = append(times, w.at.Time)
		}
	}
	for _, w := range m.told {
		times = append(times, w.at.Time)
	}
	if m.size = len(times); m.size <= most/3+1 {
		return
	}
	slices.Sort(times)
	oldest := times[len(times)-most/3-1]
	maps.DeleteFunc(m.told, func(_ substreamKey, w write) bool { return w.at.Time <= oldest })
	maps.DeleteFunc(m.streams, func(_ trace.Object, s *stream) bool {
		s.unread = slices.Clone(slices.DeleteFunc(s.unread, func(w write) bool { return w.at.Time <= oldest }))
		return s.usedAt <= oldest
	})
	m.size = most / 3
}

// isWholeAt reports whether the log would have any event that there was shortly before a time.
func (p *process) isWholeAt(time int64) bool {
	return time >= p.Offset && !p.Truncated && !p.Damaged && p.gaps.wholeUntil(time-mostEarly) >= time
}
