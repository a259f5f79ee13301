//go:build ignore

package runtime

import (
	"internal/goarch"
	"unsafe"
)

// Go's locks have no owner. So the packages that define them call these hooks, which
// keep in each goroutine's Activity the locks that it holds, and where it took them.

//go:linkname instrumentFollowsLocks
var instrumentFollowsLocks bool

// instrumentLocked must be called by the very method that has taken the lock.
// With timed, others have been waiting for it.
//
//go:linkname instrumentLocked
//go:nosplit
func instrumentLocked(lock uint64, timed bool) {
	activity := instrumentOwnActivity()
	if activity == nil {
		return
	}
	fp := getcallerfp()
	pc := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize)) - 1
	code := instrumentShared.Places.CodeSlot(pc)
	taken := code.Stack
	if code.PC != pc || code.Owner != instrumentUserCode || taken == 0 {
		if taken = instrumentTakenAt(fp); getg().m.locks >= instrumentHeld {
			return
		}
	}
	for i := range activity.Locks {
		if activity.Locks[i] == 0 {
			var at uint64
			if timed || instrumentShared.Places.Contended[taken] {
				at = instrumentNow()
			}
			instrumentTrackedOf(getg()).LockedAt[i] = at
			activity.Taken[i], activity.Locks[i] = uint32(taken), instrumentObject(lock)
			return
		}
	}
	activity.MoreLocks++
}

// instrumentTakenAt returns the stack of the first line above a frame that is outside the standard library,
// as for Once or a Logger. If there is none nearby it is that of the frame's caller. The stack must not move.
//
//go:nosplit
func instrumentTakenAt(fp uintptr) uint16 {
	const farthest = 16
	gp := getg()
	if !instrumentShared.On || gp.m.locks >= instrumentHeld {
		return 0
	}
	chosen := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize)) - 1
	for n := 0; n < farthest && gp.stack.lo <= fp && fp <= gp.stack.hi-2*goarch.PtrSize; n++ {
		pc := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize)) - 1
		if instrumentCodeAt(pc, false).Owner == instrumentUserCode {
			chosen = pc
			break
		}
		fp = *(*uintptr)(unsafe.Pointer(fp))
	}
	return instrumentCodeAt(chosen, true).Stack
}

//go:nosplit
func instrumentCodeAt(pc uintptr, wantStack bool) instrumentCode {
	code := *instrumentShared.Places.CodeSlot(pc)
	if code.PC != pc || code.Owner == 0 || wantStack && code.Stack == 0 {
		systemstack(func() {
			gp := getg().m.curg
			visit := instrumentEnter(gp)
			code = instrumentShared.Learn(unsafe.Pointer(gp), pc, wantStack)
			visit.leave()
		})
	}
	return code
}

// instrumentUnlocked follows the release of a lock. Wakes says that one of those who wait will be woken.
//
//go:linkname instrumentUnlocked
//go:nosplit
func instrumentUnlocked(lock uint64, waitedFor, wakes bool) {
	activity := instrumentOwnActivity()
	if activity == nil {
		return
	}
	for i := range activity.Locks {
		if activity.Locks[i] == instrumentObject(lock) {
			// A reader, whose flag is the top bit, may have a lock twice. It lets go of the inner hold first.
			for later := i + 1; int64(lock) < 0 && later < len(activity.Locks); later++ {
				if activity.Locks[later] == instrumentObject(lock) {
					i = later
				}
			}
			if waitedFor {
				instrumentReleased(i, wakes)
			}
			activity.Locks[i] = 0
			return
		}
	}
	instrumentNotListed(instrumentObject(lock), waitedFor)
}

// instrumentAdmitsReaders is for a writer that wakes readers while it still holds the Mutex inside its RWMutex.
//
//go:linkname instrumentAdmitsReaders
func instrumentAdmitsReaders(lock uint64) {
	if activity := instrumentOwnActivity(); activity != nil {
		for i := range activity.Locks {
			if activity.Locks[i] == instrumentObject(lock) {
				instrumentReleased(i, true)
			}
		}
	}
}

//go:noinline
func instrumentReleased(i int, wakes bool) {
	if !instrumentShared.On || !instrumentShared.Traces || getg().m.locks >= instrumentHeld {
		return
	}
	systemstack(func() {
		gp := getg().m.curg
		activity := instrumentActivityOf(gp)
		visit := instrumentEnter(gp)
		instrumentShared.Released(unsafe.Pointer(gp), activity.Locks[i], activity.Taken[i], instrumentTrackedOf(gp).LockedAt[i], wakes)
		visit.leave()
	})
}

//go:noinline
func instrumentNotListed(lock instrumentObject, waitedFor bool) {
	if !instrumentShared.On || getg().m.locks >= instrumentHeld {
		return
	}
	if activity := instrumentOwnActivity(); activity.MoreLocks > 0 {
		activity.MoreLocks--
		return
	}
	systemstack(func() {
		gp := getg().m.curg
		visit := instrumentEnter(gp)
		instrumentShared.Disowned(unsafe.Pointer(gp), lock, waitedFor)
		visit.leave()
	})
}

// instrumentWants precedes a wait for a lock, which sleeps on a semaphore inside it.
//
//go:linkname instrumentWants
func instrumentWants(lock, semaphore uint64, cause uint32) {
	if instrumentOwnActivity() != nil {
		wants := &instrumentTrackedOf(getg()).Wants
		wants.Lock, wants.Semaphore, wants.Cause = instrumentObject(lock), uintptr(semaphore), instrumentCause(cause)
	}
}
