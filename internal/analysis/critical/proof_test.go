package critical

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const milli = 1_000_000

// A program is one request, made from a seed out of pools, locks, fan-in, conditions and timeouts.
// All its time passes in leaves, which are functions that each wait once.
type program struct {
	*simulation
	random *rand.Rand
	halved string
	leaves []string
	others []func(*process) // the goroutines that were there before the request
	queues []*object
}

type action = func(*process)

func (m *program) timed(least int64, pause trace.Pause) action {
	name, time := fmt.Sprint("app.leaf", len(m.leaves)), least+m.random.Int64N(20*milli)
	if m.leaves = append(m.leaves, name); name == m.halved {
		time /= 2
	}
	return func(p *process) { p.call(name, time, pause) }
}

func (m *program) leaf() action { return m.timed(milli, trace.Pause{State: trace.Sleep}) }

// rivals makes goroutines that are none of the request's. The action lets them go, and gives them a lead.
func (m *program) rivals(bodies ...action) action {
	gate := m.object()
	for _, body := range bodies {
		m.others = append(m.others, func(p *process) { p.receive(gate, "app.gate"); body(p) })
	}
	return func(p *process) { p.shut(gate); p.pass(100) }
}

func (m *program) stage(depth int) action {
	switch choice := m.random.IntN(7); {
	case depth == 0:
		return m.leaf()
	case choice == 0:
		first, second := m.stage(depth-1), m.stage(depth-1)
		return func(p *process) { first(p); second(p) }
	case choice == 1:
		return m.pool(depth)
	case choice == 2:
		mutex, first, second, own := m.object(), m.leaf(), m.leaf(), m.stage(depth-1)
		release := m.rivals(func(p *process) { p.holding(mutex, first) }, func(p *process) { p.holding(mutex, second) })
		return func(p *process) { release(p); p.holding(mutex, own) }
	case choice == 3:
		return m.condition()
	case choice == 4:
		timeout := m.timed(milli, trace.Pause{State: trace.Channel, Cause: trace.Cause{Object: m.object().id, Operation: trace.OnSelect, ByTimer: true}})
		backend := m.timed(100*milli, trace.Pause{State: trace.Sleep})
		return func(p *process) { p.start(backend); timeout(p) }
	}
	return m.fanIn(depth)
}

func (m *program) fanIn(depth int) action {
	results, meanwhile, branches := m.object(), m.leaf(), []action{m.stage(depth - 1), m.stage(depth - 1), m.leaf()}
	return func(p *process) {
		for _, branch := range branches {
			p.start(func(p *process) { branch(p); p.send(results, func(*process) {}) })
		}
		meanwhile(p)
		for range branches {
			p.receive(results, "app.gather")
		}
	}
}

// pool has one worker, which may be busy with a rival's job.
func (m *program) pool(depth int) action {
	jobs, done, earlier, own, meanwhile := m.object(), m.object(), m.leaf(), m.stage(depth-1), m.leaf()
	m.queues = append(m.queues, jobs)
	m.others = append(m.others, func(p *process) {
		for job := p.receive(jobs, "app.worker"); job != nil; job = p.receive(jobs, "app.worker") {
			job(p)
		}
	})
	release := m.rivals(slices.Repeat([]action{func(p *process) { p.send(jobs, earlier) }}, m.random.IntN(2))...)
	return func(p *process) {
		release(p)
		p.send(jobs, func(p *process) { own(p); p.shut(done) })
		meanwhile(p)
		p.receive(done, "app.awaitJob")
	}
}

// condition waits for one loader, while another's broadcasts wake it in vain.
func (m *program) condition() action {
	cond, wanted, first, second, isReady := m.object(), m.leaf(), m.leaf(), m.leaf(), false
	release := m.rivals(
		func(p *process) { wanted(p); isReady = true; p.broadcast(cond) },
		func(p *process) { first(p); p.broadcast(cond); second(p); p.broadcast(cond) })
	return func(p *process) {
		for release(p); !isReady; {
			p.park(cond, "app.get", trace.Sync, trace.OnCond)
		}
	}
}

// runProgram also returns how long the request took.
func runProgram(seed uint64, halved string) (m *program, duration int64) {
	m = &program{simulation: newSimulation(), random: rand.New(rand.NewPCG(seed, 26)), halved: halved}
	request := m.stage(3)
	m.run(func(p *process) {
		for _, other := range m.others {
			p.start(other)
		}
		p.pass(100)
		start := p.now
		p.g.Enter(start, rootName)
		request(p)
		p.pass(1)
		p.g.Exit(p.now)
		duration = p.now - start
		p.pass(100)
		for _, jobs := range m.queues {
			p.shut(jobs)
		}
	})
	return m, duration
}

// eachPath visits the paths of a log's requests, as times by function.
func eachPath(t *testing.T, log *tracetest.Log, visit func(f *Finder, r *requests.Request, times map[string]int64)) {
	t.Helper()
	tracker, f := findPaths(t, selectRoot(t, log), graph.Options{})
	err := tracker.Follow(t.Context(), requests.Visitor{Request: func(r *requests.Request) error {
		path, times := f.Path(r), map[string]int64{}
		for _, step := range path.Times.Keys {
			times[f.graph.Where(step.Spot()).Name] += path.Times.Of(step)
		}
		visit(f, r, times)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyHalvingAStepOfThePathShortensTheRequest(t *testing.T) {
	const noise = 1000 // what the operations between the leaves take
	var onPath, offPath int
	for seed := range uint64(150) {
		m, duration := runProgram(seed, "")
		var times map[string]int64
		eachPath(t, m.Log, func(_ *Finder, _ *requests.Request, its map[string]int64) { times = its })
		var explained int64
		for _, leaf := range m.leaves {
			_, shorter := runProgram(seed, leaf)
			isOnPath := times[leaf] > noise
			if isOnPath != (shorter < duration-noise) {
				t.Errorf("seed %d: %s has %d of the path's %d, and with it halved the request takes %d", seed, leaf, times[leaf], duration, shorter)
			}
			if explained += times[leaf]; isOnPath {
				onPath++
			} else {
				offPath++
			}
		}
		if explained > duration || explained < duration-noise {
			t.Errorf("seed %d: the leaves explain %d of %d: %v", seed, explained, duration, times)
		}
	}
	if onPath < 200 || offPath < 200 {
		t.Errorf("only %d leaves were on a path, and %d off", onPath, offPath)
	}
}

func TestAHolderIsNotBlamedForWhatItDidBefore(t *testing.T) {
	log, sleep := tracetest.NewLog(1), trace.Sleep
	unlocked := func(held int64) trace.Fact { return trace.Fact{Kind: trace.Unlocked, Object: 7, Value: held} }
	log.Go(1, 0).Enter(10, rootName).Wait(100, trace.Pause{State: trace.Lock, Blocked: 90, Waker: 3, Cause: trace.Cause{Object: 7}}).Exit(100)
	log.Go(2, 1).Enter(0, "app.first").Block(0, 59, sleep).Fact(60, unlocked(0)).Exit(60)
	log.Go(3, 1).Enter(0, "app.before").Block(0, 60, sleep).Exit(60).Enter(60, "app.second").Block(60, 99, sleep).Fact(100, unlocked(40)).Exit(101)
	want := map[string]int64{"app.first": 50, "app.second": 40}
	var got map[string]int64
	if eachPath(t, log, func(_ *Finder, _ *requests.Request, times map[string]int64) { got = times }); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Every request of a convoy has all those before it on its path. Without places there are no holders, only wakers.
func TestShortcutsAgreeWithWholeWalksInAConvoy(t *testing.T) {
	const count = 1000
	for _, hasPlaces := range []bool{true, false} {
		s := newSimulation()
		mutex := s.object()
		s.omitsHolds = true
		s.run(func(p *process) {
			for i := range count {
				p.start(func(p *process) {
					p.g.Enter(p.now, rootName)
					p.holding(mutex, func(p *process) { p.call(fmt.Sprint("app.hold", i%3), 100, trace.Pause{State: trace.Sleep}) })
					p.g.Exit(p.now)
				})
				p.pass(int64(i / (count / 2) * 90)) // the second half comes about as fast as it is served
			}
		})
		s.Info.HasPlaces = hasPlaces
		var shortcuts, visited int
		eachPath(t, s.Log, func(f *Finder, r *requests.Request, _ map[string]int64) {
			if shortcuts, visited = max(shortcuts, f.size/wordsPerEntry), visited+1; visited%10 != 0 {
				return
			}
			got, want := f.timesOf(f.Path(r)), map[string]int64{}
			for _, piece := range f.Pieces(r, 0) {
				want[stepName(piece.Name, piece.State, piece.Goroutine != r.Goroutine)] += piece.Time
			}
			if !maps.Equal(got, want) {
				t.Fatalf("places %v, request %+v:\ngot  %v\nwant %v", hasPlaces, r.Span, got, want)
			}
		})
		if visited != count || shortcuts < count/50 {
			t.Errorf("places %v: %d requests made %d shortcuts", hasPlaces, visited, shortcuts)
		}
	}
}

func TestTurnsOnTheCPUAreOnePiece(t *testing.T) {
	log := tracetest.NewLog(1)
	log.Go(1, 0).Enter(0, rootName).Block(10, 40, trace.Descheduled).Block(50, 60, trace.Runnable).Block(60, 100, trace.Sleep).Exit(100)
	var got []string
	eachPath(t, log, func(f *Finder, r *requests.Request, _ map[string]int64) {
		for _, p := range f.Pieces(r, 1) {
			got = append(got, fmt.Sprint(p.State, " ", p.Time, " ", p.Busy.Time[trace.Running]))
		}
	})
	if want := []string{"descheduled 60 20", "sleep 40 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPiecesHavePlaces(t *testing.T) {
	log := tracetest.NewLog(7)
	at := func(function string, line int) trace.BacktraceID {
		return log.Backtrace(trace.Location{Function: "runtime.gopark"}, trace.Location{Function: function, File: "dep/dep.go", Line: line})
	}
	wait := trace.Pause{State: trace.Channel, Blocked: 100, Waker: 2, Cause: trace.Cause{Backtrace: at("dep.Ask", 3)}, WakerBacktrace: at("dep.Reply", 4)}
	log.Go(1, 0).Enter(0, rootName).Wait(100, wait).Block(100, 110, trace.Descheduled).Exit(110)
	worker := log.Go(2, 1).Enter(0, "app.work").Wait(40, trace.Pause{State: trace.Network, Blocked: 40, Cause: trace.Cause{Backtrace: at("dep.Read", 5)}})
	// The last three samples were taken after the reply.
	hot, late := at("dep.Hash", 6), at("dep.Tidy", 7)
	for i, backtrace := range []trace.BacktraceID{hot, hot, late, late, late} {
		worker.Fact(200, trace.Fact{Kind: trace.Ran, Backtrace: backtrace, Ago: 140 - 30*int64(i)})
	}
	worker.Exit(200)
	var got []string
	eachPath(t, log, func(f *Finder, r *requests.Request, _ map[string]int64) {
		for _, p := range f.Pieces(r, 0) {
			got = append(got, fmt.Sprint(p.PID, " ", p.Name, " ", p.State, " ", p.Time, " ", p.At.Function, " ", p.WokeAt.Function))
		}
	})
	if want := []string{"7 app.work network 40 dep.Read ", "7 app.work running 60 dep.Hash dep.Reply", "7 app.root descheduled 10 app.root "}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
