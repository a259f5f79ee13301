package calls

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// No log says whether anyone was held up by a wait. But a goroutine that waits for
// its next job does so in a call that lasts for much of the process's life.

const (
	idleShare = 10 // a call that lasts less than one part in so many of its process is never idle
	idleTurns = 4  // a call that waits for a job so often is a loop
)

// A life is how long a call lasted.
type life struct {
	length, process int64
	unfinished      bool
	foreground      bool // main.main waits for it, and so does the user
}

func awaitsWork(state trace.State) bool {
	return state == trace.Channel || state == trace.Network || state == trace.Sync
}

func (u *Usage) forWork() int64 {
	return u.Waits[trace.Channel] + u.Waits[trace.Network] + u.Waits[trace.Sync]
}

// idleTime returns the part of the waits that is idleness.
func (u *Usage) idleTime(call life) int64 {
	forWork := u.forWork()
	switch {
	case call.length < call.process/idleShare:
	case call.unfinished:
		return forWork + u.Waits[trace.Sleep]
	case !call.foreground && (u.blocks >= idleTurns || call.length >= call.process-call.process/idleShare):
		return forWork
	}
	return 0
}

// RecordedUsage returns what the recorder added up for a site in time mode.
// That has no single calls, so idleness is judged by the average one.
func (s *Source) RecordedUsage(own *trace.Totals) *Usage {
	u := &Usage{Waits: own.Usage.Waits, Self: own.Usage.Self, Total: own.Usage.Total}
	call := life{process: s.Elapsed}
	if timing := &own.Raw; own.Unfinished > 0 && timing.Open > timing.Total/2 {
		call.length, call.unfinished = timing.Open/own.Unfinished, true
	} else if own.Outermost > 0 {
		if call.length = (timing.Total - timing.Open) / own.Outermost; call.length > s.Elapsed/2 {
			u.blocks = idleTurns
		}
	}
	u.Idle = u.idleTime(call)
	u.IdleTotal = u.Idle
	return u
}

// IdleAt returns the idle part of the waits at a backtrace. They are as idle as those of the
// innermost selected function there, whose usage is given. If there is none, the goroutine stands for the call.
func (s *Source) IdleAt(backtrace *trace.Backtrace, waits *model.Costs, innermost *Usage) int64 {
	own := Usage{Waits: waits.States.Time}
	if innermost != nil {
		forWork, slept := innermost.forWork(), innermost.Waits[trace.Sleep]
		idleForWork := min(innermost.Idle, forWork)
		part := func(time, idle, whole int64) int64 {
			return int64(float64(time) * min(1, float64(idle)/float64(max(whole, 1))))
		}
		return part(own.forWork(), idleForWork, forWork) + part(own.Waits[trace.Sleep], innermost.Idle-idleForWork, slept)
	}
	frames := backtrace.Frames
	if backtrace.At.Standard {
		return own.forWork() + own.Waits[trace.Sleep]
	}
	// Only a goroutine's own function is taken for its loop.
	if slices.ContainsFunc(frames[slices.Index(frames, backtrace.At)+1:], func(frame *trace.Place) bool { return !frame.Standard }) {
		return 0
	}
	own.blocks = int(min(waits.Waits, idleTurns))
	return own.idleTime(life{length: waits.Wait.Value, process: s.Elapsed, unfinished: waits.Open > 0, foreground: frames[len(frames)-1].Function == "runtime.main"})
}
