package arrows

import (
	"fmt"
	"slices"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// The server's goroutine 3 reads the start of a request, and tells goroutine 2. Without TLS that one reads the rest.
func TestARequestThatComesEarlyHasOneArrow(t *testing.T) {
	for _, early := range []uint64{1, 8} {
		client, server := tracetest.NewLog(1), tracetest.NewLog(2)
		client.Info.Peers = map[trace.PeerID]trace.Peer{1: {Kind: "tcp", Dialed: true}}
		server.Info.Peers = map[trace.PeerID]trace.Peer{1: {Kind: "tcp", Accepted: true}}
		client.Go(1, 0).Enter(0, "app.ask").Fact(10, trace.Fact{Kind: trace.Wrote, Peer: 1, Object: 7, Other: 8}).Exit(100)
		server.Go(3, 0).Fact(20, trace.Fact{Kind: trace.Read, Peer: 1, Object: 7, Other: early}).Fact(25, trace.Fact{Kind: trace.Told, Peer: 1, Object: 7})
		serving := server.Go(2, 0).Fact(30, trace.Fact{Kind: trace.Heard, Peer: 1, Object: 7})
		if early < 8 {
			serving.Fact(35, trace.Fact{Kind: trace.Read, Peer: 1, Object: 7, Value: 1, Other: 7})
		}
		serving.Call(40, 50, "app.handle")

		sel, err := calls.NewInput(logs.Join(client, server), false).Select(calls.Query{})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		_, err = Find(t.Context(), sel, Options{}, func(e *graph.Edge) error {
			if e.Kind == graph.Transfer && e.To.Goroutine.ID == 2 {
				got = append(got, fmt.Sprint("process ", e.From.Goroutine.Process, " at ", e.From.Time))
			}
			return nil
		})
		if err != nil || !slices.Equal(got, []string{"process 0 at 10"}) {
			t.Errorf("with %d early bytes the arrows are from %q: %v", early, got, err)
		}
	}
}
