package calls

// A loop may wait for its jobs in a callee, such as a queue's Pop. That makes many short
// calls, as a query does. But a loop asks for a job once more than it handles one:
// it begins with that callee and ends with it, and calls others in between.

// A Lull is the time that some calls of one function waited for a channel, the network or sync.
type Lull struct {
	Site  int32 // in Input.Sites
	Flags Flags
	Time  int64
}

// turns follows the calls that one call makes to its head: the first callee that waits so.
type turns struct {
	head *siteState
	lull Lull // of the head, or of the one function inside it that waits

	count            int
	first, last, gap int64 // places among all callees, from 1, and the least distance between two
	length           int64 // of the head's calls
	cutShort         bool  // the process ended in the last one, which was not yet unusually long
	others           bool  // another function has waited too
}

// add notes a callee that waited, and is at that place among all callees.
func (t *turns) add(callee *siteState, place int64, call life, lull Lull) {
	switch {
	case t.head == nil:
		*t = turns{head: callee, lull: Lull{lull.Site, lull.Flags, 0}, first: place}
	case t.head != callee || t.lull.Site != lull.Site || t.lull.Flags != lull.Flags:
		t.others = true
		return
	case t.gap == 0 || place-t.last < t.gap:
		t.gap = place - t.last
	}
	t.cutShort = call.unfinished && call.length*int64(t.count) < 2*t.length
	t.count, t.last, t.length, t.lull.Time = t.count+1, place, t.length+call.length, t.lull.Time+lull.Time
}

// isIdle reports whether the head is where a call, with so many callees, waited for its jobs.
func (t *turns) isIdle(loop life, callees int64) bool {
	return t.count >= idleTurns && t.first < t.gap && t.last == callees && !t.cutShort &&
		!loop.foreground && loop.length >= loop.process/idleShare
}

// judgeTurns finds whether a call that ends was such a loop, or else tells its caller how it waited.
func (p *pairer) judgeTurns(call, caller *frame, hasCaller bool, life life, end int64) {
	u := call.usage
	lull := Lull{call.site.index, call.flags, 0}
	switch own := u.forWork(); {
	case u.blocks < idleTurns && u.turns.isIdle(life, call.calls):
		u.IdleCallee = u.turns.lull
		u.IdleTotal += u.IdleCallee.Time
		return
	case own > 0:
		if call.flags&Counted != 0 && end >= p.from {
			lull.Time = max(own-u.Idle, 0)
		}
	case u.turns.head != nil && !u.turns.others:
		lull = u.turns.lull
	default:
		return
	}
	if hasCaller {
		p.usageOf(caller).turns.add(call.site, caller.calls+1, life, lull)
	}
}
