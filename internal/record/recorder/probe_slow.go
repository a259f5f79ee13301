package recorder

import (
	"runtime"

	"github.com/instrument/instrument/internal/logformat"
)

// The slow path does everything that the fast paths do, and whatever they cannot:
// new sites and goroutines, a change of P, full buffers, panics and scopes. Each
// such detour times itself, so that reports can take that time out again.

// noticeable is the least overhead, in ticks, that is worth an event.
var noticeable uint64

// enterSlowly and exitSlowly are given the time at which the probe began.
func enterSlowly(site *Site, flags uint32, began uint64) word {
	if abandonTrial() {
		return nil
	}
	if phase != started || path == pathSlow {
		wasStarted := phase == started
		if !isRecording() {
			return nil
		}
		if !wasStarted {
			began = detourStart() // on the clock that start-up chose
		}
	}
	if off != nil {
		site.gate = &off
		return nil
	}
	if settings.mode == logformat.Count && !build.System {
		if site.isOpen() {
			countSlowly(site.register())
			if site.counter == nil {
				site.countAs(site.state)
			}
		}
		return nil
	}
	hold()
	s := self()
	if !s.muted { // else a message's own detour is under way
		began = s.startDetour(began)
	}
	admitted := !s.muted && (flags&systemFrame == 0 || s.admitsSystem()) && site.isOpen()
	if admitted && site.counter != nil {
		countNested(uint32(idOf(site.counter)))
		admitted = false
	} else if admitted {
		s.begin(site, flags, began)
	}
	s.done()
	unhold()
	if !admitted {
		return nil
	}
	return yes()
}

// The deferred function is skip frames above exitSlowly's caller.
func exitSlowly(began uint64, skip int) {
	if abandonTrial() {
		return
	}
	kind := logformat.Return
	if settings.mode != logformat.Count {
		kind = Unwinding(2 + skip)
	}
	hold()
	s := self()
	began = s.startDetour(began)
	for s.top > 0 && s.at(s.top).Flags&scopeFrame != 0 {
		s.leave(logformat.Cut, began)
		began = detourStart()
	}
	if s.top > 0 {
		s.leave(kind, began)
	}
	s.endClosedScopes()
	s.done()
	unhold()
}

// detourStart is when a detour began. Count mode has no use for it.
func detourStart() uint64 {
	if settings.mode == logformat.Count {
		return 0
	}
	return now()
}

// Unwinding says what is running a deferred function: Panic, Goexit, or else
// Return. It looks skip frames above its caller, at that function's caller.
func Unwinding(skip int) logformat.Kind {
	if layoutKnown && !isPanicking(getg()) {
		return logformat.Return
	}
	var caller [1]uintptr
	if runtime.Callers(skip+2, caller[:]) == 1 {
		switch runtime.FuncForPC(caller[0] - 1).Name() {
		case "runtime.gopanic":
			return logformat.Panic
		case "runtime.Goexit":
			return logformat.Goexit
		}
	}
	return logformat.Return
}

func countNested(id uint32) {
	counted := false
	if hasFastPaths() {
		counted = lanes[min(procPin(), sharedLane)].counting.tryCount(uintptr(id))
		procUnpin()
	}
	if !counted {
		countSlowly(id)
	}
}

func countSlowly(id uint32) {
	l := holdLane()
	l.makeCounter(id)
	l.count(id)
	l.setLatest(watchClock(now()))
	reviewBudget()
	l.letGo(nil)
}

// begin opens a call.
func (s *goroutine) begin(site *Site, flags uint32, began uint64) {
	id := site.register()
	s.describe()
	if s.top == s.end {
		s.grow()
	}
	if settings.mode == logformat.Count {
		countNested(id)
		s.push(id, flags, 0)
		return
	}
	if layoutKnown && !isPanicking(getg()) {
		s.forgetPanic()
	}
	l, t := s.prepare(id, 0, began)
	l.count(id)
	s.push(id, flags, t)
	if settings.mode == logformat.Trace {
		l.putCall(logformat.Enter, id, t)
		s.watchEntry(id, t)
	}
	s.conclude(l, t)
}

// leave closes the innermost call.
func (s *goroutine) leave(kind logformat.Kind, began uint64) {
	if settings.mode == logformat.Count {
		s.pop()
		return
	}
	id := s.at(s.top).Site
	if kind == logformat.Panic {
		s.rememberPanic(began)
	} else if kind != logformat.Cut && s.depth() <= s.unwoundTo {
		s.forgetPanic()
	}
	if settings.mode == logformat.Trace {
		l, t := s.prepare(id, 0, began)
		l.indexExit(s, t)
		if s.top == s.request.frame {
			l.count(id)
			l.putLong(kind, l.advance(t), id)
		} else {
			l.putCall(kind, id, t)
		}
		s.pop()
		s.conclude(l, t)
		return
	}
	// With no events to keep in order, the call ends when its probe began. The fast
	// path then finds the row that it lacked.
	t := max(watchClock(began), s.at(s.top).Start)
	s.chargeOverhead(s.owed)
	s.owed = 0
	s.detach()
	l := holdLane()
	l.makeCounter(id)
	l.settleAllocations(s, true)
	switch {
	case s.at(s.top).Flags&loopFrame != 0:
		s.returnTime(t)
	case s.top == s.request.frame:
		l.count(id)
		l.addUpRequest(s, t)
	default:
		l.addUpSlowly(&s.stack, t)
	}
	l.setLatest(t)
	s.pop()
	l.retryCost(t)
	s.conclude(l, t)
}

// prepare holds a lane that is ready for an event of the site with that many words
// of text. It returns the event's time, having reported the overhead up to then.
func (s *goroutine) prepare(id, words uint32, began uint64) (*lane, uint64) {
	s.detach()
	began = watchClock(began)
	l := holdLane()
	l.makeCounter(id)
	if settings.mode == logformat.Trace {
		l.makeRoom(eventWords + words)
		l.retryCost(began)
	}
	t := max(now(), began)
	spent := s.spentSince(began, t)
	if !hasFastPaths() {
		slowProbes.ticks += spent
	}
	spent += s.owed
	s.owed = 0
	report := s.top > 0 && spent > noticeable
	if settings.mode == logformat.Trace {
		t = l.startStretch(s, t)
		if l.putUnwatched(s, t); !s.muted {
			l.putAllocations(s)
		}
		if report {
			l.putOverhead(t, spent)
		}
		return l, t
	}
	l.settleAllocations(s, false)
	if report {
		s.chargeOverhead(spent)
	}
	return l, max(t, s.at(s.top).Start)
}

// conclude ends a detour whose event was at t, and charges the rest of it to the innermost call.
func (s *goroutine) conclude(l *lane, t uint64) {
	if settings.mode == logformat.Time {
		l.last = t
	}
	if !hasFastPaths() || s.top > 0 && settings.mode == logformat.Time {
		spent := s.spentSince(t, now())
		if !hasFastPaths() {
			slowProbes.count, slowProbes.ticks = slowProbes.count+1, slowProbes.ticks+spent
		}
		switch {
		case spent <= noticeable || s.top == 0:
		case settings.mode == logformat.Time:
			s.chargeOverhead(spent)
		default:
			s.owed = spent
		}
	}
	l.letGo(s)
}
