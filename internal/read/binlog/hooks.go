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

// readActivities returns what each goroutine was doing, by id.
func readActivities(found *records) (activities []record, seen evidence) {
	if found.has(logformat.Gone) {
		return nil, seen // the hooks stopped with the recorder
	}
	activities = found.records[logformat.TagActivity][:0]
	for _, r := range found.records[logformat.TagActivity] {
		activity := widened[logformat.Activity](r.payload)
		if activity.Allocs >= logformat.MaxCount || activity.Bytes >= maxBytes {
			seen.damaged = true
		} else if activity.ID != 0 {
			seen.addSignOfLife(&found.header, max(activity.Since, activity.Ready))
			activities = append(activities, r)
		}
	}
	idOf := func(r record) uint64 { return *widened[uint64](r.payload) }
	slices.SortFunc(activities, func(a, b record) int { return cmp.Compare(idOf(a), idOf(b)) })
	return slices.CompactFunc(activities, func(a, b record) bool { return idOf(a) == idOf(b) }), seen
}

// maxBytes keeps sums of the sizes in a forged log from overflowing.
const maxBytes = 1 << 56

// A tail is what a goroutine has done since its last event. It is far smaller than the record that it comes from.
type tail struct {
	since, ready uint64
	made         trace.Allocations
	blocked      *trace.Activity // as it was until it became ready
}

// listActivities returns two parallel lists.
func listActivities(f *facts, stored []record) (list []trace.Activity, tails []tail) {
	list, tails = slices.Grow(list, len(stored)), make([]tail, len(stored))
	for i, r := range stored {
		activity := widened[logformat.Activity](r.payload)
		list = append(list, f.asBlocked(activity))
		listed := &list[i]
		tails[i] = tail{activity.Since, activity.Ready, allocations(activity.Allocs, activity.Bytes), listed}
		if activity.Since != 0 && activity.Ready == 0 {
			continue
		}
		blocked := *listed
		tails[i].blocked = &blocked
		listed.State, listed.Since, listed.Cause, listed.Lists = trace.Running, 0, trace.Cause{Backtrace: blocked.Backtrace}, &trace.Lists{Holds: blocked.Holds()}
		if activity.Since != 0 {
			listed.State, listed.Since = trace.Runnable, min(f.clock.time(activity.Ready), f.process.Elapsed)
		}
	}
	return list, tails
}

// asBlocked reads a record as if its latest wait had not ended.
func (f *facts) asBlocked(activity *logformat.Activity) trace.Activity {
	listed := trace.Activity{
		Goroutine: f.origins.goroutine(activity.ID, 0, activity.Origin),
		State:     stateOf(activity.State), Since: min(f.clock.time(activity.Since), f.process.Elapsed),
		Cause:     f.causeOf(activity.Stack, activity.Cause, activity.Objects[0], activity.Objects[1]),
		MoreHolds: activity.MoreLocks > 0, MayBeWoken: activity.Woken&(1<<(activity.Stack%64)) != 0, StackBytes: activity.StackBytes,
	}
	if final := f.goroutines[activity.ID]; final != nil {
		listed.Goroutine = final.Goroutine
	}
	var lists trace.Lists
	for _, other := range activity.Objects[1:] {
		if object, sending := splitObject(other); other != 0 && listed.Operation == trace.OnSelect {
			lists.Others = append(lists.Others, trace.Use{Object: object, Sending: sending})
		}
	}
	for i, lock := range activity.Locks {
		if lock != 0 {
			lists.Holds = append(lists.Holds, f.holdOf(lock, activity.Taken[i]))
		}
	}
	if lists.Others != nil || lists.Holds != nil {
		listed.Lists = new(lists)
	}
	return listed
}

// tailOf returns nil for a goroutine that has no activity.
func (f *facts) tailOf(id uint64) *tail {
	if i, found := f.process.FindActivity(id); found {
		return &f.tails[i]
	}
	return nil
}

// lastPause returns what a goroutine has done since its last event, which was at
// that time, if it has not just run. The tail may be nil.
func (f *facts) lastPause(t *tail, floor int64) trace.Pause {
	if t == nil {
		return trace.Pause{State: trace.Unknown, Blocked: max(f.process.Elapsed-floor, 0)}
	}
	if t.since == 0 {
		return trace.Pause{}
	}
	ready := cmp.Or(t.ready, f.last)
	pause := f.clock.pause(t.blocked.State, floor, t.since, ready, ready, f.last)
	pause.Cause = t.blocked.Cause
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
	timed := *final.timed
	billed := f.sites.billed(timed)
	for at, frame := range slices.Backward(timed) {
		// With no Activity, it is not known when the goroutine last ran.
		if t := f.tailOf(id); t != nil && at == billed {
			usage, pause := &totals[frame.Site].Usage, f.lastPause(t, f.clock.time(timed[len(timed)-1].Start))
			for state, length := range pause.Parts() {
				usage.Waits[min(state, trace.Other)] += length
			}
			usage.Self.Add(t.made)
			inside.Add(t.made)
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
