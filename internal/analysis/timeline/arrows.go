package timeline

import (
	"github.com/instrument/instrument/internal/analysis/causal"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A handoff is the arrow from a Send's mark to its Receive's.
type handoff struct{ tail, head int32 }

// A start is the arrow from a parent's lane to that of a goroutine that it started.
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
	lane int32
	kind model.StampKind
	time int64
	key  string
}

// addLink is called after the last stamp.
func (b *builder) addLink(l causal.Link) error {
	tail, head := b.laneOf(goroutineKey{l.Process, l.From.Goroutine}), b.laneOf(goroutineKey{l.Process, l.To.Goroutine})
	if tail < 0 || head < 0 {
		return nil
	}
	switch l.Kind {
	case causal.Start:
		if created, known := b.created[goroutineKey{l.Process, l.To.Goroutine}]; b.created != nil && (!known || created < b.linksFrom) {
			break
		}
		b.starts = append(b.starts, start{tail, head, l.From.Time, l.To.Time})
	case causal.WakeUp: // a wait has its waker
	case causal.Handoff:
		h := handoff{b.takeMark(markKey{tail, model.Send, l.From.Time, l.Key}), b.takeMark(markKey{head, model.Receive, l.To.Time, l.Key})}
		if h.tail >= 0 && h.head >= 0 {
			b.handoffs = append(b.handoffs, h)
		}
	}
	return nil
}

// takeMark returns -1 if the mark was not kept.
func (b *builder) takeMark(key markKey) int32 {
	if b.unlinked == nil {
		b.unlinked = map[markKey][]int32{}
		for i, m := range b.marks {
			if key := (markKey{m.lane, m.kind, m.time, m.text}); m.kind != model.Message {
				b.unlinked[key] = append(b.unlinked[key], int32(i))
			}
		}
	}
	marks := b.unlinked[key]
	if len(marks) == 0 {
		return -1
	}
	b.unlinked[key] = marks[1:]
	return marks[0]
}
