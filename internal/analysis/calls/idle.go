package calls

import "github.com/instrument/instrument/internal/read/trace"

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
