package critical

import (
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/read/trace"
)

// maxStalls ends a walk that goes from waker to waker and passes no time, as in a forged log.
const maxStalls = 1000

// A Finder finds the paths of a tracker's requests, while the tracker's visitor is being told of them.
// What it returns is valid until it is asked again.
type Finder struct {
	shortcuts
	graph     *graph.Graph
	tracker   *requests.Tracker
	main      walk
	wakers    [][2]graph.Spot // by the spot of a wait: that of its latest waker, and what countWait made of the two
	crossings int             // from a read to its write, in the walks that are under way
	stalls    int             // the moves since a walk last passed any time
}

// NewFinder returns a finder for the requests of a tracker.
func NewFinder(t *requests.Tracker) *Finder {
	f := &Finder{graph: t.Graph, tracker: t}
	f.shortcuts = shortcuts{trails: map[trailKey]*trail{}, legs: map[graph.SegmentID]leg{}, leastLevel: leastMarked, most: maxKept}
	f.main.Finder = f
	return f
}

// A walk is one way backwards through the graph: that of a request, or of a trail.
type walk struct {
	*Finder
	Path
	own     graph.Goroutine // the request's
	request graph.TaskID    // the one whose Sends the walk follows, or 0

	// inOwnWait is set while the walk explains one of the request's own waits. Until that
	// is done, its way is the same as that of any other request that waited meanwhile.
	inOwnWait bool
	exact     bool                                                 // it takes no shortcut
	list      func(who graph.Goroutine, step Step, from, to int64) // if not nil, it is told of each piece, latest first
	wokeAt    *trace.Place                                         // see noteWakeUp

	waitBegan   int64      // of the request's wait that is being explained, or 0
	caller      graph.Spot // see atCaller
	isFirstRead bool       // the walk has passed no read since that wait's end, or since it last went to a writer
	lastAct     lastAct    // from that wait's end or that writer
	inTransit   bool       // it is between a write and its read

	receipts []int64          // the request's
	probes   Sums[graph.Spot] // the probes' cost on the request's own goroutine
}

// begin returns the main walk, made ready for a request.
func (f *Finder) begin(r *requests.Request, follows graph.TaskID) *walk {
	w := &f.main
	w.own, w.request, w.inOwnWait, f.stalls = graph.Goroutine{Process: r.Process, ID: r.Goroutine}, follows, false, 0
	w.Times.clear()
	w.Waits.clear()
	w.Waited.clear()
	w.probes.clear()
	w.Unanswered, w.receipts, w.wokeAt = w.Unanswered[:0], r.Receipts, nil
	return w
}

// Path returns a request's critical path. Its times add up to the request's Duration.
func (f *Finder) Path(r *requests.Request) *Path {
	w := f.measure(r)
	if w.compensate(r); r.Unfinished {
		w.noteOpenWait(r)
	}
	return &w.Path
}

// measure walks a request. The times include the probes' cost.
func (f *Finder) measure(r *requests.Request) *walk {
	w := f.begin(r, r.Task)
	w.back(position{w.own, r.Last, r.End}, r.Start, f.graph.At(r.Last).Spot, true)
	return w
}

// After returns the path of some work, and of its time in the queue, after its request's end. The times are as measured.
func (f *Finder) After(r *requests.Request, work *graph.Work) *Path {
	w, worker := f.begin(r, 0), work.To.Goroutine
	w.emit(worker, stepOf(work.Spot, Queued), max(work.From.Time, r.End), work.To.Time)
	if from := max(work.To.Time, r.End); from < work.LastActive {
		w.back(position{worker, f.graph.FindNear(graph.Point{Goroutine: worker, Time: work.LastActive}, work.Last), work.LastActive}, from, work.Spot, false)
	}
	return &w.Path
}

// back adds the path from a position back to a time. If nothing is known of a goroutine, its time goes to a spot instead.
// The walk that leads is the request's own, which explains no wait and so may leave a goroutine for good.
func (w *walk) back(here position, from int64, instead graph.Spot, leads bool) {
	var r relay
	caller := w.caller
	for here.to > from {
		if here.at == graph.Ongoing {
			s := w.graph.Ongoing(from, graph.Point{Goroutine: here.who, Time: here.to})
			w.emit(here.who, StepIn(&s), s.From, here.to)
			here.at, here.to = s.Previous, s.From
			continue
		}
		if here.who != w.own && w.list == nil {
			if here.at, here.to = w.backPlainly(here, from, leads); here.to <= from {
				break
			}
			if w.graph.At(here.at).Level >= w.leastLevelOf(here.who) && w.maySkip(here.who) {
				if next, skipped := w.alongTrail(here, from); skipped {
					here = next
					continue
				}
			}
		}
		if w.stalls++; here.at == graph.Nowhere || w.stalls > maxStalls {
			w.emit(here.who, stepOf(instead, unknown), from, here.to)
			break
		}
		s := *w.graph.At(here.at)
		// A goroutine can seem to wake another while it waits itself, as when a coroutine starts. The path then stays.
		if s.Ending != graph.Woken || s.To != here.to {
			here = w.passSegment(here, &s, from, leads)
			continue
		}
		if instead = s.Spot; leads {
			here = w.leadWait(here, &s, from)
		} else {
			here = w.passWait(here, &s, from, &r)
		}
	}
	w.caller = caller
}

// maySkip reports whether the walk may take a shortcut. Those are the same for all requests, so the first few could pass over this one's reply.
func (w *walk) maySkip(who graph.Goroutine) bool {
	const mostForgone = 8
	if !w.inOwnWait || w.exact || w.inTransit {
		return false
	} else if w.isFirstRead && w.graph.Talks(who.Process) {
		w.lastAct.forgone++
		w.isFirstRead = w.lastAct.forgone <= mostForgone
		return !w.isFirstRead
	}
	return true
}

// passWait follows a Woken segment for as long as it lasted.
func (w *walk) passWait(here position, s *graph.Segment, from int64, r *relay) position {
	waker, within := w.graph.Waker(here.at)
	w.noteWakeUp(s)
	link, hasRead := w.arrivalOf(position{waker, within, s.To}, from)
	if hasRead && w.passesOn(here.who, s, &link) && w.follows(s, position{waker, within, s.To}, &link) {
		w.explain(s, waker, within, from)
		return position{to: from}
	}
	if !hasRead && w.isFirstRead && w.crossings > 0 && w.graph.Where(s.Spot).Idle { // it only passes the reply on
		w.noteCaller(s)
		return position{waker, within, here.to}
	}
	if hasRead || s.From > from || w.earlierHolders(s, waker, within) != graph.Nowhere {
		w.explain(s, waker, within, max(s.From, from))
		return position{here.who, s.Previous, max(s.From, from)}
	}
	// The wait covers all that is left, so there is nothing to come back to.
	if w.maySkip(here.who) {
		if next, skipped := r.pass(w, here, s.From, from); skipped {
			return next
		}
	}
	w.noteCaller(s)
	return position{waker, within, here.to}
}

// passSegment takes a segment that no other goroutine ended.
func (w *walk) passSegment(here position, s *graph.Segment, from int64, leads bool) position {
	switch isWhole := s.To <= here.to; {
	case s.Ending == graph.Received && isWhole && w.isOwnSend(s.Work(), here.who):
		sent := w.graph.LinkOf(s.Work()).From
		w.emit(here.who, stepOf(s.Spot, Queued), max(sent.Time, from), here.to)
		if sent.Time <= from {
			return position{to: from}
		}
		return position{sent.Goroutine, w.graph.Find(sent), sent.Time}
	case s.Ending == graph.Delivered:
		return w.delivery(here, s, from, leads)
	case (s.Ending == graph.Took || s.Ending == graph.Arrived) && isWhole && leads && w.tracker.SenderOf(s.Work()) == w.request:
		return w.toSender(here, s, from)
	case s.Ending == graph.TimedOut && leads:
		return w.timeOut(here, s, from)
	case s.Ending == graph.Returned && here.who == w.own:
		w.probes.add(s.Spot, s.ProbeCost())
	}
	w.stalls--
	w.addPlain(here.who, s, max(s.From, from), here.to)
	return position{here.who, s.Previous, min(here.to, max(s.From, from))}
}

// addPlain adds a part of a segment as it is. Its sample counts if the part has its end.
func (w *walk) addPlain(who graph.Goroutine, s *graph.Segment, from, to int64) {
	if w.emit(who, StepIn(s), from, to); s.Sample != 0 && s.To <= to {
		w.Times.add(stepOf(s.Sample, Sampled), 1)
	}
}

// backPlainly is the inner loop of back. It adds up another goroutine's segments, until one has an edge or may have a mark.
func (w *walk) backPlainly(here position, from int64, leads bool) (next graph.SegmentID, rest int64) {
	at, to := here.at, here.to
	g, least, sums, seen := w.graph, w.leastLevelOf(here.who), w.Times.sums, w.Times.seen
	plain := 1<<graph.Plain | 1<<graph.Returned | 1<<graph.Released
	if !leads {
		plain |= 1 << graph.Took
	}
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
		step, begins := int(StepIn(s)|Elsewhere), min(max(s.From, from), rest)
		if plain>>s.Ending&1 == 0 || s.Sample != 0 || s.Level >= least || step >= len(sums) || !seen[step] {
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
	step = w.atCaller(step)
	if w.Times.add(step, to-from); w.list != nil {
		w.list(who, step, from, to)
	}
}

// isOwnSend reports whether some work received what the request had sent on another goroutine.
func (w *walk) isOwnSend(work graph.TaskID, receiver graph.Goroutine) bool {
	return w.request != 0 && w.tracker.SenderOf(work) == w.request && w.graph.LinkOf(work).From.Goroutine != receiver
}

// compensate takes out of the path what the request's duration leaves out. That is the cost of
// the probes on its own goroutine, which comes out of each function's running time, as in the states view.
func (w *walk) compensate(r *requests.Request) {
	excess, busy := r.End-r.Start-r.Duration, State(w.graph.Busy(r.Process))
	for _, spot := range w.probes.Keys {
		excess -= w.Times.take(stepOf(spot, busy), min(excess, w.probes.Of(spot)))
	}
	// Some may be left, if the path has passed over a part of that goroutine.
	for _, onlyOwn := range [...]bool{true, false} {
		for i := 0; i < len(w.Times.Keys) && excess > 0; i++ {
			if step := w.Times.Keys[i]; !onlyOwn && step.State() != Sampled || step&Elsewhere == 0 && step.State() == busy {
				excess -= w.Times.take(step, excess)
			}
		}
	}
}
