// Package critical finds the critical path of a request: what it was held up by at each instant.
//
// The path is a walk backwards through the wait graph, from the request's end. It stays on a goroutine until
// that was waiting for another. If the waker worked for the request, the path goes on there, back to the start or the
// send that began that work. Else it follows the waker only for as long as the wait lasted, and comes back.
package critical

import (
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A State is a trace.State, Queued or Sampled.
type State uint8

const (
	unknown = State(trace.Unknown)
	// Queued is the time from a Send to its Receive.
	Queued = unknown + 1
	// Sampled marks a step that is no time, but counts the CPU samples at a line of a running step.
	Sampled = Queued + 1
)

func (s State) String() string {
	switch s {
	case Queued:
		return "queued"
	case Sampled:
		return "sampled"
	default:
		return trace.State(s).String()
	}
}

// A Step is a spot and a state, on the request's own goroutine or elsewhere. It is a small number.
type Step int32

// Elsewhere is set in a step on a goroutine other than the request's own.
const Elsewhere Step = 1

const spotShift = 5

func stepOf(spot graph.Spot, state State) Step { return Step(spot)<<spotShift | Step(state)<<1 }

// Spot is where the step was.
func (s Step) Spot() graph.Spot { return graph.Spot(s >> spotShift) }

// State is the step's state.
func (s Step) State() State { return State(s & (1<<spotShift - 1) >> 1) }

// A Path is a critical path, added up.
type Path struct {
	Times Sums[Step]
	// The number and the time of the request's own waits that another goroutine ended, by a spot
	// that has the waker's function and the wait's places.
	Waits, Waited Sums[graph.Spot]
	Unanswered    []Unanswered
}

// StepIn returns the step that a segment would be.
func StepIn(s *graph.Segment) Step { return stepOf(s.Spot, State(s.State)) }

// Describe names a step for a report. One that has no place of its own has that of its function.
func Describe(where *graph.Where, state State) model.PathPlace {
	place := model.PathPlace{Name: where.Name, State: state.String(), At: model.PlaceOf(where.At, where.Source.MainPackage), TimedOut: where.TimedOut}
	place.Program, place.Peer, place.Uncertain = where.Source.Service, where.Peer, where.Uncertain
	if site := where.Site; where.At == nil && site != nil && site.File != "" {
		place.At, place.IsVague = model.Place{Function: site.Name, File: site.File, Line: site.Line}, true
	}
	return place
}

// Sums add up numbers by small keys, and are cleared in the time that the keys in use take.
type Sums[K ~int32] struct {
	Keys []K // those in use, in the order of their first use
	sums []int64
	seen []bool
}

// Of returns the sum for one of Keys.
func (s *Sums[K]) Of(key K) int64 { return s.sums[key] }

// values returns the sums in the order of Keys.
func (s *Sums[K]) values() []int64 {
	values := make([]int64, len(s.Keys))
	for i, key := range s.Keys {
		values[i] = s.sums[key]
	}
	return values
}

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
