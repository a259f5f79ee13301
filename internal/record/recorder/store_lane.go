package recorder

import (
	"sync/atomic"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// Each P has a lane. The last is shared, and has no fast path: it serves the Ps
// that the log has no room for, and everything where hasFastPaths is false.
const sharedLane = 1024

var lanes [sharedLane + 1]lane

// A lane is where the goroutines on one P record.
type lane struct {
	recording // comes first, as does its field last: see logformat.Hooks.Closed

	// Whom the fast paths serve, and where they count. Both are nil while the lane is held.
	current  *goroutine
	counting *counters

	lock
	number     uint32
	counters   *counters
	writer     *goroutine // whose stretch the chunk ends with
	chunkCount uint64
	summary    logformat.Summary // of the chunk
	discarding bool              // the chunk is private memory
	admitted   bool              // the log has room for it
	refused    bool              // its P uses the shared lane

	usages []*logformat.Usage // by site, in time mode

	trialDue  bool
	lastTrial uint64
	bench     *bench

	_ [cacheLine]byte // against false sharing
}

// recording is the part of a lane that the fast paths use.
type recording struct {
	last      uint64 // the latest time stamp
	chunk     *logformat.Chunk
	capacity  uint32         // of the chunk, in words
	counts    unsafe.Pointer // counters.base
	fastSites uintptr        // ids below this have a counter and fit one word
	tallies   []*tally       // by site, in time mode
}

// counters is a TagCounts record.
type counters struct {
	base unsafe.Pointer
	size uintptr
	next *counters // under a budget, of any lane
}

//go:nosplit
func counterAt(base unsafe.Pointer, id uintptr) *uint64 { return (*uint64)(unsafe.Add(base, id*8)) }

// holdLane takes this P's lane from the fast paths. The goroutine may then block,
// or move to another P, until it calls letGo.
func holdLane() *lane {
	for {
		number := procPin()
		if !hasFastPaths() || number > sharedLane || lanes[number].refused {
			number = sharedLane
		}
		l := &lanes[number]
		if l.try() {
			l.detach()
			l.counting, l.number = nil, uint32(number)
			procUnpin()
			if l.admitted || l.admit() {
				return l
			}
			l.release()
			continue
		}
		procUnpin()
		giveWay() // without hooks, the holder has lost this P and needs one to finish
	}
}

// detach closes the fast paths to whichever goroutine records in the lane.
//
//go:nosplit
func (l *lane) detach() {
	if s := l.current; s != nil && s.isOn(l) {
		s.detach()
	}
	l.current = nil
}

// letGo opens the lane to the fast paths again; for events, only to s.
func (l *lane) letGo(s *goroutine) {
	if l.number != sharedLane {
		if s != nil && s.isPlain() {
			s.attach(l)
		}
		if settings.mode == logformat.Count || settings.budget > 0 {
			publish(&l.counting, l.counters)
		}
	}
	l.release()
}

// makeCounter makes sure that the lane can count the site. Old counters stay in
// the log and the reader adds them up, so a kill cannot catch them half copied.
func (l *lane) makeCounter(id uint32) {
	if l.counters != nil && uintptr(id) < l.counters.size {
		return
	}
	size := roundUp(uintptr(id)*3/2+16, 8)
	l.counts = allocate(logformat.TagCounts, l.number, size*8, nil, rankCounts)
	l.counters = &counters{base: l.counts, size: size}
	meterCounters(l.counters)
	l.fastSites = min(size, logformat.ShortSites)
	if settings.mode == logformat.Time {
		l.tallies, l.fastSites = grown(l.tallies, int(size)), size
	}
}

func (l *lane) count(id uint32) {
	counter := counterAt(l.counts, uintptr(id))
	*counter += logformat.CountStep
	changed(counter)
}

// setLatest keeps the last time stamp in the log, in modes that have no events.
func (l *lane) setLatest(t uint64) {
	*counterAt(l.counts, 0) = t
	changed(counterAt(l.counts, 0))
}

// chunkSize is the size of a TagEvents record. It is set at start-up.
var chunkSize uintptr

const chunkHeadSize = unsafe.Sizeof(logformat.Chunk{})

//go:nosplit
func wordAt(c *logformat.Chunk, i uint32) *uint32 {
	return (*uint32)(unsafe.Add(unsafe.Pointer(c), chunkHeadSize+uintptr(i)*4))
}

func (l *lane) hasRoom(words uint32) bool {
	return l.chunkCount > 0 && uint32(l.chunk.Commit)+words <= l.capacity
}

// makeRoom starts a new chunk unless this one has room for that many words.
func (l *lane) makeRoom(words uint32) {
	switch {
	case l.chunkCount == 0:
		if l.chunk == nil && !l.makeBuffer() {
			file.acquire()
			file.stopEvents()
			file.release()
			l.discard()
		}
	case l.hasRoom(words):
		return
	case !l.discarding && !file.store(l.summarized(), l.chunk.Start, l.last):
		l.discard()
	}
	hideFromRace()
	atomic.StoreUint64(&l.chunk.Commit, logformat.Resetting)
	l.chunk.Start, l.chunk.Serial = l.last, l.chunkCount
	atomic.StoreUint64(&l.chunk.Commit, uint64(l.chunk.Seed())<<32)
	showToRace()
	changed(l.chunk)
	l.writer, l.trialDue = nil, l.chunkCount > 0
	l.chunkCount++
}

// makeBuffer reports whether the log had room.
func (l *lane) makeBuffer() bool {
	head := struct {
		record logformat.Record
		chunk  logformat.Chunk
	}{
		logformat.Record{Tag: logformat.TagEvents, Size: uint32(chunkSize - recordSize), ID: l.number},
		logformat.Chunk{Commit: logformat.Resetting},
	}
	head.record.Check = head.record.Sum(nil)
	l.capacity = uint32(chunkSize-recordSize-chunkHeadSize) / 4

	file.acquire()
	file.promised = max(file.promised-int64(chunkSize+pageSize), 0)
	content := bytesAt(unsafe.Pointer(&head), unsafe.Sizeof(head))
	buffer := file.add(logformat.TagBuffer, l.number, chunkSize, content, rankSamples)
	if buffer == nil {
		buffer = file.lendOldest(content)
	}
	file.release()
	if buffer != nil {
		l.chunk = (*logformat.Chunk)(unsafe.Add(buffer, recordSize))
	}
	return buffer != nil
}

// discard leaves the lane's last chunk in the log and sends further events
// nowhere. The fast paths go on, since they also keep the counts and the stacks.
func (l *lane) discard() {
	l.chunk, l.discarding = (*logformat.Chunk)(private(chunkSize)), true
}
