package graph

import (
	"math/bits"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// A process is what a graph knows of one log beyond its segments.
type process struct {
	*calls.Source
	gaps      gaps
	busy      trace.State // see Graph.Busy
	hasPlaces bool        // see Graph.HasPlaces
	talks     bool        // see Graph.Talks

	live calls.IDMap[goroutine] // those that may have more events
}

// A goroutine is the state of one whose segments are being written.
type goroutine struct {
	id   uint64
	runs Spot  // that of its segments outside all calls
	now  int64 // when its last segment ends

	last  SegmentID
	count uint64      // of its segments
	skips []SegmentID // its segment for each set bit of count, highest first

	frames []frame
	root   *Call   // the root call that it is in, if any
	works  []*Work // innermost last
	job    *Work   // that it has from a channel, if any
	born   TaskID  // the one that its start began, until it turns to other work
	task   TaskID  // the one that it is in

	lastWait  lastWait
	lockWaits []lockWait
	actedAt   int64  // when it last started, woke or sent to another goroutine, other than by a lock
	asker     uint64 // the goroutine that last asked this one
	watches   []watch
	question
	talker
}

// A question is what a goroutine last asked of another, by starting it or sending to it.
type question struct {
	asked   uint64 // see Segment.Asked
	askedAt int64
	peer    trace.PeerID // that the asked goroutine has since written to
}

// A frame is an open call.
type frame struct {
	spot            Spot
	site            uint32 // as the log numbers them
	start, children int64
}

func (t *goroutine) spot() Spot {
	if n := len(t.frames); n > 0 {
		return t.frames[n-1].spot
	}
	return t.runs
}

// chooseTask must be called whenever root, works, job or born has changed.
func (t *goroutine) chooseTask() {
	switch {
	case t.root != nil:
		t.task = t.root.Task
	case len(t.works) > 0:
		t.task = t.works[len(t.works)-1].Task
	case t.job != nil:
		t.task = t.job.Task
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

// add gives a goroutine its next segment, which may be changed until the graph is next asked for anything.
func (g *Graph) add(t *goroutine, until int64, state trace.State, ending Ending, detail int64) *Segment {
	return g.addAt(t, t.spot(), until, state, ending, detail)
}

func (g *Graph) addAt(t *goroutine, spot Spot, until int64, state trace.State, ending Ending, detail int64) *Segment {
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
	s.detail, s.Spot, s.State, s.Ending, s.Level = detail, spot, state, ending, uint8(level)
	t.skips, t.last, t.now = append(t.skips, g.segmentCount), g.segmentCount, until
	if len(t.watches) > 0 {
		t.tellWatches(*s)
		return g.segments.Change(int64(t.last)) // a watch may have asked the graph for others
	}
	return s
}
