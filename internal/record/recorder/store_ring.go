package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A ring remembers where a flight recording's chunks are, oldest first.
type ring struct {
	oldest, newest *slot
	length         int
}

type slot struct {
	offset   int64
	from, to uint64 // from the lane's last event before the chunk to the last in it
	next     *slot
}

func (r *ring) push(s *slot) {
	if s.next = nil; r.oldest == nil {
		r.oldest = s
	} else {
		r.newest.next = s
	}
	r.newest = s
	r.length++
}

func (r *ring) pop() *slot {
	s := r.oldest
	if s != nil {
		r.oldest = s.next
		r.length--
	}
	return s
}

// prepend moves all of older to the old end of r.
func (r *ring) prepend(older *ring) {
	if older.length == 0 {
		return
	}
	if older.newest.next = r.oldest; r.oldest == nil {
		r.newest = older.newest
	}
	r.oldest, r.length = older.oldest, r.length+older.length
	*older = ring{}
}

// store writes a full chunk, whose events lie between from and to, and reports whether
// its buffer may be used again. If not, events have stopped for good.
func (f *logFile) store(chunk []byte, from, to uint64) bool {
	const stampEvery = 5e6 // nanoseconds; reading the CPU time is a system call
	f.acquire()
	keeper.stores++
	stored := f.status.Stopped == 0 && (f.appendChunk(chunk, from, to) || settings.keepLast && f.overwriteOldest(chunk, from, to))
	if !stored {
		f.stopEvents()
	}
	if nanotime()-f.status.Last.Nanos > stampEvery {
		f.stamp()
	} else {
		f.saveStatus()
	}
	f.release()
	return stored
}

func (f *logFile) appendChunk(chunk []byte, from, to uint64) bool {
	if !f.canGrow(uintptr(len(chunk)), rankEvents) {
		return false
	}
	offset := int64(f.status.Size)
	if err := f.writeAt(chunk, offset); err != nil {
		f.failed(err)
		return false
	}
	f.status.Size += uint64(len(chunk))
	if settings.keepLast {
		f.ring.push(&slot{offset: offset, from: from, to: to})
		f.countSlots(+1)
	}
	return true
}

func (f *logFile) overwriteOldest(chunk []byte, from, to uint64) bool {
	if f.gone {
		return false
	}
	f.flag(logformat.Wrapped)
	oldest := f.takeOldest()
	if oldest == nil {
		keeper.lostUntil = max(keeper.lostUntil, to)
		return true // the buffers themselves are all the ring there is
	}
	oldest.from, oldest.to = from, to
	f.ring.push(oldest)
	err := f.writeAt(chunk, oldest.offset)
	if err != nil {
		f.failed(err)
	}
	return err == nil
}

func (f *logFile) takeOldest() *slot {
	if keeper.record != nil {
		return keeper.takeOldest()
	}
	return f.ring.pop()
}

func (f *logFile) countSlots(change int) {
	if f.slots += change; keeper.record != nil {
		keeper.save()
	}
}

// lendOldest takes the oldest chunk out of the ring, to be the buffer of a lane
// that first records when the file is full. It returns nil if there is none.
func (f *logFile) lendOldest(head []byte) unsafe.Pointer {
	if f.slots == 0 || f.gone {
		return nil
	}
	f.flag(logformat.Wrapped)
	oldest := f.takeOldest()
	buffer, err := f.mapRegion(oldest.offset, int64(chunkSize))
	if err != nil {
		f.ring.push(oldest)
		return nil
	}
	f.countSlots(-1)
	move(bytesAt(buffer, chunkSize), head)
	changedBytes(buffer, uintptr(len(head)))
	return buffer
}

// stopEvents marks the time from which the events in the log are incomplete.
func (f *logFile) stopEvents() {
	if f.status.Stopped == 0 {
		f.status.Stopped = now()
		f.saveStatus()
	}
}
