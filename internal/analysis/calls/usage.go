package calls

import (
	"github.com/instrument/instrument/internal/analysis/idle"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// Usage is the waits and allocations of a call, or of several. Most calls have
// none, so frames and events only refer to one.
type Usage struct {
	// Waits is the self time in each state but Running, which is the rest.
	Waits     [trace.StateCount]int64
	Unknown   int64 // the part of Waits[trace.Other] whose events are not in the log
	Idle      int64 // see package idle
	IdleTotal int64 // with callees
	WaitTotal int64 // all waits, with those of callees
	Self      trace.Allocations
	Total     trace.Allocations // with callees

	// Of one call only.
	Longest LongestWait
}

// A LongestWait is the longest of a call's own waits that have a place. It is zero if there is none.
type LongestWait struct {
	Length    int64 // until the goroutine ran again
	At, Waker trace.BacktraceID
}

// Waited returns the sum of the waits.
func (u *Usage) Waited() (sum int64) {
	for _, time := range u.Waits {
		sum += time
	}
	return sum
}

// Add includes more calls. Their Total counts only if they are outermost.
func (u *Usage) Add(more *Usage, outermost bool) {
	for state, time := range &more.Waits {
		u.Waits[state] += time
	}
	u.Unknown, u.Idle = u.Unknown+more.Unknown, u.Idle+more.Idle
	if u.Self.Add(more.Self); outermost {
		u.Total.Add(more.Total)
		u.IdleTotal, u.WaitTotal = u.IdleTotal+more.IdleTotal, u.WaitTotal+more.WaitTotal
	}
}

// AddUsage is Add for sums that are nil until there is something to add. More may be nil too.
func AddUsage(sum **Usage, more *Usage, outermost bool) {
	if more == nil {
		return
	}
	if *sum == nil {
		*sum = new(Usage)
	}
	(*sum).Add(more, outermost)
}

// Figures returns the usage of calls with that self time, for a report. A nil Usage only ran.
func (u *Usage) Figures(self int64) model.Usage {
	if u == nil {
		u = new(Usage)
	}
	figures := model.Usage{
		States: model.States{Time: u.Waits, Measured: true}, Idle: u.Idle, IdleTotal: u.IdleTotal,
		SelfAllocs: model.Measured(u.Self.Objects), SelfBytes: model.Measured(u.Self.Bytes),
		Allocs: model.Measured(u.Total.Objects), Bytes: model.Measured(u.Total.Bytes),
	}
	figures.States.Time[model.Running] = self - u.Waited()
	return figures
}

// HasUsage reports whether the event ends a call in which anything waited or was allocated.
func (s *Event) HasUsage() bool { return s.usage != 0 }

// Usage returns that of the call which an exit in Events or Kept ends. It is nil
// if the call only ran, and if the log has no hooks.
func (in *Stretch) Usage(s *Event) *Usage {
	if s.usage == 0 {
		return nil
	}
	return &in.usages[s.usage-1]
}

// observe bills a Wait or an Allocate.
func (p *pairer) observe(g *Stack, stack []frame, e trace.Event) {
	billed := len(stack) - 1
	if n := len(g.bodies); n > 0 && g.bodies[n-1].depth == billed && g.bodies[n-1].heir != 0 {
		billed = g.bodies[n-1].heir
	}
	if billed == 0 {
		return
	}
	u, detail := p.usageOf(&stack[billed]), &p.batch.Details[e.Index]
	if e.Kind == trace.Allocate {
		u.Self.Add(detail.Allocations)
		u.Total.Add(detail.Allocations)
		return
	}
	pause := &detail.Pause
	u.Waits[min(pause.State, trace.Other)] += pause.Blocked
	u.Waits[trace.GC] += pause.Stopped
	u.Waits[trace.Runnable] += pause.Runnable
	if length := pause.Duration(); length > u.Longest.Length && pause.Backtrace != 0 {
		u.Longest = LongestWait{length, pause.Backtrace, pause.WakerBacktrace}
	}
	if pause.State == trace.Unknown {
		u.Unknown += pause.Blocked
	} else if !p.timesOnly && idle.CanBe(pause.State, &pause.Cause) && p.source.Stations().Has(pause.State, &pause.Cause, stack[len(stack)-1].site.own) {
		u.Idle += pause.Blocked
	}
}

func (p *pairer) usageOf(call *frame) *Usage {
	if call.usage != nil {
		return call.usage
	}
	if n := len(p.spare) - 1; n >= 0 {
		call.usage, p.spare = p.spare[n], p.spare[:n]
	} else {
		call.usage = new(Usage)
	}
	return call.usage
}

// settle moves the usage of a call to the event that ends it, and returns its self time.
// Probes cost only running time, so that is never less than its waits.
func (p *pairer) settle(s *Event, stack []frame, self int64) int64 {
	depth := len(stack) - 2
	call := &stack[depth+1]
	u := call.usage
	waited := u.Waited()
	u.IdleTotal, u.WaitTotal = u.IdleTotal+u.Idle, u.WaitTotal+waited
	if depth > 0 && (u.Total.Objects != 0 || u.WaitTotal != 0) {
		caller := p.usageOf(&stack[depth])
		caller.Total.Add(u.Total)
		caller.IdleTotal, caller.WaitTotal = caller.IdleTotal+u.IdleTotal, caller.WaitTotal+u.WaitTotal
	}
	if *u != (Usage{}) {
		p.usages = append(p.usages, *u)
		s.usage = uint8(len(p.usages))
	}
	*u, call.usage, p.spare = Usage{}, nil, append(p.spare, u)
	return max(self, waited)
}
