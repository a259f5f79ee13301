package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The hooks sample allocations. Some samples are watched until a collection finds them dead,
// and after each collection those that are left make a census of the live heap.

const (
	// The mean bytes between two samples start small, so that a short program has
	// enough, and double after each samplesPerDoubling.
	firstInterval      = 16 << 10
	doublings          = 3
	samplesPerDoubling = 4096

	// maxWatched bounds what the watched samples add to a pause of the collector.
	maxWatched = 4096
)

// heap is guarded by its lock, which comes before file's.
var heap struct {
	lock
	random  uint64
	sampled int

	watched [maxWatched]watchedObject
	count   int
	unit    uint64 // the least bytes that a watched sample stands for

	census    logformat.Census // of the latest collection
	residents [maxWatched]logformat.Residents
	positions [2 * maxWatched]uint16 // an open hash table, by stack: 1 plus the index in residents
	censuses  [16]censusSlot
}

type watchedObject struct {
	address     uintptr
	size, bytes uint64 // its own, and those that it stands for
	stack       uint32
	// A collection takes all that is allocated during it for alive. Such a sample counts from the next.
	isFresh, counts bool
}

// allocated is the hook for an object at which the thread's bytes until the next sample ran out.
func allocated(g unsafe.Pointer, object, size uintptr, stack uint32, marking bool) {
	s, thread := followed(g), threadStateOf(g)
	heap.acquire()
	interval := uint64(firstInterval) << min(heap.sampled/samplesPerDoubling, doublings)
	bytes := uint64(0)
	if !thread.Allocates { // a new thread has had no interval yet
		thread.Allocates, thread.UntilSample = true, thread.UntilSample+int64(randomBelow(interval))
	}
	if uint64(size) >= 2*firstInterval<<doublings { // so large that it would be sampled anyway, and so is exact
		bytes, thread.UntilSample = uint64(size), thread.UntilSample+int64(size)
	}
	for ; thread.UntilSample < 0; bytes += interval {
		thread.UntilSample += int64(randomBelow(2 * interval))
	}
	if heap.sampled = min(heap.sampled+1, doublings*samplesPerDoubling); bytes > 0 && !s.muted {
		watchObject(watchedObject{address: object, size: uint64(size), bytes: bytes, stack: stack, isFresh: marking})
	}
	heap.release()

	switch {
	case bytes == 0 || s.muted || isPaused():
	case settings.mode == logformat.Time:
		sums := sumsOf(stack)
		addTo(&sums.Bytes, bytes)
		addTo(&sums.Objects, (bytes+uint64(size)/2)/max(uint64(size), 1))
	default:
		s.write(g, now(), logformat.Fact{Kind: logformat.Made, Stack: stack, Object: logformat.Object(size), Value: bytes})
	}
}

func randomBelow(limit uint64) uint64 {
	heap.random += logformat.CountStep
	x := (heap.random ^ heap.random>>32) * logformat.CountStep
	x = (x ^ x>>29) * logformat.CountStep
	return (x ^ x>>32) % limit
}

// survivesThinning drops a sample that stands for less than the unit by chance, or else
// lets it stand for the unit. So the expected sum stays the same.
func (o *watchedObject) survivesThinning() bool {
	if o.bytes < heap.unit && randomBelow(heap.unit) >= o.bytes {
		return false
	}
	o.bytes = max(o.bytes, heap.unit)
	return true
}

func watchObject(o watchedObject) {
	for heap.count == maxWatched {
		heap.unit, heap.count = max(heap.unit, firstInterval)*3/2, 0
		for i := range heap.watched {
			if heap.watched[i].survivesThinning() {
				heap.watched[heap.count] = heap.watched[i]
				heap.count++
			}
		}
	}
	if o.survivesThinning() {
		heap.watched[heap.count] = o
		heap.count++
	}
}

// marked is the hook for the end of marking. The world is stopped, so nobody holds the lock.
func marked(whole logformat.Heap) {
	alive := 0
	for _, o := range heap.watched[:heap.count] {
		if hooks.IsMarked(o.address) {
			o.counts, o.isFresh = !o.isFresh, false
			heap.watched[alive] = o
			alive++
		}
	}
	heap.count = alive
	heap.census = logformat.Census{At: now(), Heap: whole, Unit: max(heap.unit, firstInterval<<(heap.sampled/samplesPerDoubling))}
	if hooks.CensusIsDue = true; heap.count < maxWatched/8 { // the heap has shrunk
		heap.unit /= 2
	}
}

// takeCensus is the hook that follows marked. Adding to the log may allocate, which is fatal while marking ends.
func takeCensus() {
	heap.acquire()
	if hooks.CensusIsDue {
		saveCensus(heap.census, sumResidents())
		hooks.CensusIsDue = false
	}
	heap.release()
}

// sumResidents adds up the living samples by stack.
func sumResidents() []logformat.Residents {
	positions, n := heap.positions[:2*heap.count+1-heap.count/maxWatched], 0
	for i := range positions {
		positions[i] = 0
	}
	for _, o := range heap.watched[:heap.count] {
		if !o.counts {
			continue
		}
		at := int(o.stack * 40503 % uint32(len(positions)))
		for positions[at] != 0 && heap.residents[positions[at]-1].Stack != o.stack {
			at = (at + 1) % len(positions)
		}
		if positions[at] == 0 {
			heap.residents[n] = logformat.Residents{Stack: o.stack}
			n++
			positions[at] = uint16(n)
		}
		r := &heap.residents[positions[at]-1]
		r.Objects, r.Bytes = r.Objects+float32(o.bytes)/float32(max(o.size, 1)), r.Bytes+float32(o.bytes)
	}
	return heap.residents[:n]
}
