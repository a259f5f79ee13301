package causal

import (
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/spill/paged"
)

// maxStalls ends a walk that goes from waker to waker and passes no time, as in a forged log.
const maxStalls = 1000

// A walker follows one path backwards through the history. Its memory is used again for the next.
type walker struct {
	tracker
	stalls   int
	list     func(goroutine uint64, key stepKey, from, to int64) // if not nil, it is told of each piece, latest first
	digests  digests
	inDetail bool // it uses no digest

	costs  tally // of probes, by name
	waits  tally // the request's own that another goroutine ended, by that one's name
	waited tally // their time

	steps []Step
}

// A tracker is the part of a walker that making a digest sets aside.
type tracker struct {
	own     uint64  // the request's goroutine
	sendsOf int64   // the serial of the request whose Sends it follows, or 0
	shares  bool    // it is inside a wait of the request's, where the path cannot come back to that
	senders serials // the owners of the Receives that it has met
	times   tally   // by stepKey
}

// A tally adds up numbers by small keys, and is cleared in the time that those in use take.
type tally struct {
	sums []int64
	seen []bool
	keys []int32
}

func (t *tally) add(key int32, n int64) {
	if int(key) >= len(t.sums) || !t.seen[key] {
		t.begin(key)
	}
	t.sums[key] += n
}

func (t *tally) begin(key int32) {
	if more := int(key) + 1 - len(t.sums); more > 0 {
		t.sums, t.seen = append(t.sums, make([]int64, more)...), append(t.seen, make([]bool, more)...)
	}
	t.seen[key], t.keys = true, append(t.keys, key)
}

// take removes up to n from a key's sum, and returns how much that was.
func (t *tally) take(key int32, n int64) int64 {
	if int(key) >= len(t.sums) {
		return 0
	}
	n = max(0, min(n, t.sums[key]))
	t.sums[key] -= n
	return n
}

func (t *tally) clear() {
	for _, key := range t.keys {
		t.sums[key], t.seen[key] = 0, false
	}
	t.keys = t.keys[:0]
}

func (w *walker) begin(r *Request, sendsOf int64) {
	w.own, w.sendsOf, w.shares, w.stalls = r.Goroutine, sendsOf, false, 0
	w.times.clear()
	w.costs.clear()
	w.waits.clear()
	w.waited.clear()
}

func (w *walker) emit(goroutine uint64, key stepKey, from, to int64) {
	if to <= from {
		return
	}
	if w.stalls = 0; goroutine != w.own {
		key |= elsewhere
	}
	if w.times.add(int32(key), to-from); w.list != nil {
		w.list(goroutine, key, from, to)
	}
}

// walk adds the path of a goroutine between two times. It starts in the segment at,
// as seek returns it. If nothing is known of the goroutine, the time goes to the name instead.
func (f *follower) walk(id uint64, at, from, to int64, instead int32) {
	for to > from {
		if at == inProgress {
			at, to = f.walkTail(id, from, to, instead)
			continue
		}
		if id != f.own && f.list == nil {
			if at, to = f.walkPlain(at, from, to); to <= from {
				return
			}
			if f.shares && !f.inDetail && f.segments.At(at).level >= f.leastDigested {
				if next, rest, skipped := f.skipBlock(id, at, from, to); skipped {
					at, to = next, rest
					continue
				}
			}
		}
		if f.stalls++; at == 0 || f.stalls > maxStalls {
			f.emit(id, keyOf(instead, unknown), from, to)
			return
		}
		s := f.segments.At(at)
		key, kind, detail, begins, previous := s.key, s.kind, s.detail, max(s.from, from), s.previous
		switch {
		// A goroutine can seem to wake another while it waits itself, as when a coroutine starts. The path then stays.
		case kind == woken && s.to == to:
			waker, within, shared := uint64(detail), f.wakerOf(at), f.shares
			if id == f.own {
				name := f.nameAt(waker, within, key.name())
				f.waits.add(name, 1)
				f.waited.add(name, to-begins)
				f.shares = true
			} else if begins == from { // nothing is left to come back to
				id, at, instead = waker, within, key.name()
				continue
			}
			f.walk(waker, within, begins, to, key.name())
			f.shares = shared
		case kind == receiving && s.to <= to && f.isOwnSend(scopeID(detail), id):
			sent := f.scopes.At(detail).sent
			f.emit(id, keyOf(key.name(), Queued), max(sent.Time, from), to)
			if id, to = sent.Goroutine, sent.Time; to > from {
				at = f.seek(id, to)
			}
			continue
		default:
			if kind == returning && id == f.own {
				f.costs.add(key.name(), detail)
			}
			f.stalls--
			f.emit(id, key, begins, to)
		}
		at, to = previous, min(to, begins)
	}
}

// wakerOf returns the segment in which a woken one's waker was at its end.
func (f *follower) wakerOf(at int64) int64 {
	s := f.segments.At(at)
	within := s.waker
	if within == 0 {
		if within = f.seek(uint64(s.detail), s.to); within > 0 {
			f.segments.At(at).waker = within
		}
	}
	return within
}

// walkPlain is walk's inner loop. It adds up another goroutine's segments, until one may lead elsewhere or have a digest.
func (f *follower) walkPlain(at, from, to int64) (next, rest int64) {
	sums, seen, rest := f.times.sums, f.times.seen, to
	var page *[paged.PageLength]segment
	for number := int64(-1); at > 0 && rest > from; {
		if at/paged.PageLength != number {
			if page, number = f.segments.Page(at), at/paged.PageLength; page == nil {
				break
			}
		}
		s := &page[at&(paged.PageLength-1)]
		key, begins := int(s.key|elsewhere), min(max(s.from, from), rest)
		if s.kind == woken || s.kind == receiving || s.level >= f.leastDigested || key >= len(sums) || !seen[key] {
			break
		}
		sums[key], rest, at = sums[key]+rest-begins, begins, s.previous
	}
	if rest < to {
		f.stalls = 0
	}
	return at, rest
}

// walkTail covers the time since a goroutine's last event. Since it then woke or started
// another and has logged no wait since, it was running, unless the log may lack its waits.
func (f *follower) walkTail(id uint64, from, to int64, instead int32) (at, rest int64) {
	at, state := f.lastOf(id), f.busy
	if rest = max(from, f.segments.At(at).to); f.source.Damaged || f.gaps.wholeUntil(rest) < to {
		state = unknown
	}
	f.emit(id, keyOf(f.nameAt(id, inProgress, instead), state), rest, to)
	return at, rest
}

func (f *follower) nameAt(id uint64, at int64, instead int32) int32 {
	if at == inProgress {
		if g := f.liveOne(id); g != nil {
			return g.name()
		}
		at = f.lastOf(id)
	}
	if at == 0 {
		return instead
	}
	return f.segments.At(at).key.name()
}

// isOwnSend reports whether a Receive took a Send that the request made on another goroutine.
func (f *follower) isOwnSend(id scopeID, receiver uint64) bool {
	s := f.scopes.At(int64(id))
	if s.owner != 0 {
		f.senders.include(serials{s.owner, s.owner})
	}
	return f.sendsOf != 0 && s.owner == f.sendsOf && s.sent.Goroutine != receiver
}

func (f *follower) walkRequest(r *Request) {
	f.begin(r, r.Serial)
	f.walk(r.Goroutine, r.last, r.Start, r.End, f.segments.At(r.last).key.name())
}

// compensate takes out of the path what the request's duration leaves out. That is the cost of
// the probes on its own goroutine, which comes out of each function's running time, as in the states view.
func (f *follower) compensate(r *Request) {
	excess := r.End - r.Start - r.Duration
	for _, name := range f.costs.keys {
		excess -= f.times.take(int32(keyOf(name, f.busy)), min(excess, f.costs.sums[name]))
	}
	// Some may be left, if the path has passed over a part of that goroutine.
	for _, onlyOwn := range [...]bool{true, false} {
		for i := 0; i < len(f.times.keys) && excess > 0; i++ {
			if key := stepKey(f.times.keys[i]); !onlyOwn || key&elsewhere == 0 && key.state() == f.busy {
				excess -= f.times.take(int32(key), excess)
			}
		}
	}
}

func (f *follower) listSteps() []Step {
	f.steps = f.steps[:0]
	for _, key := range f.times.keys {
		if time := f.times.sums[key]; time > 0 {
			f.steps = append(f.steps, f.names.step(stepKey(key), time))
		}
	}
	return f.steps
}

// Steps returns the request's critical path, added up, in no order. The steps add
// up to its Duration. They are valid until any request is asked for its path again.
func (r *Request) Steps() []Step {
	f := r.follower
	f.walkRequest(r)
	f.compensate(r)
	return f.listSteps()
}

// Pieces returns the request's critical path in time order. The pieces' durations add up
// to its Duration. Neighbours that are each shorter than least are folded into one, with no name.
func (r *Request) Pieces(least int64) []model.PathPiece {
	f := r.follower
	f.inDetail = true
	f.walkRequest(r)
	measured := slices.Clone(f.times.sums)
	f.compensate(r)
	reported := slices.Clone(f.times.sums)
	list := pieceList{least: least}
	f.list = func(goroutine uint64, key stepKey, from, to int64) {
		// Each piece bears its share of what its step has lost, and the last bears the rest.
		duration := reported[key]
		if measured[key] > to-from {
			duration = min(duration, int64(math.Round(float64(duration)*float64(to-from)/float64(measured[key]))))
		}
		measured[key], reported[key] = measured[key]-(to-from), reported[key]-duration
		list.prepend(model.PathPiece{Name: f.names.list[key.name()], State: key.state().String(), Time: duration, Goroutine: goroutine, Start: from, End: to})
	}
	f.walkRequest(r)
	f.list, f.inDetail = nil, false
	list.fold()
	slices.Reverse(list.pieces)
	return list.pieces
}

// A pieceList is built from its end.
type pieceList struct {
	least  int64
	pieces []model.PathPiece
}

func (l *pieceList) prepend(piece model.PathPiece) {
	if n := len(l.pieces) - 1; n >= 0 {
		if next := &l.pieces[n]; next.Goroutine == piece.Goroutine && next.Name == piece.Name && next.State == piece.State {
			next.Start, next.Time = piece.Start, next.Time+piece.Time
			return
		}
	}
	l.fold()
	l.pieces = append(l.pieces, piece)
}

// fold joins the earliest piece, which is complete, to the next, if both are short.
func (l *pieceList) fold() {
	n := len(l.pieces) - 1
	if n < 1 {
		return
	}
	if piece, next := l.pieces[n], &l.pieces[n-1]; piece.Time < l.least && (next.Folded > 0 || next.Time < l.least) {
		*next = model.PathPiece{Time: piece.Time + next.Time, Start: piece.Start, End: next.End, Folded: max(next.Folded, 1) + 1}
		l.pieces = l.pieces[:n]
	}
}

// stepsAfter returns the part of some work, and of its time in the queue, that came after its request's end.
func (f *follower) stepsAfter(r *Request, w *work) []Step {
	id := w.received.Goroutine
	f.begin(r, 0)
	f.emit(id, keyOf(w.name, Queued), max(w.sent.Time, r.End), w.received.Time)
	if from := max(w.received.Time, r.End); from < w.until {
		f.walk(id, f.seek(id, w.until), from, w.until, w.name)
	}
	return f.listSteps()
}
