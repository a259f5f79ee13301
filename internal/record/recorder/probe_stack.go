package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// A stack is a goroutine's open calls, in a TagFrames record.
type stack struct {
	frames   unsafe.Pointer
	top, end uintptr // offsets of the innermost frame, and of the last that fits
	long     uintptr // of the innermost longFrame

	outermosts *outermosts // in time mode

	watch *watch // of the innermost watched call

	request request

	scopeCount   uint32
	closedScopes int
	unwound      []logformat.Frame
	unwoundTo    uint32 // the depth that the panic has reached
}

// The recorder's own bits in Frame.Flags.
const (
	systemFrame = logformat.Outermost << (1 + iota)
	scopeFrame
	closedFrame // a scope whose Exit came while calls above it were open
	longFrame   // see logformat.LongCall
	loopFrame   // the body of a loop, and a scopeFrame too; see probe_loop.go
)

const (
	plainSize = unsafe.Sizeof(logformat.Frame{})
	timedSize = unsafe.Sizeof(logformat.TimedFrame{})
)

// frameSize depends on the mode.
var frameSize = plainSize

//go:nosplit
func (s *stack) at(offset uintptr) *logformat.Frame {
	return (*logformat.Frame)(unsafe.Add(s.frames, offset))
}

func (s *stack) depth() uint32 { return uint32(s.top / frameSize) }

// grow moves the stack to a larger record.
func (s *goroutine) grow() {
	size := roundUp(recordSize+2*(s.end+2*frameSize), cacheLine) - recordSize
	var content []byte
	if s.frames != nil {
		content = bytesAt(s.frames, s.top+frameSize)
	}
	id := newID()
	s.frames = allocate(logformat.TagFrames, id, size, content, rankStacks)
	s.end, s.shared.Frames = (size/frameSize-1)*frameSize, id
	changed(s.shared)
	if settings.mode == logformat.Time && s.outermosts == nil {
		s.outermosts = new(outermosts)
	}
}

// push needs room for the frame.
func (s *stack) push(id, flags uint32, t uint64) {
	if settings.mode == logformat.Time {
		s.pushTimed(id, flags, t)
	} else {
		s.top += plainSize
		*s.at(s.top) = logformat.Frame{Start: t, Site: id, Flags: flags}
	}
	changedBytes(unsafe.Pointer(s.at(s.top)), frameSize)
}

func (s *stack) pop() {
	frame := s.at(s.top)
	if frame.Flags&logformat.Outermost != 0 {
		*s.outermosts.of(frame.Site) = uint32(s.timedAt(s.top).Below)
	}
	if frame.Flags&closedFrame != 0 {
		s.closedScopes--
	}
	if s.top == s.request.frame {
		s.request.frame = 0
	}
	frame.Site = 0
	s.top -= frameSize
	changedBytes(unsafe.Pointer(s.at(s.top)), 2*frameSize)
}

// rememberPanic keeps the top frame, which a panic is about to unwind: if that
// ends the process, the log should show where it began.
func (s *goroutine) rememberPanic(t uint64) {
	kept := uintptr(s.shared.UnwoundSize)
	if kept > 0 && s.depth() != s.unwoundTo {
		return // a deferred call has panicked in its turn
	}
	if kept == uintptr(len(s.unwound)) {
		id, size := newID(), 2*kept+7
		content := bytesAt(unsafe.Pointer(unsafe.SliceData(s.unwound)), kept*plainSize)
		s.unwound = unsafe.Slice((*logformat.Frame)(allocate(logformat.TagFrames, id, size*plainSize, content, rankStacks)), size)
		s.shared.Unwound = id
	}
	s.unwound[kept] = *s.at(s.top)
	changed(&s.unwound[kept])
	s.unwoundTo = s.depth() - 1
	s.shared.UnwoundSize, s.shared.UnwoundAt = uint64(kept+1), t
	changed(s.shared)
}

func (s *goroutine) forgetPanic() {
	if s.shared.UnwoundSize != 0 {
		s.shared.UnwoundSize = 0
		changed(s.shared)
	}
}
