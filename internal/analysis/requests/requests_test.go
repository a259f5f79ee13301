package requests

import (
	"fmt"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

const rootName = "app.root"

func selectRoot(t *testing.T, log *tracetest.Log) *calls.Selection {
	t.Helper()
	sel, err := calls.NewInput(logs.Join(log), false).Select(calls.Query{Filter: calls.Filter{Roots: []string{rootName}}})
	if err != nil {
		t.Fatal(err)
	}
	return sel
}

func sendIn(g *tracetest.Goroutine, start int64, key string) {
	g.Enter(start, rootName).Note(start, trace.Send, trace.Note{Text: key}).Exit(start + 1)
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
	tracker := NewTracker(selectRoot(t, log), graph.Options{MaxQueued: most})
	defer tracker.Close()
	var unreceived int64
	err := tracker.Follow(t.Context(), Visitor{
		Unreceived: func(*Request) error {
			unreceived++
			return nil
		},
		Request: func(r *Request) error {
			unreceived += r.Unreceived
			if held := tracker.held.Len(); r.Start > 10*sends-10 && held > most+1 {
				t.Errorf("%d requests are held", held)
			}
			return nil
		},
		Claim: func(r *Request, c Claim) error {
			if c.Edge != nil {
				if paired++; c.From-1e6 != r.Start/10 {
					t.Errorf("the send at %d is received at %d", r.Start, c.From)
				}
			}
			return nil
		},
	})
	if err != nil || paired == 0 || paired+unreceived != 2*sends {
		t.Errorf("%d are paired and %d are not: %v", paired, unreceived, err)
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
	tracker := NewTracker(selectRoot(t, log), graph.Options{})
	defer tracker.Close()
	err := tracker.Follow(t.Context(), Visitor{Request: func(r *Request) error {
		visited, held = visited+1, max(held, tracker.held.Len())
		return nil
	}})
	if err != nil || visited != requests || held > requests*3/4 {
		t.Errorf("%d were visited, and %d held at once: %v", visited, held, err)
	}
}
