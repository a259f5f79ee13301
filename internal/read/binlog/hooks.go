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
	logformat.Syscall: trace.Syscall, logformat.GC: trace.GC, logformat.Other: trace.Other, logformat.Descheduled: trace.Descheduled,
}

// stateOf returns the state of a goroutine that is not running.
func stateOf(state logformat.State) trace.State {
	if state == logformat.Running || state >= logformat.StateCount {
		return trace.Unknown
	}
	return states[state]
}

// readActivities returns what each goroutine was doing.
func readActivities(found *records) (activities map[uint64]*logformat.Activity, seen evidence) {
	if found.has(logformat.Gone) {
		return nil, seen // the hooks stopped with the recorder
	}
	activities = make(map[uint64]*logformat.Activity, len(found.records[logformat.TagActivity]))
	for _, r := range found.records[logformat.TagActivity] {
		activity := widened[logformat.Activity](r.payload)
		if activity.Allocs >= logformat.MaxCount || activity.Bytes >= maxBytes {
			seen.damaged = true
		} else if activity.ID != 0 {
			seen.addSignOfLife(&found.header, max(activity.Since, activity.Ready))
			activities[activity.ID] = activity
		}
	}
	return activities, seen
}

// maxBytes keeps sums of the sizes in a forged log from overflowing.
const maxBytes = 1 << 56

func listActivities(f *facts) (list []trace.Activity) {
	list = slices.Grow(list, len(f.activities))
	for id, activity := range f.activities {
		listed := trace.Activity{Goroutine: f.origins.goroutine(id, 0, activity.Origin)}
		if final := f.goroutines[id]; final != nil {
			listed.Goroutine = final.Goroutine
		}
		switch {
		case activity.Since == 0:
		case activity.Ready == 0:
			listed.State, listed.Since = stateOf(activity.State), min(f.clock.time(activity.Since), f.process.Elapsed)
		default:
			listed.State, listed.Since = trace.Runnable, min(f.clock.time(activity.Ready), f.process.Elapsed)
		}
		f.addCause(&listed, activity)
		list = append(list, listed)
	}
	slices.SortFunc(list, func(a, b trace.Activity) int { return cmp.Compare(a.Goroutine.ID, b.Goroutine.ID) })
	return list
}

func (f *facts) addCause(listed *trace.Activity, activity *logformat.Activity) {
	listed.Backtrace = f.backtraces.id(activity.Stack)
	if activity.Since != 0 && activity.Ready == 0 {
		listed.Cause = f.causeOf(activity.Stack, activity.Cause, activity.Objects[0], activity.Objects[1])
	}
	for _, other := range activity.Objects[1:] {
		if object, sending := splitObject(other); other != 0 && listed.Operation == trace.OnSelect {
			listed.Others = append(listed.Others, trace.Use{Object: object, Sending: sending})
		}
	}
	for i, lock := range activity.Locks {
		if lock != 0 {
			listed.Holds = append(listed.Holds, f.holdOf(lock, activity.Taken[i]))
		}
	}
	listed.MoreHolds, listed.MayBeWoken = activity.MoreLocks > 0, activity.Woken&(1<<(activity.Stack%64)) != 0
	listed.StackBytes = int64(activity.StackBytes)
}

// lastPause returns what the goroutine has done since its last event, which was at
// that time, if it has not just run.
func (f *facts) lastPause(id uint64, floor int64) trace.Pause {
	activity, known := f.activities[id]
	if !known {
		return trace.Pause{State: trace.Unknown, Blocked: max(f.process.Elapsed-floor, 0)}
	}
	if activity.Since == 0 {
		return trace.Pause{}
	}
	ready := cmp.Or(activity.Ready, f.last)
	pause := f.clock.pause(stateOf(activity.State), floor, activity.Since, ready, ready, f.last)
	pause.Cause = f.causeOf(activity.Stack, activity.Cause, activity.Objects[0], activity.Objects[1])
	return pause
}

// addUsage adds what time mode knows of waits and allocations to the totals.
func addUsage(totals []trace.Totals, found *records, f *facts) (intact bool) {
	intact = true
	for _, r := range found.records[logformat.TagUsage] {
		site, from := r.id, widened[logformat.Usage](r.payload)
		if !isPlausibleUsage(from, &f.clock) {
			intact = false
			continue
		}
		usage := &totals[f.sites.index(site)].Usage
		for state, ticks := range from.Ticks {
			usage.Waits[states[state]] += f.clock.duration(ticks)
		}
		usage.Waits[trace.Descheduled] += f.clock.duration(from.Descheduled)
		usage.Self.Add(allocations(from.SelfAllocs, from.SelfBytes))
		usage.Total.Add(allocations(from.Allocs, from.Bytes))
	}
	for id, final := range f.goroutines {
		if f.process.Hooked && len(final.frames) > 0 {
			addOpenUsage(totals, f, id, final)
		}
	}
	return intact
}

func isPlausibleUsage(u *logformat.Usage, c *clock) bool {
	return u.Ticks[logformat.Running] == 0 && max(u.SelfAllocs, u.Allocs) < logformat.MaxCount && max(u.SelfBytes, u.Bytes) < maxBytes &&
		!slices.ContainsFunc(append(u.Ticks[:], u.Descheduled), func(ticks float64) bool { return !(0 <= ticks && c.duration(ticks) < 1<<62) })
}

// addOpenUsage ends a goroutine's calls at the last time stamp, as the recorder would have.
func addOpenUsage(totals []trace.Totals, f *facts, id uint64, final *finalState) {
	var inside trace.Allocations
	billed := f.sites.billed(final.timed)
	for at, frame := range slices.Backward(final.timed) {
		// With no Activity, it is not known when the goroutine last ran.
		if activity, known := f.activities[id]; known && at == billed {
			usage, pause := &totals[frame.Site].Usage, f.lastPause(id, f.clock.time(final.timed[len(final.timed)-1].Start))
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
			totals[frame.Site].Usage.Total.Add(inside)
		}
	}
}

func allocations(objects, bytes uint64) trace.Allocations {
	return trace.Allocations{Objects: int64(objects % logformat.MaxCount), Bytes: int64(bytes % maxBytes)}
}
