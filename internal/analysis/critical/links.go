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
	w.lastAct = lastAct{at: graph.Point{Goroutine: writer.who, Time: writer.to}, spare: 1}
	at := graph.Nowhere
	if relays {
		at, w.lastAct.spare = w.graph.TurnOf(w.lastAct.at), 2
	}
	if at != graph.Nowhere && w.graph.At(at).Ending == graph.Woken && w.graph.At(at).To > from {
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

// arrivalOf returns the link of the read whose job a waker was in, if that began after a time.
func (w *walk) arrivalOf(waker position, from int64) (link graph.Link, found bool) {
	if !w.graph.Talks(waker.who.Process) || waker.at == graph.Nowhere || w.inTransit || w.crossings == maxCrossings {
		return link, false
	}
	link = w.graph.LinkOf(w.graph.ShareOf(w.graph.SegmentAt(graph.Point{Goroutine: waker.who, Time: waker.to}, waker.at).Task, waker.to))
	return link, link.Certainty != graph.NoLink && from < link.Received && link.Received <= waker.to
}

// follows reports whether the path goes on from a wait, through the read that its waker has just made, to the write.
func (w *walk) follows(s *graph.Segment, waker position, link *graph.Link) bool {
	switch {
	case link.Certainty < graph.Relayed || !w.isFirstRead && (link.IsRelayed || w.graph.Where(s.Spot).Idle):
		return false // the earlier waits of an idle goroutine were for other requests
	case link.IsRelayed || link.Certainty == graph.Reply && w.isFirstRead:
		return w.isOwnReply(link, graph.Point{Goroutine: waker.who, Time: waker.to})
	case link.Certainty == graph.Reply && w.actsAlone(graph.Point{Goroutine: waker.who, Time: waker.to}, s.From):
		return true
	}
	return !link.IsShare && link.Certainty != graph.Reply || w.leadsToRequest(link, graph.Goroutine{})
}

// explainArrival is explain for a waker that has just read something.
func (w *walk) explainArrival(s *graph.Segment, waker position, link *graph.Link, from int64) {
	follows := w.follows(s, waker, link)
	w.isFirstRead = false
	w.back(waker, link.Received, s.Spot, false)
	reader := w.positionAt(graph.Point{Goroutine: waker.who, Time: link.Received})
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
	where := *w.graph.Where(wait)
	if where.Uncertain = isUncertain; !isUncertain {
		where.Peer = ""
	}
	return stepOf(w.graph.SpotOf(where), State(trace.Network))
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
