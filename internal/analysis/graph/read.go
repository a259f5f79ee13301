package graph

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/paged"
)

const (
	// maxOpenLogs bounds the files and buffers of logs that are read at once.
	maxOpenLogs = 16
	// MaxTalkingLogs is the same for a log whose reads and writes are joined to those of the others.
	MaxTalkingLogs = 128
	// stretchesAtOnce is how much of a log is read before the agenda advances. Doing
	// that often keeps the segments that a visitor looks at in the processor's cache.
	stretchesAtOnce = 32

	// In a damaged log, only a goroutine's next event tells that none are missing. So as many
	// moments are kept waiting as memory allows, or more of the graph would be unknown.
	damagedPatience = 1 << 17
	// A pass that leaves events out makes builder.passed less sure.
	scanPatience = 1 << 14

	// TalkLag is how far the agenda of logs that talk stays behind, unless too many moments wait. A write
	// is logged when its system call returns, which on a busy machine may be long after the read.
	TalkLag     = 400e6
	mostLagging = 1 << 17
)

// Read builds the graph of some logs, or of all if none is given, in a pass of its own. Logs that overlap
// in time are read together. Where too many do, the rest are read afterwards, and time begins again.
func (g *Graph) Read(ctx context.Context, v Visitor, logs ...*calls.Source) (err error) {
	if logs == nil {
		logs = g.sel.Sources
	}
	logs = slices.DeleteFunc(slices.Clone(logs), func(s *calls.Source) bool { return s.Mode != model.ModeTrace })
	slices.SortStableFunc(logs, func(a, b *calls.Source) int { return cmp.Compare(a.Offset, b.Offset) })
	replayer, err := g.sel.Replayer(logs)
	for len(logs) > 0 && err == nil {
		m := merger{graph: g, agenda: g.begin(&v), replayer: replayer, unopened: logs}
		if err = m.readAll(ctx); err == io.EOF {
			err = nil
		}
		m.close()
		logs = m.postponed
	}
	return err
}

// begin returns the agenda for a sweep through time. Its matcher's creatorCalls must be closed.
func (g *Graph) begin(v *Visitor) *agenda {
	g.segments.Close()
	g.handoffs.Close()
	if g.reset(); v.Reached == nil {
		g.Forget(math.MaxInt64)
	}
	return &agenda{reached: Always, matcher: &matcher{
		graph: g, visitor: v, backlogs: map[int]*backlog{}, buffered: map[slotKey]bufferedValue{}, locks: map[lockKey]*lock{},
		links:        links{streams: map[trace.Object]*stream{}, told: map[substreamKey]write{}},
		creatorCalls: paged.New[creatorCalls](g.options.Memory / 8),
	}}
}

// A merger reads logs side by side, always going on with the one that is furthest behind.
type merger struct {
	graph    *Graph
	agenda   *agenda
	replayer *calls.Replayer

	unopened  []*calls.Source // earliest first
	open      []*openLog
	postponed []*calls.Source // those for which there was no room
	talks     bool            // some log has been opened that does
}

type openLog struct {
	*builder
	replay *calls.Replay
	batch  *calls.TimedBatch
	rest   []trace.Stretch // of the batch
}

func (m *merger) readAll(ctx context.Context) error {
	for turn := 0; len(m.open)+len(m.unopened) > 0; turn++ {
		var behind *openLog
		passed, patience := int64(math.MaxInt64), 0
		for _, l := range m.open {
			if time := l.passed(); behind == nil || time < passed {
				behind, passed = l, time
			}
			if l.Damaged {
				patience = damagedPatience
			}
		}
		opens := len(m.unopened) > 0 && m.unopened[0].Offset <= passed
		if opens {
			passed = m.unopened[0].Offset
		}
		var err error
		if turn >= len(m.open) { // each advance looks at the moments of all open logs
			turn, err = 0, m.advance(passed, patience)
		}
		if err == nil && opens {
			err = m.openNext(ctx)
		} else if err == nil {
			err = m.readSome(behind)
		}
		if err != nil {
			return err
		}
	}
	return m.agenda.advance(math.MaxInt64, 0)
}

func (m *merger) advance(passed int64, patience int) error {
	switch a := m.agenda; {
	case !m.talks || len(a.waiting) > mostLagging:
		return a.advance(passed, patience)
	case passed-TalkLag-TalkLag/4 > a.reached:
		return a.advance(passed-TalkLag, patience)
	}
	return nil
}

func (m *merger) openNext(ctx context.Context) error {
	s := m.unopened[0]
	if m.unopened = m.unopened[1:]; len(m.open) >= maxOpenLogs && (!s.Talks || len(m.open) == MaxTalkingLogs) {
		if m.postponed = append(m.postponed, s); s.Talks {
			m.graph.Apart = max(m.graph.Apart, len(m.postponed))
		}
		return nil
	}
	m.talks = m.talks || s.Talks
	window := m.graph.options.Window.Shift(-s.Offset)
	window.Everyone, window.Facts = true, s.HasPlaces
	replay, err := m.replayer.Open(ctx, s, window)
	if err == nil {
		m.open = append(m.open, &openLog{builder: m.graph.open(s, window, m.agenda), replay: replay})
	}
	return err
}

func (m *merger) readSome(l *openLog) (err error) {
	if len(l.rest) == 0 {
		if l.batch, err = l.replay.Next(); err == io.EOF {
			l.close()
			l.replay.Close()
			m.open = slices.DeleteFunc(m.open, func(other *openLog) bool { return other == l })
			return nil
		} else if err != nil {
			return err
		}
		l.rest, l.exits = l.batch.Stretches, l.batch.Exits
	}
	n := min(len(l.rest), stretchesAtOnce)
	for _, stretch := range l.rest[:n] {
		l.add(stretch.Goroutine, l.batch.Events[stretch.From:stretch.To], &l.batch.Batch)
	}
	l.rest = l.rest[n:]
	return nil
}

func (m *merger) close() {
	for _, l := range m.open {
		l.replay.Close()
	}
	m.agenda.matcher.creatorCalls.Close()
}

// Scan builds the graph from a pass over its selection's window, which calls.Together can share with others. It
// takes one log after another, and lacks what goroutines did outside calls, so its visitor should want only edges.
func (g *Graph) Scan(ctx context.Context, v Visitor) error {
	var a *agenda
	end := func() {
		if a != nil {
			a.matcher.creatorCalls.Close()
		}
	}
	defer end()
	return g.sel.ScanInOrder(ctx, func(s *calls.Source) calls.Collector {
		end()
		a = g.begin(&v)
		o := &observer{builder: g.open(s, trace.Window{From: int64(g.sel.From)}.Shift(-s.Offset), a)}
		return calls.Collector{Observe: o.Observe, Collect: o.Collect, Finish: o.Finish}
	})
}

// An observer feeds a builder from a shared pass.
type observer struct {
	*builder
	err error
}

func (o *observer) Observe(who trace.Goroutine, events []trace.Event, batch *trace.Batch) {
	// What others who share the pass have asked for must not introduce a goroutine.
	for len(events) > 0 && (events[0].Kind == trace.OutsideWait || events[0].Kind == trace.Noted && !o.seesEnds) {
		events = events[1:]
	}
	if o.err != nil || len(events) == 0 {
		return
	}
	if o.add(who, events, batch); o.stretches%stretchesAtOnce == 0 {
		o.err = o.agenda.advance(o.passed(), scanPatience)
	}
}

func (o *observer) Collect(*calls.Stretch) error { return o.err }

func (o *observer) Finish() error {
	if o.err != nil {
		return o.err
	}
	o.close()
	return o.agenda.advance(math.MaxInt64, 0)
}
