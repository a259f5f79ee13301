package critical

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func selectRoot(t *testing.T, all ...trace.Log) *calls.Selection {
	t.Helper()
	sel, err := calls.NewInput(logs.Join(all...), false).Select(calls.Query{Filter: calls.Filter{Roots: []string{rootName}}})
	if err != nil {
		t.Fatal(err)
	}
	return sel
}

// findPaths makes a finder for the requests of a selection.
func findPaths(t *testing.T, sel *calls.Selection, options graph.Options) (*requests.Tracker, *Finder) {
	tracker := requests.NewTracker(sel, options)
	t.Cleanup(tracker.Close)
	return tracker, NewFinder(tracker)
}

func (f *Finder) timesOf(path *Path) map[string]int64 {
	times := map[string]int64{}
	for _, s := range path.Times.Keys {
		if time := path.Times.Of(s); time != 0 {
			times[stepName(f.graph.Where(s.Spot()).Name, s.State().String(), s&Elsewhere != 0)] += time
		}
	}
	return times
}

// Half of the seeds leave room for two pages of segments, so that most of it is read back from disk.
// Most put marks close together, since no wait here is long, and some have little room for them.
// Some have three processes at once.
func TestPathsAgreeWithANaiveModel(t *testing.T) {
	met := map[string]bool{}
	for seed := range uint64(24) {
		var all []trace.Log
		wanted := map[[2]int64]*modelRequest{} // by process and start
		for pid := range 1 + seed%4/3*2 {
			w := newWorld(seed+100*pid, 2500)
			w.Info.PID, all = int(pid), append(all, w.Log)
			for _, r := range w.requests {
				wanted[[2]int64{int64(pid), r.start}] = r
			}
		}
		tracker, f := findPaths(t, selectRoot(t, all...), graph.Options{Memory: int(1 - seed%2)})
		f.leastLevel, f.most = uint8(1+seed%3*seed%5), 200<<(seed%4*4)
		err := tracker.Follow(t.Context(), requests.Visitor{Request: func(r *requests.Request) error {
			key := [2]int64{int64(r.PID), r.Start}
			naive, want := wanted[key], map[string]int64{}
			delete(wanted, key)
			naive.path(naive.on, naive.start, naive.end, want)
			if got := f.timesOf(f.Path(r)); !maps.Equal(got, want) {
				return fmt.Errorf("request %+v:\ngot  %v\nwant %v", r.Span, got, want)
			}
			listed, end := map[string]int64{}, r.Start
			for _, piece := range f.Pieces(r, 0) {
				if piece.Start != end {
					return fmt.Errorf("request %+v: a piece starts at %d, after one that ends at %d", r.Span, piece.Start, end)
				}
				listed[stepName(piece.Name, piece.State, piece.Goroutine != r.Goroutine)] += piece.Time
				end, met[piece.State] = piece.End, true
			}
			if !maps.Equal(listed, want) {
				return fmt.Errorf("request %+v:\nlisted %v\nwant   %v", r.Span, listed, want)
			}
			return nil
		}})
		if err != nil || len(wanted) > 0 {
			t.Fatalf("seed %d: %d requests were not visited: %v", seed, len(wanted), err)
		}
	}
	if !met["queued"] || !met["lock"] || met["unknown"] {
		t.Errorf("the paths had these states: %v", met)
	}
}

func TestPathsAddUpToCompensatedDurations(t *testing.T) {
	for seed := range uint64(6) {
		w := newWorld(seed, 1500)
		w.Info.Cost = trace.Cost{Null: 1, Full: 3.5}
		sel, durations := selectRoot(t, w.Log), map[int64]int64{}
		err := sel.ScanInOrder(t.Context(), sel.Walker(func(s *model.Stamp) error {
			if s.Kind == model.Exit {
				durations[s.Start] = s.Duration
			}
			return nil
		}))
		if err != nil {
			t.Fatal(err)
		}
		tracker, f := findPaths(t, sel, graph.Options{})
		err = tracker.Follow(t.Context(), requests.Visitor{Request: func(r *requests.Request) error {
			var steps, pieces int64
			for _, time := range f.timesOf(f.Path(r)) {
				steps += time
			}
			for _, piece := range f.Pieces(r, 4) {
				pieces += piece.Time
			}
			if want := durations[r.Start]; steps != want || pieces != want || want >= r.End-r.Start {
				return fmt.Errorf("request %+v takes %d, but its steps take %d and its pieces %d", r.Span, want, steps, pieces)
			}
			return nil
		}})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestPathOfOneCallIsThatOfTheWholePass(t *testing.T) {
	w := newWorld(3, 600)
	sel := selectRoot(t, w.Log)
	whole := map[model.Span][]model.PathPiece{}
	tracker, f := findPaths(t, sel, graph.Options{})
	err := tracker.Follow(t.Context(), requests.Visitor{Request: func(r *requests.Request) error {
		whole[r.Span] = f.Pieces(r, 0)
		return nil
	}})
	if err != nil || len(whole) == 0 {
		t.Fatal(len(whole), err)
	}
	w.IgnoresWindows = true // its windows know nothing of goroutines outside calls
	for call, want := range whole {
		if got, err := PathOf(t.Context(), sel, call, 0); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%+v: %v\ngot  %v\nwant %v", call, err, got, want)
		}
	}
	if _, err := PathOf(t.Context(), sel, model.Span{Goroutine: 1, Start: 1e6, End: 2e6}, 0); err != ErrNoSuchCall {
		t.Errorf("a call that is not there: %v", err)
	}
}

func TestKnownPaths(t *testing.T) {
	woken := func(waker uint64, blocked int64) trace.Pause {
		return trace.Pause{State: trace.Channel, Blocked: blocked, Waker: waker}
	}
	waitFor2 := func(l *tracetest.Log) { l.Go(1, 0).Enter(0, rootName).Wait(100, woken(2, 90)).Exit(100) }
	for name, test := range map[string]struct {
		write func(*tracetest.Log)
		want  string
	}{
		"a waker that the log lacks": {waitFor2, "app.root running 10, app.root unknown 90"},
		"a waker whose first events are lost": {func(l *tracetest.Log) {
			waitFor2(l)
			l.Go(2, 1).Call(60, 110, "app.f")
		}, "app.root running 10, main.main unknown 50, app.f running 40"},
		"a gap in the waker's events": {func(l *tracetest.Log) {
			waitFor2(l)
			l.Go(2, 1).Enter(5, "app.f").Block(30, 70, trace.Unknown).Exit(110)
		}, "app.root running 10, app.f running 20, app.f unknown 40, app.f running 30"},
		"a damaged log that ends the waker's events early": {func(l *tracetest.Log) {
			waitFor2(l)
			l.Go(2, 1).Call(5, 40, "app.f")
			l.Info.Damaged = true
		}, "app.root running 10, app.f running 30, main.main unknown 60"},
		"a pause, in which the waker logs no waits": {func(l *tracetest.Log) {
			waitFor2(l)
			l.Go(2, 1).Call(5, 40, "app.f")
			l.Info.PauseCount, l.Info.Pauses = 1, []trace.Interval{{From: 50, To: 200}}
		}, "app.root running 10, app.f running 30, main.main unknown 60"},
		"a pause that came later": {func(l *tracetest.Log) {
			waitFor2(l)
			l.Go(2, 1).Call(5, 40, "app.f")
			l.Info.PauseCount, l.Info.Pauses = 1, []trace.Interval{{From: 150, To: 200}}
		}, "app.root running 10, app.f running 30, main.main running 60"},
		"an earlier pause, whose time is not known": {func(l *tracetest.Log) {
			waitFor2(l)
			l.Go(2, 1).Call(5, 40, "app.f")
			l.Info.PauseCount, l.Info.Pauses = 2, []trace.Interval{{From: 150, To: 200}}
		}, "app.root running 10, app.f running 30, main.main unknown 60"},
		"goroutines that claim to wake each other": {func(l *tracetest.Log) {
			waitFor2(l)
			l.Go(2, 1).Enter(0, "app.f").Wait(100, woken(1, 90)).Exit(100)
		}, "app.root running 10, app.f unknown 90"},
		"a reply, without hooks": {func(l *tracetest.Log) {
			l.Go(1, 0).Enter(0, rootName).Note(10, trace.Send, trace.Note{Text: "job"}).Note(90, trace.Receive, trace.Note{Text: "reply"}).Exit(100)
			l.Go(2, 0).Enter(30, "app.f").Note(35, trace.Receive, trace.Note{Text: "job"}).Note(70, trace.Send, trace.Note{Text: "reply"}).Exit(75)
		}, "app.root unknown 10, app.f queued 25, app.f unknown 35, app.root queued 20, app.root unknown 10"},
	} {
		t.Run(name, func(t *testing.T) {
			log := tracetest.NewLog(1)
			test.write(log)
			var got []string
			tracker, f := findPaths(t, selectRoot(t, log), graph.Options{})
			err := tracker.Follow(t.Context(), requests.Visitor{Request: func(r *requests.Request) error {
				for _, piece := range f.Pieces(r, 0) {
					got = append(got, fmt.Sprint(piece.Name, " ", piece.State, " ", piece.Time))
				}
				return nil
			}})
			if err != nil || strings.Join(got, ", ") != test.want {
				t.Errorf("got %q, %v; want %s", got, err, test.want)
			}
		})
	}
}

func sendIn(g *tracetest.Goroutine, start int64, key string) {
	g.Enter(start, rootName).Note(start, trace.Send, trace.Note{Text: key}).Exit(start + 1)
}

func TestNoWorkIsGuessedAcrossAGap(t *testing.T) {
	gap := []trace.Interval{{From: 100, To: 200}}
	for name, mark := range map[string]func(*trace.Process){
		"paused":      func(p *trace.Process) { p.PauseCount, p.Pauses = 1, gap },
		"overwritten": func(p *trace.Process) { p.Overwritten = gap },
	} {
		log := tracetest.NewLog(1)
		mark(&log.Info)
		client, worker := log.Go(1, 0), log.Go(2, 0)
		pop := func(at int64) {
			worker.Enter(at, "app.pop").Note(at, trace.Receive, trace.Note{Text: "job", Site: log.Site("app.pop")}).Exit(at)
		}
		sendIn(client, 10, "job")
		sendIn(client, 20, "job") // which is received in the gap
		pop(30)
		worker.Call(30, 120, "app.work").Call(210, 220, "app.work") // the second is for some other job
		sendIn(client, 230, "job")
		pop(240)
		worker.Call(240, 245, "app.work")

		var got []string
		unreceived := 0
		countUnreceived := func(*requests.Request) error {
			unreceived++
			return nil
		}
		tracker, f := findPaths(t, selectRoot(t, log), graph.Options{})
		err := tracker.Follow(t.Context(), requests.Visitor{Unreceived: countUnreceived, HandedOn: func(r *requests.Request, work *graph.Work) error {
			got = append(got, fmt.Sprint(r.Start, f.timesOf(f.After(r, work))))
			return nil
		}})
		want := []string{"10 map[app.pop queued true:19 app.work unknown true:90]", "230 map[app.pop queued true:9 app.work unknown true:5]"}
		if err != nil || !slices.Equal(got, want) || unreceived != 1 {
			t.Errorf("%s: got %q and %d unreceived, %v", name, got, unreceived, err)
		}
	}
}
