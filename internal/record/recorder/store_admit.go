package recorder

import (
	"runtime"

	"github.com/instrument/instrument/internal/logformat"
)

// Each lane takes room for its buffer and its counters, and GOMAXPROCS can rise at
// any time. So a log admits only the lanes that it can afford, as they come. The
// other Ps record on the shared lane, which is slower and loses nothing.

// lanesLeft is how many more lanes the log can afford. File's lock guards it.
var lanesLeft int64

// planLanes sizes the buffers, and gives the lanes a quarter of the log.
func planLanes() {
	// Large enough to make writes cheap, and small enough that every lane has many.
	procs := int64(runtime.GOMAXPROCS(0))
	largest := int64(128 << 10)
	if settings.keepSlow { // where each slow call also pins the rest of every lane's chunks at its ends
		largest = min(largest, max(settings.limit/1024/procs, 16<<10))
	}
	chunkSize = max(uintptr(min(settings.limit/16/procs, largest))/pageSize, 1) * pageSize
	each := int64(pageSize)
	if settings.mode == logformat.Trace {
		each = int64(chunkSize)
	}
	lanesLeft = settings.limit / 4 / each
	file.promised = min(procs, lanesLeft+1) * int64(chunkSize+pageSize)
}

// prepareSharedLane gives a flight recorder one buffer that it is sure to have,
// so that nothing which fills the log later can stop its events.
func prepareSharedLane() {
	l := &lanes[sharedLane]
	if l.number, l.admitted = sharedLane, true; isFlight() {
		file.promised += int64(chunkSize + pageSize)
		l.makeBuffer()
	}
}

func isFlight() bool { return settings.keepLast && settings.mode == logformat.Trace }

// admit decides, for good, whether a held lane may be used.
func (l *lane) admit() bool {
	if l.refused {
		return false
	}
	file.acquire()
	affordable := lanesLeft > 0
	lanesLeft--
	file.release()
	l.admitted = affordable && (!isFlight() || l.makeBuffer())
	l.refused = !l.admitted
	return l.admitted
}
