package graph

import "github.com/instrument/instrument/internal/read/trace"

// A wake-up was in vain if the goroutine then ran for less than this, or a hundredth of the wait, and waited for the same again.
const nextToNothing = 50e3

// A lastWait is a goroutine's latest wait that another ended, as long as nothing says that it has got on since.
type lastWait struct {
	object    trace.Object
	backtrace trace.BacktraceID
	ready     int64
	until     int64 // how long it may go on running, and still have done next to nothing
}

// wait adds the parts of a pause that ends now.
func (b *builder) wait(t *goroutine, now int64, pause *trace.Pause, isStart bool) {
	g, began := b.graph, now-pause.Duration()
	ready, isWoken := began+pause.Blocked, pause.Waker != 0 && !isStart
	g.spend(t, began, b.busy)
	switch {
	case b.hasPlaces && !isStart:
		b.placedWait(t, began, now, pause)
	case isWoken && ready > t.now:
		g.add(t, ready, pause.State, Woken, slotOf(b.Index, pause.Waker))
	default:
		g.spend(t, ready, pause.State)
	}
	g.spend(t, now-pause.Runnable, trace.GC)
	g.spend(t, now, trace.Runnable)
	if b.hasPlaces && pause.Waker != 0 {
		b.noteWaker(t, ready, now, pause, isStart)
	}
	if isWoken && b.visitor.WakeUp != nil {
		b.agenda.add(moment{kind: wakes, at: b.point(t, now), other: pause.Waker, since: ready, state: pause.State, waitedAt: pause.Backtrace, wokenAt: pause.WakerBacktrace})
	}
}

// placedWait adds the blocked part of a pause, in a log that says where and for what goroutines wait.
func (b *builder) placedWait(t *goroutine, began, now int64, pause *trace.Pause) {
	ready, last := began+pause.Blocked, &t.lastWait
	switch pause.State {
	case trace.Runnable, trace.Descheduled, trace.GC:
		b.graph.spend(t, ready, pause.State)
		last.until += now - began
		return
	default:
	}
	key := recentSpot{waker: pause.WakerBacktrace, peer: pause.Peer, timedOut: b.isTimeout(pause), idle: b.IsIdle(pause.State, &pause.Cause)}
	awaitsWork, mayHang := key.idle, false
	if t.job != nil && t.job.Kind == Transfer { // the standard library's waits on its behalf count as idle
		awaitsWork = pause.State == trace.Network && pause.Object == t.job.stream && pause.Object != 0
		mayHang = now >= b.Elapsed+b.Offset // a wait that never ends can look like a worker's
	}
	if t.root == nil && (awaitsWork || pause.State == trace.Channel && !mayHang && !pause.Sending && b.Stations().GivesWork(pause.Backtrace)) {
		b.awaitJob(t, began)
	}
	ending, detail := Plain, slotOf(b.Index, t.asked)
	if key.timedOut {
		ending, key.waker = TimedOut, 0
		if b.Backtrace(pause.Backtrace).IsInHTTPClient() {
			key.peer = t.peer
		}
		if server := b.servers[pause.Object]; pause.Sending && server != 0 {
			detail = slotOf(b.Index, server)
		}
	} else if pause.Waker != 0 {
		ending, detail = Woken, slotOf(b.Index, pause.Waker)
	}
	isSame := pause.Object != 0 && pause.Object == last.object || pause.Backtrace != 0 && pause.Backtrace == last.backtrace
	if ready > t.now {
		spot := b.spotAt(t, pause.Backtrace, key)
		s := b.graph.addAt(t, spot, ready, pause.State, ending, detail)
		if waker := b.live.Get(pause.Waker); ending == Woken && waker != nil {
			s.noteWaker(t.last, waker.last)
		}
		s.Again = ending != Plain && isSame && began <= last.until && t.actedAt < last.ready && !pause.Sending
		t.noteWait(pause, t.last)
		t.hasAsked = t.hasAsked || b.httpPartAt(pause.Backtrace) == asksHTTP
	} else {
		ending = Plain
	}
	switch {
	case pause.State == trace.Lock: // as on the way out of Cond.Wait
		t.noteLockWait(lockWait{pause.Object, ready, now})
		last.until += now - began
	case ending == Woken && !pause.Sending:
		*last = lastWait{pause.Object, pause.Backtrace, ready, now + max(nextToNothing, pause.Blocked/100)}
	default:
		*last = lastWait{}
	}
}

// isTimeout reports whether a wait for something else was ended by a timer, itself or through a context.
func (b *builder) isTimeout(pause *trace.Pause) bool {
	if pause.ByTimer {
		return pause.Operation == trace.OnSelect && pause.Object != 0
	}
	return pause.ByClose && isDeadline(b.Backtrace(pause.WakerBacktrace))
}

// noteWaker tells a goroutine that it has started or woken another, and follows a value that it has handed over.
func (b *builder) noteWaker(t *goroutine, ready, now int64, pause *trace.Pause, isStart bool) {
	if pause.State == trace.Lock || pause.State == trace.Sleep || pause.Sending {
		return
	}
	isValue := pause.State == trace.Channel && !pause.ByClose && !isStart
	if isStart {
		ready = now - pause.Duration()
	}
	b.noteAct(pause.Waker, ready)
	near := Nowhere
	if waker := b.live.Get(pause.Waker); waker != nil {
		near = waker.last
		if waker.actedAt = max(waker.actedAt, ready); isStart || isValue {
			t.isAskedBy(waker, ready)
		}
	}
	if isValue {
		b.take(t, now, pause.Backtrace, moment{object: pause.Object, other: pause.Waker, since: ready, segment: near})
	}
}

// isAskedBy allows for a start or a value being logged only when its goroutine runs, which may be after later ones.
func (t *goroutine) isAskedBy(asker *goroutine, time int64) {
	if asker != nil && time >= asker.askedAt {
		asker.question, t.asker = question{asked: t.id, askedAt: time}, asker.id
	}
}

// fact takes what the hooks have noted.
func (b *builder) fact(t *goroutine, now int64, fact *trace.Fact) {
	switch fact.Kind {
	case trace.Ran:
		b.sample(t, now, fact)
	case trace.Unlocked:
		b.release(t, now, fact)
	case trace.Put:
		b.put(t, now, fact)
	case trace.Took:
		b.take(t, now, fact.Backtrace, moment{object: fact.Object, slot: fact.Value})
	case trace.Wrote, trace.Read, trace.Told, trace.Heard:
		b.talk(t, now, fact)
	default:
	}
}
