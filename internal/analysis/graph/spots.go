package graph

import (
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A Spot is a small number that stands for a [Where], since a segment has no room for one.
type Spot int32

// A Where says in which code a goroutine spent a segment.
type Where struct {
	Source *calls.Source
	// Name is the innermost selected function, or else the function that the goroutine runs.
	Name string
	Site *model.Site // of that function, if it is selected

	At       *trace.Place // of a wait or a CPU sample; nil if the log does not say
	WokenAt  *trace.Place // where another goroutine ended the wait
	TimedOut bool         // a timer or a deadline ended the wait, before what it was for
	Idle     bool

	// Peer is the other end of a wait for the network. A path clears it where it goes on
	// there, and sets Uncertain where it cannot tell which of the peer's work was waited for.
	Peer      string
	Uncertain bool
}

// Where spells out a spot. The result is valid until the graph has another.
func (g *Graph) Where(spot Spot) *Where { return &g.wheres[spot] }

// SpotOf returns the number of a Where, which may be new.
func (g *Graph) SpotOf(where Where) Spot {
	spot, known := g.spots[where]
	if !known {
		spot = Spot(len(g.wheres))
		g.wheres, g.spots[where] = append(g.wheres, where), spot
	}
	return spot
}

// A recentSpot remembers the latest answer of builder.spotAt for one backtrace.
type recentSpot struct {
	function, spot Spot
	waker          trace.BacktraceID
	peer           trace.PeerID
	timedOut, idle bool
	isSet          bool
}

// spotAt returns the spot of a backtrace inside a goroutine's innermost function.
func (b *builder) spotAt(t *goroutine, id trace.BacktraceID, key recentSpot) Spot {
	if key.function, key.isSet = t.spot(), true; id == 0 && key.peer == 0 || int(id) >= len(b.recentSpots) {
		return key.function
	}
	recent := &b.recentSpots[id]
	if key.spot = recent.spot; *recent != key {
		where := *b.graph.Where(key.function)
		where.At, where.WokenAt, where.TimedOut, where.Idle = b.Backtrace(id).At, b.Backtrace(key.waker).At, key.timedOut, key.idle
		where.Peer = peerName(b.Peers[key.peer])
		key.spot = b.graph.SpotOf(where)
		*recent = key
	}
	return recent.spot
}

// isDeadline reports whether a timer's goroutine cancels a context at a backtrace, with none of the user's code to do it.
func isDeadline(b *trace.Backtrace) bool {
	// The goroutine of propagateCancel passes on any end of a parent.
	return b.At != nil && b.At.Package == "context" && !slices.ContainsFunc(b.Frames, func(frame *trace.Place) bool {
		return !frame.Standard || strings.Contains(frame.Function, "propagateCancel")
	})
}

// A watch awaits the segment that holds a time.
type watch struct {
	time int64
	tell func(*Segment)
}

// Watch calls a function with the segment that holds a point: at once, or else when the log has told of it,
// which for a wait is only at its end. It returns false if it will not, as when the goroutine had ended by then.
func (g *Graph) Watch(p Point, tell func(*Segment)) bool {
	switch at := g.Find(p); at {
	case Nowhere:
		return false
	case Ongoing:
		const most = 1 << 16
		t := g.processes[p.Goroutine.Process].live.Get(p.Goroutine.ID)
		if t == nil || len(t.watches) == most {
			return false
		}
		t.watches = append(t.watches, watch{p.Time, tell})
	default:
		tell(g.At(at))
	}
	return true
}

// tellWatches ends the watches that a goroutine's new segment answers.
func (t *goroutine) tellWatches(s Segment) {
	t.watches = slices.DeleteFunc(t.watches, func(w watch) bool {
		if w.time <= s.To {
			w.tell(&s)
		}
		return w.time <= s.To
	})
}

// sample marks the segment in which a CPU sample was taken.
func (b *builder) sample(t *goroutine, now int64, fact *trace.Fact) {
	g, taken := b.graph, now-fact.Ago
	if backtrace := b.Backtrace(fact.Backtrace); fact.Flag || backtrace.Probes || backtrace.At == nil {
		return
	}
	spot := b.spotAt(t, fact.Backtrace, recentSpot{})
	if taken <= t.now && taken > g.floor {
		if at := g.Find(b.point(t, taken)); at > Nowhere && g.At(at).Sample == 0 && g.At(at).State == b.busy {
			g.segments.Change(int64(at)).Sample = spot
			return
		}
	}
	g.add(t, taken, b.busy, Plain, 0).Sample = spot
}
