package causal

import (
	"fmt"
	"slices"
	"testing"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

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
		p := newPass(selectRoot(t, log), Visitor{HandedOn: func(r *Request, steps []Step) error {
			got = append(got, fmt.Sprint(r.Start, timesOf(steps)))
			return nil
		}})
		want := []string{"10 map[app.pop queued true:19 app.work unknown true:90]", "230 map[app.pop queued true:9 app.work unknown true:5]"}
		if err := p.followAll(t.Context()); err != nil || !slices.Equal(got, want) || p.unreceived != 1 {
			t.Errorf("%s: got %q and %d unreceived, %v", name, got, p.unreceived, err)
		}
	}
}

func TestUnreceivedSendsAreForgotten(t *testing.T) {
	const sends, most = 1000, 20
	log := tracetest.NewLog(1)
	client, worker := log.Go(1, 0), log.Go(2, 0)
	for i := range int64(sends) {
		sendIn(client, 10*i, "shared")
		sendIn(client, 10*i+5, fmt.Sprint("lost ", i))
		worker.Enter(1e6+i, "app.work").Note(1e6+i, trace.Receive, trace.Note{Text: "shared"}).Exit(1e6 + i)
	}
	var paired int64
	p := newPass(selectRoot(t, log), Visitor{
		Request: func(r *Request) error {
			if held := len(r.follower.requests); r.Start > 10*sends-10 && held > most+1 {
				t.Errorf("%d requests are held", held)
			}
			return nil
		},
		Claim: func(r *Request, c Claim) error {
			if c.Link != nil {
				if paired++; c.From-1e6 != r.Start/10 {
					t.Errorf("the send at %d is received at %d", r.Start, c.From)
				}
			}
			return nil
		},
	})
	p.maxQueued = most
	if err := p.followAll(t.Context()); err != nil || paired == 0 || paired+p.unreceived != 2*sends {
		t.Errorf("%d are paired and %d are not: %v", paired, p.unreceived, err)
	}
}

func TestADamagedLogIsNotHeldWhole(t *testing.T) {
	const requests = 200_000
	log := tracetest.NewLog(1)
	log.Info.Damaged = true
	g := log.Go(1, 0)
	for i := range int64(requests) {
		g.Call(2*i, 2*i+1, rootName)
	}
	visited, held := 0, 0
	err := Follow(t.Context(), selectRoot(t, log), Visitor{Request: func(r *Request) error {
		visited, held = visited+1, max(held, len(r.follower.requests))
		return nil
	}})
	if err != nil || visited != requests || held > requests*3/4 {
		t.Errorf("%d were visited, and %d held at once: %v", visited, held, err)
	}
}
