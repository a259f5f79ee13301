package calls

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/idle"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// IsIdle reports whether a wait with a backtrace is how its goroutine gets its next piece of work.
func (s *Source) IsIdle(state trace.State, cause *trace.Cause) bool {
	if state == trace.Syscall { // which is how the runtime awaits signals
		at := s.Backtrace(cause.Backtrace).At
		return at != nil && at.Function == "os/signal.loop"
	}
	return idle.CanBe(state, cause) && s.Stations().Has(state, cause, 0)
}

// IdleIn returns the idle part of what time mode added up for a backtrace.
func (s *Source) IdleIn(sums *trace.BacktraceSums) (time int64) {
	for state, waited := range sums.Waited {
		if waited > 0 && s.IsIdle(trace.State(state), &trace.Cause{Backtrace: sums.Backtrace}) {
			time += waited
		}
	}
	return time
}

// RecordedIdle returns the idle time of each of the log's own sites, in time mode. A wait
// that has ended counts for the innermost function on its backtrace that is a site.
func (s *Source) RecordedIdle() []int64 {
	times := make([]int64, len(s.Totals))
	if s.Mode != model.ModeTime || !s.Hooked {
		return times
	}
	sites := map[string]int{}
	for i, site := range slices.Backward(s.Sites) {
		if i > 0 && s.Totals[i].Calls > 0 {
			sites[site.Name] = i
		}
	}
	for i := range s.BacktraceSums {
		sums := &s.BacktraceSums[i]
		time := s.IdleIn(sums)
		for _, frame := range s.Backtrace(sums.Backtrace).Frames {
			if time > 0 {
				if site := sites[names.Clean(frame.Function)]; site != 0 {
					times[site], time = times[site]+time, 0
				}
			}
		}
	}
	innermost := map[uint64]trace.Frame{}
	for stack := range s.Open {
		if n := len(stack.Frames); n > 0 && !stack.Panicked {
			innermost[stack.Goroutine.ID] = stack.Frames[n-1]
		}
	}
	for i := range s.Activities {
		a := &s.Activities[i]
		if call, ok := innermost[a.Goroutine.ID]; ok && s.Stations().Has(a.State, &a.Cause, call.Site) {
			times[call.Site] += s.Elapsed - max(a.Since, call.Start)
		}
	}
	return times
}

// RecordedUsage returns what the recorder added up for a site in time mode, with its part of RecordedIdle.
func RecordedUsage(own *trace.Totals, idleTime int64) *Usage {
	u := &Usage{Waits: own.Usage.Waits, Self: own.Usage.Self, Total: own.Usage.Total}
	u.Idle = min(idleTime, u.Waits[trace.Channel]+u.Waits[trace.Sync]+u.Waits[trace.Network]+u.Waits[trace.Sleep])
	u.IdleTotal = u.Idle
	return u
}
