package graph

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func graphOf(t testing.TB, options Options, all ...trace.Log) *Graph {
	t.Helper()
	sel, err := calls.NewInput(logs.Join(all...), false).Select(calls.Query{})
	if err != nil {
		t.Fatal(err)
	}
	g := New(sel, options)
	t.Cleanup(g.Close)
	return g
}

// pingLog starts some time after the others, and hands a job from goroutine 1 to 2 in every 100 ns.
func pingLog(pid int, after time.Duration, jobs int64) trace.Log {
	log := tracetest.NewLog(pid)
	log.Info.Start, log.RunLength = log.Info.Start.Add(after), 3
	client, worker, job := log.Go(1, 0), log.Go(2, 0), trace.Note{Text: "job"}
	for i := range jobs {
		client.Enter(100*i, "app.ask").Note(100*i+10, trace.Send, job).Exit(100*i + 20)
		worker.Enter(100*i+30, "app.work").Note(100*i+40, trace.Receive, job).Exit(100*i + 50)
	}
	return log
}

// Up to maxOpenLogs, time never goes back. Past that it does, and still no edge is lost.
func TestLogsAreReadTogether(t *testing.T) {
	const jobs = 300
	for processes, wantSweeps := range map[int]int{3: 1, maxOpenLogs: 1, 2*maxOpenLogs + 1: 3} {
		var all []trace.Log
		for i := range processes {
			all = append(all, pingLog(1+i, time.Duration(7*i), jobs))
		}
		g, edges, sweeps, last := graphOf(t, Options{}, all...), 0, 1, int64(0)
		err := g.Read(t.Context(), Visitor{
			Reached: func(time int64) error {
				g.Forget(time - 100)
				return nil
			},
			Edge: func(e *Edge) error {
				if edges++; e.To.Time < last {
					sweeps++
				}
				last = e.To.Time
				sent := g.LinkOf(e.Task).From
				if in := g.Where(g.At(g.Find(sent)).Spot).Name; sent != e.From || sent.Time != last-30 || sent.Goroutine.Process != e.To.Goroutine.Process || in != "app.ask" {
					return fmt.Errorf("%+v leads back to %+v, in %s", e, sent, in)
				}
				return nil
			},
		})
		if err != nil || edges != processes*jobs || sweeps != wantSweeps {
			t.Errorf("%d processes: %d edges in %d sweeps: %v", processes, edges, sweeps, err)
		}
	}
}

func TestOneProcessCannotCrowdOutAnothersSends(t *testing.T) {
	flood := tracetest.NewLog(1)
	g := flood.Go(1, 0)
	for i := range int64(1000) {
		g.Note(i, trace.Send, trace.Note{Text: fmt.Sprint(i)})
	}
	graph, edges := graphOf(t, Options{MaxQueued: 10}, flood, pingLog(2, 0, 10)), 0
	err := graph.Read(t.Context(), Visitor{Edge: func(*Edge) error {
		edges++
		return nil
	}})
	if err != nil || edges != 10 || graph.Overflow < 990 {
		t.Errorf("%d edges, and %d Sends given up: %v", edges, graph.Overflow, err)
	}
}

func TestReadAndScanMakeTheSameEdges(t *testing.T) {
	log, job := tracetest.NewLog(1), trace.Note{Text: "job"}
	log.Info.Hooked = true
	log.Go(1, 0).Call(0, 10, "main.main").Enter(20, "app.f").Note(25, trace.Send, job).
		Wait(60, trace.Pause{State: trace.Channel, Blocked: 25, Runnable: 5, Waker: 2}).Exit(70)
	log.Go(2, 1).Start(40, trace.Pause{State: trace.Runnable, Runnable: 35, Waker: 1}).Enter(45, "app.g").Note(50, trace.Receive, job).Exit(58)
	log.Go(3, 1).Call(80, 90, "app.g")
	want := []string{"0: 1 at 5 to 2 at 40 false", "1: 1 at 25 to 2 at 50 false", "2: 2 at 55 to 1 at 60 false", "0: 1 at 9 to 3 at 80 true"}
	for _, scans := range []bool{false, true} {
		var got []string
		add := func(e *Edge) error {
			got = append(got, fmt.Sprintf("%d: %d at %d to %d at %d %v", e.Kind, e.From.Goroutine.ID, e.From.Time, e.To.Goroutine.ID, e.To.Time, e.Inferred))
			return nil
		}
		g, v := graphOf(t, Options{Creators: map[string]bool{"main.main": true}}, log), Visitor{Edge: add, WakeUp: add}
		var err error
		if scans {
			err = g.Scan(t.Context(), v)
		} else {
			err = g.Read(t.Context(), v)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("scanning is %v: got %q, %v", scans, got, err)
		}
	}
}
