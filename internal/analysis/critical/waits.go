package critical

import (
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file says where a path goes at each kind of wait.

// explain adds what a Woken segment waited for from a time on. That is what its waker did,
// or for a lock what each holder did while it had the lock.
func (w *walk) explain(s *graph.Segment, waker graph.Goroutine, within graph.SegmentID, from int64) {
	caller := w.caller
	w.noteCaller(s)
	here := position{waker, within, s.To}
	if link, hasRead := w.arrivalOf(here, from); hasRead && s.State != trace.Lock {
		w.explainArrival(s, here, &link, from)
	} else if earlier := w.earlierHolders(s, waker, within); earlier == graph.Nowhere {
		w.back(here, from, s.Spot, false)
	} else {
		taken := min(w.graph.At(earlier).To, s.To)
		w.back(here, max(from, taken), s.Spot, false)
		w.back(position{graph.Goroutine{Process: waker.Process}, earlier, taken}, from, s.Spot, false)
	}
	w.caller = caller
}

func (w *walk) earlierHolders(s *graph.Segment, waker graph.Goroutine, within graph.SegmentID) graph.SegmentID {
	if s.State != trace.Lock || !w.graph.HasPlaces(waker.Process) {
		return graph.Nowhere
	}
	return w.graph.EarlierHolders(graph.Point{Goroutine: waker, Time: s.To}, within)
}

// worksForRequest reports whether a waker's work descends from the request, by starts and values sent.
// All of that work is then on the path, however late the wait for it began.
func (w *walk) worksForRequest(s *graph.Segment, waker *graph.Segment) bool {
	return s.State != trace.Lock && w.isOwnTask(waker.Task)
}

func (w *walk) isOwnTask(task graph.TaskID) bool {
	return w.request != 0 && (task == w.request || task != 0 && w.tracker.SenderOf(task) == w.request)
}

// firstTry returns the first of the waits that a segment repeats, since those ended in vain. It goes no further back than a time.
func (w *walk) firstTry(s graph.Segment, from int64) graph.Segment {
	for s.Again && s.From > from {
		earlier := w.graph.At(s.Previous)
		for earlier.Previous != graph.Nowhere && earlier.From > from && (earlier.Ending != graph.Woken || earlier.State == trace.Lock) {
			earlier = w.graph.At(earlier.Previous)
		}
		if earlier.Ending != graph.Woken || earlier.State == trace.Lock {
			break
		}
		s = *earlier
	}
	return s
}

// leadWait follows a Woken segment that the request itself, or work of its own, has waited in.
func (w *walk) leadWait(here position, s *graph.Segment, from int64) position {
	g := w.graph
	waker, within := g.Waker(here.at)
	woke := g.SegmentAt(graph.Point{Goroutine: waker, Time: s.To}, within)
	stays, first := g.HasPlaces(here.who.Process) && w.worksForRequest(s, &woke), *s
	if !stays {
		first = w.firstTry(first, from)
	}
	began := max(first.From, from)
	if here.who == w.own {
		if within == graph.Nowhere {
			woke.Spot = s.Spot
		}
		w.countWait(s.Spot, woke.Spot, s.To-began)
	}
	if w.noteWakeUp(s); stays {
		w.noteCaller(s)
		return position{waker, within, s.To}
	}
	w.inOwnWait = here.who == w.own || g.HasPlaces(here.who.Process)
	w.waitBegan, w.isFirstRead, w.lastAct = began, true, lastAct{at: graph.Point{Goroutine: waker, Time: s.To}}
	w.explain(s, waker, within, began)
	w.inOwnWait, w.waitBegan, w.isFirstRead = false, 0, false
	return position{here.who, first.Previous, began}
}

// timeOut adds a wait that a timer ended. The timer did not cause it, so the wait itself is the step.
func (w *walk) timeOut(here position, s *graph.Segment, from int64) position {
	first, step := w.firstTry(*s, from), stepOf(s.Spot, State(s.State))
	began := max(first.From, from)
	w.emit(here.who, step, began, here.to)
	w.noteUnanswered(here.who, s, began, here.to)
	return position{here.who, first.Previous, began}
}

// toSender goes from the start of a job to where the request sent it. In between, it was held up by what the worker did first.
func (w *walk) toSender(here position, s *graph.Segment, from int64) position {
	g := w.graph
	link := g.LinkOf(s.Work())
	sent, at := link.From, graph.Nowhere
	if sent.Time > from {
		at = g.Find(sent)
	}
	if link.Waited && at > graph.Nowhere {
		if wait := g.At(at); wait.State == trace.Channel {
			sent.Time, at = wait.From, wait.Previous
		}
	}
	w.inOwnWait, w.inTransit = true, s.Ending == graph.Arrived
	w.back(here, max(sent.Time, from), s.Spot, false)
	w.inOwnWait, w.inTransit = false, false
	return position{sent.Goroutine, at, min(sent.Time, here.to)}
}

// countWait notes one of the request's own waits, under its places and what its waker was in.
func (w *walk) countWait(wait, waker graph.Spot, time int64) {
	if more := int(wait) + 1 - len(w.wakers); more > 0 {
		w.wakers = append(w.wakers, make([][2]graph.Spot, more)...)
	}
	recent := &w.wakers[wait]
	if recent[0] != waker {
		where, waited := *w.graph.Where(waker), w.graph.Where(wait)
		where.At, where.WokenAt, where.Peer = waited.At, waited.WokenAt, ""
		*recent = [2]graph.Spot{waker, w.graph.SpotOf(where)}
	}
	w.Waits.add(recent[1], 1)
	w.Waited.add(recent[1], time)
}

// noteWakeUp keeps the place of a wake-up for the next piece that is listed, which ends there.
func (w *walk) noteWakeUp(s *graph.Segment) {
	if w.list != nil {
		w.wokeAt = w.graph.Where(s.Spot).WokenAt
	}
}
