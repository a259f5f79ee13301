package perfetto

import (
	"context"
	"fmt"

	"github.com/instrument/instrument/internal/analysis/arrows"
	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A flow is Perfetto's arrow: two events that carry the same id.
//
// The events of a Send and its Receive are held before the graph has paired
// them. So each flow id is held as a record of its own, which is released just
// ahead of the events of its time, and waits there for its event.
type flows struct {
	last     uint64
	unpaired int64                // Sends that the graph gave up
	waiting  map[flowEnd][]uint64 // ids, for the time that is being released
	begun    map[uint64]bool      // the tail is written, and the head is not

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

// addArrows takes a pass over the window, unless the first found nothing to link.
func (w *writer) addArrows(ctx context.Context, sel *calls.Selection, creators arrows.Creators, wakeUps bool) (err error) {
	if w.linked || wakeUps || sel.Talks() {
		w.unpaired, err = arrows.Find(ctx, sel, arrows.Options{Creators: creators, WakeUps: wakeUps}, func(e *graph.Edge) error {
			return w.addArrow(e, sel.Sources[e.To.Goroutine.Process])
		})
	}
	return err
}

func (w *writer) addArrow(e *graph.Edge, log *calls.Source) error {
	tail, head := w.trackOf(e.From.Goroutine.Process, e.From.Goroutine.ID), w.trackOf(e.To.Goroutine.Process, e.To.Goroutine.ID)
	if !w.declared.Has(head) {
		return nil
	}
	w.last++
	switch e.Kind {
	case graph.Start:
		return w.addStart(e, tail, head)
	case graph.WakeUp:
		waker := message{}.point(tail, "wake-up", fmt.Sprint("wakes goroutine ", e.To.Goroutine.ID))
		woken := message{}.point(head, "wake-up", fmt.Sprint("woken by goroutine ", e.From.Goroutine.ID))
		wait := &model.Wait{At: log.PlaceName(e.WaitedAt), WokenAt: log.PlaceName(e.WokenAt)}
		return w.addInstants(e, tail, withPlaces(waker, wait), withPlaces(woken.annotated("state", e.State.String()), wait))
	case graph.Transfer:
		if !w.declared.Has(tail) {
			return nil
		}
		return w.addInstants(e, tail, message{}.point(tail, "network", "writes to "+log.Program()), message{}.point(head, "network", "has read what was written"))
	case graph.Handoff:
	}
	if err := w.holdFlowID(e.From.Time, flowEnd{model.Send, tail, e.Key}, w.last); err != nil {
		return err
	}
	return w.holdFlowID(e.To.Time, flowEnd{model.Receive, head, e.Key}, w.last)
}

// addStart gives both ends of a start an instant, since they have no events of their own.
func (w *writer) addStart(e *graph.Edge, tail, head uint64) error {
	start := message{}.point(head, "goroutine", fmt.Sprint("started by goroutine ", e.From.Goroutine.ID))
	statement := message{}.point(tail, "goroutine", fmt.Sprint("has started goroutine ", e.To.Goroutine.ID))
	if at := e.Origin; at != nil && at.Function != "" {
		place := fmt.Sprintf("%s (%s:%d)", at.Function, at.File, at.Line)
		start, statement = start.annotated("go", place), statement.annotated("go", place)
	}
	return w.addInstants(e, tail, statement, start)
}

// addInstants leaves out the tail, and so the arrow, if that goroutine has no track.
func (w *writer) addInstants(e *graph.Edge, tailTrack uint64, tail, head message) error {
	if w.declared.Has(tailTrack) {
		if err := w.hold(e.From.Time, tail.fixed(eventFlow, w.last)); err != nil {
			return err
		}
		head = head.fixed(eventFlowEnd, w.last)
	}
	return w.hold(e.To.Time, head)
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
