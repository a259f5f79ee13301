//go:build ignore

package runtime

import (
	"internal/abi"
	"internal/goarch"
	"internal/runtime/sys"
	"unsafe"
)

// These hooks find out where a goroutine comes from.

// instrumentNoteSystem keeps the runtime's answer for instrumentCreated, since it takes a search.
func instrumentNoteSystem(gp *g, isSystem bool) bool {
	instrumentTrackedOf(gp).Unborn = !isSystem
	return isSystem
}

// instrumentCreated runs on the scheduler's stack, before gp can run.
func instrumentCreated(gp, creator *g, fn *funcval) {
	if !instrumentShared.On || !instrumentTrackedOf(gp).Unborn {
		return
	}
	now := instrumentNow()
	birth := instrumentBirth{Given: instrumentGivenTo(creator, fn)}
	state, since, ready, creatorID := instrumentRunnable, now, now, creator.goid
	if t := getg().timer; t != nil && t.instrumentTicket != 0 {
		birth.Ticket, state = t.instrumentTicket, instrumentSleep
		creatorID, since = instrumentArming(t, now)
		ready = max(instrumentDue(now), since)
	} else if creatorID != 0 {
		birth.Callers = instrumentCallersAbove(creator, gp.gopc)
	}
	visit := instrumentEnter(gp)
	instrumentShared.Created(unsafe.Pointer(gp), unsafe.Pointer(creator), birth)
	visit.leave()

	tracked, activity := instrumentTrackedOf(gp), instrumentActivityOf(gp)
	tracked.Unborn, tracked.Waker, tracked.Stopped = true, creatorID, instrumentStoppedUntil(now)
	activity.State, activity.Since, activity.Ready = state, since, ready
	if readgstatus(gp)&^_Gscan == _Gwaiting { // a coroutine
		activity.State, activity.Ready = instrumentSync, 0
	}
}

// instrumentCallersAbove follows the frame pointers of gp, which has switched to
// the scheduler's stack. It starts above the frame that returns to pc.
func instrumentCallersAbove(gp *g, pc uintptr) (callers instrumentCallers) {
	const mostBelow = 4 // frames of the runtime's own
	n, found := 0, false
	fp, floor := gp.sched.bp, gp.stack.lo
	for steps := 0; n < len(callers) && (found || steps < mostBelow); steps++ {
		if fp < floor || fp > gp.stack.hi-2*goarch.PtrSize { // the last frame, or one of C
			break
		}
		returnTo := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize))
		if found {
			callers[n] = returnTo
			n++
		}
		found = found || returnTo == pc
		fp, floor = *(*uintptr)(unsafe.Pointer(fp)), fp+goarch.PtrSize
	}
	return callers
}

// instrumentGivenTo returns the code of the function value that a go statement's closure
// holds, if it holds just one. That is what WaitGroup.Go and its like were asked to run.
// Only the closure's type can say which words are functions, and only its allocation gave that.
func instrumentGivenTo(creator *g, fn *funcval) (given uintptr) {
	latest := instrumentTrackedOf(creator).Latest
	// After a whole cycle of the collector, the address may be another object's.
	if latest.Address != uintptr(unsafe.Pointer(fn)) || latest.Type == 0 || memstats.numgc > latest.Cycle {
		return 0
	}
	closure := (*_type)(unsafe.Pointer(latest.Type)).StructType()
	if closure == nil {
		return 0
	}
	for _, field := range closure.Fields {
		if field.Typ.Kind() != abi.Func {
			continue
		}
		if held := *(**funcval)(add(unsafe.Pointer(fn), field.Offset)); held != nil {
			if given != 0 {
				return 0
			}
			given = held.fn
		}
	}
	return given
}

// instrumentArmed remembers who set a timer that will start a goroutine. The fields
// that it fills lie in padding, so a timer takes as many bytes as without hooks.
//
//go:noinline
func instrumentArmed(t *timeTimer) {
	gp, pc := getg(), sys.GetCallerPC()
	if !instrumentShared.On || gp != gp.m.curg {
		return
	}
	if t.instrumentTicket = 0; instrumentActivityOf(gp) == nil {
		return
	}
	systemstack(func() {
		now := instrumentNow()
		for i := range t.instrumentArmedAt {
			t.instrumentArmedAt[i] = byte(now >> (8 * i))
		}
		t.instrumentArmedBy = uint32(gp.goid)
		visit := instrumentEnter(gp)
		t.instrumentTicket = instrumentShared.Armed(unsafe.Pointer(gp), instrumentCallersAbove(gp, pc))
		visit.leave()
	})
}

// instrumentArming returns who set the timer, and when. Only the low bits of each
// were kept, so each is taken to be the latest that has those.
func instrumentArming(t *timer, now uint64) (goid, at uint64) {
	whole := (*timeTimer)(unsafe.Add(unsafe.Pointer(t), -int(unsafe.Offsetof(timeTimer{}.timer))))
	for i, part := range whole.instrumentArmedAt {
		at |= uint64(part) << (8 * i)
	}
	ago := max(int64(now-at)<<8>>8, 0)
	newest := sched.goidgen.Load()
	return newest - uint64(uint32(newest)-t.instrumentArmedBy), now - uint64(ago)
}
