package causal

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/instrument/instrument/internal/spill/paged"
)

// A history is what every goroutine of a log has done, as far back as open requests can
// need it. A wait is logged only when it ends, so until then nobody knows which goroutine
// a long request will turn out to have waited for. What memory cannot hold goes to disk.
type history struct {
	segments *paged.Array[segment] // in the order of reading, from 1
	count    int64
	floor    int64 // no walk goes back beyond this time

	live   map[uint64]*goroutine
	recent [256]*goroutine // some of those, by the low bits of their ids
	// latest holds, by id, the last segment of each goroutine that is no longer live.
	latest *paged.Array[int64]
}

// A segment is a stretch of time in which a goroutine's innermost call and state stayed the same.
type segment struct {
	from, to int64
	// The goroutine's previous segment, and an earlier one for seek; 0 if there is none.
	previous, skip int64
	scope          scopeID
	detail         int64 // depends on the kind
	waker          int64 // of a woken segment: the waker's segment at its end, once that was sought
	key            stepKey
	kind           segmentKind
	level          uint8 // skip is two to this power segments back
}

type segmentKind uint8

const (
	plain segmentKind = iota
	// A woken segment was ended by the goroutine in detail. The time before a goroutine's start is one too.
	woken
	// A returning segment ends with an exit. Its detail is the probes' cost in that call's self time.
	returning
	// A receiving segment ends with a Receive. Its detail is that Receive's scope.
	receiving
)

// always is when the segment begins that stands for all before a goroutine's first event.
const always = math.MinInt64

// inProgress stands for the time after a goroutine's last segment.
const inProgress = -1

// A goroutine is one that may have more events.
type goroutine struct {
	id   uint64
	runs int32 // the name of its steps outside all calls
	now  int64 // when its last segment ends

	last  int64   // its last segment
	count uint64  // of its segments
	skips []int64 // its segment for each bit of count, highest first

	frames    []frame
	request   *Request
	rootDepth int
	works     []*work // innermost last
	born      scopeID
	scope     scopeID // the one in force
}

// A frame is an open call.
type frame struct {
	name            int32
	site            uint32 // as the log numbers them
	start, children int64
}

func newHistory(memory int) *history {
	h := &history{segments: paged.New[segment](memory), latest: paged.New[int64](memory / 8), live: map[uint64]*goroutine{}, floor: always}
	h.segments.Spent = func(page *[paged.PageLength]segment) bool {
		for i := len(page) - 1; i >= 0; i-- {
			if page[i].to >= h.floor {
				return false
			}
		}
		return page[len(page)-1] != segment{} // else it is still being filled
	}
	return h
}

func (h *history) err() error { return cmp.Or(h.segments.Err(), h.latest.Err()) }

func (h *history) close() {
	h.segments.Close()
	h.latest.Close()
}

func (g *goroutine) name() int32 {
	if n := len(g.frames); n > 0 {
		return g.frames[n-1].name
	}
	return g.runs
}

// spend adds a plain segment, unless it would be empty.
func (h *history) spend(g *goroutine, until int64, state State) {
	if until > g.now {
		h.add(g, until, state, plain, 0)
	}
}

func (h *history) add(g *goroutine, until int64, state State, kind segmentKind, detail int64) {
	h.count++
	g.count++
	// Segment n skips to n without its lowest bit, so any earlier one is a few skips away.
	level := bits.TrailingZeros64(g.count)
	g.skips = g.skips[:len(g.skips)-level]
	var skip int64
	if len(g.skips) > 0 {
		skip = g.skips[len(g.skips)-1]
	}
	until = max(until, g.now)
	s := h.segments.Change(h.count) // which is zero, and quicker to fill in than to replace
	s.from, s.to, s.previous, s.skip, s.scope = g.now, until, g.last, skip, g.scope
	s.detail, s.key, s.kind, s.level = detail, keyOf(g.name(), state), kind, uint8(level)
	g.skips, g.last, g.now = append(g.skips, h.count), h.count, until
}

func (h *history) retire(g *goroutine) {
	*h.latest.Change(int64(g.id)) = g.last
	delete(h.live, g.id)
	h.recent[uint8(g.id)] = nil
}

// liveOne returns nil unless the goroutine is live.
func (h *history) liveOne(id uint64) *goroutine {
	slot := &h.recent[uint8(id)]
	if *slot == nil || (*slot).id != id {
		*slot = h.live[id]
	}
	return *slot
}

// seek returns a goroutine's segment that holds the moment just before a time. That is
// inProgress if the goroutine has had no event since, and 0 if it has had none at all.
func (h *history) seek(id uint64, time int64) int64 {
	at := h.lastOf(id)
	if at == 0 {
		return 0
	}
	s := h.segments.At(at)
	if s.to < time {
		return inProgress
	}
	for s.from >= time && s.previous != 0 {
		previous, skip := s.previous, s.skip
		if skip != 0 && skip != previous {
			if at, s = skip, h.segments.At(skip); s.to >= time {
				continue
			}
		}
		at, s = previous, h.segments.At(previous)
	}
	return at
}

func (h *history) lastOf(id uint64) int64 {
	if g := h.liveOne(id); g != nil {
		return g.last
	}
	return *h.latest.At(int64(id))
}
