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
	w.cross(writer, began, s.Spot, link.IsRelayed)
	return before
}

// maxCrossings ends a walk that goes from process to process and passes no time.
const maxCrossings = 256

func (w *walk) positionAt(p graph.Point) position {
	return position{p.Goroutine, w.graph.Find(p), p.Time}
}

// cross adds what a writer did before its write. One that relays for others is left at its last wait
// for them, since its earlier waits were for other bytes.
func (w *walk) cross(writer position, from int64, instead graph.Spot, relays bool) {
	caller := w.caller
	w.crossings++
	w.isFirstRead, w.caller = w.waitBegan != 0, 0
	if at := w.lastWakeUp(writer.at, from); relays && at != graph.Nowhere && w.graph.At(at).To <= writer.to {
		s := *w.graph.At(at)
		w.back(writer, s.To, instead, false)
		waker, within := w.graph.Waker(at)
		w.explain(&s, waker, within, from)
	} else {
		w.back(writer, from, instead, false)
	}
	w.isFirstRead, w.caller = false, caller
	w.crossings--
}

// farthest is how many segments of a reader or a writer are searched.
const farthest = 256

// lastWakeUp returns the latest wait after a time that was for no lock and that another goroutine ended, or Nowhere.
func (w *walk) lastWakeUp(at graph.SegmentID, after int64) graph.SegmentID {
	for n := 0; n < farthest && at > graph.Nowhere && w.graph.At(at).To > after; n++ {
		s := w.graph.At(at)
		if s.Ending == graph.Woken && s.State != trace.Lock {
			return at
		}
		at = s.Previous
	}
	return graph.Nowhere
}

// A readerUse is the latest request that has waited for a goroutine that reads for others.
type readerUse struct {
	request  graph.TaskID
	until    int64
	isShared bool // two have done so at once
}

// hasConnectionToItself reports whether the request's answer can hardly have shared a write with another's: no two requests
// have waited for that reader at once, and little else has come during the wait. That allows for a ping and its answer.
func (w *walk) hasConnectionToItself(reader position) bool {
	const mostReaders, mostReads = 1 << 16, 3
	use, known := w.readers[reader.who]
	if !known && len(w.readers) == mostReaders {
		clear(w.readers)
	}
	use = readerUse{w.request, reader.to, use.isShared || known && use.request != w.request && use.until > w.waitBegan}
	if w.readers[reader.who] = use; use.isShared {
		return false
	}
	reads := 0
	for n, at := 0, reader.at; n < farthest && at > graph.Nowhere && reads <= mostReads; n++ {
		s := w.graph.At(at)
		if s.To <= w.waitBegan || s.Previous == graph.Nowhere {
			return true
		}
		if at = s.Previous; s.Ending == graph.Arrived {
			reads++
		}
	}
	return false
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
	if link.Certainty < graph.Sure && isFirst {
		follows = w.hasConnectionToItself(reader) && link.Certainty == graph.Relayed
	}
	if !follows {
		w.back(reader, from, s.Spot, false)
		return
	}
	w.transit(reader, max(link.From.Time, from), s.Spot)
	if link.From.Time > from {
		w.cross(w.positionAt(link.From), from, s.Spot, link.IsRelayed)
	}
}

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

// atCaller moves a library's wait for a peer to the line that called the library and waited for it.
func (w *walk) atCaller(step Step) Step {
	if w.caller == 0 || step.State() != State(trace.Network) {
		return step
	}
	wait := *w.graph.Where(step.Spot())
	if wait.Peer == "" || wait.Site != nil || wait.Source != w.graph.Where(w.caller).Source {
		return step
	}
	where := *w.graph.Where(w.caller)
	where.Peer, where.Uncertain, where.WokenAt = wait.Peer, wait.Uncertain, nil
	return stepOf(w.graph.SpotOf(where), step.State()) | step&Elsewhere
}

// noteCaller is given each wait whose waker the walk goes to.
func (w *walk) noteCaller(s *graph.Segment) {
	if s.State == trace.Lock {
		w.caller = 0
	} else if where := w.graph.Where(s.Spot); w.caller == 0 || where.Site != nil || where.Source != w.graph.Where(w.caller).Source {
		w.caller = s.Spot
	}
}

type linkedSpot struct {
	wait        graph.Spot
	isUncertain bool
}
