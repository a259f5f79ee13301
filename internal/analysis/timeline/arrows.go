package timeline

import (
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A handoff is the arrow from a Send's mark to its Receive's.
type handoff struct{ tail, head int32 }

// A start is the arrow from a parent's track to that of a goroutine that it started.
type start struct {
	tail, head         int32
	tailTime, headTime int64
}

const mostTransfers = 50_000

// An arrowSet holds the edges that have both ends on the timeline.
type arrowSet struct {
	handoffs  []handoff
	starts    []start
	transfers []start             // from a write to its read, for the first mostTransfers
	unlinked  map[markKey][]int32 // the marks of Sends and Receives that have no arrow yet
}

type markKey struct {
	track int32
	kind  model.StampKind
	time  int64
	key   string
}

// addArrow adds an edge, if the layout has both of its ends.
func (l *layout) addArrow(e *graph.Edge) error {
	trackAt := func(p graph.Point) int32 { return l.trackOf(goroutineKey{p.Goroutine.Process, p.Goroutine.ID}) }
	tail, head := trackAt(e.From), trackAt(e.To)
	if tail < 0 || head < 0 {
		return nil
	}
	switch e.Kind {
	case graph.Start:
		// In a window that does not begin with the logs, a goroutine may only seem to start.
		if from := int64(l.sel.From); from == 0 || !e.Inferred && e.From.Time >= from {
			l.starts = append(l.starts, start{tail, head, e.From.Time, e.To.Time})
		}
	case graph.Transfer:
		if len(l.transfers) < mostTransfers {
			l.transfers = append(l.transfers, start{tail, head, e.From.Time, e.To.Time})
		}
	case graph.WakeUp: // a wait has its waker
	case graph.Handoff:
		h := handoff{l.takeMark(markKey{tail, model.Send, e.From.Time, e.Key}), l.takeMark(markKey{head, model.Receive, e.To.Time, e.Key})}
		if h.tail >= 0 && h.head >= 0 {
			l.handoffs = append(l.handoffs, h)
		}
	}
	return nil
}

// takeMark returns -1 if the mark was not kept.
func (l *layout) takeMark(key markKey) int32 {
	if l.unlinked == nil {
		l.unlinked = map[markKey][]int32{}
		for i, m := range l.marks {
			if key := (markKey{m.track, m.kind, m.time, m.text}); m.kind != model.Message {
				l.unlinked[key] = append(l.unlinked[key], int32(i))
			}
		}
	}
	marks := l.unlinked[key]
	if len(marks) == 0 {
		return -1
	}
	l.unlinked[key] = marks[1:]
	return marks[0]
}
