package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The keeper spares the chunks of slow calls when a flight recording would overwrite
// them. A slow call only notes its interval. When a chunk of any lane comes to
// the end of the ring and overlaps such an interval, it is pinned instead. Once too many
// are pinned, the least slow interval gives its own back.

// keeper is guarded by file's lock.
var keeper slowKeeper

type slowKeeper struct {
	record *logformat.SlowCalls // in the log; nil unless slow calls are kept
	totals logformat.SlowCalls

	intervals []interval // in no order; one with a to of 0 is unused
	floor     uint64     // the least worth, if all intervals are in use, and else 0
	pinned    int
	stores    uint64 // how many chunks have been stored
	lostUntil uint64 // the latest event that has been overwritten

	// A call may outlast the ring, so the oldest open one holds chunks too.
	watches *watch
	oldest  *watch   // or nil; either way no call that counts began before open.from
	open    interval // from its start on
	givenUp uint64   // open calls that began by then no longer count
}

// An interval is the time of a slow call, or of several that mostly overlap.
type interval struct {
	from, to uint64
	// worth is the ticks of its slowest call. It is 0 for the beginning or the end of a
	// call that cannot be kept whole, which stays only while nothing else needs the room.
	worth uint64
	calls uint64
	isEnd bool // of such a call
	held  ring
}

// startKeeper ends start-up with INSTRUMENT_KEEP=slow.
func startKeeper() {
	if file.status.Flags&logformat.KeepsSlow != 0 {
		keeper.intervals = make([]interval, 0, min(settings.limit/int64(chunkSize), 1024))
		keeper.record = (*logformat.SlowCalls)(allocate(logformat.TagSlow, 0, unsafe.Sizeof(keeper.totals), nil, rankCounts))
		keeper.save()
	}
}

func (k *slowKeeper) save() {
	k.totals.Chunks = uint64(file.slots)
	k.totals.Check = k.totals.Sum()
	*k.record = k.totals
	changed(k.record)
}

// share is how many chunks may be pinned. The rest stay a ring.
func (k *slowKeeper) share() int {
	slots := file.slots
	if file.status.Flags&logformat.Wrapped == 0 {
		slots += int(min(max(file.room(rankEvents), 0)/int64(chunkSize), 1<<28))
	}
	return slots * 3 / 4
}

// addSlowCall takes a call that has just ended, during which that many chunks were stored.
func (k *slowKeeper) addSlowCall(from, to uint64, chunks int) {
	k.totals.All++
	switch ticks := to - from; {
	case from <= k.lostUntil || chunks > k.share():
		// It must not push out calls that can be whole.
		k.totals.TooLong.Add(1, ticks)
		k.add(interval{from: min(max(from, k.lostUntil+1), to), to: to, isEnd: true})
	case ticks <= k.floor:
		k.totals.Dropped.Add(1, ticks)
	case !k.merge(from, to, chunks):
		k.add(interval{from: from, to: to, worth: ticks, calls: 1})
	}
	k.save()
}

// merge adds a call to an interval that then grows by little, so that the many calls which one cause holds up take one place.
func (k *slowKeeper) merge(from, to uint64, chunks int) bool {
	for i := range k.intervals {
		s := &k.intervals[i]
		if s.worth == 0 || to < s.from || s.to < from {
			continue
		}
		first, last, worth := min(s.from, from), max(s.to, to), max(s.worth, to-from)
		if last-first <= worth+worth/4 && chunks <= k.share()/2 {
			s.from, s.to, s.worth, s.calls = first, last, worth, s.calls+1
			return true
		}
	}
	return false
}

// add takes a free place, or else that of the least slow interval if that is less slow.
func (k *slowKeeper) add(added interval) {
	var place *interval
	for i := range k.intervals {
		if s := &k.intervals[i]; place == nil || s.to == 0 || place.to != 0 && s.worth < place.worth {
			place = s
		}
	}
	if n := len(k.intervals); n < cap(k.intervals) && (place == nil || place.to != 0) {
		k.intervals = k.intervals[:n+1]
		place = &k.intervals[n]
	}
	if place.to != 0 {
		if k.floor = place.worth; added.worth <= place.worth {
			k.totals.Dropped.Add(added.calls, added.worth)
			return
		}
		k.totals.Dropped.Add(place.calls, place.worth)
		k.release(place)
	}
	*place = added
}

// release puts an interval's chunks back at the old end of the ring, where they are judged anew.
func (k *slowKeeper) release(s *interval) {
	k.pinned -= s.held.length
	file.ring.prepend(&s.held)
}

// takeOldest takes the oldest chunk that nothing holds out of the ring. It returns nil if the log has none at all.
func (k *slowKeeper) takeOldest() *slot {
	for {
		if k.oldest != nil && k.oldest.start != k.open.from { // it has ended
			k.release(&k.open)
			k.oldest = nil
		}
		for k.pinned > k.share() {
			k.makeRoom()
		}
		chunk := file.ring.pop()
		if chunk == nil {
			return nil
		}
		holder := k.holderOf(chunk)
		if holder == nil {
			k.lostUntil = max(k.lostUntil, chunk.to)
			return chunk
		}
		holder.held.push(chunk)
		k.pinned++
	}
}

// holderOf returns the slowest interval that overlaps the chunk, or nil.
func (k *slowKeeper) holderOf(chunk *slot) (holder *interval) {
	for i := range k.intervals {
		if s := &k.intervals[i]; s.to != 0 && chunk.from <= s.to && s.from <= chunk.to && (holder == nil || s.worth > holder.worth) {
			holder = s
		}
	}
	if holder != nil || chunk.to < k.open.from {
		return holder
	}
	if k.oldest == nil {
		k.findOldest(chunk.to)
	}
	if chunk.to < k.open.from {
		return nil
	}
	return &k.open
}

// findOldest searches the open calls. It answers for the time from after until halfway to the
// present, so it runs about twice in a turn of the ring, and no call that is just beginning is missed.
func (k *slowKeeper) findOldest(after uint64) {
	k.open.from = after + (max(now(), after)-after)/2 + 1
	for w := k.watches; w != nil; w = w.next {
		if start := w.start; k.givenUp < start && start < k.open.from {
			k.oldest, k.open.from = w, start
		}
	}
}

// makeRoom has the least slow of the intervals that hold chunks give them back.
func (k *slowKeeper) makeRoom() {
	// An open call may turn out the slowest, or never end. So it pushes others out, but only up to a point.
	if k.open.worth = ^uint64(0); k.open.held.length > k.share()/3 {
		k.open.worth = 1
	}
	least := &k.open
	for i := range k.intervals {
		if s := &k.intervals[i]; s.held.length > 0 && (least.held.length == 0 || s.goesBefore(least)) {
			least = s
		}
	}
	// Halving keeps the two ends of a call that is too long, in few steps.
	middle := least.from + (max(least.held.newest.to, least.from)-least.from)/2
	k.release(least)
	switch {
	case least == &k.open:
		k.oldest, k.givenUp = nil, middle
		k.add(interval{from: least.from, to: middle})
	case least.isEnd && least.from < least.to:
		least.from = least.to - (least.to-least.from)/2
	case least.worth == 0 && least.from < least.to:
		least.to = min(middle, least.from+(least.to-least.from)/2)
	default:
		k.totals.Dropped.Add(least.calls, least.worth)
		*least, k.floor = interval{}, 0
		k.save()
	}
}

func (s *interval) goesBefore(other *interval) bool {
	return s.worth < other.worth || s.worth == other.worth && s.held.length > other.held.length
}
