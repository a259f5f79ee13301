// Package critical finds the critical path of a request: what it was held up by at each instant.
//
// The path is a walk backwards through the wait graph, from the request's end. It stays on
// a goroutine until that was waiting for another. It then follows the waker for as long as
// the wait lasted, or goes back along a queue to where the request itself had sent the value.
package critical

import (
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/read/trace"
)

// A State is a trace.State, or Queued.
type State uint8

const (
	unknown = State(trace.Unknown)
	// Queued is the time from a Send to its Receive.
	Queued = unknown + 1
)

func (s State) String() string {
	if s == Queued {
		return "queued"
	}
	return trace.State(s).String()
}

// A Step is a function and a state, on the request's own goroutine or elsewhere. It is a small number.
type Step int32

// Elsewhere is set in a step on a goroutine other than the request's own.
const Elsewhere Step = 1

const nameShift = 5

func stepOf(name graph.Name, state State) Step { return Step(name)<<nameShift | Step(state)<<1 }

// Name is the step's function.
func (s Step) Name() graph.Name { return graph.Name(s >> nameShift) }

// State is the step's state.
func (s Step) State() State { return State(s & (1<<nameShift - 1) >> 1) }

// A Path is a critical path, added up.
type Path struct {
	Times Sums[Step]
	// The number and the time of the request's own waits that another goroutine ended, by what that one was in.
	Waits, Waited Sums[graph.Name]
}

// Sums add up numbers by small keys, and are cleared in the time that the keys in use take.
type Sums[K ~int32] struct {
	Keys []K // those in use, in the order of their first use
	sums []int64
	seen []bool
}

// Of returns the sum for one of Keys.
func (s *Sums[K]) Of(key K) int64 { return s.sums[key] }

func (s *Sums[K]) add(key K, n int64) {
	if int(key) >= len(s.sums) || !s.seen[key] {
		s.begin(key)
	}
	s.sums[key] += n
}

func (s *Sums[K]) begin(key K) {
	if more := int(key) + 1 - len(s.sums); more > 0 {
		s.sums, s.seen = append(s.sums, make([]int64, more)...), append(s.seen, make([]bool, more)...)
	}
	s.seen[key], s.Keys = true, append(s.Keys, key)
}

// take removes up to n from a key's sum, and returns how much that was.
func (s *Sums[K]) take(key K, n int64) int64 {
	if int(key) >= len(s.sums) {
		return 0
	}
	n = max(0, min(n, s.sums[key]))
	s.sums[key] -= n
	return n
}

func (s *Sums[K]) clear() {
	for _, key := range s.Keys {
		s.sums[key], s.seen[key] = 0, false
	}
	s.Keys = s.Keys[:0]
}
