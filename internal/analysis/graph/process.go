package graph

import (
	"math/bits"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// A process is what a graph knows of one log beyond its segments.
type process struct {
	*calls.Source
	gaps gaps
	busy trace.State // see Graph.Busy

	live   map[uint64]*goroutine // those that may have more events
	recent []*goroutine          // a cache of live, by the low bits of ids; nil once the log has ended
}

// recentSize is the length of process.recent.
const recentSize = 256

// find returns nil unless the goroutine is live.
func (p *process) find(id uint64) *goroutine {
	if p.recent == nil {
		return nil
	}
	slot := &p.recent[id%recentSize]
	if *slot == nil || (*slot).id != id {
		*slot = p.live[id]
	}
	return *slot
}

// A goroutine is the state of one whose segments are being written.
type goroutine struct {
	id   uint64
	runs Name  // the name of its segments outside all calls
	now  int64 // when its last segment ends

	last  SegmentID
	count uint64      // of its segments
	skips []SegmentID // its segment for each set bit of count, highest first

	frames []frame
	root   *Call   // the root call that it is in, if any
	works  []*Work // innermost last
	born   TaskID  // the one that its start began
	task   TaskID  // the one that it is in
}

// A frame is an open call.
type frame struct {
	name            Name
	site            uint32 // as the log numbers them
	start, children int64
}

func (t *goroutine) name() Name {
	if n := len(t.frames); n > 0 {
		return t.frames[n-1].name
	}
	return t.runs
}

// chooseTask must be called whenever root, works or born has changed.
func (t *goroutine) chooseTask() {
	switch {
	case t.root != nil:
		t.task = t.root.Task
	case len(t.works) > 0:
		t.task = t.works[len(t.works)-1].Task
	default:
		t.task = t.born
	}
}

// spend adds a plain segment, unless it would be empty.
func (g *Graph) spend(t *goroutine, until int64, state trace.State) {
	if until > t.now {
		g.add(t, until, state, Plain, 0)
	}
}

// add gives a goroutine its next segment.
func (g *Graph) add(t *goroutine, until int64, state trace.State, ending Ending, detail int64) {
	g.segmentCount++
	t.count++
	// A goroutine's segment number n skips to the one whose number is n without its lowest bit.
	level := bits.TrailingZeros64(t.count)
	t.skips = t.skips[:len(t.skips)-level]
	var skip SegmentID
	if len(t.skips) > 0 {
		skip = t.skips[len(t.skips)-1]
	}
	until = max(until, t.now)
	s := g.segments.Change(int64(g.segmentCount)) // which is zero, and quicker to fill in than to replace
	s.From, s.To, s.Previous, s.Skip, s.Task = t.now, until, t.last, skip, t.task
	s.detail, s.Name, s.State, s.Ending, s.Level = detail, t.name(), state, ending, uint8(level)
	t.skips, t.last, t.now = append(t.skips, g.segmentCount), g.segmentCount, until
}
