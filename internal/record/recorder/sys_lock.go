package recorder

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A lock is held briefly and waited for by yielding. The race detector sees
// none of the synchronisation that happens while one is held.
type lock struct {
	held   uint32
	pinned bool // its holder has called hold
}

func (l *lock) try() bool {
	pinned := hooked // which start-up may set while the lock is held
	if pinned {
		hold()
	}
	hideFromRace()
	if atomic.LoadUint32(&l.held) == 0 && atomic.CompareAndSwapUint32(&l.held, 0, 1) {
		l.pinned = pinned
		return true
	}
	if showToRace(); pinned {
		unhold()
	}
	return false
}

// acquire spins at first: the holder is most likely running on another core, and
// yielding sends this goroutine to the back of the queue.
func (l *lock) acquire() {
	const patience = 60e3 // nanoseconds
	for since := int64(0); !l.try(); {
		if since == 0 {
			since = nanotime()
		}
		if runtime.GOARCH == "wasm" || nanotime()-since > patience {
			giveWay()
		}
	}
}

// giveWay lets a lock's holder finish. With hooks that has a P, and needs only a core.
func giveWay() {
	if hooked {
		hooks.Yield()
	} else {
		yield()
	}
}

func (l *lock) release() {
	pinned := l.pinned
	atomic.StoreUint32(&l.held, 0)
	if showToRace(); pinned {
		unhold()
	}
}

// publish stores a pointer so that a plain load on another core sees what it
// points to. The caller holds a lock.
func publish[T any](at **T, value *T) {
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(at)), unsafe.Pointer(value))
}
