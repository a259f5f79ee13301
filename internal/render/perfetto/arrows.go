package perfetto

import (
	"context"
	"fmt"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/causal"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A flow is Perfetto's arrow: two events that carry the same id.
//
// The events of a Send and its Receive are held before the matcher has paired
// them. So each flow id is held as a record of its own, which is released just
// ahead of the events of its time, and waits there for its event.
type flows struct {
	last    uint64
	waiting map[flowEnd][]uint64 // ids, for the time that is being released
	begun   map[uint64]bool      // the tail is written, and the head is not

	// Perfetto drops a head that comes before its tail, as it can at equal
	// times. Such a head is written again once the tail has been.
	early map[uint64]flowEnd
}

// A flowEnd tells the event of a Send or Receive from the others of its time.
type flowEnd struct {
	kind  model.StampKind
	track uint64
	key   string
}

// addArrows takes a pass over the window, and another for what hooks recorded, unless the first found nothing to link.
func (w *writer) addArrows(ctx context.Context, sel *calls.Selection, creators causal.Creators, wakeUps bool) error {
	if !w.linked && !wakeUps {
		return nil
	}
	known := make([]calls.IDSet, len(sel.Sources)) // the goroutines whose start has its arrow
	for i := range known {
		known[i] = calls.IDSet{}
	}
	err := causal.HookedLinks(ctx, sel, wakeUps, func(l causal.Link) error {
		if l.Kind == causal.Start {
			known[l.Process].Add(l.To.Goroutine)
		}
		if l.To.Time < int64(sel.From) || sel.To != 0 && l.To.Time > int64(sel.To) {
			return nil
		}
		return w.addLink(l)
	})
	if err != nil {
		return err
	}
	var links causal.Matcher
	defer links.Close()
	if err := links.Scan(ctx, sel, creators, nil); err != nil {
		return err
	}
	return links.Match(ctx, func(l causal.Link) error {
		if l.Kind == causal.Start && !known[l.Process].Add(l.To.Goroutine) {
			return nil
		}
		return w.addLink(l)
	})
}

func (w *writer) addLink(l causal.Link) error {
	tail, head := w.trackOf(l.Process, l.From.Goroutine), w.trackOf(l.Process, l.To.Goroutine)
	if !w.isDeclared(head) {
		return nil
	}
	w.last++
	switch l.Kind {
	case causal.Start:
		return w.addStart(l, tail, head)
	case causal.WakeUp:
		waker := message{}.point(tail, "wake-up", fmt.Sprint("wakes goroutine ", l.To.Goroutine))
		woken := message{}.point(head, "wake-up", fmt.Sprint("woken by goroutine ", l.From.Goroutine))
		return w.addInstants(l, tail, waker, woken.annotated("state", l.State.String()))
	case causal.Handoff:
	}
	if err := w.holdFlowID(l.From.Time, flowEnd{model.Send, tail, l.Key}, w.last); err != nil {
		return err
	}
	return w.holdFlowID(l.To.Time, flowEnd{model.Receive, head, l.Key}, w.last)
}

// addStart gives both ends of a start an instant, since they have no events of their own.
func (w *writer) addStart(l causal.Link, tail, head uint64) error {
	start := message{}.point(head, "goroutine", fmt.Sprint("started by goroutine ", l.From.Goroutine))
	statement := message{}.point(tail, "goroutine", fmt.Sprint("has started goroutine ", l.To.Goroutine))
	if at := l.Statement; at.Function != "" {
		place := fmt.Sprintf("%s (%s:%d)", at.Function, at.File, at.Line)
		start, statement = start.annotated("go", place), statement.annotated("go", place)
	}
	return w.addInstants(l, tail, statement, start)
}

// addInstants leaves out the tail, and so the arrow, if that goroutine has no track.
func (w *writer) addInstants(l causal.Link, tailTrack uint64, tail, head message) error {
	if w.isDeclared(tailTrack) {
		if err := w.hold(l.From.Time, tail.fixed(eventFlow, w.last)); err != nil {
			return err
		}
		head = head.fixed(eventFlowEnd, w.last)
	}
	return w.hold(l.To.Time, head)
}

// writeEnd writes the event of a Send or Receive, with its flow id if it has one.
func (w *writer) writeEnd(time int64, end flowEnd) error {
	verb := "send "
	if end.kind == model.Receive {
		verb = "receive "
	}
	event, ids := w.event[:0].point(end.track, "arrow", verb+end.key), w.waiting[end]
	if len(ids) == 0 {
		return w.writeEvent(time, event)
	}
	id := ids[0]
	w.waiting[end] = ids[1:]
	switch head, early := w.early[id]; {
	case end.kind == model.Receive && w.begun[id]:
		delete(w.begun, id)
		return w.writeEvent(time, event.fixed(eventFlowEnd, id))
	case end.kind == model.Receive:
		w.early[id] = end
		return w.writeEvent(time, event)
	case early:
		if err := w.writeEvent(time, event.fixed(eventFlow, id)); err != nil {
			return err
		}
		return w.writeEvent(time, event[:0].point(head.track, "goroutine", "has received "+head.key).fixed(eventFlowEnd, id))
	}
	w.begun[id] = true
	return w.writeEvent(time, event.fixed(eventFlow, id))
}

// passTime forgets the ids whose events the filters hid.
func (f *flows) passTime() {
	if len(f.waiting) == 0 {
		return
	}
	for end, ids := range f.waiting {
		for _, id := range ids {
			if end.kind == model.Receive {
				delete(f.begun, id)
			}
		}
	}
	clear(f.waiting)
	clear(f.early)
}
