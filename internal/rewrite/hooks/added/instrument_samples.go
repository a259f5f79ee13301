//go:build ignore

package runtime

import (
	"internal/abi"
	"internal/runtime/atomic"
	"unsafe"
)

// These hooks take CPU samples in the runtime's own handler of the profiler's signal. While the
// program has a profile of its own, the timers run at that rate and both get every sample.

// instrumentRate is the rate for a thread's timer. A thread that C started is left alone.
//
//go:nosplit
func instrumentRate(mp *m) int32 {
	if sched.profilehz != 0 || !instrumentShared.On || mp.isextra {
		return sched.profilehz
	}
	return instrumentShared.SampleHz
}

// instrumentSetProcessRate never runs the timer of the whole process for our samples on
// Linux, where each thread has its own. That timer would outlast an exec, and disturb C's threads.
func instrumentSetProcessRate(hz int32) {
	if hz == 0 && GOOS != "linux" {
		hz = instrumentShared.SampleHz
	}
	setProcessCPUProfiler(hz)
}

// instrumentStartSampling starts this thread's timer. The others start theirs when they next take up a goroutine.
func instrumentStartSampling() {
	if mp := acquirem(); instrumentShared.SampleHz != 0 && prof.hz.Load() == 0 {
		if GOOS != "linux" {
			setProcessCPUProfiler(instrumentShared.SampleHz)
		}
		setThreadCPUProfiler(instrumentRate(mp))
	}
	releasem(getg().m)
}

// instrumentStopSampling precedes an exec, since the signal would kill the next program.
func instrumentStopSampling() {
	if acquirem(); instrumentShared.SampleHz != 0 && prof.hz.Load() == 0 {
		if GOOS != "linux" {
			setProcessCPUProfiler(0)
		}
		setThreadCPUProfiler(0)
	}
	releasem(getg().m)
}

// instrumentThreadEnds deletes the thread's timer, which the runtime would leave behind.
func instrumentThreadEnds() {
	if GOOS == "linux" && instrumentShared.SampleHz != 0 {
		setThreadCPUProfiler(0)
	}
}

// instrumentSample runs in the handler. It reports whether the program's own profile wants the sample too.
func instrumentSample(u unwinder, mp *m) bool {
	hz, wanted := mp.profilehz, prof.hz.Load()
	if instrumentShared.SampleHz == 0 || hz == 0 {
		return wanted != 0
	}
	if instrumentShared.On {
		instrumentKeepSample(&u, mp, uint64(1+mp.instrument.Overrun)*1e9/uint64(hz))
	}
	// A thread that has not yet changed to the program's rate would give it too many.
	return int32(cheaprandn(uint32(hz))) < wanted
}

func instrumentKeepSample(u *unwinder, mp *m, nanos uint64) {
	var stack instrumentRawStack
	if instrumentUnwind(u, &stack); stack.Length == 0 {
		stack.PCs[0], stack.Length = abi.FuncPCABIInternal(_ExternalCode), 1
		stack.Hash = instrumentHashFrame(0, stack.PCs[0])
	}
	samples, owner, gp := instrumentShared.Samples, uint64(instrumentNobody), mp.curg
	if gp != nil && instrumentActivityOf(gp) != nil {
		owner = gp.goid
	}
	// These may wait long to be logged, as during a call to C, so like ones share a slot.
	if owner == instrumentNobody || readgstatus(gp)&^_Gscan == _Gsyscall {
		for i := range atomic.Load(&samples.Reach) {
			if slot := &samples.Slots[i]; samples.Owners[i] == owner && slot.Hash == stack.Hash && atomic.Cas64(&samples.Owners[i], owner, instrumentBusy) {
				isSame := slot.Hash == stack.Hash
				if isSame {
					slot.Nanos += nanos
				}
				if atomic.Store64(&samples.Owners[i], owner); isSame {
					return
				}
			}
		}
	}
	for i := range uint32(len(samples.Owners)) {
		if samples.Owners[i] != 0 || !atomic.Cas64(&samples.Owners[i], 0, instrumentBusy) {
			continue
		}
		for reach := atomic.Load(&samples.Reach); reach <= i && !atomic.Cas(&samples.Reach, reach, i+1); {
			reach = atomic.Load(&samples.Reach)
		}
		samples.Slots[i] = instrumentRawSample{stack, instrumentNow(), nanos, i, owner != instrumentNobody}
		if owner == instrumentNobody {
			atomic.Xadd(&samples.Unowned, 1)
		} else {
			tracked := instrumentTrackedOf(gp)
			tracked.Sampled = true
			tracked.closeGate()
		}
		atomic.Store64(&samples.Owners[i], owner)
		return
	}
	atomic.Xadd64(&samples.Dropped, 1)
}

func instrumentNextSample(running unsafe.Pointer, previous *instrumentRawSample) *instrumentRawSample {
	samples, from := instrumentShared.Samples, uint32(0)
	if previous != nil {
		from = previous.Slot + 1
		atomic.Store64(&samples.Owners[previous.Slot], 0)
	}
	for i := from; i < atomic.Load(&samples.Reach); i++ {
		owner := samples.Owners[i]
		if (owner == (*g)(running).goid || owner == instrumentNobody) && atomic.Cas64(&samples.Owners[i], owner, instrumentBusy) {
			if owner == instrumentNobody {
				atomic.Xadd(&samples.Unowned, -1)
			}
			return &samples.Slots[i]
		}
	}
	return nil
}

// instrumentDisownSamples is for those that were taken in a goroutine's last moments.
//
//go:nosplit
func instrumentDisownSamples(gp *g) {
	samples := instrumentShared.Samples
	instrumentTrackedOf(gp).Sampled = false
	for i := range min(atomic.Load(&samples.Reach), uint32(len(samples.Owners))) {
		if samples.Owners[i] == gp.goid {
			samples.Slots[i].Owned = false
			atomic.Xadd(&samples.Unowned, 1)
			atomic.Store64(&samples.Owners[i], instrumentNobody)
		}
	}
}
