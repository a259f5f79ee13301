package binlog

import (
	"cmp"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// A span is a stretch of time in ticks, ends included.
type span struct{ from, to uint64 }

func (s span) overlaps(other span) bool { return s.from <= other.to && other.from <= s.to }

// longBefore and longAfter move a time by logformat.LongCall, as far as there is room.
func longBefore(t uint64) uint64 { return t - min(t, logformat.LongCall) }
func longAfter(t uint64) uint64  { return max(t, t+logformat.LongCall) }

// spanOf returns the ticks whose times lie in the window.
func (e *events) spanOf(window trace.Window) span {
	s := span{0, math.MaxUint64}
	if window.From > 0 {
		s.from = e.clock.ticks(window.From)
	}
	if window.To != 0 && window.To < maxNanos {
		s.to = e.clock.ticks(max(window.To, 0)+1) - 1
	}
	return s
}

// promisesIndex reports whether the header says that the index covers every call.
func (h *header) promisesIndex() bool {
	if h.version < logformat.Version2 || h.status.Mode != logformat.Trace {
		return false
	}
	if h.status.Stopped != 0 {
		return h.status.Flags&logformat.Wrapped == 0 // leftOpen stands in for the stacks
	}
	return h.status.Flags&(logformat.StacksLost|logformat.Abandoned) == 0
}

// opensUnread reports whether the log has an index, and no loss that only a pass can count.
func (h *header) opensUnread() bool {
	return h.promisesIndex() && h.status.Stopped == 0 && h.status.Flags&(logformat.Wrapped|logformat.TotalsLost) == 0
}

// A chunkSet is some of a log's chunks, by lane and place.
type chunkSet struct {
	lanes [][]chunk
	has   [][]bool
}

func newChunkSet(lanes [][]chunk) chunkSet {
	set := chunkSet{lanes, make([][]bool, len(lanes))}
	for i, chunks := range lanes {
		set.has[i] = make([]bool, len(chunks))
	}
	return set
}

// timeOf returns the span that holds every event of a lane's chunk.
func timeOf(chunks []chunk, i int) span {
	if i+1 < len(chunks) {
		return span{chunks[i].Start, chunks[i+1].Start}
	}
	return span{chunks[i].Start, math.MaxUint64}
}

func (set chunkSet) addSpan(s span) {
	for lane, chunks := range set.lanes {
		i := sort.Search(len(chunks), func(i int) bool { return timeOf(chunks, i).to >= s.from })
		for ; i < len(chunks) && chunks[i].Start <= s.to; i++ {
			set.has[lane][i] = true
		}
	}
}

func (set chunkSet) addIf(wanted func(*chunk, span) bool) {
	for lane, chunks := range set.lanes {
		for i := range chunks {
			set.has[lane][i] = set.has[lane][i] || wanted(&chunks[i], timeOf(chunks, i))
		}
	}
}

// byLane returns the chunks in the set, in order.
func (set chunkSet) byLane() [][]chunk {
	lanes := make([][]chunk, len(set.lanes))
	for lane, chunks := range set.lanes {
		for i := range chunks {
			if set.has[lane][i] {
				lanes[lane] = append(lanes[lane], chunks[i])
			}
		}
	}
	return lanes
}

// A plan is how to read one window of a log that has an index.
type plan struct {
	window    span
	lanes     [][]chunk
	crossing  map[uint64][]call // by goroutine, outermost first
	outline   bool
	resumedAt uint64 // the start of a flight recording's events, or 0
}

// plan returns nil if the log has no index that can be used.
func (e *events) plan(file io.ReaderAt, window trace.Window) (*plan, error) {
	s := e.spanOf(window)
	if !e.promisesIndex() || e.areUnreliable() || e.running || s == (span{0, math.MaxUint64}) {
		return nil, nil
	}
	if window.Everyone && e.process.Hooked {
		return nil, nil // the index knows only goroutines that are inside calls
	}
	if e.from != 0 {
		// The calls that a flight recording resumes then cross the window's start.
		s.from = max(s.from, e.from+1)
		s.to = max(s.to, s.from)
	}
	crossing, err := e.findCrossing(file, s)
	if crossing == nil {
		return nil, err
	}
	p := &plan{window: s, crossing: crossing, outline: window.Outline, resumedAt: e.from}
	set := newChunkSet(e.lanes)
	if set.addSpan(s); !p.outline {
		p.addInsides(set)
	}
	p.lanes = set.byLane()
	return p, nil
}

// addInsides adds the chunks that may hold events inside the crossing calls.
func (p *plan) addInsides(set chunkSet) {
	var busy [logformat.GoroutineBits]*span
	for id, calls := range p.crossing {
		for _, c := range calls {
			if c.depth > 0 {
				break
			}
			// Until the call is long, no summary names its goroutine. A start may be rounded down.
			set.addSpan(span{c.from, min(c.to, longAfter(longAfter(c.from)))})
			all := &busy[logformat.GoroutineBit(id)]
			if *all == nil {
				*all = &span{c.from, c.to}
			}
			**all = span{min((*all).from, c.from), max((*all).to, c.to)}
		}
	}
	set.addIf(func(c *chunk, time span) bool {
		for bit, s := range busy {
			if s != nil && c.summary.Goroutines>>bit&1 != 0 && s.overlaps(time) {
				return true
			}
		}
		return false
	})
}

// isLeftOpen reports whether the goroutine has a crossing call whose exit is not in the log.
func (p *plan) isLeftOpen(id uint64) bool {
	return slices.ContainsFunc(p.crossing[id], func(c call) bool { return c.leftOpen })
}

// openAt returns each goroutine's calls that began before the time, earliest goroutine first.
func (p *plan) openAt(time uint64) [][]call {
	var stacks [][]call
	for _, calls := range p.crossing {
		if open := slices.DeleteFunc(slices.Clone(calls), func(c call) bool { return c.from >= time }); len(open) > 0 {
			stacks = append(stacks, open)
		}
	}
	slices.SortFunc(stacks, func(a, b []call) int {
		return cmp.Or(cmp.Compare(a[0].from, b[0].from), cmp.Compare(a[0].who.ID, b[0].who.ID))
	})
	return stacks
}
