package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The index lets a reader find the calls that are open at any moment without
// reading what came before. All of it is inside the chunks that it describes, and
// all of it is written by the slow path: a long call's frame has a flag, which
// sends its exit there.

// beganWords is the size of a logformat.Began.
const beganWords = 4

// indexStretch must come with every Switch to s, whose time is t.
func (l *lane) indexStretch(s *goroutine, t uint64) {
	for s.long < s.top && int64(t-s.at(s.long+plainSize).Start) >= logformat.LongCall {
		s.long += plainSize
		s.at(s.long).Flags |= longFrame
	}
	if s.long > 0 {
		l.summary.Goroutines |= 1 << logformat.GoroutineBit(s.id)
	}
}

// indexExit must come just before the exit of s's innermost call, whose time is t.
func (l *lane) indexExit(s *goroutine, t uint64) {
	if frame := s.at(s.top); frame.Flags&longFrame != 0 {
		s.long = min(s.long, s.top-plainSize) // a watched call need not be long
		s.watchExit(t)
		l.summary.Cover(l.chunk, frame.Start)
		l.putLong(logformat.Began, l.advance(t), uint32(frame.Start), uint32(frame.Start>>32))
	}
}

// summarized completes the lane's full chunk, and returns it as a record.
func (l *lane) summarized() []byte {
	l.summary.Store(l.chunk)
	l.summary = logformat.Summary{}
	return bytesAt(unsafe.Add(unsafe.Pointer(l.chunk), -int(recordSize)), chunkSize)
}

// indexAbandoned notes that the calls on the stack will be dropped without exits.
func (s *stack) indexAbandoned() {
	if s.long = 0; s.top > 0 && settings.mode == logformat.Trace && file.status.Flags&logformat.Abandoned == 0 {
		note(logformat.Abandoned)
	}
}
