package recorder

import (
	"sync/atomic"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

const (
	cacheLine  = 64
	recordSize = unsafe.Sizeof(logformat.Record{})
	maxRecord  = 1 << 30
)

// add appends a record with size bytes of payload that start with content, and
// returns the payload, or nil if there is no room. The caller holds the lock.
func (f *logFile) add(tag logformat.Tag, id uint32, size uintptr, content []byte, r rank) unsafe.Pointer {
	size = roundUp(size, logformat.Align)
	// Whole cache lines, so that two cores never write to the same one.
	space := f.take(roundUp(recordSize+size, cacheLine), r)
	if space == nil {
		switch r {
		case rankCounts, rankTimes:
			f.status.Flags |= logformat.TotalsLost
		case rankStacks:
			f.status.Flags |= logformat.StacksLost
		}
		f.saveStatus()
		return nil
	}
	payload := space[recordSize : recordSize+size]
	move(payload, content)
	record := (*logformat.Record)(unsafe.Pointer(&space[0]))
	record.Size, record.ID = uint32(size), id
	record.Check = logformat.Record{Tag: tag, Size: record.Size, ID: id}.Sum(payload)
	atomic.StoreUint32((*uint32)(&record.Tag), uint32(tag))
	changedBytes(unsafe.Pointer(record), recordSize+uintptr(len(content)))
	f.rememberForSeal(tag, unsafe.Pointer(unsafe.SliceData(payload)), size)
	rememberTotals(tag, id, unsafe.Pointer(unsafe.SliceData(payload)), size)
	f.status.Records++
	f.saveStatus()
	return unsafe.Pointer(unsafe.SliceData(payload))
}

// take returns size bytes of mapped space, or nil.
func (f *logFile) take(size uintptr, r rank) []byte {
	if size > uintptr(len(f.arena)) {
		extent := max(roundUp(size, pageSize), f.arenaSize())
		if size > maxRecord || !f.canGrow(extent, r) {
			return nil
		}
		base, err := f.extend(extent)
		if err != nil {
			f.failed(err)
			return nil
		}
		fresh := bytesAt(base, extent)
		if len(fresh[size:]) > len(f.arena) {
			f.arena = fresh[size:]
		}
		return fresh[:size]
	}
	// What is left of the arena near the limit is for the counts.
	if r > rankTimes && f.stuck || r > rankCounts && !f.fits(0, r) {
		f.status.Flags |= logformat.Limited
		return nil
	}
	space := f.arena[:size]
	f.arena = f.arena[size:]
	return space
}

// addFields appends a sealed record of text. The caller holds the lock.
func (f *logFile) addFields(tag logformat.Tag, id uint32, fields logformat.Fields, r rank) {
	f.add(tag, id, uintptr(len(fields))+1, bytesOf(string(fields)), r)
}

// allocate returns the payload of a new record. If the log has no room it
// returns private memory, so that the probes need not care.
func allocate(tag logformat.Tag, id uint32, size uintptr, content []byte, r rank) unsafe.Pointer {
	file.acquire()
	payload := file.add(tag, id, size, content, r)
	file.release()
	if payload == nil {
		payload = private(size)
		move(bytesAt(payload, size), content)
	}
	return payload
}

var lastID uint32

// newID returns an id for a record that others refer to.
func newID() uint32 { return newIDs(1) }

// newIDs returns the first of several that follow each other.
func newIDs(count uint32) uint32 {
	hideFromRace()
	last := atomic.AddUint32(&lastID, count)
	showToRace()
	return last - count + 1
}
