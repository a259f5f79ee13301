package binlog

import (
	"cmp"
	"slices"
	"time"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// A finalState is a goroutine as the recorder last saw it.
type finalState struct {
	trace.Goroutine
	run       uint32
	frames    []logformat.Frame      // outermost first; millions, after a stack overflow
	timed     []logformat.TimedFrame // the same, in time mode
	unwound   []logformat.Frame
	unwoundAt uint64
}

// readStacks keeps the goroutines that were inside a call, or had just panicked out of one.
func (l *log) readStacks(found *contents) {
	l.goroutines = map[uint64]*finalState{}
	if l.status.Mode == logformat.Count {
		return // any stacks have no times, and serve only to gate system code
	}
	stacks := map[uint32][]byte{}
	for _, r := range found.records[logformat.TagFrames] {
		stacks[r.id] = r.payload
	}
	for _, r := range found.records[logformat.TagGoroutine] {
		shared := view[logformat.Goroutine](r.payload)
		if len(shared) == 0 || shared[0].ID == 0 {
			continue
		}
		g := &shared[0]
		final := &finalState{Goroutine: l.goroutineFrom(g.ID, g.Parent, g.Origin), run: g.Run, unwoundAt: g.UnwoundAt}
		if l.status.Mode == logformat.Time {
			timed := afterFirst(l.timedFrames(stacks[g.Frames]))
			final.frames = l.validFrames(narrow(timed))
			final.timed = timed[:len(final.frames)]
		} else {
			final.frames = l.validFrames(afterFirst(view[logformat.Frame](stacks[g.Frames])))
		}
		if unwound := view[logformat.Frame](stacks[g.Unwound]); g.UnwoundSize <= uint64(len(unwound)) {
			unwound = slices.Clone(unwound[:g.UnwoundSize])
			slices.Reverse(unwound)
			final.unwound = l.validFrames(unwound)
		}
		if len(final.frames) > 0 || len(final.unwound) > 0 {
			l.goroutines[g.ID] = final
		}
	}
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

// validFrames returns the frames up to the end of the stack, or to the first that cannot be right.
func (l *log) validFrames(frames []logformat.Frame) []logformat.Frame {
	for i, frame := range frames {
		if frame.Site == 0 {
			return frames[:i]
		}
		if frame.Site != l.site(frame.Site) || !l.noteStamp(frame.Start) {
			l.process.Damaged = true
			return frames[:i]
		}
	}
	return frames
}

// listOpen needs the last time stamp.
func (l *log) listOpen() {
	p := &l.process
	var panicked *finalState
	for _, final := range l.goroutines {
		if len(final.frames) > 0 {
			p.Open = append(p.Open, l.stack(final, final.frames))
		} else if panicked == nil || final.unwoundAt > panicked.unwoundAt {
			panicked = final
		}
	}
	// Code without probes may have recovered it; then the process goes on, or ends in good order.
	if panicked != nil && !p.Ended && p.Elapsed-l.clock.time(panicked.unwoundAt) < int64(time.Second) {
		stack := l.stack(panicked, panicked.unwound)
		stack.Panicked = true
		p.Open = append(p.Open, stack)
	}
	slices.SortFunc(p.Open, func(a, b trace.Stack) int { return cmp.Compare(a.Goroutine.ID, b.Goroutine.ID) })
}

func (l *log) stack(final *finalState, frames []logformat.Frame) trace.Stack {
	stack := trace.Stack{Goroutine: final.Goroutine, Frames: make([]trace.Frame, len(frames))}
	for i, frame := range frames {
		stack.Frames[i] = trace.Frame{Site: frame.Site, Start: l.clock.time(frame.Start)}
	}
	return stack
}
