package critical

import (
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file says when a path may follow a reply that came on a connection which other calls may share, and which has no ids.
// It goes by what the logs hold around the request, and never by other requests, so the path of one call alone is the same.

// mostHops bounds the goroutines through which a reply is traced back.
const mostHops = 32

// A lastAct is where the search for a wait's reply begins.
type lastAct struct {
	at      graph.Point // a wake-up, or a write
	spare   int         // so many of the first goroutines need not have acted first
	forgone int         // see maySkip
}

// isOwnReply reports whether the write behind a link, which woke the request or a goroutine on its path, was its reply.
func (w *walk) isOwnReply(link *graph.Link, reader graph.Point) bool {
	g, p, isAlone := w.graph, w.lastAct.at, !link.IsShare
	// What comes first in a write is what its writer was woken for, and is the first to be handed out.
	for hop := 0; p != reader; hop++ {
		turn := g.TurnOf(p)
		if hop == mostHops || g.At(turn).Ending != graph.Woken || hop >= w.lastAct.spare && g.ActsWithin(g.At(turn).To, p) {
			return false
		}
		isAlone = isAlone && (hop < w.lastAct.spare || w.actsAlone(p, w.waitBegan))
		p = w.wakerOf(turn)
	}
	if !link.IsShare && g.ActsWithin(link.Received, p) {
		return false
	}
	return isAlone && w.actsAlone(p, w.waitBegan) && w.readsLittle(p) || w.leadsToRequest(link, graph.Goroutine{})
}

// passesOn reports whether a goroutine that a read has woken had not asked for that. All its earlier work was then for others.
func (w *walk) passesOn(who graph.Goroutine, s *graph.Segment, link *graph.Link) bool {
	return w.isFirstRead && s.State != trace.Lock && !w.isOwnTask(s.Task) && w.leadsToRequest(link, who)
}

func (w *walk) wakerOf(wait graph.SegmentID) graph.Point {
	waker, _ := w.graph.Waker(wait)
	return graph.Point{Goroutine: waker, Time: w.graph.At(wait).To}
}

// actsAlone reports whether a goroutine served nobody else since a wait began, nor in the same turn.
func (w *walk) actsAlone(p graph.Point, since int64) bool {
	return !w.graph.ActsWithin(since, p) && !w.graph.ActsAgain(p)
}

// readsLittle reports whether little else has come during the request's wait.
func (w *walk) readsLittle(reader graph.Point) bool {
	const mostReads = 3
	for n, reads, at := 0, 0, w.graph.TurnOf(reader); n < graph.Farthest && reads <= mostReads; n++ {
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

// leadsToRequest reports whether a write goes back to the request itself, by first acts and shares, and without passing one goroutine.
// For the reply to be another's, the order on the way there and the order on the way back must then both mislead, and alike.
func (w *walk) leadsToRequest(link *graph.Link, without graph.Goroutine) bool {
	g, p, mustBeFirst, isWriter := w.graph, link.From, link.IsRelayed, link.IsRelayed
	for hop := 0; hop < mostHops && p.Goroutine != without; hop++ {
		task := g.TaskAt(p)
		if !isWriter && w.isOwnTask(task) {
			return true
		}
		turn := g.TurnOf(p)
		read := g.LinkOf(task)
		if turn == graph.Nowhere || mustBeFirst && !read.IsShare && g.ActsWithin(g.At(turn).To, p) {
			return false
		}
		switch {
		case g.At(turn).Ending == graph.Woken: // whoever leaves a reply for a writer may have done anything before
			p, mustBeFirst, isWriter = w.wakerOf(turn), !isWriter, false
		case read.Certainty >= graph.Relayed:
			p, mustBeFirst, isWriter = read.From, read.IsRelayed, read.IsRelayed
		default:
			return false
		}
	}
	return false
}
