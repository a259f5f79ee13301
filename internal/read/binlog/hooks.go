package binlog

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file reads the records that hooks in the Go runtime keep. Their events are in pauses.go.

var states = [logformat.StateCount]trace.State{
	logformat.Running: trace.Running, logformat.Runnable: trace.Runnable, logformat.Channel: trace.Channel,
	logformat.Lock: trace.Lock, logformat.Sync: trace.Sync, logformat.Sleep: trace.Sleep, logformat.Network: trace.Network,
	logformat.Syscall: trace.Syscall, logformat.GC: trace.GC, logformat.Other: trace.Other,
}

// stateOf returns the state of a goroutine that is not running.
func stateOf(state logformat.State) trace.State {
	if state == logformat.Running || state >= logformat.StateCount {
		return trace.Unknown
	}
	return states[state]
}

// readActivities keeps what each goroutine was doing, and moves the last time stamp on
// to the process's last sign of life.
func (l *log) readActivities(found *contents) {
	p := &l.process
	p.Hooked = l.status.Flags&logformat.Hooked != 0
	l.readVitals(found)
	if l.status.Flags&logformat.Gone != 0 {
		return // the hooks stopped with the recorder
	}
	l.activities = map[uint64]logformat.Activity{}
	for _, r := range found.records[logformat.TagActivity] {
		for _, activity := range view[logformat.Activity](r.payload) {
			if activity.Allocs >= logformat.MaxCount || activity.Bytes >= maxBytes {
				p.Damaged = true
			} else if activity.ID != 0 {
				l.noteSignOfLife(max(activity.Since, activity.Ready))
				l.activities[activity.ID] = activity
			}
		}
	}
}

// maxBytes keeps sums of the sizes in a forged log from overflowing.
const maxBytes = 1 << 56

func (l *log) noteSignOfLife(ticks uint64) {
	// After an orderly end, the last time stamp is that of the end.
	if !l.process.Ended && ticks > l.last && l.clock.time(ticks) < maxNanos {
		l.last = ticks
	}
}

// listActivities needs the last time stamp.
func (l *log) listActivities() {
	p := &l.process
	for id, activity := range l.activities {
		listed := trace.Activity{Goroutine: l.goroutineFrom(id, 0, activity.Origin)}
		if final := l.goroutines[id]; final != nil {
			listed.Goroutine = final.Goroutine
		}
		switch {
		case activity.Since == 0:
		case activity.Ready == 0:
			listed.State, listed.Since = stateOf(activity.State), min(l.clock.time(activity.Since), p.Elapsed)
		default:
			listed.State, listed.Since = trace.Runnable, min(l.clock.time(activity.Ready), p.Elapsed)
		}
		p.Activities = append(p.Activities, listed)
	}
	slices.SortFunc(p.Activities, func(a, b trace.Activity) int { return cmp.Compare(a.Goroutine.ID, b.Goroutine.ID) })
}

// lastPause returns what the goroutine has done since its last event, which was at
// that time, if it has not just run.
func (l *log) lastPause(id uint64, floor int64) trace.Pause {
	activity, known := l.activities[id]
	if !known {
		return trace.Pause{State: trace.Unknown, Blocked: max(l.process.Elapsed-floor, 0)}
	}
	if activity.Since == 0 {
		return trace.Pause{}
	}
	ready := cmp.Or(activity.Ready, l.last)
	return l.pause(stateOf(activity.State), floor, activity.Since, ready, ready, l.last)
}

// readUsage fills in what time mode knows of waits and allocations.
func (l *log) readUsage(found *contents) {
	totals := l.process.Totals
	for _, r := range found.records[logformat.TagUsage] {
		for _, from := range view[logformat.Usage](r.payload) {
			if !l.isPlausibleUsage(&from) {
				l.process.Damaged = true
				continue
			}
			usage := &totals[l.site(r.id)].Usage
			for state, ticks := range from.Ticks {
				usage.Waits[states[state]] += l.clock.duration(ticks)
			}
			usage.Self.Add(allocations(from.SelfAllocs, from.SelfBytes))
			usage.Total.Add(allocations(from.Allocs, from.Bytes))
		}
	}
	for id, final := range l.goroutines {
		if l.process.Hooked && len(final.frames) > 0 {
			l.addOpenUsage(id, final)
		}
	}
}

func (l *log) isPlausibleUsage(u *logformat.Usage) bool {
	return u.Ticks[logformat.Running] == 0 && max(u.SelfAllocs, u.Allocs) < logformat.MaxCount && max(u.SelfBytes, u.Bytes) < maxBytes &&
		!slices.ContainsFunc(u.Ticks[:], func(ticks float64) bool { return !(0 <= ticks && l.clock.duration(ticks) < 1<<62) })
}

// addOpenUsage ends a goroutine's calls at the last time stamp, as the recorder would have.
func (l *log) addOpenUsage(id uint64, final *finalState) {
	var inside trace.Allocations
	billed := l.billed(final.timed)
	for at, frame := range slices.Backward(final.timed) {
		// With no Activity, it is not known when the goroutine last ran.
		if activity, known := l.activities[id]; known && at == billed {
			usage, pause := &l.process.Totals[frame.Site].Usage, l.lastPause(id, l.clock.time(final.timed[len(final.timed)-1].Start))
			for state, length := range pause.Parts() {
				usage.Waits[min(state, trace.Other)] += length
			}
			usage.Self.Add(allocations(activity.Allocs, activity.Bytes))
			inside.Add(allocations(activity.Allocs, activity.Bytes))
		}
		if frame.Flags&logformat.Allocating != 0 {
			inside.Add(allocations(frame.Allocs, frame.Bytes))
		}
		if frame.Flags&logformat.Outermost != 0 {
			l.process.Totals[frame.Site].Usage.Total.Add(inside)
		}
	}
}

func allocations(objects, bytes uint64) trace.Allocations {
	return trace.Allocations{Objects: int64(objects % logformat.MaxCount), Bytes: int64(bytes % maxBytes)}
}

// timedFrames lays out a stack of time mode, whose frames are shorter in format 1.
func (l *log) timedFrames(payload []byte) []logformat.TimedFrame {
	if l.version >= logformat.Version2 {
		return view[logformat.TimedFrame](payload)
	}
	short := view[logformat.CallTimes](payload)
	frames := make([]logformat.TimedFrame, len(short))
	for i := range short {
		frames[i].CallTimes = short[i]
	}
	return frames
}
