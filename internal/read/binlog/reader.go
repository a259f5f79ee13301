package binlog

import (
	"cmp"
	"container/heap"
	"io"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// batchSize is the number of events after which a batch takes no further stretch.
const batchSize = 8192

// A reader merges the lanes by the time at which each stretch starts.
type reader struct {
	*events
	file    *files
	cursors cursors
	active  map[uint64]*goroutine // those inside a call; for everyone, all that have not ended
	spare   []*goroutine
	closing []*goroutine // still to be closed, once the lanes are empty
	learned *lesson      // nil unless this pass is the one that learns
	early   []*resume    // still to be resumed, at the start of the window

	unreliable  bool // see areUnreliable
	everyone    bool // see trace.Window
	landmarks   bool
	wantsFacts  bool
	closesEarly bool     // see Window.Unordered
	allWaits    bool     // as Window.Waits
	because     []uint32 // the body of the event that says more of the next Wait
	window      span
	plan        *plan    // nil if every chunk is read
	entering    [][]call // still to be opened, in an outline

	leftAt map[uint64]uint64 // for everyone: when each goroutine left an earlier island

	wordsRead, wordsInAll int
}

// A goroutine is the reader's state for one.
type goroutine struct {
	trace.Goroutine
	stack  []uint32 // sites
	starts []int64  // their times, only for lesson.leftOpen
	resume *resume  // where the hidden calls came from
	hidden uint32   // open calls below the stack, whose sites are unknown
	next   uint32   // the stretch number that follows without a gap
	last   uint64   // its latest time stamp

	began         uint64 // the start of the hidden call whose exit comes next, if it is long
	awake         uint64 // on an island: when it last woke another
	ended         bool
	stretchFrom   int   // where in the batch its current stretch starts
	beforeStretch int64 // the time of its last event before that
}

// A cursor is a place in a lane, just past a Switch.
type cursor struct {
	chunks []chunk
	buffer []uint32
	words  []uint32
	head   stretchHead
	body   []uint32 // of the Switch
}

type cursors []*cursor

func (c cursors) Len() int           { return len(c) }
func (c cursors) Less(i, j int) bool { return c[i].head.time < c[j].head.time }
func (c cursors) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *cursors) Push(x any)        { *c = append(*c, x.(*cursor)) }
func (c *cursors) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

// storedEvents yields requests as the log has them.
func (l *log) storedEvents(window trace.Window) (trace.Reader, error) {
	if len(l.events.islands) > 0 {
		return l.events.newIslandReader(window), nil
	}
	r, err := l.events.newReader(window)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (e *events) newReader(window trace.Window) (*reader, error) {
	file, err := e.source.open()
	if err != nil {
		return nil, err
	}
	r := &reader{events: e, file: file, active: map[uint64]*goroutine{}, everyone: window.Everyone && e.process.Hooked}
	r.landmarks, r.wantsFacts, r.allWaits, r.unreliable = window.Landmarks, window.Facts, window.Waits, e.areUnreliable()
	if err := r.narrow(window); err != nil {
		_ = r.Close()
		return nil, err
	}
	r.closesEarly = window.Unordered && r.plan == nil && !r.unreliable && !e.areIncomplete() && !e.running && !e.isIsland
	if !r.isOutline() {
		r.early = e.earlyResumes()
	}
	for _, chunks := range r.lanes {
		for i := range chunks {
			r.wordsInAll += chunks[i].length
		}
		c := &cursor{chunks: chunks}
		if more, err := r.advance(c); err != nil {
			_ = r.Close()
			return nil, err
		} else if more {
			heap.Push(&r.cursors, c)
		}
	}
	return r, nil
}

func (r *reader) Close() error { return r.file.Close() }

func (r *reader) Progress() float64 { return float64(r.wordsRead+1) / float64(r.wordsInAll+1) }

// advance moves c past its next Switch, and reports whether there was one.
func (r *reader) advance(c *cursor) (bool, error) {
	for {
		if len(c.words) > 0 {
			if kind, body := splitLong(c.words); kind == logformat.Switch {
				c.head, c.body, c.words = parseSwitch(body), body, c.words[1+len(body):]
				return true, nil
			}
		}
		if len(c.chunks) == 0 {
			return false, nil
		}
		next := &c.chunks[0]
		words, err := r.source.readIntact(r.file, next, &c.buffer)
		if err != nil {
			return false, err
		}
		c.words, c.chunks = words, c.chunks[1:]
		r.wordsRead += next.length
	}
}

func (r *reader) Read(b *trace.Batch) error {
	for b.Reset(); len(b.Events) < batchSize; {
		switch {
		case len(r.early) > 0:
			r.resumeEarly(b, r.early[0])
			r.early = r.early[1:]
		case len(r.entering) > 0:
			r.enterOutlined(b, r.entering[0])
			r.entering = r.entering[1:]
		case len(r.cursors) > 0 && r.isPast(r.cursors[0].head.time):
			r.cursors = nil
		case len(r.cursors) > 0:
			c := r.cursors[0]
			r.readStretch(b, c)
			if more, err := r.advance(c); err != nil {
				return err
			} else if more {
				heap.Fix(&r.cursors, 0)
			} else {
				heap.Pop(&r.cursors)
			}
		case len(r.active) > 0:
			r.closing = slices.AppendSeq(make([]*goroutine, 0, len(r.active)), maps.Values(r.active))
			slices.SortFunc(r.closing, func(a, b *goroutine) int { return cmp.Compare(a.ID, b.ID) })
			r.active = nil
		case len(r.closing) > 0:
			if r.plan != nil {
				r.closePlanned(b, r.closing[0])
			} else {
				r.closeAtEnd(b, r.closing[0])
			}
			r.closing[0], r.closing = nil, r.closing[1:]
		case len(b.Events) == 0:
			return io.EOF
		default:
			return nil
		}
	}
	return nil
}

func (r *reader) readStretch(b *trace.Batch, c *cursor) {
	from, notes, details, facts := len(b.Events), len(b.Notes), len(b.Details), len(b.Facts)
	g, wasActive := r.active[c.head.goroutine]
	if !wasActive && c.head.time > r.window.to {
		c.words = skipStretch(c.words)
		return
	}
	if !wasActive {
		g = r.newGoroutine(r.who(c.body))
		r.arrive(b, g)
	}
	g.stretchFrom, g.beforeStretch = from, r.clock.time(g.last)
	if !wasActive && c.head.depth > 0 || wasActive && g.next != c.head.number && !r.isOutline() {
		r.bridgeGap(b, g, c.head)
	}
	g.next, g.last = c.head.number+1, max(g.last, c.head.time)
	c.words, r.because = r.decode(b, g, c.words), nil
	inside := len(g.stack) > 0 || g.hidden > 0 || r.everyone && !g.ended
	if !wasActive && !inside && g.last < r.window.from {
		b.Events, b.Notes, b.Details, b.Facts = b.Events[:from], b.Notes[:notes], b.Details[:details], b.Facts[:facts]
	}
	endStretch(b, g, from)
	if r.learned != nil && r.status.Stopped != 0 {
		g.followStarts(b.Events[from:])
	}
	if r.closesEarly && inside && r.isAsLeft(g) {
		r.closeAtEnd(b, g)
		inside = false
	}
	switch {
	case inside && !wasActive:
		r.active[g.ID] = g
	case !inside:
		if wasActive {
			delete(r.active, g.ID)
		}
		r.spare = append(r.spare, g)
	}
}

func (r *reader) newGoroutine(who trace.Goroutine) *goroutine {
	if len(r.spare) == 0 {
		return &goroutine{Goroutine: who}
	}
	g := r.spare[len(r.spare)-1]
	r.spare = r.spare[:len(r.spare)-1]
	*g = goroutine{Goroutine: who, stack: g.stack, starts: g.starts[:0]}
	return g
}

// endStretch makes the events from that index on a stretch of g.
func endStretch(b *trace.Batch, g *goroutine, from int) {
	if from < len(b.Events) {
		b.Stretches = append(b.Stretches, trace.Stretch{Goroutine: g.Goroutine, From: from, To: len(b.Events)})
	}
}
