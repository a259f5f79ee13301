package perfetto

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/instrument/instrument/analyze"
)

// maxPending bounds the memory that sends take which nobody receives.
const maxPending = 1 << 18

// A link says that an event is one end of an arrow. The ends are matched once
// events are in time order: each head takes the oldest tail with its key.
type link struct {
	role  byte // or 0
	track uint64
	key   string
}

const (
	tail = 1 + iota
	head
)

func (l link) append(record []byte) []byte {
	if record = append(record, l.role); l.role == 0 {
		return record
	}
	record = binary.AppendUvarint(binary.LittleEndian.AppendUint64(record, l.track), uint64(len(l.key)))
	return append(record, l.key...)
}

func cutLink(record []byte) (l link, rest []byte) {
	if l.role, rest = record[0], record[1:]; l.role == 0 {
		return l, rest
	}
	l.track, rest = binary.LittleEndian.Uint64(rest), rest[8:]
	size, n := binary.Uvarint(rest)
	l.key = string(rest[n:][:size])
	return l, rest[n:][size:]
}

func arrowKey(s *analyze.Stamp) string { return fmt.Sprint(s.Process.Index, " ", s.Text) }

type arrows struct {
	latest []call // by site: its last outermost call
	byName map[string]int

	// The flow ids of tails that wait for a head. When recent is full it
	// becomes older, and what was older is forgotten.
	recent, older map[string][]uint64
	waiting       int // in recent
	lastFlow      uint64
}

type call struct {
	track      uint64
	start, end int64
}

func newArrows(sites []*analyze.Site) arrows {
	a := arrows{latest: make([]call, len(sites)), byName: map[string]int{}, recent: map[string][]uint64{}}
	for _, site := range sites {
		a.byName[site.Name] = site.Index
	}
	return a
}

func (a *arrows) noteCall(s *analyze.Stamp, track uint64) {
	if s.Kind == analyze.Enter {
		a.latest[s.Site.Index] = call{track, s.Time, math.MaxInt64}
	} else if s.Outermost {
		a.latest[s.Site.Index] = call{track, s.Start, s.Time}
	}
}

// addCreation draws an arrow to a goroutine's first stamp. Logs do not say when
// a go statement ran, so the tail is at the latest time that it can have: that
// stamp, or else the end of the call that holds the statement.
func (w *writer) addCreation(s *analyze.Stamp, track uint64) error {
	g := &s.Goroutine
	if g.Parent == 0 {
		return nil
	}
	parent, at, key := w.trackOf(s.Process.Index, g.Parent), s.Time, fmt.Sprint("go ", track)
	start := message{}.point(track, "goroutine", fmt.Sprint("started by goroutine ", g.Parent))
	statement := message{}.point(parent, "goroutine", fmt.Sprint("has started goroutine ", g.ID))
	if o := g.Origin; o != nil {
		place := fmt.Sprintf("%s (%s:%d)", o.Function, o.File, o.Line)
		start, statement = start.annotated("go", place), statement.annotated("go", place)
		if c := w.latest[w.byName[o.Function]]; c.track == parent && c.end <= at {
			at = max(c.start, c.end-1)
		}
	}
	if err := w.hold(at, link{tail, parent, key}, statement); err != nil {
		return err
	}
	return w.hold(s.Time, link{head, track, key}, start)
}

// connect gives an event its flow id. It returns nil for an event on a goroutine that has no track.
func (w *writer) connect(l link, event message) message {
	if !w.isDeclared(l.track) {
		return nil
	}
	if l.role == tail {
		if w.waiting == maxPending {
			w.older, w.recent, w.waiting = w.recent, map[string][]uint64{}, 0
		}
		w.lastFlow++
		w.recent[l.key], w.waiting = append(w.recent[l.key], w.lastFlow), w.waiting+1
		return event.fixed(eventFlow, w.lastFlow)
	}
	if flow := takeFirst(w.older, l.key); flow != 0 {
		return event.fixed(eventFlowEnd, flow)
	}
	if flow := takeFirst(w.recent, l.key); flow != 0 {
		w.waiting--
		return event.fixed(eventFlowEnd, flow)
	}
	return event
}

func takeFirst(queues map[string][]uint64, key string) uint64 {
	queue := queues[key]
	if len(queue) == 0 {
		return 0
	}
	if queues[key] = queue[1:]; len(queue) == 1 {
		delete(queues, key)
	}
	return queue[0]
}
