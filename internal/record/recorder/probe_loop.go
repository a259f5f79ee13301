package recorder

import (
	"runtime"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// The body of a range-over-func loop runs inside the iterator, but its time is that
// of the function which holds the loop. So it gets a frame of its own. A body can
// defer nothing for itself, so the frame is a scope: if the body is left without
// exitBody, as in a panic, the iterator's exit ends it.

// A Loop is a range statement that may be over a function. The rewriter declares the same struct.
type Loop struct {
	plain    word // set when its body need not call in again
	overFunc word
}

// enterBody starts an iteration of a loop in function. If it returns body, exitBody should follow.
//
//go:linkname enterBody instrument_probe.enterBody
func enterBody(loop *Loop, function, body *Site) *Site {
	if phase != started {
		return nil
	}
	if loop.overFunc == nil {
		// The compiler makes such a body a function, and names it F-range1.
		var caller [1]uintptr
		if settings.mode == logformat.Count || runtime.Callers(2, caller[:]) == 0 || index(runtime.FuncForPC(caller[0]-1).Name(), "-range") < 0 {
			loop.plain = yes()
			return nil
		}
		loop.overFunc = yes()
	}
	if *body.gate != nil {
		return nil
	}
	s := self()
	if !s.isInsideIterator(function, body) || body.enter(body) == nil {
		s.done()
		return nil
	}
	// The body of a system iterator is as much inside system code as it was.
	s.at(s.top).Flags |= scopeFrame | loopFrame | s.at(s.top-frameSize).Flags&systemFrame | uint32(function.number())<<serialShift
	return body
}

// isInsideIterator reports whether function is open, and something else would be billed for its code.
func (s *stack) isInsideIterator(function, body *Site) bool {
	inside := false
	for at := s.top; at > 0; at -= frameSize {
		frame := s.at(at)
		if id := uintptr(frame.Site); id == function.number() || id == body.id() {
			return inside
		}
		inside = inside || !isScope(frame)
	}
	return false
}

// isScope reports whether a frame is of a hand-written scope.
func isScope(frame *logformat.Frame) bool { return frame.Flags&(scopeFrame|loopFrame) == scopeFrame }

// exitBody ends the innermost iteration with this site, as soon as what is inside it has ended.
//
//go:linkname exitBody instrument_probe.exitBody
func exitBody(body *Site) {
	s := self()
	at := s.top
	for at > 0 && (uintptr(s.at(at).Site) != body.id() || s.at(at).Flags&closedFrame != 0) {
		at -= frameSize
	}
	switch {
	case at == 0:
		s.done()
	case at != s.top:
		s.at(at).Flags |= closedFrame
		s.closedScopes++
		s.detach()
	case settings.mode == logformat.Time:
		hold()
		s.returnAllocations()
		t := now()
		// What the kernel and the hooks took from the body must not be taken out of the iterator's time.
		if g := getg(); followed(g) == s {
			t = s.catchUp(g, t)
		}
		s.chargeOverhead(s.owed)
		s.owed = 0
		s.returnTime(t)
		s.pop()
		s.endClosedScopes()
		unhold()
	default:
		s.at(at).Flags &^= scopeFrame
		deferredExit()
	}
}

// returnTime is time mode's end of a body. It makes the calls between the body and
// its function shorter by the body's own time, which is then left as the function's.
func (s *stack) returnTime(t uint64) {
	body, below := s.timedAt(s.top), s.timedAt(s.top-timedSize)
	self, _, netSelf := body.Times(int64(max(t, body.Start)-body.Start), null)
	own := netSelf >> logformat.Fraction
	below.Children += body.Children
	below.NetChildren += body.NetChildren
	below.Charged += (self-own)<<logformat.Fraction + charge

	for at := s.holderOf(s.top) + timedSize; at < s.top; at += timedSize {
		s.at(at).Start += uint64(own)
		changedBytes(unsafe.Pointer(s.at(at)), timedSize)
	}
}

// holderOf returns, in time mode, the frame around the loop whose body is at that offset.
func (s *stack) holderOf(offset uintptr) uintptr {
	body, at := s.at(offset), offset-timedSize
	for at > 0 && s.at(at).Site != body.Flags>>serialShift && s.at(at).Site != body.Site {
		at -= timedSize
	}
	// A scope that the function has opened around the loop keeps the time.
	for at+timedSize < offset && isScope(s.at(at+timedSize)) {
		at += timedSize
	}
	return at
}

// billed returns, in time mode, the frame whose own code is running.
func (s *stack) billed() uintptr {
	at := s.top
	for s.at(at).Flags&loopFrame != 0 {
		at = s.holderOf(at)
	}
	if at == s.request.frame && at > timedSize {
		at -= timedSize
	}
	return at
}

// returnAllocations settles what a body and its callees have allocated, as it ends in time mode.
func (s *goroutine) returnAllocations() {
	if s.activity != nil && (s.activity.Allocs > 0 || s.at(s.top).Flags&logformat.Allocating != 0) {
		s.detach()
		l := holdLane()
		l.settleAllocations(s, true)
		l.letGo(s)
	}
}
