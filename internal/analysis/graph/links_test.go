package graph

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const (
	socket trace.PeerID = 1 + iota
	pipe
)

func talkingLog(pid int) *tracetest.Log {
	log := tracetest.NewLog(pid)
	log.Info.Peers = map[trace.PeerID]trace.Peer{socket: {Kind: "tcp", Accepted: true}, pipe: {Kind: "pipe", Accepted: true}}
	return log
}

// A move is some bytes of one stream. The process 0 reads, and the others write.
type move struct {
	process, goroutine   int
	time, offset, length int64
}

func TestReadsFindTheirWrites(t *testing.T) {
	for name, c := range map[string]struct {
		peer  trace.PeerID
		moves []move
		want  string // each link's times and certainty
	}{
		"one write, read in parts": {socket, []move{{1, 1, 10, 0, 8}, {0, 1, 20, 0, 4}, {0, 1, 30, 4, 4}}, "[10-20:3 10-30:3]"},
		"two writers in one read":  {socket, []move{{1, 1, 10, 0, 4}, {1, 2, 15, 4, 4}, {0, 1, 20, 0, 8}}, "[10-20:1]"},
		"ports that are reused":    {socket, []move{{1, 1, 10, 0, 4}, {2, 1, 30, 0, 4}, {0, 1, 40, 0, 4}}, "[30-40:3]"},
		"a writer's lost events":   {socket, []move{{1, 1, 30, 90, 4}, {0, 1, 40, 80, 10}, {0, 1, 50, 90, 4}}, "[30-50:3]"},
		"a reader's lost events":   {socket, []move{{1, 1, 10, 0, 4}, {1, 1, 20, 4, 4}, {0, 1, 30, 4, 4}}, "[20-30:3]"},
		"a clock that is ahead":    {socket, []move{{0, 1, 20, 0, 4}, {1, 1, 25, 0, 4}}, "[20-20:3]"},
		"a write long after":       {socket, []move{{0, 1, 20, 0, 4}, {1, 1, 1e9, 0, 4}}, "[]"},
		"a close":                  {socket, []move{{1, 1, 10, 0, 0}, {0, 1, 20, 0, 0}}, "[10-20:3]"},
		"two writers of a pipe":    {pipe, []move{{1, 1, 10, 0, 4}, {2, 1, 15, 0, 4}, {0, 1, 20, 0, 4}, {1, 1, 25, 4, 4}, {0, 1, 30, 4, 4}}, "[]"},
		"one of them with no log":  {pipe, []move{{1, 1, 10, 0, 4}, {0, 1, 20, 0, 4}, {0, 1, 30, 4, 4}, {1, 1, 1e9, 4, 8}, {0, 1, 2e9, 8, 8}}, "[10-20:3]"},
	} {
		all := []*tracetest.Log{talkingLog(1), talkingLog(2), talkingLog(3)}
		goroutines := map[[2]int]*tracetest.Goroutine{}
		for _, m := range c.moves {
			fact, who := trace.Fact{Kind: trace.Wrote, Peer: c.peer, Object: 7, Value: m.offset, Other: uint64(m.length)}, [2]int{m.process, m.goroutine}
			if m.process == 0 {
				fact.Kind = trace.Read
			}
			if goroutines[who] == nil {
				goroutines[who] = all[m.process].Go(uint64(m.goroutine), 0)
			}
			goroutines[who].Fact(m.time, fact)
		}
		g, got := graphOf(t, Options{}, all[0], all[1], all[2]), []string{}
		err := g.Read(t.Context(), Visitor{Reached: func(int64) error { return nil }, Edge: func(e *Edge) error {
			got = append(got, fmt.Sprintf("%d-%d:%d", e.From.Time, e.To.Time, g.LinkOf(e.Task).Certainty))
			return nil
		}})
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, c.want)
		}
	}
}

// connectionLogs has a client that writes to so many connections, and a server that reads every other one.
func connectionLogs(connections int) (client, server *tracetest.Log) {
	client, server = talkingLog(1), talkingLog(2)
	writer, reader := client.Go(1, 0), server.Go(1, 0)
	for i := range int64(connections) {
		writer.Fact(1e5*i, trace.Fact{Kind: trace.Wrote, Peer: socket, Object: trace.Object(1 + i), Other: 4})
		if i%2 == 0 {
			reader.Fact(1e5*i+10, trace.Fact{Kind: trace.Read, Peer: socket, Object: trace.Object(1 + i), Other: 4})
		}
	}
	return client, server
}

func TestUnreadWritesAreBounded(t *testing.T) {
	const connections, most = 5000, 60
	client, server := connectionLogs(connections)
	g, edges := graphOf(t, Options{MaxQueued: most}, client, server), 0
	v := Visitor{Edge: func(*Edge) error { edges++; return nil }}
	replayer, err := g.sel.Replayer(g.sel.Sources)
	if err != nil {
		t.Fatal(err)
	}
	m := merger{graph: g, agenda: g.begin(&v), replayer: replayer, unopened: slices.Clone(g.sel.Sources)}
	defer m.close()
	if err := m.readAll(t.Context()); err != nil || edges != connections/2 || len(m.agenda.matcher.streams) > most {
		t.Errorf("%d edges, and %d streams are left: %v", edges, len(m.agenda.matcher.streams), err)
	}
}

func TestLogsThatTalkAreReadTogether(t *testing.T) {
	for processes, wantApart := range map[int]int{3 * maxOpenLogs: 0, MaxTalkingLogs + 2: 2} {
		var all []trace.Log
		for i := range processes {
			log := talkingLog(1 + i)
			log.Go(1, 0).Fact(10, trace.Fact{Kind: trace.Wrote, Peer: socket, Object: trace.Object(2 + i), Other: 4}).
				Fact(20, trace.Fact{Kind: trace.Read, Peer: socket, Object: trace.Object(1 + i), Other: 4})
			all = append(all, log)
		}
		g, edges := graphOf(t, Options{}, all...), 0
		err := g.Read(t.Context(), Visitor{Edge: func(*Edge) error { edges++; return nil }})
		if want := processes - 1 - min(1, wantApart); err != nil || edges != want || g.Apart != wantApart {
			t.Errorf("%d processes have %d edges, with %d apart: %v", processes, edges, g.Apart, err)
		}
	}
}

// Target: ten times the connections take about ten times the time, and allocate about ten times as much.
func BenchmarkTargetManyConnections(b *testing.B) {
	measure := func(connections int) (seconds, bytes float64) {
		client, server := connectionLogs(connections)
		g := graphOf(b, Options{}, client, server)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		began := time.Now()
		if err := g.Read(b.Context(), Visitor{}); err != nil {
			b.Fatal(err)
		}
		seconds = time.Since(began).Seconds()
		runtime.ReadMemStats(&after)
		return seconds, float64(after.TotalAlloc - before.TotalAlloc)
	}
	for b.Loop() {
		fewTime, fewBytes := measure(200_000)
		manyTime, manyBytes := measure(2_000_000)
		b.ReportMetric(manyTime/fewTime, "time-ratio")
		b.ReportMetric(manyBytes/fewBytes, "bytes-ratio")
	}
}
