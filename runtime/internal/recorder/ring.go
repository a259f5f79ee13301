package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/runtime/logformat"
)

// A ring remembers where a flight recording's chunks are, oldest first.
type ring struct{ oldest, newest *slot }

type slot struct {
	offset int64
	next   *slot
}

func (r *ring) push(s *slot) {
	if s.next = nil; r.oldest == nil {
		r.oldest = s
	} else {
		r.newest.next = s
	}
	r.newest = s
}

func (r *ring) pop() *slot {
	s := r.oldest
	if s != nil {
		r.oldest = s.next
	}
	return s
}

// store writes a full chunk to the file, and reports whether its buffer may be
// used again. If not, events have stopped for good.
func (f *logFile) store(chunk []byte) bool {
	const stampEvery = 5e6 // nanoseconds; reading the CPU time is a system call
	f.acquire()
	stored := f.status.Stopped == 0 && (f.appendChunk(chunk) || settings.keepLast && f.overwriteOldest(chunk))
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

func (f *logFile) appendChunk(chunk []byte) bool {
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
		f.ring.push(&slot{offset: offset})
	}
	return true
}

func (f *logFile) overwriteOldest(chunk []byte) bool {
	if f.gone {
		return false
	}
	f.noteWrap()
	oldest := f.ring.pop()
	if oldest == nil {
		return true // the buffers themselves are all the ring there is
	}
	f.ring.push(oldest)
	err := f.writeAt(chunk, oldest.offset)
	if err != nil {
		f.failed(err)
	}
	return err == nil
}

func (f *logFile) noteWrap() {
	if f.status.Flags&logformat.Wrapped == 0 {
		f.status.Flags |= logformat.Wrapped
		f.saveStatus()
	}
}

// lendOldest takes the oldest chunk out of the ring, to be the buffer of a lane
// that first records when the file is full. It returns nil if there is none.
func (f *logFile) lendOldest(head []byte) unsafe.Pointer {
	if f.ring.oldest == nil || f.gone {
		return nil
	}
	offset := f.ring.pop().offset
	buffer, err := f.mapRegion(offset, int64(chunkSize))
	if err != nil {
		return nil
	}
	f.noteWrap()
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
