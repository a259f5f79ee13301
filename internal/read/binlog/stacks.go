package binlog

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// A finalState is a goroutine as the recorder last saw it.
type finalState struct {
	trace.Goroutine
	stretch uint32
	frames  []logformat.Frame       // outermost first; millions, after a stack overflow
	timed   *[]logformat.TimedFrame // the same, in time mode
	unwound *unwinding              // nil unless a panic has unwound some calls
}

// An unwinding is the calls that a panic has ended, outermost first, and when it ended the last.
type unwinding struct {
	frames []logformat.Frame
	at     uint64
}

// readStacks returns the goroutines that were inside a call, or had just panicked out of one.
func readStacks(found *records, sites siteTable, origins origins) (goroutines map[uint64]*finalState, seen evidence) {
	goroutines = map[uint64]*finalState{}
	if found.status.Mode == logformat.Count {
		return goroutines, seen // any stacks have no times, and serve only to gate system code
	}
	// valid returns the frames up to the end of the stack, or to the first that cannot be right.
	valid := func(frames []logformat.Frame) []logformat.Frame {
		for i, frame := range frames {
			if frame.Site == 0 || frame.Site != sites.index(frame.Site) || !seen.addStamp(&found.header, frame.Start) {
				seen.damaged = seen.damaged || frame.Site != 0
				return frames[:i]
			}
		}
		return frames
	}
	stacks := found.records[logformat.TagFrames]
	slices.SortStableFunc(stacks, func(a, b record) int { return cmp.Compare(a.id, b.id) })
	stackOf := func(id uint32) []byte {
		if after := sort.Search(len(stacks), func(i int) bool { return stacks[i].id > id }); after > 0 && stacks[after-1].id == id {
			return stacks[after-1].payload
		}
		return nil
	}
	for _, r := range found.records[logformat.TagGoroutine] {
		shared := view[logformat.Goroutine](r.payload)
		if len(shared) == 0 || shared[0].ID == 0 {
			continue
		}
		g := &shared[0]
		final := &finalState{Goroutine: origins.goroutine(g.ID, g.Parent, g.Origin), stretch: g.Stretch}
		if found.status.Mode == logformat.Time {
			timed := afterFirst(timedFrames(found.version, stackOf(g.Frames)))
			final.frames = valid(narrow(timed))
			final.timed = new(timed[:len(final.frames)])
		} else {
			final.frames = slices.Clone(valid(afterFirst(view[logformat.Frame](stackOf(g.Frames)))))
		}
		if unwound := view[logformat.Frame](stackOf(g.Unwound)); g.UnwoundSize <= uint64(len(unwound)) {
			unwound = slices.Clone(unwound[:g.UnwoundSize])
			slices.Reverse(unwound)
			if unwound = valid(unwound); len(unwound) > 0 {
				final.unwound = &unwinding{unwound, g.UnwoundAt}
			}
		}
		if len(final.frames) > 0 || final.unwound != nil {
			goroutines[g.ID] = final
		}
	}
	return goroutines, seen
}

// afterFirst drops a stack's unused frame.
func afterFirst[T any](frames []T) []T { return frames[min(1, len(frames)):] }

func narrow(timed []logformat.TimedFrame) []logformat.Frame {
	if end := slices.IndexFunc(timed, func(f logformat.TimedFrame) bool { return f.Site == 0 }); end >= 0 {
		timed = timed[:end]
	}
	frames := make([]logformat.Frame, len(timed))
	for i := range timed {
		frames[i] = timed[i].Frame
	}
	return frames
}

// timedFrames lays out a stack of time mode, whose frames are shorter in format 1.
func timedFrames(version int, payload []byte) []logformat.TimedFrame {
	if version >= logformat.Version2 {
		return view[logformat.TimedFrame](payload)
	}
	short := view[logformat.CallTimes](payload)
	frames := make([]logformat.TimedFrame, len(short))
	for i := range short {
		frames[i].CallTimes = short[i]
	}
	return frames
}

// dropLaterFrames forgets the calls that a snapshot has from after its moment.
func dropLaterFrames(goroutines map[uint64]*finalState, moment uint64) {
	for _, final := range goroutines {
		if late := slices.IndexFunc(final.frames, func(f logformat.Frame) bool { return f.Start > moment }); late >= 0 {
			final.frames = final.frames[:late]
		}
	}
}

// listOpen yields the open calls. Requests and the bodies of loops are no calls.
func listOpen(f *facts) iter.Seq[trace.Stack] {
	hasCall := func(frames []logformat.Frame) bool {
		return slices.ContainsFunc(frames, func(frame logformat.Frame) bool { return f.sites.isCall(frame.Site) })
	}
	open := make([]*finalState, 0, len(f.goroutines))
	var panicked *finalState
	for _, final := range f.goroutines {
		if hasCall(final.frames) {
			open = append(open, final)
		} else if u := final.unwound; u != nil && hasCall(u.frames) && (panicked == nil || u.at > panicked.unwound.at) {
			panicked = final
		}
	}
	// Code without probes may have recovered it; then the process goes on, or ends in good order.
	if panicked != nil && !f.process.Ended && f.process.Elapsed-f.clock.time(panicked.unwound.at) < int64(time.Second) {
		open = append(open, panicked)
	}
	slices.SortFunc(open, func(a, b *finalState) int { return cmp.Compare(a.ID, b.ID) })
	return func(yield func(trace.Stack) bool) {
		for _, final := range open {
			stack, frames := trace.Stack{Goroutine: final.Goroutine, Panicked: final == panicked}, final.frames
			if stack.Panicked {
				frames = final.unwound.frames
			}
			for _, frame := range frames {
				if f.sites.isCall(frame.Site) {
					stack.Frames = append(stack.Frames, trace.Frame{Site: frame.Site, Start: f.clock.time(frame.Start)})
				}
			}
			if !yield(stack) {
				return
			}
		}
	}
}
