package critical

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const rootName = "app.root"

// A world is a random program. It writes a log, and keeps beside it what every goroutine
// did in every nanosecond, so that paths can be worked out without reading the log.
type world struct {
	*tracetest.Log
	random   *rand.Rand
	now      int64
	actors   []*actor
	queues   map[string][]*letter
	requests []*modelRequest
}

type actor struct {
	*tracetest.Goroutine
	creator *actor
	created int64
	ticks   map[int64]tick    // by the time at which the nanosecond ends
	letters map[int64]*letter // by when they were received

	stack        []string
	state        trace.State
	blockedIn    trace.State
	since, ready int64
	waker        *actor
	begun, ended bool

	request   *modelRequest
	rootDepth int
	startedIn *modelRequest // that owned its creator then
	bornTo    *modelRequest
	jobs      []job
}

type tick struct {
	name  string
	state trace.State
	waker *actor
	since int64
}

type letter struct {
	from  *actor
	sent  int64
	owner *modelRequest
}

type job struct {
	depth int
	owner *modelRequest
}

type modelRequest struct {
	on         *actor
	start, end int64
}

func newWorld(seed uint64, steps int) *world {
	w := &world{Log: tracetest.NewLog(1), random: rand.New(rand.NewPCG(seed, 15)), queues: map[string][]*letter{}}
	w.RunLength, w.BatchRuns = 1+w.random.IntN(12), 1+w.random.IntN(200)
	w.Site(rootName)
	first := w.spawn(nil)
	first.state, first.begun = trace.Running, true
	first.Enter(0, "app.main")
	first.stack = []string{"app.main"}
	for range steps {
		w.advance()
		alive := slices.DeleteFunc(slices.Clone(w.actors), func(a *actor) bool { return a.ended })
		w.act(alive[w.random.IntN(len(alive))], alive)
	}
	for _, a := range w.actors {
		if !a.ended && a.state != trace.Running {
			if a.state != trace.Runnable {
				w.advance()
				w.wake(a, nil)
			}
			w.advance()
			w.resume(a)
		}
		for len(a.stack) > 0 {
			w.advance()
			w.exit(a)
		}
	}
	return w
}

func (w *world) advance() {
	for range 1 + w.random.IntN(3) {
		w.now++
		for _, a := range w.actors {
			if !a.ended {
				a.ticks[w.now] = tick{name: a.name(), state: a.state}
			}
		}
	}
}

func (a *actor) name() string {
	switch {
	case len(a.stack) > 0:
		return a.stack[len(a.stack)-1]
	case a.creator == nil:
		return "main.main"
	}
	return a.Origin.Runs
}

func (a *actor) owner() *modelRequest {
	switch {
	case a.request != nil:
		return a.request
	case len(a.jobs) > 0:
		return a.jobs[len(a.jobs)-1].owner
	case a.bornTo != nil && a.bornTo.end == 0:
		return a.bornTo
	}
	return nil
}

func (w *world) spawn(creator *actor) *actor {
	a := &actor{creator: creator, created: w.now, since: w.now, ready: w.now, ticks: map[int64]tick{}, letters: map[int64]*letter{}}
	id := uint64(len(w.actors) + 1)
	if creator == nil {
		a.Goroutine = w.Go(id, 0)
	} else {
		a.Goroutine, a.state, a.blockedIn, a.startedIn = w.Go(id, creator.ID), trace.Runnable, trace.Runnable, creator.owner()
		a.Origin.Runs = fmt.Sprint("app.worker", id%3)
		if w.random.IntN(4) == 0 { // as by time.AfterFunc
			a.state, a.blockedIn = trace.Sleep, trace.Sleep
		}
	}
	w.actors = append(w.actors, a)
	return a
}

func (w *world) act(a *actor, alive []*actor) {
	key, least := fmt.Sprint("key", w.random.IntN(3)), 0
	if a.creator == nil {
		least = 1 // the main goroutine stays in app.main
	}
	switch choice := w.random.IntN(20); {
	case a.state == trace.Runnable:
		w.resume(a)
	case a.state != trace.Running:
		if choice < 3 {
			w.wake(a, nil)
		}
	case choice < 4 && len(a.stack) < 4:
		w.enter(a, []string{rootName, rootName, "app.f", "app.g"}[choice])
	case choice < 8 && len(a.stack) > least:
		w.exit(a)
	case choice < 8 && least == 0:
		a.End(w.now)
		a.ended = true
	case choice < 12:
		a.state = []trace.State{trace.Channel, trace.Lock, trace.Sync, trace.Sleep, trace.Network}[w.random.IntN(5)]
		a.blockedIn, a.since = a.state, w.now
	case choice < 16:
		if other := alive[w.random.IntN(len(alive))]; other.state == trace.Channel || other.state == trace.Lock || other.state == trace.Sync {
			w.wake(other, a)
		}
	case choice < 18 && len(alive) < 7:
		w.spawn(a)
	case choice < 19:
		a.Note(w.now, trace.Send, trace.Note{Text: key})
		w.queues[key] = append(w.queues[key], &letter{a, w.now, a.owner()})
	case w.random.IntN(2) == 0 || len(w.queues[key]) > 0:
		w.receive(a, key)
	}
	if len(w.queues[key]) > 1 && a.state == trace.Running && !a.ended { // or few would be received in time to matter
		w.advance()
		w.receive(a, key)
	}
}

func (w *world) receive(a *actor, key string) {
	a.Note(w.now, trace.Receive, trace.Note{Text: key})
	next := job{depth: len(a.stack)}
	if queue := w.queues[key]; len(queue) > 0 {
		a.letters[w.now], next.owner, w.queues[key] = queue[0], queue[0].owner, queue[1:]
	}
	a.jobs = append(slices.DeleteFunc(a.jobs, func(j job) bool { return j.depth >= next.depth }), next)
}

func (w *world) enter(a *actor, name string) {
	a.Enter(w.now, name)
	if name == rootName && a.request == nil {
		a.request, a.rootDepth = &modelRequest{on: a, start: w.now}, len(a.stack)
		w.requests = append(w.requests, a.request)
	}
	a.stack = append(a.stack, name)
}

func (w *world) exit(a *actor) {
	a.Exit(w.now)
	a.stack = a.stack[:len(a.stack)-1]
	a.jobs = slices.DeleteFunc(a.jobs, func(j job) bool { return j.depth > len(a.stack) })
	if a.request != nil && len(a.stack) == a.rootDepth {
		a.request.end, a.request = w.now, nil
	}
}

func (w *world) wake(a, waker *actor) {
	for time := a.since + 1; time <= w.now; time++ {
		a.ticks[time] = tick{a.name(), a.state, waker, a.since}
	}
	a.state, a.ready, a.waker = trace.Runnable, w.now, waker
}

func (w *world) resume(a *actor) {
	pause := trace.Pause{State: a.blockedIn, Blocked: a.ready - a.since, Runnable: w.now - a.ready}
	if a.state = trace.Running; !a.begun {
		pause.Waker, a.begun, a.bornTo = a.creator.ID, true, a.startedIn
		a.Start(w.now, pause)
		return
	}
	if a.waker != nil {
		pause.Waker = a.waker.ID
	}
	a.Wait(w.now, pause)
}

// path adds up, one nanosecond at a time, what held up a goroutine.
func (r *modelRequest) path(a *actor, from, to int64, times map[string]int64) {
	for to > from {
		switch at, received := a.ticks[to], a.letters[to]; {
		case to <= a.created:
			a = a.creator
		case received != nil && received.owner == r && received.from != a:
			times[stepName(at.name, "queued", a != r.on)] += to - max(from, received.sent)
			a, to = received.from, received.sent
		case at.waker != nil:
			r.path(at.waker, max(from, at.since), to, times)
			to = at.since
		default:
			times[stepName(at.name, at.state.String(), a != r.on)]++
			to--
		}
	}
}

func stepName(name, state string, elsewhere bool) string {
	return fmt.Sprint(name, " ", state, " ", elsewhere)
}
