package critical

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/read/trace"
)

// An Unanswered is a wait that timed out, or that lasts until the end of its log.
// No edge ends it, so a path stops there; see [Finder.WatchOtherSide].
type Unanswered struct {
	Step Step

	waiter, asked graph.Goroutine
	wokenAt       int64 // the waiter's last wake-up before the wait
	middle        int64
	timedOut      bool
}

func (w *walk) noteUnanswered(waiter graph.Goroutine, s *graph.Segment, from, to int64) {
	// The other side may give up at the same deadline, so the middle of the wait says more than its end.
	u := Unanswered{Step: StepIn(s), waiter: waiter, asked: s.Asked(), middle: from + (to-from+1)/2, timedOut: s.Ending == graph.TimedOut}
	u.wokenAt = w.graph.At(w.graph.TurnOf(graph.Point{Goroutine: waiter, Time: from})).To
	w.Unanswered = append(w.Unanswered, u)
}

// noteOpenWait is for a request that has not ended.
func (w *walk) noteOpenWait(r *requests.Request) {
	if len(r.Calls) == 0 {
		return
	}
	if s := *w.graph.At(w.graph.Back(r.Last, r.End)); mayAwaitServer(&s) && s.Ending == graph.Plain {
		w.noteUnanswered(w.own, &s, s.From, s.To)
	}
}

func mayAwaitServer(s *graph.Segment) bool {
	return s.State == trace.Channel || s.State == trace.Network || s.State == trace.Sync
}

// WatchOtherSide tells what the goroutine that was to answer did halfway through a wait, if the logs say so; that may be much later.
// It is the last of the servers that were still working for the request. For a timeout it may also be the goroutine that was asked.
func (f *Finder) WatchOtherSide(r *requests.Request, u Unanswered, tell func(*graph.Segment)) {
	isAwaited := func(sent graph.Point) bool {
		// A wake-up since the waiter's own call may have been the answer.
		return sent.Goroutine == u.asked || sent.Goroutine == u.waiter && u.wokenAt <= sent.Time
	}
	search := serverSearch{f, r.Task, u.middle, tell}
	search.among(r.Calls, isAwaited, func() {
		if u.timedOut && u.asked.ID != 0 {
			f.graph.Watch(graph.Point{Goroutine: u.asked, Time: u.middle}, tell)
		}
	})
}

// A serverSearch follows the calls of a request that were open at one time, from server to server.
type serverSearch struct {
	*Finder
	request graph.TaskID
	time    int64
	tell    func(*graph.Segment)
}

// among goes on with the latest open call of those that are chosen, or else calls otherwise.
func (c serverSearch) among(calls []requests.RemoteCall, chosen func(sent graph.Point) bool, otherwise func()) {
	for i, call := range slices.Backward(calls) {
		if call.Server.ID == 0 || call.Sent.Time > c.time || !chosen(call.Sent) {
			continue
		}
		if c.graph.Watch(graph.Point{Goroutine: call.Server, Time: c.time}, func(s *graph.Segment) {
			switch own := *s; {
			case c.tracker.SenderOf(own.Task) != c.request: // it has answered
				c.among(calls[:i], chosen, otherwise)
			case mayAwaitServer(&own):
				c.among(calls[i+1:], func(sent graph.Point) bool { return sent.Goroutine.Process == call.Server.Process }, func() { c.tell(&own) })
			default:
				c.tell(&own)
			}
		}) {
			return
		}
	}
	otherwise()
}
