package critical

import (
	"cmp"
	"iter"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// A simulation runs goroutines on a simulated clock, with a CPU for each, and logs them as the hooks would.
// Every operation takes a nanosecond.
type simulation struct {
	*tracetest.Log
	now        int64
	due        []*process // in order of time
	objects    trace.Object
	places     map[string]trace.BacktraceID
	omitsHolds bool // as the recorder does with some brief ones
}

type process struct {
	*simulation
	g      *tracetest.Goroutine
	at     int64 // when it goes on
	resume func() (struct{}, bool)
	yield  func(struct{}) bool

	waker    uint64
	isClosed bool // a close woke it
	value    func(*process)
}

func newSimulation() *simulation {
	s := &simulation{Log: tracetest.NewLog(1), places: map[string]trace.BacktraceID{}}
	s.Info.Hooked, s.Info.HasPlaces, s.RunLength = true, true, 1
	return s
}

func (s *simulation) run(main func(*process)) {
	s.spawn(0, main)
	for len(s.due) > 0 {
		p := s.due[0]
		s.due, s.now = s.due[1:], p.at
		p.resume()
	}
}

func (s *simulation) schedule(p *process, at int64) {
	i, _ := slices.BinarySearchFunc(s.due, at+1, func(other *process, at int64) int { return cmp.Compare(other.at, at) })
	p.at, s.due = at, slices.Insert(s.due, i, p)
}

func (s *simulation) spawn(creator uint64, body func(*process)) {
	p := &process{simulation: s, g: s.Go(uint64(len(s.Goroutines)+1), creator)}
	p.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		if p.yield = yield; creator != 0 {
			p.g.Start(s.now, trace.Pause{State: trace.Runnable, Runnable: 1, Waker: creator})
		}
		body(p)
		p.pass(1)
		p.g.End(s.now)
	})
	s.schedule(p, s.now+1)
}

func (s *simulation) place(function string) trace.BacktraceID {
	if s.places[function] == 0 {
		s.places[function] = s.Backtrace(trace.Location{Function: function, File: "app/app.go", Line: 1 + len(s.places)})
	}
	return s.places[function]
}

// pass lets the process run for a time.
func (p *process) pass(time int64) {
	p.schedule(p, p.now+time)
	p.yield(struct{}{})
}

func (p *process) start(body func(*process)) {
	p.pass(1)
	p.spawn(p.g.ID, body)
}

// call is one of a function that waits for a time, and that no goroutine wakes.
func (p *process) call(function string, time int64, pause trace.Pause) {
	p.g.Enter(p.now, function)
	p.pass(time)
	pause.Blocked, pause.Backtrace = time, p.place(function)
	p.g.Wait(p.now, pause).Exit(p.now)
}

// An object is a channel, a mutex or a Cond.
type object struct {
	id      trace.Object
	waiters []*process
	values  []func(*process)
	puts    int64
	isHeld  bool
	isShut  bool
}

func (s *simulation) object() *object {
	s.objects++
	return &object{id: s.objects}
}

func (p *process) park(on *object, function string, state trace.State, operation trace.Operation) {
	began := p.now
	on.waiters = append(on.waiters, p)
	p.yield(struct{}{})
	cause := trace.Cause{Object: on.id, Backtrace: p.place(function), Operation: operation, ByClose: p.isClosed}
	p.g.Wait(p.now, trace.Pause{State: state, Blocked: p.now - 1 - began, Runnable: 1, Waker: p.waker, Cause: cause})
}

func (p *process) wake(on *object, value func(*process)) {
	woken := on.waiters[0]
	on.waiters, woken.waker, woken.value, woken.isClosed = on.waiters[1:], p.g.ID, value, on.isShut
	p.schedule(woken, p.now+1)
}

func (p *process) broadcast(on *object) {
	for p.pass(1); len(on.waiters) > 0; {
		p.wake(on, nil)
	}
}

func (p *process) shut(channel *object) {
	channel.isShut = true
	p.broadcast(channel)
}

// send never waits, since a buffer has room for all.
func (p *process) send(channel *object, value func(*process)) {
	if p.pass(1); len(channel.waiters) > 0 {
		p.wake(channel, value)
		return
	}
	p.g.Fact(p.now, trace.Fact{Kind: trace.Put, Object: channel.id, Value: channel.puts})
	channel.values, channel.puts = append(channel.values, value), channel.puts+1
}

// receive returns nil if the channel is closed.
func (p *process) receive(channel *object, function string) (value func(*process)) {
	if p.pass(1); len(channel.values) > 0 {
		p.g.Fact(p.now, trace.Fact{Kind: trace.Took, Object: channel.id, Value: channel.puts - int64(len(channel.values)), Backtrace: p.place(function)})
		value, channel.values = channel.values[0], channel.values[1:]
	} else if !channel.isShut {
		p.park(channel, function, trace.Channel, trace.OnReceive)
		value = p.value
	}
	return value
}

// holding runs a body with a mutex, which passes to its waiters in turn.
func (p *process) holding(mutex *object, body func(*process)) {
	if p.pass(1); mutex.isHeld {
		p.park(mutex, "app.lock", trace.Lock, trace.OnMutex)
	}
	mutex.isHeld = true
	since := p.now
	body(p)
	p.pass(1)
	if mutex.isHeld = len(mutex.waiters) > 0; mutex.isHeld {
		if !p.omitsHolds || p.g.ID%7 != 0 {
			p.g.Fact(p.now, trace.Fact{Kind: trace.Unlocked, Object: mutex.id, Value: p.now - since, Backtrace: p.place("app.lock")})
		}
		p.wake(mutex, nil)
	}
}
