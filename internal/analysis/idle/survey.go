package idle

import (
	"math"

	"github.com/instrument/instrument/internal/read/trace"
)

// A survey reads enoughEvents if they hold enoughVisits, and never more than mostEvents. Goroutines
// do the same again and again, and every report that has waits pays for the survey.
const (
	enoughEvents = 1 << 21
	enoughVisits = 1 << 14
	mostEvents   = 1 << 24
	mostLives    = 1 << 17 // and it stops once it follows so many goroutines
)

const (
	mostVisited = 8 // the stations that are kept for one goroutine
	// lingering is how many ended goroutines are kept, since a wake-up is logged later, by the goroutine that it woke.
	lingering = 256
)

// A survey follows the goroutines of a log from station to station.
type survey struct {
	*Stations
	lives  map[uint64]*life
	ended  []*life // oldest first
	visits int
	// holdups counts the waits at one station during which a goroutine at another was waiting to be woken by the waiter.
	holdups map[[2]int]int
}

// A life is what one goroutine has done.
type life struct {
	id       uint64
	sites    []uint32 // of its open calls
	requests int      // among those

	visited []visits // in the order of their first
	firstAt int64    // when it first came to a station
	askedAt int64    // when it first started a goroutine, sent to one or wrote to a connection

	last              int   // the latest of visited
	waitedAt, wokenAt int64 // the start and end of its latest wait
	wokenBy           trace.BacktraceID
	isHoldup          bool // its latest wait has been counted as one
	wasClosed         bool // that wait ended by the close of a channel
	wasTimeout        bool // or by a timer
	isUnfinished      bool // the log ended inside one of its calls
}

// visits are those of one goroutine to one station.
type visits struct {
	station, depth int
	channel        trace.Object // of the latest that gave a value
	// repeats are the visits that came back to the same object. A reply has a new channel each time.
	count, repeats int
	fromClient     bool // it reads a connection that the process has accepted
	returned       int  // the values that the goroutine sent to that channel, as to a pool
}

func newSurvey(s *Stations) *survey {
	return &survey{Stations: s, lives: map[uint64]*life{}, holdups: map[[2]int]int{}}
}

// read takes the start of a log. How a goroutine ends says much of it, so it then follows the same ones through the log's last moments.
func (s *survey) read(log trace.Log) {
	if reached := s.readPart(log, trace.Window{Everyone: true, Facts: true, Requests: true}); reached > 0 && s.process.HasPlaces && len(s.process.Activities) < mostLives {
		for _, l := range s.lives {
			l.sites, l.requests, l.askedAt = nil, 0, min(l.askedAt, reached)
		}
		s.readPart(log, trace.Window{From: max(reached, s.process.Elapsed-reached/8), Outline: true, Waits: true, Requests: true})
	}
	for _, l := range s.lives {
		s.vote(l)
	}
}

// readPart returns the time at which it had enough, or 0 if it read all.
func (s *survey) readPart(log trace.Log, window trace.Window) (reached int64) {
	events, err := log.Events(window)
	if err != nil {
		return 0
	}
	defer events.Close()
	var batch trace.Batch
	for count := 0; count < mostEvents && len(s.lives) < mostLives && (count < enoughEvents || s.visits < enoughVisits && window.Everyone); count += len(batch.Events) {
		if events.Read(&batch) != nil {
			return 0
		}
		for _, stretch := range batch.Stretches {
			if id := stretch.Goroutine.ID; window.Everyone || s.lives[id] != nil {
				s.follow(s.lifeOf(id), batch.Events[stretch.From:stretch.To], &batch, window.From)
			}
			reached = max(reached, batch.Events[stretch.From].Time)
		}
	}
	return reached
}

func (s *survey) lifeOf(id uint64) *life {
	l := s.lives[id]
	if l == nil {
		l = &life{id: id, askedAt: math.MaxInt64}
		s.lives[id] = l
	}
	return l
}

func (s *survey) follow(l *life, events []trace.Event, batch *trace.Batch, from int64) {
	sites := s.process.Sites
	for _, e := range events {
		switch {
		case e.Kind.IsEntry():
			if l.sites = append(l.sites, e.Index); isRequest(&sites[e.Index]) {
				l.requests++
			}
		case e.Kind.IsExit():
			l.isUnfinished = e.Kind == trace.Unfinished
			if l.sites = l.sites[:len(l.sites)-1]; isRequest(&sites[e.Index]) {
				l.requests--
			}
		case (e.Kind == trace.Wait || e.Kind == trace.OutsideWait) && e.Time >= from:
			s.wait(l, e.Time, &batch.Details[e.Index].Pause)
		case e.Kind == trace.Start:
			if pause := &batch.Details[e.Index].Pause; pause.State != trace.Sleep && s.lives[pause.Waker] != nil {
				s.lives[pause.Waker].ask(e.Time-pause.Duration(), 0)
			}
		case e.Kind == trace.Noted:
			s.note(l, e.Time, &batch.Facts[e.Index])
		case e.Kind == trace.End:
			if s.ended = append(s.ended, l); len(s.ended) > lingering {
				s.vote(s.ended[0])
				delete(s.lives, s.ended[0].id)
				s.ended = s.ended[1:]
			}
		}
	}
}

func (s *survey) note(l *life, now int64, fact *trace.Fact) {
	switch {
	case fact.Kind == trace.Took:
		s.visit(l, now, trace.Channel, &trace.Cause{Backtrace: fact.Backtrace, Object: fact.Object})
	case fact.Kind == trace.Put && fact.Other == 0:
		l.ask(now, fact.Object)
	}
}

// ask notes that the goroutine gave another something to do, through a channel or not.
func (l *life) ask(time int64, channel trace.Object) {
	l.askedAt = min(l.askedAt, time)
	for i := range l.visited {
		if v := &l.visited[i]; channel != 0 && v.channel == channel {
			v.returned++
		}
	}
}

func (s *survey) wait(l *life, now int64, pause *trace.Pause) {
	began := now - pause.Duration()
	ready := began + pause.Blocked
	if pause.Sending || len(l.visited) == 0 && pause.State == trace.Syscall && s.process.Backtrace(pause.Backtrace).HasFrame(writeFunction) {
		l.ask(began, pause.Object)
	}
	at := s.visit(l, began, pause.State, &pause.Cause)
	if at != nowhere {
		station := &s.stations[at]
		if station.waits++; station.waits == 1 && pause.State == trace.Channel {
			station.outside = station.outside || s.process.Backtrace(pause.WakerBacktrace).HasFrame(signalPackage)
		}
		l.waitedAt, l.wokenAt, l.wokenBy = began, ready, pause.WakerBacktrace
		l.isHoldup, l.wasClosed = false, pause.ByClose
	}
	waker := s.lives[pause.Waker]
	if waker == nil || pause.State == trace.Lock || pause.Sending {
		return
	}
	waker.ask(ready, pause.Object)
	// To wait for most of the run until an Accept or a wait for a signal ends is to wait for the world outside, too.
	isLongReceive := at != nowhere && pause.Operation == trace.OnReceive && !pause.ByClose && pause.Blocked > s.process.Elapsed/2
	if isLongReceive && len(waker.visited) > 0 && waker.wokenAt > ready-pause.Blocked/10 {
		s.stations[at].outside = s.stations[at].outside || s.stations[waker.visited[waker.last].station].outside
	}
	// One who comes only at the very end of a wait, as to shut a worker down, was not held up by it.
	if len(waker.visited) > 0 && !waker.isHoldup && began < waker.wokenAt-(waker.wokenAt-waker.waitedAt)/10 && waker.wokenAt <= ready {
		waker.isHoldup = true
		s.holdups[[2]int{waker.visited[waker.last].station, at}]++
	}
}

// visit returns the station at which a goroutine has waited, or has taken a value without a wait.
func (s *survey) visit(l *life, time int64, state trace.State, cause *trace.Cause) int {
	var site uint32
	if n := len(l.sites); n > 0 {
		site = l.sites[n-1]
	}
	at := s.index(state, cause, site)
	if at == nowhere || cause.Sending {
		return nowhere
	}
	if s.visits++; l.requests > 0 {
		s.stations[at].never = true
		return at
	}
	i := 0
	for i < len(l.visited) && l.visited[i].station != at {
		i++
	}
	if i == mostVisited {
		i--
		l.visited = l.visited[:i]
	}
	if i == len(l.visited) {
		if l.visited = append(l.visited, visits{station: at, depth: s.stations[at].depth}); !s.process.HasPlaces {
			l.visited[i].depth = len(l.sites)
		}
		if i == 0 {
			l.firstAt = time
		}
	}
	v := &l.visited[i]
	if v.count > 0 && (cause.Object == v.channel || cause.ByTimer) {
		v.repeats++
	}
	if state == trace.Network && s.process.Peers[cause.Peer].Accepted && !v.fromClient {
		v.fromClient = s.process.Backtrace(cause.Backtrace).HasFrame(readFunction)
	}
	if v.count++; v.count == 1 || !cause.ByClose && !cause.ByTimer {
		v.channel = cause.Object
	}
	l.last, l.wokenAt, l.wasClosed, l.wasTimeout = i, 0, false, cause.ByTimer || state == trace.Sleep
	return at
}

// isAlive reports whether a goroutine outlived the log.
func (s *survey) isAlive(l *life) bool {
	_, found := s.process.FindActivity(l.id)
	return found || l.isUnfinished
}

// vote says at which one of its stations a goroutine gets its work, if at any.
func (s *survey) vote(l *life) {
	if s.mayHaveHung(l) {
		return
	}
	home := s.homeOf(l)
	for i, v := range l.visited {
		if i != home {
			s.stations[v.station].others++
		} else if s.stations[v.station].workers++; v.channel != 0 && !s.stations[v.station].standard {
			s.queues[v.channel] = true
		}
	}
}

// mayHaveHung is for a goroutine with a single visit. A worker that never got a job looks the same, so it has no vote.
func (s *survey) mayHaveHung(l *life) bool {
	if len(l.visited) != 1 || l.visited[0].count > 1 || l.askedAt <= l.firstAt {
		return false
	}
	if i, isAlive := s.process.FindActivity(l.id); isAlive && l.wokenAt >= s.process.Elapsed {
		return s.awaitsAnswer(&s.process.Activities[i])
	}
	// The standard library itself cancels a context when its time is up or a request's client has gone.
	waker := s.process.Backtrace(l.wokenBy)
	return l.wasClosed && waker.HasFrame(contextPackage) && waker.At.Standard
}

// homeOf returns an index into the goroutine's visited, or -1.
func (s *survey) homeOf(l *life) int {
	if len(l.visited) == 0 {
		return -1
	}
	isPool := func(v *visits) bool { return 2*v.returned >= v.count }
	isLoop := func(v *visits) bool { return v.repeats > 0 && 2*v.repeats >= v.count-1 && !isPool(v) }
	first, last := &l.visited[0], &l.visited[l.last]
	// The user waits for the main goroutine, whatever that waits for.
	waitedFirst := l.askedAt > l.firstAt && l.id != 1
	// A finite series of sleeps or reads is a task in itself. A channel tells more, since its object is known.
	endsThere := l.last == 0 && !l.wasTimeout
	if waitedFirst && isLoop(first) && (first.channel != 0 && !l.wasTimeout || endsThere || s.isAlive(l)) {
		return 0
	}
	// A server may shake hands and start helpers before it reads its client's commands.
	busiest := 0
	for i, v := range l.visited {
		if v.count >= l.visited[busiest].count && v.fromClient || !l.visited[busiest].fromClient {
			busiest = i
		}
	}
	if v := &l.visited[busiest]; v.fromClient && isLoop(v) && l.id != 1 {
		return busiest
	}
	isParked := l.wokenAt >= s.process.Elapsed && s.isAlive(l) && !s.process.Deadlocked
	if !isParked && !l.wasClosed || isPool(last) {
		return -1
	}
	for _, v := range l.visited {
		if v.depth < last.depth {
			return -1
		}
	}
	isServing := l.id == 1 && isParked && (last.depth <= 1 || !s.process.HasPlaces)
	if waitedFirst && l.last == 0 || isLoop(last) && (l.id != 1 || isParked) || isServing {
		return l.last
	}
	return -1
}

// dropHoldups takes the verdict back where most waits held up a goroutine whose wait is not idle. That may lead to more.
func (s *survey) dropHoldups() {
	for changed := true; changed; {
		changed = false
		for pair, count := range s.holdups {
			if waiter := pair[1]; waiter != nowhere && s.stations[waiter].idle {
				continue
			}
			delete(s.holdups, pair)
			at := &s.stations[pair[0]]
			if at.holdups += count; at.idle && !at.standard && !at.outside && 2*at.holdups > at.waits {
				at.idle, changed = false, true
			}
		}
	}
}
