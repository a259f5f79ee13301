//go:build ignore

package runtime

import (
	"internal/goarch"
	"internal/runtime/sys"
	"unsafe"
)

// Go's locks have no owner. So the packages that define them call these hooks, which
// keep in each goroutine's Activity the locks that it holds, and where it took them.

//go:linkname instrumentFollowsLocks
var instrumentFollowsLocks bool

// instrumentLocked must be called by the very method that has taken the lock, or by its slow path.
// The commonest case comes first: no lock is held, and the line is the user's and has had no waiter.
//
//go:linkname instrumentLocked
//go:nosplit
func instrumentLocked(lock uint64, waited bool) {
	activity := instrumentOwnActivity()
	if activity == nil {
		return
	}
	// A frame pointer lies just below the return address on amd64, and just below the frame on arm64.
	fp := sys.GetCallerSP() - goarch.PtrSize
	if GOARCH == "amd64" {
		fp = *(*uintptr)(unsafe.Pointer(fp - goarch.PtrSize))
	}
	line := instrumentShared.Places.Recall(instrumentHashCaller(instrumentLockSeed, fp))
	if line-1 < instrumentTimed-1 && !waited && activity.Locks[0] == 0 {
		activity.Taken[0], activity.Locks[0] = line, instrumentObject(lock)
		return
	}
	instrumentList(activity, instrumentObject(lock), fp, line, waited)
}

// instrumentLockSeed keeps the hashes of the lines that take locks apart from those of whole stacks.
const instrumentLockSeed = 1

//go:nosplit
func instrumentHashCaller(hash uint64, fp uintptr) uint64 {
	return instrumentHashFrame(hash, *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize)))
}

//go:nosplit
func instrumentList(activity *instrumentActivity, lock instrumentObject, fp uintptr, line uint32, waited bool) {
	if !instrumentShared.On || getg().m.locks >= instrumentHeld {
		return
	}
	if line == 0 {
		line = instrumentTakenAt(fp)
		if getg().m.instrument.Walks++; getg().m.instrument.Walks%4096 == 0 {
			instrumentSpareWalks(fp, line)
		}
	}
	for i := range activity.Locks {
		if activity.Locks[i] == 0 {
			taken := line % instrumentTimed
			if waited || line&instrumentTimed != 0 {
				instrumentTrackedOf(getg()).LockedAt[i], taken = instrumentNow(), taken|instrumentWasTimed
			}
			activity.Taken[i], activity.Locks[i] = taken, lock
			return
		}
	}
	activity.MoreLocks++
}

// instrumentSpareWalks is tried now and then, and so mostly for the busiest locks. One that the standard
// library mostly uses for itself is then listed with its own line, with no search for the user's, until it has a waiter.
//
//go:nosplit
func instrumentSpareWalks(fp uintptr, line uint32) {
	pc := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize)) - 1
	if code := instrumentShared.Places.CodeSlot(pc); code.PC == pc && code.Owner == instrumentStandardCode && line == uint32(code.Stack) {
		instrumentShared.Places.Remember(instrumentHashCaller(instrumentLockSeed, fp), line)
	}
}

// instrumentTakenAt returns the first line above a frame that is outside the standard library, as for
// Once or a Logger. If there is none nearby it is the frame's caller. The stack must not move.
//
//go:nosplit
func instrumentTakenAt(first uintptr) (line uint32) {
	const farthest = 12
	places, stack := instrumentShared.Places, getg().stack
	hash, depth := uint64(instrumentLockSeed), 0
	for fp := first; depth < farthest && stack.lo <= fp && fp <= stack.hi-2*goarch.PtrSize; depth++ {
		hash, fp = instrumentHashCaller(hash, fp), *(*uintptr)(unsafe.Pointer(fp))
	}
	if line = places.Recall(hash); line != 0 {
		return line
	}
	chosen := first
	for fp := first; depth > 0; depth, fp = depth-1, *(*uintptr)(unsafe.Pointer(fp)) {
		if instrumentCodeAbove(fp, false).Owner == instrumentUserCode {
			if chosen = fp; fp == first { // so its callers do not matter
				hash = instrumentHashCaller(instrumentLockSeed, fp)
			}
			break
		}
	}
	stackID := instrumentCodeAbove(chosen, true).Stack
	// A line that the log had no room for must be remembered too, and 0 cannot be.
	if line = uint32(stackID); stackID == 0 || places.Contended[stackID] {
		line |= instrumentTimed
	}
	places.Remember(hash, line)
	return line
}

//go:nosplit
func instrumentCodeAbove(fp uintptr, takesLock bool) instrumentCode {
	pc := *(*uintptr)(unsafe.Pointer(fp + goarch.PtrSize)) - 1
	code := *instrumentShared.Places.CodeSlot(pc)
	if code.PC != pc || code.Owner == 0 || takesLock && code.Stack == 0 {
		systemstack(func() {
			gp := getg().m.curg
			visit := instrumentEnter(gp)
			code = instrumentShared.Learn(unsafe.Pointer(gp), pc, takesLock)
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
	if activity.Locks[0] == instrumentObject(lock) && !waitedFor && activity.Locks[1] == 0 {
		activity.Locks[0] = 0
		return
	}
	instrumentUnlist(activity, instrumentObject(lock), waitedFor, wakes)
}

//go:nosplit
//go:noinline
func instrumentUnlist(activity *instrumentActivity, lock instrumentObject, waitedFor, wakes bool) {
	// A reader may have a lock twice. It lets go of the inner hold first.
	i := len(activity.Locks) - 1
	for i >= 0 && activity.Locks[i] != lock {
		i--
	}
	if i < 0 {
		instrumentNotListed(lock, waitedFor)
		return
	}
	if waitedFor {
		instrumentReleased(i, wakes)
	}
	// Read holds, whose flag is the top bit, move up into the gap, so that they stay in the order of their taking.
	for later := i + 1; later < len(activity.Locks); later++ {
		if int64(activity.Locks[later]) < 0 {
			times := &instrumentTrackedOf(getg()).LockedAt
			activity.Taken[i], activity.Locks[i], times[i], i = activity.Taken[later], activity.Locks[later], times[later], later
		}
	}
	activity.Locks[i] = 0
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
