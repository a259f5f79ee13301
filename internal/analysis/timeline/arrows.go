package timeline

import (
	"github.com/instrument/instrument/internal/analysis/causal"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A handoff is the arrow from a Send's mark to its Receive's.
type handoff struct{ tail, head int32 }

// A start is the arrow from a parent's track to that of a goroutine that it started.
type start struct {
	tail, head         int32
	tailTime, headTime int64
}

// An arrowSet holds the links that have both ends on the timeline.
type arrowSet struct {
	handoffs []handoff
	starts   []start
	// created, if not nil, says when goroutines were created. In a window that does not begin with
	// the logs, only those that were created in it are known to start where they seem to.
	created   map[goroutineKey]int64
	linksFrom int64
	unlinked  map[markKey][]int32 // the marks of Sends and Receives that have no arrow yet
}

type markKey struct {
	track int32
	kind  model.StampKind
	time  int64
	key   string
}

// addLink adds an arrow, if the layout has both of its ends.
func (l *layout) addLink(link causal.Link) error {
	tail, head := l.trackOf(goroutineKey{link.Process, link.From.Goroutine}), l.trackOf(goroutineKey{link.Process, link.To.Goroutine})
	if tail < 0 || head < 0 {
		return nil
	}
	switch link.Kind {
	case causal.Start:
		if created, known := l.created[goroutineKey{link.Process, link.To.Goroutine}]; l.created != nil && (!known || created < l.linksFrom) {
			break
		}
		l.starts = append(l.starts, start{tail, head, link.From.Time, link.To.Time})
	case causal.WakeUp: // a wait has its waker
	case causal.Handoff:
		h := handoff{l.takeMark(markKey{tail, model.Send, link.From.Time, link.Key}), l.takeMark(markKey{head, model.Receive, link.To.Time, link.Key})}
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
