package critical

import (
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file says when a path goes from a read to the write, which is usually in another process.

// delivery takes a wait that a read followed. It goes to the writer only if the reader was waiting for its own answer:
// the waits of a goroutine that reads for others are each for another request.
func (w *walk) delivery(here position, s *graph.Segment, from int64, leads bool) position {
	link, began := w.graph.LinkOf(s.Work()), max(s.From, from)
	before := position{here.who, s.Previous, min(here.to, began)}
	if link.Certainty == graph.NoLink || s.State == trace.Syscall && link.From.Time <= s.From {
		w.addPlain(here.who, s, began, here.to)
		return before
	}
	sent := min(max(link.From.Time, began), here.to)
	w.emit(here.who, w.networkStep(s.Spot, false), sent, here.to)
	if sent <= began {
		return before
	}
	if link.Certainty != graph.Awaited || w.crossings == maxCrossings {
		w.emit(here.who, w.networkStep(s.Spot, !w.inTransit), began, sent)
		return before
	}
	writer := w.positionAt(graph.Point{Goroutine: link.From.Goroutine, Time: sent})
	if leads && link.Sender == w.request {
		return writer
	}
	w.cross(writer, began, s.Spot)
	return before
}

// maxCrossings ends a walk that goes from process to process and passes no time.
const maxCrossings = 256

func (w *walk) positionAt(p graph.Point) position {
	return position{p.Goroutine, w.graph.Find(p), p.Time}
}

// cross adds what a writer did before its write.
func (w *walk) cross(writer position, from int64, instead graph.Spot) {
	w.crossings++
	w.isFirstRead = w.waitBegan != 0
	w.back(writer, from, instead, false)
	w.isFirstRead = false
	w.crossings--
}

// arrivalOf returns the link of the read whose job a waker was in, if that began after a time.
func (w *walk) arrivalOf(waker position, from int64) (link graph.Link, found bool) {
	if !w.graph.Talks(waker.who.Process) || waker.at == graph.Nowhere || w.inTransit || w.crossings == maxCrossings {
		return link, false
	}
	link = w.graph.LinkOf(w.graph.SegmentAt(graph.Point{Goroutine: waker.who, Time: waker.to}, waker.at).Task)
	return link, link.Certainty != graph.NoLink && from < link.Received && link.Received <= waker.to
}

// explainArrival is explain for a waker that has just read something.
func (w *walk) explainArrival(s *graph.Segment, waker position, link *graph.Link, from int64) {
	isFirst := w.isFirstRead
	w.isFirstRead = false
	w.back(waker, link.Received, s.Spot, false)
	reader := w.positionAt(graph.Point{Goroutine: waker.who, Time: link.Received})
	// The earlier waits of an idle goroutine were for other requests.
	follows := link.Certainty == graph.Sure && (isFirst || !w.graph.Where(s.Spot).Idle)
	if link.Certainty == graph.Relayed && isFirst {
		// On a connection that was quiet for most of the wait, there was hardly another answer to share the write with.
		follows = link.QuietSince-w.waitBegan <= (link.From.Time-w.waitBegan)/quietParts
	}
	if !follows {
		w.back(reader, from, s.Spot, false)
		return
	}
	w.transit(reader, max(link.From.Time, from), s.Spot)
	if link.From.Time > from {
		w.cross(w.positionAt(link.From), from, s.Spot)
	}
}

// quietParts is into how many parts a wait is cut, of which only the first may have other traffic.
const quietParts = 4

// transit adds what a reader did while bytes were on their way to it.
func (w *walk) transit(reader position, sent int64, instead graph.Spot) {
	was := w.inTransit
	w.inTransit = true
	w.back(reader, sent, instead, false)
	w.inTransit = was
}

// networkStep returns the step for a wait whose write is known.
func (w *walk) networkStep(wait graph.Spot, isUncertain bool) Step {
	key := linkedSpot{wait, isUncertain}
	spot, known := w.linkedSpots[key]
	if !known {
		where := *w.graph.Where(wait)
		if where.Uncertain = isUncertain; !isUncertain {
			where.Peer = ""
		}
		spot = w.graph.SpotOf(where)
		w.linkedSpots[key] = spot
	}
	return stepOf(spot, State(trace.Network))
}

type linkedSpot struct {
	wait        graph.Spot
	isUncertain bool
}
