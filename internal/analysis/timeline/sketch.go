package timeline

import (
	"math"
	"math/bits"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// waitLevel stands in for the level of a wait, whose state then stands in for its site.
const waitLevel = -1

// A span is a call or a wait that a sketch holds by itself.
type span struct {
	who
	start, end     int64
	duration, self int64 // of a wait, self is its waker
	usage          string
	level, site    int32
	flags          uint8
}

// A cell adds up short spans that began in one slice of time.
type cell struct {
	row
	start, end  int64
	count, time int64
}

// A row is one site on one level of a goroutine, or with an id of 0 of a group's shared lane.
type row struct {
	id                 uint64
	group, level, site int32
}

// A note is a mark that has no lane yet.
type note struct {
	who
	mark
	ordinal int64 // among its site's
}

// A sketch holds a stretch of time in bounded memory, and is made in one pass. Spans of at least
// its grain are kept, and the others go into cells of that length. The grain doubles whenever
// the sketch is full. A caller is never shorter than its callee, so no kept call lacks its callers.
type sketch struct {
	*roster
	from, to int64
	room     int // for spans, or cellsPerSpan times as many cells

	grain            int64 // 0 or a power of two
	finest, coarsest int64 // the grain after 0, and the one at which room gives way instead
	shift            int   // of the grain

	spans  []span
	cells  []cell
	latest map[row]int32  // each row's last cell
	recent [1 << 12]int32 // a cache of latest

	notes     []note
	noteRoom  int // in units of noteBytes
	noteLoad  int
	noteGap   int64 // of each site's notes, the first few and one in so many are kept
	notesSeen map[int32]int64
	messages  int64 // seen, like arrowEnds
	arrowEnds int64

	stops []stop
}

const (
	cellsPerSpan = 4
	noteBytes    = 128
)

// newSketch makes a sketch that, once it is full, cuts its time into at most so many slices, and at least so few.
func newSketch(r *roster, from, to int64, room int, most, least int64) *sketch {
	return &sketch{
		roster: r, from: from, to: to, room: room, finest: grainFor(to-from, most), coarsest: grainFor(to-from, 2*least),
		latest: map[row]int32{}, noteRoom: room / 2, noteGap: 1, notesSeen: map[int32]int64{},
	}
}

// grainFor returns the least grain that cuts a length into no more than so many slices.
func grainFor(length, slices int64) int64 { return 1 << bits.Len64(uint64(max(length, 0)/slices)) }

// reserve makes room for about so many spans at once, since slices that grow leave more garbage than they hold.
func (s *sketch) reserve(spans int64) {
	const slack = 1 << 13 // for what comes between two calls of makeRoom
	if spans > int64(s.room) {
		s.cells = make([]cell, 0, cellsPerSpan*s.room+slack)
	}
	s.spans = make([]span, 0, min(spans, int64(s.room))+slack)
}

func (s *sketch) overlaps(start, end int64) bool { return start <= s.to && end >= s.from }

func (s *sketch) addSpan(one *span) {
	if one.end-one.start >= s.grain {
		s.spans = append(s.spans, *one)
	} else {
		s.demote(one)
	}
}

func (s *sketch) demote(one *span) {
	s.addCell(row{s.previewLane(one.who), one.group, one.level, one.site}, one.start, one.end, 1, one.end-one.start)
}

// addCell merges only with the row's last cell. Time mostly goes forward on a row, and two cells for one slice do no harm.
func (s *sketch) addCell(r row, start, end, count, time int64) {
	slot := &s.recent[(uint32(r.id)*0x9e3779b1+uint32(r.group)*0x85ebca6b+uint32(r.level)*0xc2b2ae35+uint32(r.site)*0x27d4eb2f)>>20]
	at, known := *slot, true
	if int(at) >= len(s.cells) || s.cells[at].row != r {
		at, known = s.latest[r]
	}
	if known && s.cells[at].start>>s.shift == start>>s.shift {
		c := &s.cells[at]
		c.start, c.end, c.count, c.time = min(c.start, start), max(c.end, end), c.count+count, c.time+time
	} else {
		at = int32(len(s.cells))
		s.cells, s.latest[r] = append(s.cells, cell{r, start, end, count, time}), at
	}
	*slot = at
}

// makeRoom is called after every few hundred additions.
func (s *sketch) makeRoom() {
	for len(s.spans)+len(s.cells)/cellsPerSpan > s.room {
		if s.grain < s.coarsest {
			s.coarsen(max(2*s.grain, s.finest))
		} else if s.room = 2 * s.room; s.room < 0 {
			s.room = math.MaxInt
		}
	}
}

func (s *sketch) coarsen(grain int64) {
	s.grain, s.shift = grain, bits.TrailingZeros64(uint64(grain))
	cells := s.cells
	s.cells = cells[:0] // merging never writes ahead of where it reads
	clear(s.latest)
	for _, c := range cells {
		s.addCell(c.row, c.start, c.end, c.count, c.time)
	}
	s.spans = slices.DeleteFunc(s.spans, func(one span) bool {
		short := one.end-one.start < grain
		if short {
			s.demote(&one)
		}
		return short
	})
}

func (s *sketch) addNote(n note) {
	if n.kind == model.Message {
		s.messages++
	} else {
		s.arrowEnds++
	}
	n.ordinal = s.notesSeen[n.site]
	if s.notesSeen[n.site]++; !s.keepsNote(&n) {
		return
	}
	s.notes, s.noteLoad = append(s.notes, n), s.noteLoad+n.load()
	for s.noteLoad > s.noteRoom && s.noteGap < math.MaxInt64/2 {
		s.noteGap *= 2
		s.notes = slices.DeleteFunc(s.notes, func(n note) bool {
			dropped := !s.keepsNote(&n)
			if dropped {
				s.noteLoad -= n.load()
			}
			return dropped
		})
	}
}

// keepsNote spares a site's first notes, so that one with few keeps them all.
func (s *sketch) keepsNote(n *note) bool {
	return n.ordinal%s.noteGap == 0 || n.ordinal < 16 && len(n.text) < noteBytes
}

func (n *note) load() int { return 1 + len(n.text)/noteBytes }
