package recorder

import (
	"runtime"
	"unsafe"

	"github.com/instrument/instrument/internal/logformat"
)

// hooks is defined by the runtime, if the rewriter has put hooks in that.
//
//go:linkname hooks instrument_probe.hooks
var hooks logformat.Hooks

// hooked is set at start-up if the hooks may call in, and stays so.
var hooked bool

// hasHooks reports whether they were built in. They then catch faults, in any mode.
func hasHooks() bool { return hooks.TrackedAt != 0 }

// whyHooksAreIdle is empty unless hooks were built in and cannot be used.
func whyHooksAreIdle() string {
	switch {
	case !hasHooks():
	case !layoutKnown:
		return "the recorder does not recognise that runtime"
	case !useCounter && runtime.GOOS == "windows": // where the runtime's clock is too coarse to stand in
		return "the processor has no steady cycle counter"
	}
	return ""
}

// chooseSampler gives sampling to the hooks wherever they can do it. Only then is it on by default.
func chooseSampler() {
	if !hasHooks() || whyHooksAreIdle() != "" || pathFor(settings.mode) < pathTrace || !hooks.MaySample {
		return
	}
	if hooks.SampleHz, settings.sampleHz = int32(settings.sampleHz), 0; !settings.sampleGiven {
		hooks.SampleHz = logformat.DefaultSampleRate
	}
}

// startHooks ends start-up.
func startHooks() {
	if !hasHooks() || whyHooksAreIdle() != "" {
		return
	}
	hooks.UseCounter, hooks.Skew, hooks.CPUTime = useCounter, &counterOffset, cpuTimeForMonitor
	vitals := (*logformat.Vitals)(allocate(logformat.TagVitals, 0, unsafe.Sizeof(*hooks.Vitals), nil, rankCounts))
	vitals.SetCollection(logformat.Collection{})
	vitals.SetBeat(logformat.Beat{})
	hideFromRace()
	publish(&hooks.Vitals, vitals)
	showToRace()
	if pathFor(settings.mode) < pathTrace {
		return
	}
	hooks.Resumed, hooks.Ending, hooks.Created, hooks.Armed = resumed, ending, created, armed
	hooks.Leaving, hooks.Intern, hooks.Learn, hooks.Moved = leaving, intern, learn, moved
	hooks.Released, hooks.Disowned = released, disowned
	hooks.Allocated, hooks.Marked, hooks.Count = allocated, marked, takeCensus
	hooks.Places, hooks.Samples, hooks.Traces = &places.known, &samples, settings.mode == logformat.Trace
	if hooks.TicksPerNano = 1; drift.steadyNanos > 0 {
		hooks.TicksPerNano = drift.steadyTicks / drift.steadyNanos
	}
	if heap.random = uint64(file.status.Wall); settings.mode == logformat.Time {
		startSums()
	}
	findStandardFolder()
	startThreadClock()
	startStreams()
	note(logformat.Hooked)
	hooked, hooks.On = true, true
	hooks.Start()
}

// hold keeps the goroutine running until unhold, so that no hook can find the
// recorder in the middle of a detour, and none has to wait for a goroutine.
//
//go:noinline
//go:nosplit
func hold() {
	if hooked {
		*locksOf(getg()) += logformat.Held
	}
}

//go:nosplit
func unhold() {
	if hooked {
		*locksOf(getg()) -= logformat.Held
	}
}

//go:nosplit
func trackedOf(g unsafe.Pointer) *logformat.Tracked {
	return (*logformat.Tracked)(unsafe.Add(g, hooks.TrackedAt))
}

// followed returns the state of a goroutine that the hooks report on, or else nil.
//
//go:nosplit
func followed(g unsafe.Pointer) *goroutine {
	if !hooked || trackedOf(g).Activity == 0 {
		return nil
	}
	return (*goroutine)(trackedOf(g).Recorder)
}

// follow has the hooks report on a goroutine that has been introduced.
func (s *goroutine) follow(g unsafe.Pointer) {
	if s.activity == nil {
		s.activity = newActivity()
	}
	*s.activity = logformat.Activity{ID: s.id, Origin: s.shared.Origin}
	tracked := trackedOf(g)
	s.gate, tracked.Unborn = &tracked.Gate, false
	tracked.Activity = uintptr(unsafe.Pointer(s.activity))
}

// newActivity ranks below the stacks, since it is needed for every goroutine and
// only says what one was doing at the end.
func newActivity() *logformat.Activity {
	file.acquire()
	activity := (*logformat.Activity)(file.add(logformat.TagActivity, 0, unsafe.Sizeof(logformat.Activity{}), nil, rankSamples))
	if activity == nil {
		file.flag(logformat.ActivitiesLost)
	}
	file.release()
	if activity == nil {
		return new(logformat.Activity)
	}
	return activity
}

// followSelf is for a goroutine that the hooks did not see start.
func followSelf() {
	if hold(); hooked && followed(getg()) == nil {
		s := self()
		if !s.described {
			s.introduce(creator())
		}
		s.follow(getg())
	}
	unhold()
}

// ownLane returns the lane of the P that g runs on, if that may be used unheld. With
// hooks, whoever holds a lane keeps its P, so nobody else can be holding this one.
//
//go:nosplit
func ownLane(g unsafe.Pointer) *lane {
	if number := procOf(threadOf(g)); number < sharedLane && lanes[number].admitted {
		return &lanes[number]
	}
	return nil
}

// reattach opens the fast paths again after an allocation or a wait has closed
// them. If that takes more than a few stores it returns nil, and changes nothing.
// The caller is pinned, and read the clock at t.
func reattach(g, m unsafe.Pointer, t uint64) (*goroutine, *lane) {
	s, l := followed(g), laneOf(m)
	if s == nil || l.current == nil || !s.isPlain() || t < s.resumedAt || trackedOf(g).Sampled {
		return nil, nil
	}
	if path == pathTime {
		if !l.chargeAllocations(s) {
			return nil, nil
		}
	} else {
		if l.current != s || s.previous != l || !l.hasRoom(allocatedWords) {
			return nil, nil
		}
		l.putAllocations(s)
	}
	s.attach(l)
	return s, l
}
