//go:build ignore

package runtime

// These hooks follow the collector, and the process as a whole.

// instrumentWorld is changed only by the holder of worldsema.
var instrumentWorld struct {
	stoppedAt uint64 // 0 while the world runs
	stopped   uint64 // ticks in all, before that
	cycleFrom uint64
	reason    instrumentReason
	sums      instrumentCollection
}

//go:nosplit
func instrumentStoppedUntil(now uint64) uint64 {
	if at := instrumentWorld.stoppedAt; at != 0 && at < now {
		return instrumentWorld.stopped + now - at
	}
	return instrumentWorld.stopped
}

func instrumentStopping(reason stwReason) {
	if !instrumentShared.On {
		return
	}
	instrumentWorld.stoppedAt, instrumentWorld.reason = instrumentNow(), instrumentOtherPause
	switch reason {
	case stwGCSweepTerm:
		instrumentWorld.reason = instrumentCycleStart
	case stwGCMarkTerm:
		instrumentWorld.reason = instrumentCycleEnd
	}
}

func instrumentStarting() {
	world, sums := &instrumentWorld, &instrumentWorld.sums
	if world.stoppedAt == 0 {
		return
	}
	stop := instrumentStop{From: world.stoppedAt, To: max(instrumentNow(), world.stoppedAt), Reason: world.reason}
	ticks := stop.To - stop.From
	world.stopped, world.stoppedAt = world.stopped+ticks, 0
	sums.Pauses, sums.PauseTicks, sums.LongestPause = sums.Pauses+1, sums.PauseTicks+ticks, max(sums.LongestPause, ticks)
	switch {
	case stop.Reason == instrumentCycleStart:
		world.cycleFrom = stop.From
	case stop.Reason != instrumentCycleEnd:
	case gcphase != _GCoff || world.cycleFrom == 0: // more work was found, and marking goes on
		stop.Reason = instrumentOtherPause
	default:
		sums.Cycles, sums.CycleTicks = sums.Cycles+1, sums.CycleTicks+stop.To-min(world.cycleFrom, stop.To)
	}
	instrumentShared.Vitals.SetCollection(*sums)
	instrumentShared.Stops[instrumentShared.StopCount%uint64(len(instrumentShared.Stops))] = stop
	instrumentShared.StopCount++
}

// instrumentCollecting starts time that is the collector's, whatever the goroutine's
// status. If it says yes, instrumentCollected must follow.
func instrumentCollecting() bool {
	gp := getg()
	if !instrumentShared.On || gp != gp.m.curg || gp.m.locks > 0 || instrumentActivityOf(gp) == nil {
		return false
	}
	tracked, activity := instrumentTrackedOf(gp), instrumentActivityOf(gp)
	systemstack(instrumentLeaveCurrent)
	if tracked.Regions++; tracked.Regions == 1 {
		activity.State, activity.Ready, tracked.Waker = instrumentGC, 0, 0
		activity.Since, tracked.LeftAt = tracked.LeftAt, 0
	}
	return true
}

func instrumentCollected() {
	if gp := getg(); gp == gp.m.curg && instrumentTrackedOf(gp).Regions > 0 {
		instrumentTrackedOf(gp).Regions--
		systemstack(instrumentResumeCurrent)
	}
}

// instrumentMonitor belongs to the monitor thread.
var instrumentMonitor struct {
	beat            instrumentBeat
	beatAt, cpuRead int64 // when each was last renewed, in nanoseconds
}

// instrumentPulse runs on the monitor thread, so that the log tells how long a hang had lasted, and the CPU time until a kill.
func instrumentPulse() {
	const beatEvery, readEvery = 1e6, 20e6 // the thread wakes every 20µs in a busy server
	vitals, own, nanos := instrumentShared.Vitals, &instrumentMonitor, nanotime()
	if vitals == nil || nanos-own.beatAt < beatEvery {
		return
	}
	if own.beatAt = nanos; nanos-own.cpuRead >= readEvery {
		own.cpuRead = nanos
		own.beat.User, own.beat.System = instrumentShared.CPUTime()
	}
	own.beat.Alive = instrumentNow()
	vitals.SetBeat(own.beat)
}

func instrumentAllAsleep() {
	if vitals := instrumentShared.Vitals; vitals != nil {
		vitals.Deadlocked = instrumentCountStep
	}
}

// instrumentNap shortens the monitor thread's sleep in an idle process, which is otherwise a minute.
func instrumentNap(nanos int64) int64 {
	const longest = 100e6
	if instrumentShared.Vitals != nil {
		return min(nanos, longest)
	}
	return nanos
}
