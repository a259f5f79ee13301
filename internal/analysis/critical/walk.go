package critical

import (
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/requests"
)

// maxStalls ends a walk that goes from waker to waker and passes no time, as in a forged log.
const maxStalls = 1000

// A Finder finds the paths of a tracker's requests, while the tracker's visitor is being told of them.
// What it returns is valid until it is asked again.
type Finder struct {
	graph   *graph.Graph
	tracker *requests.Tracker
	digests digests
	main    walk
	stalls  int // the moves since a walk last passed any time
}

// NewFinder returns a finder for the requests of a tracker.
func NewFinder(t *requests.Tracker) *Finder {
	f := &Finder{graph: t.Graph, tracker: t, digests: digests{byLast: map[graph.SegmentID]digest{}, leastLevel: leastDigested}}
	f.main.Finder = f
	return f
}

// A walk is one way backwards through the graph: that of a request, or of a digest.
type walk struct {
	*Finder
	Path
	own     graph.Goroutine // the request's
	request graph.TaskID    // the one whose Sends the walk follows, or 0

	// inOwnWait is set while the walk explains one of the request's own waits. Until that
	// is done, its way is the same as that of any other request that waited meanwhile.
	inOwnWait bool
	exact     bool                                                 // it uses no digest
	list      func(who graph.Goroutine, step Step, from, to int64) // if not nil, it is told of each piece, latest first

	senders taskRange        // the requests that sent what the walk has seen received
	probes  Sums[graph.Name] // the probes' cost on the request's own goroutine
}

// begin returns the main walk, made ready for a request.
func (f *Finder) begin(r *requests.Request, follows graph.TaskID) *walk {
	w := &f.main
	w.own, w.request, w.inOwnWait, f.stalls = graph.Goroutine{Process: r.Process, ID: r.Goroutine}, follows, false, 0
	w.Times.clear()
	w.Waits.clear()
	w.Waited.clear()
	w.probes.clear()
	return w
}

// Path returns a request's critical path. Its times add up to the request's Duration.
func (f *Finder) Path(r *requests.Request) *Path {
	w := f.measure(r)
	w.compensate(r)
	return &w.Path
}

// measure walks a request. The times include the probes' cost.
func (f *Finder) measure(r *requests.Request) *walk {
	w := f.begin(r, r.Task)
	w.back(w.own, r.Last, r.Start, r.End, f.graph.At(r.Last).Name)
	return w
}

// After returns the path of some work, and of its time in the queue, after its request's end. The times are as measured.
func (f *Finder) After(r *requests.Request, work *graph.Work) *Path {
	w, worker := f.begin(r, 0), work.To.Goroutine
	w.emit(worker, stepOf(work.Name, Queued), max(work.From.Time, r.End), work.To.Time)
	if from := max(work.To.Time, r.End); from < work.LastActive {
		w.back(worker, f.graph.Find(graph.Point{Goroutine: worker, Time: work.LastActive}), from, work.LastActive, work.Name)
	}
	return &w.Path
}

// back adds the path of a goroutine between two times. It starts in the segment at, which holds
// the later one. If nothing is known of the goroutine, the time goes to the name instead.
func (w *walk) back(who graph.Goroutine, at graph.SegmentID, from, to int64, instead graph.Name) {
	g := w.graph
	for to > from {
		if at == graph.Ongoing {
			s := g.Ongoing(from, graph.Point{Goroutine: who, Time: to})
			w.emit(who, stepOf(s.Name, State(s.State)), s.From, to)
			at, to = s.Previous, s.From
			continue
		}
		isOwn := who == w.own
		if !isOwn && w.list == nil {
			if at, to = w.backPlainly(at, from, to); to <= from {
				return
			}
			if w.inOwnWait && !w.exact && g.At(at).Level >= w.digests.leastLevel {
				if next, rest, skipped := w.skipBlock(who, at, from, to); skipped {
					at, to = next, rest
					continue
				}
			}
		}
		if w.stalls++; at == graph.Nowhere || w.stalls > maxStalls {
			w.emit(who, stepOf(instead, unknown), from, to)
			return
		}
		s := g.At(at)
		name, begins, previous := s.Name, max(s.From, from), s.Previous
		switch {
		// A goroutine can seem to wake another while it waits itself, as when a coroutine starts. The path then stays.
		case s.Ending == graph.Woken && s.To == to:
			waker, within := g.Waker(who, at)
			wasInOwnWait := w.inOwnWait
			if isOwn {
				w.countWait(graph.Point{Goroutine: waker, Time: to}, within, name, to-begins)
				w.inOwnWait = true
			} else if begins == from { // the wait covers all that is left, so there is nothing to come back to
				who, at, instead = waker, within, name
				continue
			}
			w.back(waker, within, begins, to, name)
			w.inOwnWait = wasInOwnWait
		case s.Ending == graph.Received && s.To <= to && w.isOwnSend(s.Work(), who):
			sent := g.SendOf(s.Work())
			w.emit(who, stepOf(name, Queued), max(sent.Time, from), to)
			if who, to = sent.Goroutine, sent.Time; to > from {
				at = g.Find(sent)
			}
			continue
		default:
			if s.Ending == graph.Returned && isOwn {
				w.probes.add(name, s.ProbeCost())
			}
			w.stalls--
			w.emit(who, stepOf(name, State(s.State)), begins, to)
		}
		at, to = previous, min(to, begins)
	}
}

// backPlainly is the inner loop of back. It adds up another goroutine's segments, until one has an edge or may have a digest.
func (w *walk) backPlainly(at graph.SegmentID, from, to int64) (next graph.SegmentID, rest int64) {
	g, least, sums, seen := w.graph, w.digests.leastLevel, w.Times.sums, w.Times.seen
	// Looking up each segment's page would make paths a few percent slower.
	var page *[graph.PageLength]graph.Segment
	number := ^uint64(0)
	for rest = to; at != graph.Nowhere && rest > from; {
		if uint64(at)/graph.PageLength != number {
			if page, number = g.Page(at), uint64(at)/graph.PageLength; page == nil {
				break
			}
		}
		s := &page[uint64(at)%graph.PageLength]
		step, begins := int(stepOf(s.Name, State(s.State))|Elsewhere), min(max(s.From, from), rest)
		if s.Ending == graph.Woken || s.Ending == graph.Received || s.Level >= least || step >= len(sums) || !seen[step] {
			break
		}
		sums[step], rest, at = sums[step]+rest-begins, begins, s.Previous
	}
	if rest < to {
		w.stalls = 0
	}
	return at, rest
}

func (w *walk) emit(who graph.Goroutine, step Step, from, to int64) {
	if to <= from {
		return
	}
	if w.stalls = 0; who != w.own {
		step |= Elsewhere
	}
	if w.Times.add(step, to-from); w.list != nil {
		w.list(who, step, from, to)
	}
}

// countWait notes one of the request's own waits, under what its waker was in, or else under the waiter's name.
func (w *walk) countWait(waker graph.Point, within graph.SegmentID, name graph.Name, time int64) {
	if within == graph.Ongoing {
		name = w.graph.Ongoing(waker.Time, waker).Name
	} else if within != graph.Nowhere {
		name = w.graph.At(within).Name
	}
	w.Waits.add(name, 1)
	w.Waited.add(name, time)
}

// isOwnSend reports whether some work received what the request had sent on another goroutine.
func (w *walk) isOwnSend(work graph.TaskID, receiver graph.Goroutine) bool {
	sender := w.tracker.SenderOf(work)
	if sender == 0 {
		return false
	}
	w.senders.include(taskRange{sender, sender})
	return sender == w.request && w.graph.SendOf(work).Goroutine != receiver
}

// compensate takes out of the path what the request's duration leaves out. That is the cost of
// the probes on its own goroutine, which comes out of each function's running time, as in the states view.
func (w *walk) compensate(r *requests.Request) {
	excess, busy := r.End-r.Start-r.Duration, State(w.graph.Busy(r.Process))
	for _, name := range w.probes.Keys {
		excess -= w.Times.take(stepOf(name, busy), min(excess, w.probes.Of(name)))
	}
	// Some may be left, if the path has passed over a part of that goroutine.
	for _, onlyOwn := range [...]bool{true, false} {
		for i := 0; i < len(w.Times.Keys) && excess > 0; i++ {
			if step := w.Times.Keys[i]; !onlyOwn || step&Elsewhere == 0 && step.State() == busy {
				excess -= w.Times.take(step, excess)
			}
		}
	}
}
