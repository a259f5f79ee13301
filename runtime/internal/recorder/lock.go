package recorder

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A lock is held briefly and waited for by yielding. The race detector sees
// none of the synchronisation that happens while one is held.
type lock struct{ held uint32 }

func (l *lock) try() bool {
	hideFromRace()
	if atomic.LoadUint32(&l.held) == 0 && atomic.CompareAndSwapUint32(&l.held, 0, 1) {
		return true
	}
	showToRace()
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
			runtime.Gosched()
		}
	}
}

func (l *lock) release() {
	atomic.StoreUint32(&l.held, 0)
	showToRace()
}

// publish stores a pointer so that a plain load on another core sees what it
// points to. The caller holds a lock.
func publish[T any](at **T, value *T) {
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(at)), unsafe.Pointer(value))
}
