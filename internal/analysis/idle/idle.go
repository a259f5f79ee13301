// Package idle tells the waits in which a goroutine gets its next piece of work from those that hold work up.
//
// The answer belongs to a station: a line of the user's code with its callers, and a kind of wait. In a log
// without backtraces it is a selected function instead. A worker and its client both wait in turn, so a
// station is judged by how its goroutines begin and end, and by whom they wake:
//
//   - A worker comes to its station before it has asked anything of another goroutine, and comes back to the
//     same channel; or it is left there when the channel is closed or the log ends.
//   - A goroutine that reads an accepted connection again and again gets its work where it does that most.
//   - A station is not idle if most of its waits held up a goroutine whose own wait is not idle.
//   - Accept, a wait for a signal, and the loops of the standard library's own goroutines are idle.
//     So is a wait of most of the run for a goroutine that comes straight from one of the first two.
//   - No wait inside a request is idle, and neither is one of which the log tells too little.
//   - A goroutine that never gets past its first wait is no worker if that may be for an answer.
package idle

import (
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// states are those in which a goroutine can wait for work.
var states = [...]trace.State{trace.Channel, trace.Sync, trace.Network, trace.Sleep}

// Stations are the places of one process at which goroutines wait, each with its verdict.
type Stations struct {
	process  *trace.Process
	routes   []int32   // by backtrace: a number that those share which differ only inside the standard library
	stations []station // by route or site, then by the index in states
	queues   map[trace.Object]bool
	serving  map[string]bool // see servingFunctions
}

type station struct {
	depth    int  // the number of the user's calls around it
	standard bool // its goroutines run none of the user's code
	outside  bool // it waits for the world outside: a connection or a signal
	never    bool // it is inside a request

	workers, others int // the goroutines that get their work here, and those that only pass
	waits, holdups  int

	idle bool
}

func (s *station) givesWork() bool { return !s.never && s.workers > 0 && s.workers >= s.others }

// nowhere stands for a wait that cannot be idle.
const nowhere = -1

// CanBe reports whether a wait is of a kind that may be idle. It spares a caller the cost of Find.
// A select that also offers to send, and that its timer ends, is as idle as its receives have shown it to be.
func CanBe(state trace.State, cause *trace.Cause) bool {
	return slices.Contains(states[:], state) && (!cause.Sending || cause.ByTimer) && cause.Operation != trace.OnWaitGroup
}

// Has reports whether a wait is idle. The site is the innermost open call's, as the log numbers them, or 0.
func (s *Stations) Has(state trace.State, cause *trace.Cause, site uint32) bool {
	at := s.index(state, cause, site)
	return at != nowhere && s.stations[at].idle
}

// GivesWork reports whether the user's goroutines get their jobs from a channel at a backtrace.
func (s *Stations) GivesWork(id trace.BacktraceID) bool {
	at := s.index(trace.Channel, &trace.Cause{Backtrace: id}, 0)
	return at != nowhere && s.stations[at].givesWork() && !s.stations[at].standard
}

// IsQueue reports whether a goroutine was seen to get its jobs from a channel.
func (s *Stations) IsQueue(channel trace.Object) bool { return s.queues[channel] }

func (s *Stations) index(state trace.State, cause *trace.Cause, site uint32) int {
	route := int(site)
	if s.process.HasPlaces {
		if route = 0; int(cause.Backtrace) < len(s.routes) {
			route = int(s.routes[cause.Backtrace])
		}
	}
	if route == 0 || !CanBe(state, cause) {
		return nowhere
	}
	return route*len(states) + slices.Index(states[:], state)
}

// Find judges the stations of a log. It reads a bounded part of the events. An error in reading them
// only leaves it with less to go by, since the pass that needs the answer meets the same error.
func Find(log trace.Log) *Stations {
	s := newStations(log.Process())
	survey := newSurvey(s)
	if s.process.Mode == "trace" && s.process.Hooked {
		survey.read(log)
	}
	s.judgeByTheEnd()
	for i := range s.stations {
		at := &s.stations[i]
		at.idle = at.givesWork() || !at.never && (at.outside || at.standard)
	}
	survey.dropHoldups()
	return s
}

func newStations(p *trace.Process) *Stations {
	s := &Stations{process: p, queues: map[trace.Object]bool{}, serving: servingFunctions(p)}
	if !p.HasPlaces {
		s.stations = make([]station, len(p.Sites)*len(states))
		return s
	}
	type link struct {
		caller int32
		frame  *trace.Place
	}
	numbers := map[link]int32{}
	s.routes, s.stations = make([]int32, len(p.Backtraces)), make([]station, len(states))
	for id := range p.Backtraces {
		b := &p.Backtraces[id]
		if b.At == nil {
			continue
		}
		described := station{standard: b.At.Standard && b.Whole, outside: b.HasFrame(acceptFunction)}
		// The standard library's frames tell apart the kinds of wait of a line such as http.ListenAndServe.
		frames := b.Frames
		if !b.At.Standard && !described.outside {
			frames = frames[slices.Index(frames, b.At):]
		}
		route := int32(0)
		for _, frame := range slices.Backward(frames) {
			key := link{route, frame}
			if numbers[key] == 0 {
				numbers[key] = int32(len(numbers) + 1)
			}
			if route = numbers[key]; !frame.Standard {
				described.depth++
			}
		}
		// Only the routes that end a backtrace have stations.
		key := link{route, nil}
		if numbers[key] == 0 {
			numbers[key] = -int32(len(s.stations) / len(states))
			s.stations = append(s.stations, slices.Repeat([]station{described}, len(states))...)
		}
		s.routes[id] = -numbers[key]
	}
	return s
}

const (
	acceptFunction = "internal/poll.(*FD).Accept"
	readFunction   = "internal/poll.(*FD).Read"
	writeFunction  = "internal/poll.(*FD).Write"
	signalPackage  = "os/signal."
	contextPackage = "context."
	sqlPackage     = "database/sql."
)

func isRequest(site *trace.Site) bool { return site.Class == trace.Request }

// awaitsAnswer reports whether a goroutine that is left in a wait may have hung there, however much it looks like a worker.
func (s *Stations) awaitsAnswer(a *trace.Activity) bool {
	p := s.process
	switch b := p.Backtrace(a.Backtrace); {
	case a.State == trace.Channel && (b.IsInHTTPClient() || b.HasFrame(sqlPackage) && !b.At.Standard):
		return true
	case a.MayBeWoken:
		return false
	case a.State == trace.Network && !p.Peers[a.Peer].Accepted && slices.ContainsFunc(b.Frames, isStreamRead):
		return true
	}
	origin := a.Goroutine.Origin
	return origin != nil && (s.serving[origin.Function] || s.serving[origin.AskedBy.Function])
}

func isStreamRead(frame *trace.Place) bool { return frame.Function == readFunction }

// servingFunctions returns those of the user's that a request is still inside at the end.
func servingFunctions(p *trace.Process) map[string]bool {
	serving := map[string]bool{}
	for id := range p.OpenRequests {
		if i, isAlive := p.FindActivity(id); isAlive {
			for _, frame := range p.Backtrace(p.Activities[i].Backtrace).Frames {
				serving[frame.Function] = !frame.Standard
			}
		}
	}
	return serving
}

// judgeByTheEnd is for the stations of which no event has told, as in time mode. A goroutine that is left in a
// wait near the top of its own stack is a worker, unless others have ended waits there and it has not.
func (s *Stations) judgeByTheEnd() {
	p := s.process
	innermost := map[uint64]uint32{}
	if !p.HasPlaces { // otherwise stations go by backtrace
		for stack := range p.Open {
			for _, frame := range stack.Frames {
				innermost[stack.Goroutine.ID] = frame.Site
			}
		}
	}
	passed := map[trace.BacktraceID]bool{}
	for _, sums := range p.BacktraceSums {
		passed[sums.Backtrace] = sums.Waits > 0
	}
	const deepest = 2 // the goroutine's own function, and one that fetches the job
	for i := range p.Activities {
		a := &p.Activities[i]
		at := s.index(a.State, &a.Cause, innermost[a.Goroutine.ID])
		if at == nowhere {
			continue
		}
		station := &s.stations[at]
		_, isServing := p.OpenRequests[a.Goroutine.ID]
		station.never = station.never || isServing
		if station.workers+station.others > 0 || p.Deadlocked || station.depth > deepest || a.Goroutine.ID == 1 && station.depth > 1 {
			continue
		}
		if (!passed[a.Backtrace] || a.MayBeWoken) && !s.awaitsAnswer(a) {
			station.workers++
		}
	}
}
