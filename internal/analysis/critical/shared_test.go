package critical

import (
	"testing"

	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/requests"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/read/tracetest"
)

// sharedConnection has two callers, whose requests and replies pass through a goroutine that writes and one that reads.
// The server's workers 3 and 4 sleep for the callers 3 and 4. Their replies share a write, for which one of them woke or started the writer.
func sharedConnection(wokeWriter, firstAnswered uint64, isStarted bool) (client, server *tracetest.Log) {
	const there, back = 7, 8
	client, server = tracetest.NewLog(1), tracetest.NewLog(2)
	client.Info.Peers = map[trace.PeerID]trace.Peer{1: {Kind: "tcp", Name: "server", Dialed: true}}
	server.Info.Peers = map[trace.PeerID]trace.Peer{1: {Kind: "tcp", Accepted: true}}
	woken := func(g *tracetest.Goroutine, from, to int64, waker uint64) *tracetest.Goroutine {
		return g.Wait(to, trace.Pause{State: trace.Sync, Blocked: to - from, Waker: waker})
	}
	write := func(g *tracetest.Goroutine, time int64, stream trace.Object, offset int64) {
		g.Fact(time, trace.Fact{Kind: trace.Wrote, Peer: 1, Object: stream, Value: offset, Other: 10})
	}
	read := func(g *tracetest.Goroutine, from, to int64, stream trace.Object, offset int64) {
		g.Wait(to-1, trace.Pause{State: trace.Network, Blocked: to - 1 - from, Cause: trace.Cause{Object: stream, Peer: 1}})
		g.Fact(to, trace.Fact{Kind: trace.Read, Peer: 1, Object: stream, Value: offset, Other: 10})
	}
	flusher, serverReader := client.Go(2, 0), server.Go(5, 0)
	for i := range int64(2) {
		id, at, answered := uint64(3+i), 100+100*i, int64(2040)
		if id == firstAnswered {
			answered -= 10
		}
		woken(client.Go(id, 0).Enter(at, rootName), at+15, answered, 5).Exit(2100)
		write(woken(flusher, at-50, at+10, id), at+20, there, 100+10*i)
		read(serverReader, at-50, at+30, there, 100+10*i)
		woken(server.Go(id, 0), 1, at+40, 5).Block(at+50, 1990, trace.Sleep)
	}
	if writer := server.Go(2, 0); isStarted {
		write(writer.Start(2000, trace.Pause{Waker: wokeWriter}), 2010, back, 100)
	} else {
		write(woken(writer, 1, 2000, wokeWriter), 2010, back, 100)
	}
	read(client.Go(5, 0), 1, 2020, back, 100)
	return client, server
}

func TestRepliesThatShareAWrite(t *testing.T) {
	for name, c := range map[string]struct {
		wokeWriter, firstAnswered, followed uint64
		isStarted                           bool
	}{
		"in order":                        {3, 3, 3, false},
		"the later call is first":         {4, 4, 4, false},
		"the second reply woke the write": {4, 3, 0, false},
		"a goroutine for each write":      {3, 3, 3, true},
		"which the second reply started":  {4, 3, 0, true},
	} {
		client, server := sharedConnection(c.wokeWriter, c.firstAnswered, c.isStarted)
		tracker, f := findPaths(t, selectRoot(t, client, server), graph.Options{})
		judged := 0
		err := tracker.Follow(t.Context(), requests.Visitor{Request: func(r *requests.Request) error {
			var sleeper uint64
			isUncertain := false
			for _, piece := range f.Pieces(r, 0) {
				if isUncertain = isUncertain || piece.Uncertain; piece.State == "sleep" {
					sleeper = piece.Goroutine
				}
			}
			if judged++; r.Goroutine == c.followed && (sleeper != r.Goroutine || isUncertain) || r.Goroutine != c.followed && (sleeper != 0 || !isUncertain) {
				t.Errorf("%s: the caller %d has the path %+v", name, r.Goroutine, f.Pieces(r, 0))
			}
			return nil
		}})
		if err != nil || judged != 2 {
			t.Errorf("%s: %d paths: %v", name, judged, err)
		}
	}
}
