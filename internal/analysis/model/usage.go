package model

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
)

// A State is what a goroutine is doing.
type State uint8

// The states.
const (
	Running     = State(trace.Running)
	Runnable    = State(trace.Runnable)
	Channel     = State(trace.Channel)
	Lock        = State(trace.Lock)
	Sync        = State(trace.Sync)
	Sleep       = State(trace.Sleep)
	Network     = State(trace.Network)
	Syscall     = State(trace.Syscall)
	GC          = State(trace.GC)
	Descheduled = State(trace.Descheduled)
	Other       = State(trace.Other)

	StateCount = State(trace.StateCount)
)

func (s State) String() string { return trace.State(s).String() }

// States splits some self time, and adds up to it. Without hooks in the Go runtime it is not Measured.
type States struct {
	Time     [StateCount]int64 // by State
	Measured bool
}

// Of returns the time in one state.
func (s *States) Of(state State) Figure { return Figure{s.Time[state], s.Measured} }

// Wait returns the time in all states but Running.
func (s *States) Wait() Figure {
	wait := Figure{Measured: s.Measured}
	for _, time := range s.Time[Running+1:] {
		wait.Value += time
	}
	return wait
}

func (s *States) add(more *States) {
	for state, time := range more.Time {
		s.Time[state] += time
	}
	s.Measured = s.Measured || more.Measured
}

// MarshalJSON writes an object by the states' names. Of those with no time it has only running.
func (s States) MarshalJSON() ([]byte, error) { return AppendStates(nil, &s), nil }

// AppendStates appends the JSON form.
func AppendStates(data []byte, s *States) []byte {
	data = strconv.AppendInt(append(data, `{"running":`...), s.Time[Running], 10)
	for state := Running + 1; state < StateCount; state++ {
		if s.Time[state] != 0 {
			data = append(append(append(data, `,"`...), state.String()...), `":`...)
			data = strconv.AppendInt(data, s.Time[state], 10)
		}
	}
	return append(data, '}')
}

// UnmarshalJSON reads such an object, or null. A state of a later release counts as Other.
func (s *States) UnmarshalJSON(data []byte) error {
	var byName map[string]int64
	if err := json.Unmarshal(data, &byName); err != nil {
		return fmt.Errorf("%.40s is not an object of whole numbers", data)
	}
	*s = States{Measured: byName != nil}
	for name, time := range byName {
		state := Running
		for state < Other && state.String() != name {
			state++
		}
		s.Time[state] += time
	}
	return nil
}

// Usage is what hooks in the Go runtime tell of some calls. None of it is
// measured unless all of those calls were recorded with hooks.
type Usage struct {
	States States `json:"states,omitzero"`
	// Idle is the part of the waits in which a goroutine gets its next piece of work.
	Idle int64 `json:"idle_ns,omitempty"`
	// IdleTotal is the idle part of the total time. Time mode cannot tell that of callees.
	IdleTotal int64 `json:"idle_total_ns,omitempty"`

	// Objects on the heap, counted as package testing does.
	SelfAllocs Figure `json:"self_allocs,omitzero"`
	SelfBytes  Figure `json:"self_bytes,omitzero"`
	Allocs     Figure `json:"allocs,omitzero"` // with callees, of the calls that the total time is of
	Bytes      Figure `json:"bytes,omitzero"`
}

// CPU returns the self time spent running. That is CPU time only with Process.ThreadClock.
func (u *Usage) CPU() Figure { return u.States.Of(Running) }

// Wait returns the rest of the self time, Idle included.
func (u *Usage) Wait() Figure { return u.States.Wait() }

// A Collection adds up the garbage collector's cycles, and the stops of the world for any reason.
type Collection struct {
	Cycles       int64 `json:"cycles"`
	CycleTime    int64 `json:"cycle_ns"`
	Pauses       int64 `json:"pauses"`
	PauseTime    int64 `json:"pause_ns"`
	LongestPause int64 `json:"max_pause_ns"`
}

// A CPULimit is that of a process's container or control group, and what it did while the process ran.
type CPULimit struct {
	CPUs    float64 `json:"cpus"`
	Periods int64   `json:"throttled_periods"` // in how many the group was stopped
	// Throttled is for how long. The kernel adds that up over processors, and over all of the group's processes.
	Throttled int64 `json:"throttled_ns"`
}

// Allowance spells the limit, as in "0.5 CPUs".
func (l CPULimit) Allowance() string {
	if l.CPUs == 1 {
		return "1 CPU"
	}
	return fmt.Sprintf("%g CPUs", l.CPUs)
}

// RunningName is what reports call the time running: "cpu" only if it is CPU time.
func RunningName(processes []Process) string {
	if HaveThreadClock(processes) {
		return "cpu"
	}
	return Running.String()
}

// HaveThreadClock reports whether the time running is CPU time: there are processes with hooks, and each had the thread's clock.
func HaveThreadClock(processes []Process) bool {
	return slices.ContainsFunc(processes, func(p Process) bool { return p.Hooked }) &&
		!slices.ContainsFunc(processes, func(p Process) bool { return p.Hooked && !p.ThreadClock })
}

// StatesOf returns the states that any of the processes can tell apart.
func StatesOf(processes []Process) []State {
	return lists.Where(AllStates(), func(state State) bool {
		return state != Descheduled || slices.ContainsFunc(processes, func(p Process) bool { return p.ThreadClock })
	})
}

// AllStates returns them in order.
func AllStates() []State {
	states := make([]State, StateCount)
	for state := range StateCount {
		states[state] = state
	}
	return states
}

// AddUsage includes more calls, for sums of which every part is measured or none.
func AddUsage(into, more *Usage) {
	into.States.add(&more.States)
	into.Idle, into.IdleTotal = into.Idle+more.Idle, into.IdleTotal+more.IdleTotal
	into.SelfAllocs.Add(more.SelfAllocs)
	into.SelfBytes.Add(more.SelfBytes)
	into.Allocs.Add(more.Allocs)
	into.Bytes.Add(more.Bytes)
}
