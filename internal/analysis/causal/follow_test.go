package causal

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

func selectRoot(t *testing.T, log *tracetest.Log) *calls.Selection {
	t.Helper()
	sel, err := calls.NewInput(logs.Join(log), false).Select(calls.Query{Filter: calls.Filter{Roots: []string{rootName}}})
	if err != nil {
		t.Fatal(err)
	}
	return sel
}

func timesOf(steps []Step) map[string]int64 {
	times := map[string]int64{}
	for _, s := range steps {
		times[stepName(s.Name, s.State.String(), s.Elsewhere)] += s.Time
	}
	return times
}

// Half of the seeds leave room for two pages of history, so that most of it is read back from disk.
// Most make digests of short blocks, since no wait here is long.
func TestPathsAgreeWithANaiveModel(t *testing.T) {
	met := map[string]bool{}
	for seed := range uint64(24) {
		w := newWorld(seed, 2500)
		wanted := map[int64]*modelRequest{}
		for _, r := range w.requests {
			wanted[r.start] = r
		}
		p := newPass(selectRoot(t, w.Log), Visitor{Request: func(r *Request) error {
			naive, want := wanted[r.Start], map[string]int64{}
			delete(wanted, r.Start)
			naive.path(naive.on, naive.start, naive.end, want)
			if got := timesOf(r.Steps()); !maps.Equal(got, want) {
				return fmt.Errorf("request %+v:\ngot  %v\nwant %v", r.Span, got, want)
			}
			listed, end := map[string]int64{}, r.Start
			for _, piece := range r.Pieces(0) {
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
		if p.leastDigested = uint8(1 + seed%3*seed%5); seed%2 == 0 {
			p.memory = 0
		}
		if err := p.followAll(t.Context()); err != nil || len(wanted) > 0 {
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
		err = Follow(t.Context(), sel, Visitor{Request: func(r *Request) error {
			var steps, pieces int64
			for _, s := range r.Steps() {
				steps += s.Time
			}
			for _, piece := range r.Pieces(4) {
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
	err := Follow(t.Context(), sel, Visitor{Request: func(r *Request) error {
		whole[r.Span] = r.Pieces(0)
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
			err := Follow(t.Context(), selectRoot(t, log), Visitor{Request: func(r *Request) error {
				for _, piece := range r.Pieces(0) {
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

// A stall in one request of a hundred shows whole in its band, and a tenth of it without one.
func TestBandsAndGroups(t *testing.T) {
	log := tracetest.NewLog(1)
	g, now := log.Go(1, 0), int64(0)
	for i := range 1000 {
		g.Enter(now, rootName).Message(now, []string{"get", "put"}[i%2]).Message(now, "ignored")
		if now += 1000; i%100 == 1 {
			now += 30000
			g.Block(now-30000, now, trace.Sleep)
		}
		g.Exit(now)
	}
	for percentile, want := range map[float64]string{0: "1000 3000 put 6000", 99: "10 30000 put 30000", 99.9: "1 30000 put 30000"} {
		var report model.Report
		if err := NewPaths(selectRoot(t, log), PathOptions{Comparison: Comparison{percentile, true}}).AddTo(t.Context(), &report); err != nil {
			t.Fatal(err)
		}
		p := report.Path
		if got := fmt.Sprint(p.Calls, " ", p.Excess[0].Extra, " ", p.Groups[0].Message, " ", p.Groups[0].Excess[0].Extra); got != want || len(p.Groups) != 2 {
			t.Errorf("p%v: got %s in %d groups, want %s", percentile, got, len(p.Groups), want)
		}
	}
}

func TestTooManyGroupsAreRefused(t *testing.T) {
	log := tracetest.NewLog(1)
	g := log.Go(1, 0)
	for i := range int64(MaxGroups + 1) {
		g.Enter(i, rootName).Message(i, fmt.Sprint("order ", i)).Exit(i + 1)
	}
	err := NewPaths(selectRoot(t, log), PathOptions{Comparison: Comparison{ByMessage: true}}).AddTo(t.Context(), new(model.Report))
	if err == nil || !strings.Contains(err.Error(), `"order 1000"`) {
		t.Errorf("got %v", err)
	}
}
