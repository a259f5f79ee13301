package tracetest

import (
	"fmt"

	"github.com/instrument/instrument/internal/read/trace"
)

// Wait records a pause that ends at this time, and makes the log one with hooks.
func (g *Goroutine) Wait(time int64, pause trace.Pause) *Goroutine {
	return g.observe(time, trace.Wait, trace.Detail{Pause: pause})
}

// Block records a wait in one state.
func (g *Goroutine) Block(from, to int64, state trace.State) *Goroutine {
	return g.Wait(to, trace.Pause{State: state, Blocked: to - from})
}

// Allocate records what the innermost call has allocated, and makes the log one with hooks.
func (g *Goroutine) Allocate(time, objects, bytes int64) *Goroutine {
	return g.observe(time, trace.Allocate, trace.Detail{Allocations: trace.Allocations{Objects: objects, Bytes: bytes}})
}

func (g *Goroutine) observe(time int64, kind trace.Kind, detail trace.Detail) *Goroutine {
	g.log.Info.Hooked, g.details = true, append(g.details, detail)
	g.log.Info.ThreadClock = g.log.Info.ThreadClock || detail.Pause.State == trace.Descheduled
	return g.record(time, kind, uint32(len(g.details)-1))
}

// Usage is the model's states and allocations, of a call or of several.
type Usage struct {
	Blind       bool // one of them is from a log without hooks
	States      [trace.StateCount]int64
	Self, Total trace.Allocations
}

// Add includes a call, with its callees' allocations if it is outermost.
func (u *Usage) Add(call *Node, outermost bool) {
	u.Blind = u.Blind || call.Usage.Blind
	for state, time := range call.Usage.States {
		u.States[state] += time
	}
	if u.Self.Add(call.Usage.Self); outermost {
		u.Total.Add(call.Usage.Total)
	}
}

func (u Usage) String() string {
	if u.Blind {
		return "unknown"
	}
	return fmt.Sprint(u.States, u.Self, u.Total)
}

func (u *Usage) observe(detail trace.Detail) {
	for state, length := range detail.Pause.Parts() {
		u.States[min(state, trace.Other)] += length
	}
	u.Self.Add(detail.Allocations)
	u.Total.Add(detail.Allocations)
}

// observe draws a wait within the gap that ends now, or an allocation.
func (r *generator) observe(g *Goroutine, now, gap int64) {
	switch r.number("hook", 0, 3) {
	case 1:
		g.Allocate(now, int64(r.number("objects", 1, 5)), int64(r.number("bytes", 0, 5000)))
	case 2, 3:
		part := func(label string) int64 {
			length := r.Tick * int64(r.number(label, 0, int(gap/r.Tick)))
			gap -= length
			return length
		}
		pause := trace.Pause{State: trace.State(r.number("state", int(trace.Runnable), int(trace.Unknown))), Blocked: part("blocked"), Stopped: part("stopped")}
		if pause.Runnable = part("runnable"); r.number("whole gap", 0, 1) == 1 {
			pause.Blocked += gap // which leaves no running time to take the probes' cost from
		}
		g.Wait(now, pause)
	}
}

// Start records a goroutine's first run, and makes the log one with hooks. The pause's waker is its creator.
func (g *Goroutine) Start(time int64, pause trace.Pause) *Goroutine {
	return g.observe(time, trace.Start, trace.Detail{Pause: pause})
}

// End records that a goroutine has ended.
func (g *Goroutine) End(time int64) *Goroutine { return g.observe(time, trace.End, trace.Detail{}) }
