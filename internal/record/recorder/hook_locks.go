package recorder

import (
	"sync/atomic"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The hooks keep each goroutine's locks in its Activity. These handle the rarer cases: a lock
// that others wait for, one that another goroutine releases, and one that outlives its holder.

// released is the hook for a lock that others wait for. With the flag WasTimed, since is when it was taken.
func released(g unsafe.Pointer, lock logformat.Object, taken uint32, since uint64, wakes bool) {
	// A lock can change hands millions of times a second while its waiters sleep on. Of such
	// brief holds one now and then is written, and stands for those since the last.
	const briefNanos, everyNanos = 5e3, 50e3
	s, t := followed(g), now()
	var held uint64
	if taken&logformat.WasTimed != 0 {
		held = max(t-min(since, t), 1)
	}
	if taken %= logformat.MaxStacks; taken != 0 && !places.known.Contended[taken] {
		places.known.Contended[taken] = true
		for i, entry := range &places.known.Recent {
			if uint32(entry%logformat.MaxStacks) == taken {
				places.known.Recent[i] = 0
			}
		}
	}
	isBrief := held != 0 && float64(held) < briefNanos*hooks.TicksPerNano
	if isPaused() || !wakes && isBrief && float64(t-s.releasedAt) < everyNanos*hooks.TicksPerNano {
		return
	}
	s.releasedAt = t
	s.write(g, t, logformat.Fact{Kind: logformat.Yielded, Stack: taken, Object: lock, Value: held})
}

// holders is guarded by file's lock.
var holders struct {
	left     []logformat.LeftLock // in the log; the oldest gives way
	nextLeft int

	latest   *goroutine // whose lock another goroutine released last
	searchAt uint64     // the earliest time for another search of many goroutines
}

// leaveLocks keeps the locks of a goroutine that ends at t.
func (s *goroutine) leaveLocks(t uint64) {
	for i := range s.activity.Locks {
		if s.activity.Locks[i] == 0 {
			continue
		}
		file.acquire()
		if holders.left == nil {
			count := uintptr(min(settings.limit>>12, 256))
			if record := file.add(logformat.TagLeftLocks, 0, count*unsafe.Sizeof(logformat.LeftLock{}), nil, rankStacks); record != nil {
				holders.left = unsafe.Slice((*logformat.LeftLock)(record), count)
			}
		}
		if lock := s.activity.Locks[i]; lock != 0 && holders.left != nil {
			*freeLeftLock() = logformat.LeftLock{Lock: lock, Goroutine: s.id, At: t, Taken: s.activity.Taken[i], Origin: s.activity.Origin}
		}
		s.activity.Locks[i] = 0
		file.release()
	}
}

func freeLeftLock() *logformat.LeftLock {
	for i := range holders.left {
		if holders.left[i].Lock == 0 {
			return &holders.left[i]
		}
	}
	holders.nextLeft = (holders.nextLeft + 1) % len(holders.left)
	return &holders.left[holders.nextLeft]
}

// disowned is the hook for the release of a lock that the goroutine had not taken.
func disowned(g unsafe.Pointer, lock logformat.Object, waitedFor bool) {
	s, t := followed(g), now()
	file.acquire()
	holder, taken := s.takeFromHolder(lock, t)
	file.release()
	if waitedFor && hooks.Traces && !isPaused() {
		s.write(g, t, logformat.Fact{Kind: logformat.Yielded, Stack: taken % logformat.MaxStacks, Object: lock, Other: holder})
	}
}

// takeFromHolder finds who took a lock, and strikes it from that goroutine's list.
func (s *goroutine) takeFromHolder(lock logformat.Object, t uint64) (id uint64, taken uint32) {
	// The search of all goroutines may take about 1% of the time.
	const few, nanosEach = 256, 100 * 20
	for _, likely := range [...]*goroutine{s.creator, holders.latest} {
		if id, taken = likely.giveUp(lock); id != 0 {
			return id, taken
		}
	}
	for i := range holders.left {
		if left := &holders.left[i]; left.Lock == lock {
			left.Lock = 0
			return left.Goroutine, left.Taken
		}
	}
	if t < holders.searchAt {
		file.flag(logformat.HoldersUnsure)
		return 0, 0
	}
	searched := 0
	for other := table.newest; other != nil && id == 0; other = other.older {
		if id, taken = other.giveUp(lock); id != 0 {
			holders.latest = other
		}
		searched++
	}
	if searched > few {
		holders.searchAt = t + uint64(float64(searched)*nanosEach*hooks.TicksPerNano)
	}
	return id, taken
}

// giveUp returns an id of 0 unless the goroutine, which may be nil or running, held the lock.
func (s *goroutine) giveUp(lock logformat.Object) (id uint64, taken uint32) {
	if s == nil || s.activity == nil {
		return 0, 0
	}
	for i := range s.activity.Locks {
		held := (*uint64)(&s.activity.Locks[i])
		if id, taken = s.id, s.activity.Taken[i]; *held == uint64(lock) && atomic.CompareAndSwapUint64(held, uint64(lock), 0) {
			return id, taken
		}
	}
	return 0, 0
}
