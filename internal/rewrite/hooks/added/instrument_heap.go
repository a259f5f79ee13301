//go:build ignore

package runtime

import "unsafe"

// These hooks count allocations, sample them, and tell which samples are still alive.

// instrumentAllocated counts an object of that size class. A tiny one has size 0
// unless it starts a new block, which is how the runtime's own statistics count.
func instrumentAllocated(object unsafe.Pointer, size uintptr, typ *_type) {
	mp := getg().m
	if mp.curg == nil || mp.locks >= instrumentHeld {
		return
	}
	activity, tracked := instrumentActivityOf(mp.curg), instrumentTrackedOf(mp.curg)
	if activity == nil {
		return
	}
	activity.Allocs++
	activity.Bytes += uint64(size)
	tracked.closeGate()
	if getg() != mp.curg { // a new goroutine's g is allocated from the scheduler's stack
		return
	}
	tracked.Latest.Address, tracked.Latest.Type, tracked.Latest.Cycle = uintptr(object), uintptr(unsafe.Pointer(typ)), work.cycles.Load()
	if mp.instrument.UntilSample -= int64(size); mp.instrument.UntilSample < 0 {
		instrumentSampleHeap(object, size)
	}
}

//go:noinline
func instrumentSampleHeap(object unsafe.Pointer, size uintptr) {
	systemstack(func() {
		mp := getg().m
		gp := mp.curg
		// Under a lock of the runtime the object is the runtime's own, and the recorder cannot be called.
		if !instrumentShared.On || mp.locks > 0 || mp.preemptoff != "" || instrumentTrackedOf(gp).Regions > 0 {
			mp.instrument.UntilSample += int64(size)
			return
		}
		stack := instrumentStackOf(gp, false)
		visit := instrumentEnter(gp)
		instrumentShared.Allocated(unsafe.Pointer(gp), uintptr(object), size, stack, gcphase != _GCoff)
		visit.leave()
	})
}

func instrumentIsMarked(object uintptr) bool {
	span := spanOfHeap(object)
	return span != nil && span.markBitsForIndex(span.objIndex(object)).isMarked()
}

// instrumentMarked runs on the scheduler's stack, with the world stopped.
func instrumentMarked() {
	if instrumentShared.On {
		visit := instrumentEnter(getg().m.curg)
		instrumentShared.Marked(instrumentHeap{uint64(memstats.numgc) + 1, work.bytesMarked, gcController.maxStackScan.Load()})
		visit.leave()
	}
}

// instrumentCountHeap is called by the collector, and also as runtime.GC returns, which may be sooner.
func instrumentCountHeap() {
	if instrumentShared.On && instrumentShared.CensusIsDue {
		systemstack(func() {
			visit := instrumentEnter(getg().m.curg)
			instrumentShared.Count()
			visit.leave()
		})
	}
}
