package idle

import (
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// A stage is a log whose backtraces are named by their functions, innermost first.
type stage struct {
	*tracetest.Log
	named  map[string]trace.BacktraceID
	states map[string]trace.State
}

const jobs, replies, pool trace.Object = 1, 2, 3

func (s *stage) at(functions string, state trace.State) trace.BacktraceID {
	if s.named[functions] == 0 {
		var frames []trace.Location
		for _, function := range strings.Fields(functions) {
			frames = append(frames, trace.Location{Function: function})
		}
		s.named[functions], s.states[functions] = s.Backtrace(frames...), state
	}
	return s.named[functions]
}

func (s *stage) receive(g *tracetest.Goroutine, from, to int64, functions string, channel trace.Object, waker uint64) {
	cause := trace.Cause{Backtrace: s.at(functions, trace.Channel), Operation: trace.OnReceive, Object: channel}
	g.Wait(to, trace.Pause{State: trace.Channel, Blocked: to - from, Waker: waker, Cause: cause})
}

func (s *stage) block(g *tracetest.Goroutine, from, to int64, functions string, state trace.State) {
	g.Wait(to, trace.Pause{State: state, Blocked: to - from, Cause: trace.Cause{Backtrace: s.at(functions, state)}})
}

// leave lists a goroutine as waiting at the end.
func (s *stage) leave(id uint64, functions string, state trace.State, wasWoken bool) {
	cause := trace.Cause{Backtrace: s.at(functions, state)}
	s.Info.Activities = append(s.Info.Activities, trace.Activity{Goroutine: trace.Goroutine{ID: id}, State: state, Cause: cause, MayBeWoken: wasWoken})
}

// hangs leaves each goroutine in its first wait. Goroutine 9 is serving a request.
func hangs(s *stage) {
	s.Info.OpenRequests = map[uint64]trace.Frame{9: {}}
	for i, wait := range []struct {
		functions string
		state     trace.State
		starter   string
	}{
		{"app.worker", trace.Channel, "main.main"}, {"internal/poll.(*FD).Read app.query", trace.Network, "main.main"},
		{"net/http.send app.get", trace.Channel, "main.main"}, {"app.branch", trace.Channel, "app.handle"},
	} {
		id := uint64(2 + i)
		s.block(s.Go(id, 1), 0, 100, wait.functions, wait.state)
		s.leave(id, wait.functions, wait.state, false)
		s.Info.Activities[i].Goroutine.Origin = &trace.Origin{Location: trace.Location{Function: wait.starter}}
	}
	s.leave(9, "app.handle", trace.Channel, false)
}

func TestWhichWaitsAreIdle(t *testing.T) {
	for name, test := range map[string]struct {
		write func(*stage)
		want  string
	}{
		"a worker and its client, which both wait in turn": {func(s *stage) {
			worker, client := s.Go(2, 1), s.Go(3, 1).Call(0, 1, "app.setUp")
			for at := int64(0); at < 400; at += 100 {
				s.receive(worker, at, at+10, "app.worker", jobs, 3)
				s.receive(client, at+11, at+90, "app.client", replies, 2)
			}
		}, "app.worker"},
		"a loop that borrows from a pool": {func(s *stage) {
			g := s.Go(2, 1)
			for at := int64(0); at < 400; at += 100 {
				s.receive(g, at, at+50, "app.lookUp app.batch", pool, 9)
				g.Fact(at+60, trace.Fact{Kind: trace.Put, Object: pool})
			}
		}, ""},
		"calls to a backend, each with a channel of its own": {func(s *stage) {
			g := s.Go(2, 1)
			for i := range int64(6) {
				s.receive(g, 100*i, 100*i+90, "net/http.Get app.checkout", trace.Object(10+i), 9)
			}
		}, ""},
		"a loop inside a request": {func(s *stage) {
			g := s.Go(2, 1).Open(0, trace.Enter, s.Describe(trace.Site{Name: "GET /", Class: trace.Request}))
			s.receive(g, 0, 50, "app.stream", jobs, 9)
			s.receive(g, 50, 100, "app.stream", jobs, 9)
			g.Exit(100)
		}, ""},
		"a stage of a pipeline for which main waits": {func(s *stage) {
			main, stage := s.Go(1, 0), s.Go(2, 1)
			s.RunLength = 1
			for at := int64(0); at < 400; at += 100 {
				s.receive(stage, at, at+80, "app.stage", jobs, 9)
				s.receive(main, at, at+90, "main.main", replies, 2)
			}
		}, ""},
		"Accept, and the loops of the standard library": {func(s *stage) {
			s.block(s.Go(1, 0), 0, 50, "internal/poll.(*FD).Accept app.listen app.run main.main", trace.Network)
			s.block(s.Go(2, 1), 0, 50, "net/http.(*conn).serve", trace.Network)
			s.block(s.Go(3, 1), 0, 100, "internal/poll.(*FD).Read app.download", trace.Network)
		}, "internal/poll.(*FD).Accept app.listen app.run main.main, net/http.(*conn).serve"},
		"a sleep that most goroutines get past, and a ticker": {func(s *stage) {
			for id := range uint64(3) {
				s.block(s.Go(2+id, 1), 0, 98+int64(id), "app.job", trace.Sleep)
			}
			s.leave(4, "app.job", trace.Sleep, false)
			ticker := s.Go(5, 1)
			s.block(ticker, 0, 60, "app.tick", trace.Sleep)
			s.block(ticker, 61, 100, "app.tick", trace.Sleep)
			s.leave(5, "app.tick", trace.Sleep, false)
		}, "app.tick"},
		"a worker that main shuts down and waits for": {func(s *stage) {
			s.RunLength = 1
			cause := trace.Cause{Backtrace: s.at("app.worker", trace.Channel), Object: jobs, ByClose: true}
			s.Go(2, 1).Wait(1000, trace.Pause{State: trace.Channel, Blocked: 1000, Waker: 1, Cause: cause})
			s.Go(1, 0).Wait(1010, trace.Pause{State: trace.Sync, Blocked: 20, Waker: 2, Cause: trace.Cause{Operation: trace.OnWaitGroup}})
		}, "app.worker"},
		"a server that reads commands after a handshake, and asks a backend": {func(s *stage) {
			const client, backend = 1, 2
			s.Info.Peers = map[trace.PeerID]trace.Peer{client: {Accepted: true}, backend: {Dialed: true}}
			g := s.Go(2, 1)
			read := func(at int64, function string, peer trace.PeerID) {
				cause := trace.Cause{Backtrace: s.at(readFunction+" "+function, trace.Network), Object: trace.Object(peer), Peer: peer}
				g.Wait(at, trace.Pause{State: trace.Network, Blocked: 10, Cause: cause})
			}
			read(10, "app.handshake", client)
			for at := int64(100); at < 500; at += 100 {
				read(at, "app.command", client)
				read(at+20, "app.ask", backend)
				read(at+40, "app.ask", backend)
			}
		}, readFunction + " app.command"},
		"first waits that hang, beside a worker with no job": {hangs, "app.worker"},
		"the same in time mode": {func(s *stage) {
			hangs(s)
			s.Info.Mode = "time"
		}, "app.worker"},
		"a first wait that a deadline ends, and one that the program ends": {func(s *stage) {
			for id, test := range [][2]string{{"app.await", "context.WithDeadline.func1"}, {"app.watch", "context.WithCancel.func1 main.main"}} {
				cause := trace.Cause{Backtrace: s.at(test[0], trace.Channel), Object: replies, ByClose: true}
				s.Go(uint64(2+id), 1).Wait(50, trace.Pause{State: trace.Channel, Blocked: 50, Cause: cause, WakerBacktrace: s.at(test[1], trace.Running)})
			}
		}, "app.watch"},
		"a server that waits for its listener to fail, and a wait for work that follows an Accept": {func(s *stage) {
			s.RunLength = 1
			s.block(s.Go(2, 1), 0, 95, acceptFunction+" app.listen", trace.Network)
			s.block(s.Go(3, 1), 0, 10, acceptFunction+" app.listen", trace.Network)
			s.receive(s.Go(4, 1), 0, 100, "app.serve", replies, 2)
			s.receive(s.Go(5, 1), 0, 100, "app.awaitResult", pool, 3)
		}, "app.serve, " + acceptFunction + " app.listen"},
		"a worker whose only wait ends long after the survey has had enough": {func(s *stage) {
			s.RunLength = 1000
			s.Go(2, 1).Call(0, 1, "app.setUp")
			busy := s.Go(3, 1)
			for at := range int64(enoughVisits) {
				s.block(busy, at+1, at+2, "app.poll", trace.Sync)
			}
			for at := range int64(enoughEvents * 3 / 5) {
				busy.Call(enoughVisits+2+at, enoughVisits+2+at, "app.step")
			}
			cause := trace.Cause{Backtrace: s.at("app.worker", trace.Channel), Object: jobs, ByClose: true}
			s.Go(2, 1).Wait(enoughEvents, trace.Pause{State: trace.Channel, Blocked: enoughEvents - 1, Waker: 1, Cause: cause})
		}, "app.poll, app.worker"},
		"a deadlock": {func(s *stage) {
			s.Info.Deadlocked = true
			s.receive(s.Go(2, 1), 0, 100, "app.worker", jobs, 0)
			s.leave(2, "app.worker", trace.Channel, false)
		}, ""},
		"time mode": {func(s *stage) {
			s.Info.Mode = "time"
			s.leave(2, "app.worker", trace.Channel, true)
			s.leave(3, "app.job", trace.Channel, false)
			s.leave(4, "app.query app.get app.client", trace.Channel, true)
			for _, id := range s.named {
				s.Info.BacktraceSums = append(s.Info.BacktraceSums, trace.BacktraceSums{Backtrace: id, Waits: 10})
			}
		}, "app.worker"},
	} {
		s := &stage{tracetest.NewLog(1), map[string]trace.BacktraceID{}, map[string]trace.State{}}
		s.Info.Hooked, s.Info.HasPlaces = true, true
		test.write(s)
		stations, got := Find(s.Log), []string{}
		for functions, id := range s.named {
			if stations.Has(s.states[functions], &trace.Cause{Backtrace: id}, 0) {
				got = append(got, functions)
			}
		}
		if slices.Sort(got); strings.Join(got, ", ") != test.want {
			t.Errorf("%s: idle are %q, want %q", name, got, test.want)
		}
	}
}

func TestSelectThatAlsoSends(t *testing.T) {
	s := &stage{tracetest.NewLog(1), map[string]trace.BacktraceID{}, map[string]trace.State{}}
	s.Info.Hooked, s.Info.HasPlaces = true, true
	offer := func(function string, byTimer bool) *trace.Cause {
		return &trace.Cause{Backtrace: s.at(function, trace.Channel), Operation: trace.OnSelect, Object: replies, Sending: true, HasTimer: true, ByTimer: byTimer}
	}
	worker, producer := s.Go(2, 1), s.Go(3, 1)
	for at := int64(0); at < 400; at += 100 {
		s.receive(worker, at, at+10, "app.worker", jobs, 9)
		worker.Wait(at+90, trace.Pause{State: trace.Channel, Blocked: 70, Cause: *offer("app.worker", true)})
		producer.Wait(at+90, trace.Pause{State: trace.Channel, Blocked: 70, Cause: *offer("app.producer", true)})
	}
	s.Info.Activities = []trace.Activity{{Goroutine: trace.Goroutine{ID: 2}}, {Goroutine: trace.Goroutine{ID: 3}}}
	isIdle := func(cause *trace.Cause) bool { return Find(s.Log).Has(trace.Channel, cause, 0) }
	if tick, send, retry := isIdle(offer("app.worker", true)), isIdle(offer("app.worker", false)), isIdle(offer("app.producer", true)); !tick || send || retry {
		t.Errorf("idle are a worker's tick: %v, its send: %v, and a blocked producer's tick: %v", tick, send, retry)
	}
}
