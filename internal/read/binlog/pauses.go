package binlog

import (
	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file decodes the events that hooks in the Go runtime write.

func (r *reader) decodeHooked(b *trace.Batch, g *goroutine, kind logformat.Kind, body []uint32) {
	inside := len(g.stack) > 0
	switch {
	case kind == logformat.Allocated && inside:
		made := allocations(uint64(body[0]>>logformat.ByteBits), uint64(body[0]&(1<<logformat.ByteBits-1)))
		if len(body) >= 4 {
			made = allocations(join(body), join(body[2:]))
		}
		r.usage(b, g, trace.Allocate, trace.Detail{Allocations: made})
	case kind == logformat.Wait && (inside || r.everyone):
		pause := r.decodePause(b, g, body)
		others := r.addBecause(&pause)
		r.usage(b, g, trace.Wait, trace.Detail{Pause: pause})
		for ; r.wantsFacts && len(others) >= 2; others = others[2:] {
			object, sending := splitObject(logformat.Object(join(others)))
			r.fact(b, g, trace.Fact{Kind: trace.AlsoAwaited, Object: object, Flag: sending})
		}
	case kind == logformat.Wait && r.allWaits:
		pause := r.decodePause(b, g, body)
		r.addBecause(&pause)
		r.usage(b, g, trace.OutsideWait, trace.Detail{Pause: pause})
	case !r.everyone && (!r.landmarks || kind == logformat.End):
	case kind == logformat.Start:
		r.usage(b, g, trace.Start, trace.Detail{Pause: r.decodePause(b, g, body[1:]), CreatorSite: r.sites.index(body[0])})
	case kind == logformat.End && !inside: // else it has left scopes open, which last until the process ends
		g.ended = true
		r.usage(b, g, trace.End, trace.Detail{})
	case kind == logformat.Pause:
		to := g.last - min(join(body[1:]), g.last)
		reason := logformat.Reason(body[0])
		r.emit(b, g, trace.Stopped, uint32(len(b.Stops)))
		b.Stops = append(b.Stops, trace.Stop{
			From: r.clock.time(to - min(join(body[3:]), to)), To: r.clock.time(to),
			StartsCycle: reason == logformat.CycleStart, EndsCycle: reason == logformat.CycleEnd,
		})
	}
}

func (r *reader) usage(b *trace.Batch, g *goroutine, kind trace.Kind, detail trace.Detail) {
	r.emit(b, g, kind, uint32(len(b.Details)))
	b.Details = append(b.Details, detail)
}

func (r *reader) decodePause(b *trace.Batch, g *goroutine, body []uint32) trace.Pause {
	state, waker := logformat.State(body[0]&(1<<logformat.StateBits-1)), uint64(0)
	var blocked, stopped, runnable uint64
	if len(body) >= logformat.LongWait {
		waker, blocked, stopped, runnable = join(body[1:]), join(body[3:]), join(body[5:]), join(body[7:])
	} else {
		if offset := int32(body[0]) >> logformat.StateBits; offset != 0 {
			waker = g.ID + uint64(offset)
		}
		if blocked = uint64(body[1]); len(body) > 2 {
			runnable = uint64(body[2])
		}
	}
	released := g.last - min(runnable, g.last)
	ready := released - min(stopped, released)
	pause := r.clock.pause(stateOf(state), g.latest(b), ready-min(blocked, ready), ready, released, g.last)
	pause.Waker = waker
	r.noteWaker(waker, state, ready)
	return pause
}

// latest returns the time of the goroutine's latest event.
func (g *goroutine) latest(b *trace.Batch) int64 {
	if len(b.Events) > g.stretchFrom {
		return b.Events[len(b.Events)-1].Time
	}
	return g.beforeStretch
}

// pause returns the part from floor on of a pause with these four moments.
func (c *clock) pause(state trace.State, floor int64, from, ready, released, to uint64) trace.Pause {
	end := c.time(to)
	at := func(ticks uint64, least int64) int64 { return min(max(c.time(ticks), least), end) }
	start := at(from, floor)
	if ready == to { // as after most system calls
		return trace.Pause{State: state, Blocked: end - start}
	}
	woken := at(ready, start)
	free := at(released, woken)
	return trace.Pause{State: state, Blocked: woken - start, Stopped: free - woken, Runnable: end - free}
}

// unknownUntil moves g on to a time, over events that the log lacks.
func (r *reader) unknownUntil(b *trace.Batch, g *goroutine, ticks uint64) {
	from := r.clock.time(g.last)
	g.last = max(g.last, ticks)
	if to := r.clock.time(g.last); from < to && r.process.Hooked && (r.everyone || len(g.stack) > 0) {
		addUnknown(b, from, to)
	}
}

// goOnToEnd moves g on to the last time stamp, with what it did that has no event yet.
func (r *reader) goOnToEnd(b *trace.Batch, g *goroutine) {
	floor := r.clock.time(g.last)
	if g.last = max(g.last, r.last); !r.process.Hooked || !r.everyone && len(g.stack) == 0 {
		return
	}
	t := r.tailOf(g.ID)
	pause := r.lastPause(t, floor)
	if r.unwatchedAtEnd(b, floor, r.clock.time(g.last)-pause.Duration()); pause.Duration() > 0 {
		r.usage(b, g, trace.Wait, trace.Detail{Pause: pause})
	}
	if t == nil {
		return
	}
	for _, other := range t.blocked.Others() {
		if r.wantsFacts && pause.Duration() > 0 {
			r.fact(b, g, trace.Fact{Kind: trace.AlsoAwaited, Object: other.Object, Flag: other.Sending})
		}
	}
	if t.made.Objects > 0 && len(g.stack) > 0 {
		r.usage(b, g, trace.Allocate, trace.Detail{Allocations: t.made})
	}
}
