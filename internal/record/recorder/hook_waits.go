package recorder

import (
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// These record what the hooks report. In trace mode that is events; hook_usage.go has time mode.

// The most words that each kind of event takes.
const (
	allocatedWords = 2 + 4
	waitWords      = 3 + logformat.LongWait
	pauseWords     = 2 + 5
	becauseWords   = 4 + 2*uint32(len(logformat.Activity{}.Objects))
	// hookWords allows for a Switch, an Overhead, and what one hook writes.
	hookWords = eventWords + allocatedWords + max(becauseWords+waitWords, factWords)
)

// A wait is a time in which a goroutine did not run, in ticks. It was
// blocked first, and then ready.
type wait struct {
	state                      logformat.State
	blocked, stopped, runnable uint64
	waker                      uint64
	stack                      uint32
}

// takeWait ends the goroutine's wait at t. The clocks of two cores may differ a little.
func (s *goroutine) takeWait(tracked *logformat.Tracked, t uint64) wait {
	activity := s.activity
	ready := t
	if activity.Ready != 0 {
		ready = min(activity.Ready, t)
	}
	w := wait{state: activity.State, blocked: ready - min(activity.Since, ready), stopped: min(tracked.Stopped, t-ready)}
	w.runnable, w.waker, w.stack = t-ready-w.stopped, tracked.Waker, activity.Stack%logformat.MaxStacks
	s.waitBegan, activity.Since, s.resumedAt = activity.Since, 0, t
	return w
}

// resumed is the hook for a goroutine that runs again, or for the first time.
func resumed(g unsafe.Pointer, t uint64) {
	tracked := trackedOf(g)
	s := (*goroutine)(tracked.Recorder)
	switch {
	case settings.mode == logformat.Time:
		w := s.takeWait(tracked, watchClock(t))
		s.detach()
		s.chargeWait(g, &w)
	case !isPaused() || !s.sitsOut(t):
		s.writeWait(g, tracked, t)
	}
	if activity := s.activity; activity.Cause != 0 {
		if activity.Cause&logformat.OperationMask != 0 {
			activity.Woken |= 1 << (activity.Stack % 64)
		}
		activity.Cause = 0
	}
	tracked.Unborn, tracked.LeftAt, tracked.WakerStack, tracked.WokenOn = false, 0, 0, 0
	if resumeClock(threadStateOf(g), t); hasSamples(g) {
		s.logSamples(g)
	}
}

func (s *goroutine) writeWait(g unsafe.Pointer, tracked *logformat.Tracked, t uint64) {
	l, held, t := s.laneForHook(g, t)
	w := s.takeWait(tracked, t)
	if tracked.Unborn {
		l.putWait(s, logformat.Start, t, &w)
	} else {
		l.putBecause(s.activity, tracked, t)
		l.putWait(s, logformat.Wait, t, &w)
	}
	if s.muted {
		s.messageStart += w.blocked + w.stopped + w.runnable // which is no overhead
	}
	s.endHook(l, held, t)
}

// ending is the hook for a goroutine that is about to end.
func ending(g unsafe.Pointer, t uint64) {
	s := (*goroutine)(trackedOf(g).Recorder)
	t = s.catchUp(g, t)
	s.leaveLocks(t)
	threadStateOf(g).LeftAt = t
	if settings.mode == logformat.Time || s.previous == nil && isPaused() {
		return
	}
	l, held, t := s.laneForHook(g, t)
	const head = uint32(logformat.End)<<logformat.LengthBits | 1
	delta := l.advance(t)
	*(*[2]uint32)(l.next()) = [...]uint32{head, delta}
	l.commitSummed(2, head+delta)
	if l.detach(); held {
		l.letGo(nil)
	}
}

// laneForHook returns a lane that is ready for the events of one hook, and their time.
// It holds the lane only if there is rare work to do.
func (s *goroutine) laneForHook(g unsafe.Pointer, t uint64) (l *lane, held bool, _ uint64) {
	if l = ownLane(g); l == nil || !l.hasRoom(hookWords) || isDriftDue(t) || stopsWritten != hooks.StopCount {
		t, l, held = watchClock(t), holdLane(), true
		l.makeRoom(hookWords)
	}
	t = l.startStretch(s, t)
	l.putUnwatched(s, t)
	return l, held, t
}

// endHook follows the events of a hook, which were at t, and opens the fast paths to the goroutine.
func (s *goroutine) endHook(l *lane, held bool, t uint64) {
	if !s.muted && s.activity.Allocs != 0 {
		l.putAllocations(s)
	}
	switch {
	case held:
		s.putPauses(l, t)
		if end := max(now(), t); s.top > 0 && !s.muted && end-t > noticeable {
			l.makeRoom(eventWords)
			l.putOverhead(l.startStretch(s, end), s.spentSince(t, end))
		}
		l.letGo(s)
	case s.isPlain():
		s.attach(l)
	default:
		l.current = nil
		s.detach()
	}
}

// putBecause says where the wait that follows was, and what it was for.
func (l *lane) putBecause(activity *logformat.Activity, tracked *logformat.Tracked, t uint64) {
	words, n, delta := (*[becauseWords]uint32)(l.next()), uint32(4), l.advance(t)
	stacks, cause, first := activity.Stack%logformat.MaxStacks|tracked.WakerStack<<16, activity.Cause, tracked.WokenOn
	words[1], words[2], words[3] = delta, stacks, uint32(cause)
	sum := delta + stacks + uint32(cause)
	if operation := cause & logformat.OperationMask; operation != 0 && activity.Objects[1] == 0 {
		only := activity.Objects[0]
		words[n], words[n+1] = uint32(only), uint32(only>>32)
		n, sum = n+2, sum+uint32(only)+uint32(only>>32)
	} else if operation != 0 {
		// A closed channel wakes senders too.
		for _, object := range &activity.Objects {
			if object != 0 && cause&logformat.ByClose != 0 && object&^logformat.Sending == first {
				first = object
			}
		}
		if first != 0 {
			words[n], words[n+1] = uint32(first), uint32(first>>32)
			n, sum = n+2, sum+uint32(first)+uint32(first>>32)
		}
		for _, object := range &activity.Objects {
			if object != 0 && object != first && n < becauseWords {
				words[n], words[n+1] = uint32(object), uint32(object>>32)
				n, sum = n+2, sum+uint32(object)+uint32(object>>32)
			}
		}
	} else if cause == 0 {
		n--
	}
	head := uint32(logformat.Because)<<logformat.LengthBits | (n - 1)
	words[0] = head
	l.commitSummed(n, head+sum)
}

func (l *lane) putWait(s *goroutine, kind logformat.Kind, t uint64, w *wait) {
	const reach = 1 << (31 - logformat.StateBits)
	var offset int64
	if w.waker != 0 {
		offset = int64(w.waker - s.id)
	}
	words, n := (*[waitWords]uint32)(l.next()), uint32(2)
	delta := l.advance(t)
	sum := delta
	if kind == logformat.Start {
		words[2], n, sum = s.creatorSite, 3, sum+s.creatorSite
	}
	if w.stopped == 0 && (w.blocked|w.runnable)>>32 == 0 && -reach <= offset && offset < reach {
		first, blocked, runnable := uint32(offset)<<logformat.StateBits|uint32(w.state), uint32(w.blocked), uint32(w.runnable)
		words[n], words[n+1], words[n+2] = first, blocked, runnable
		if n, sum = n+2, sum+first+blocked+runnable; runnable != 0 {
			n++
		}
	} else {
		words[n], n, sum = uint32(w.state), n+1, sum+uint32(w.state)
		for _, value := range [...]uint64{w.waker, w.blocked, w.stopped, w.runnable} {
			words[n], words[n+1] = uint32(value), uint32(value>>32)
			n, sum = n+2, sum+uint32(value)+uint32(value>>32)
		}
	}
	head := uint32(kind)<<logformat.LengthBits | (n - 1)
	words[0], words[1] = head, delta
	l.commitSummed(n, head+sum)
}

// putAllocations writes what the goroutine has allocated since its last event.
// What it allocates outside all calls is nobody's.
func (l *lane) putAllocations(s *goroutine) {
	if s.activity == nil || s.activity.Allocs == 0 {
		return
	}
	allocs, bytes := s.activity.Allocs, s.activity.Bytes
	s.activity.Allocs, s.activity.Bytes = 0, 0
	switch {
	case s.top == 0:
	case allocs < 1<<(32-logformat.ByteBits) && bytes < 1<<logformat.ByteBits:
		const head = uint32(logformat.Allocated)<<logformat.LengthBits | 2
		packed := uint32(allocs<<logformat.ByteBits | bytes)
		*(*[3]uint32)(l.next()) = [...]uint32{head, 0, packed}
		l.commitSummed(3, head+packed)
	default:
		l.putLong(logformat.Allocated, 0, uint32(allocs), uint32(allocs>>32), uint32(bytes), uint32(bytes>>32))
	}
}

// stopsWritten counts the stops of the world that have been claimed for writing. File's lock guards it.
var stopsWritten uint64

// putPauses writes, on a held lane, the stops of the world that are not yet in the log.
// The world cannot stop meanwhile.
func (s *goroutine) putPauses(l *lane, t uint64) {
	if stopsWritten == hooks.StopCount {
		return
	}
	const kept = uint64(len(hooks.Stops))
	file.acquire()
	first := max(stopsWritten, max(hooks.StopCount, kept)-kept)
	stopsWritten = hooks.StopCount
	file.release()
	for i := first; i < hooks.StopCount; i++ {
		stop := hooks.Stops[i%kept]
		l.makeRoom(eventWords + pauseWords)
		t = l.startStretch(s, t)
		ago, ticks := t-min(stop.To, t), stop.To-stop.From
		l.putLong(logformat.Pause, l.advance(t), uint32(stop.Reason), uint32(ago), uint32(ago>>32), uint32(ticks), uint32(ticks>>32))
	}
}
