package graph

import (
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// This file says what a read or a write means for its own goroutine. The file links.go joins the two.
//
// A goroutine that has asked a peer and then reads is only getting its answer, and stays in its task. Any
// other read begins a job, as a value from a channel does, whose reason is the write that held its first byte.

// A talker is how a goroutine has used sockets and pipes.
type talker struct {
	home    trace.Object // the stream from which it gets its jobs
	awaited trace.Object // the stream of wait
	// These are its latest wait for the network, and its latest system call, since its last read.
	wait, call SegmentID

	hasAsked   bool // it has written to a peer that is not its client, or had net/http do that
	converses  bool // it has read an answer itself
	dispatches bool // it hands out what arrives on a connection with many streams
	// The goroutine relays to a side once it has written to that, and waited for another goroutine. Its later writes may hold the bytes of several.
	hasWritten, relays sides
}

// sides is a set of the two kinds of peer.
type sides uint8

const (
	servers sides = 1 << iota
	clients
)

// An httpPart is a goroutine's part in a call of net/http's client for HTTP/1.
type httpPart uint8

const (
	noPart   httpPart = iota
	asksHTTP          // it sends the request to the other two
	writesHTTP
	readsHTTP
)

// httpParts are by backtrace.
type httpParts []httpPart

const httpConnection = "net/http.(*persistConn)."

// httpPartsOf returns the part of each backtrace. Such a connection has one request at a
// time, which a goroutine of the standard library writes, so that one's values are jobs too.
func httpPartsOf(p *trace.Process) httpParts {
	known := map[string]httpPart{httpConnection + "roundTrip": asksHTTP, httpConnection + "writeLoop": writesHTTP, httpConnection + "readLoop": readsHTTP}
	parts := make(httpParts, len(p.Backtraces))
	for id := range parts {
		frames := p.Backtraces[id].Frames
		if i := slices.IndexFunc(frames, func(frame *trace.Place) bool { return frame.Package != "runtime" }); i >= 0 {
			parts[id] = known[frames[i].Function]
		}
	}
	return parts
}

func (parts httpParts) at(id trace.BacktraceID) httpPart {
	if int(id) < len(parts) {
		return parts[id]
	}
	return noPart
}

// httpPartAt knows of none unless the log talks, since only then do the jobs of such a client lead anywhere.
func (b *builder) httpPartAt(id trace.BacktraceID) httpPart {
	if !b.talks {
		return noPart
	}
	return b.httpParts.at(id)
}

// noteWait is given each wait, with its segment.
func (t *talker) noteWait(pause *trace.Pause, segment SegmentID) {
	switch pause.State {
	case trace.Network:
		t.wait, t.awaited = segment, pause.Object
	case trace.Syscall:
		t.call = segment
	case trace.Channel, trace.Sync:
		t.relays = t.hasWritten
	default:
	}
}

// writesForItself reports whether all that the goroutine writes is for the task that it is in.
func (t *goroutine) writesForItself(to sides) bool {
	switch {
	case t.root != nil || len(t.works) > 0 || t.converses:
		return true
	case t.job != nil:
		return t.job.Kind == Transfer || t.job.isOneRequest
	}
	return t.relays&to == 0
}

// talk takes a fact about a socket or a pipe.
func (b *builder) talk(t *goroutine, now int64, fact *trace.Fact) {
	if asker := b.live.Get(t.asker); fact.Kind == trace.Wrote && asker != nil && asker.asked == t.id && b.Peers[fact.Peer].Dialed {
		asker.peer = fact.Peer
	}
	switch {
	case !b.talks:
	case fact.Kind == trace.Wrote:
		b.wrote(t, now, fact)
	case fact.Kind == trace.Read:
		b.read(t, now, fact)
	default:
		b.useStream(t, now, fact)
	}
}

func (b *builder) wrote(t *goroutine, now int64, fact *trace.Fact) {
	m := moment{kind: writes, at: b.point(t, now-fact.Ago), task: t.task, object: fact.Object, slot: fact.Value, other: fact.Other}
	peer, side := b.Peers[fact.Peer], servers
	if peer.Accepted {
		side = clients
	}
	m.isPipe, m.isSure, m.isOneRequest = peer.Kind == "pipe", t.writesForItself(side), t.job != nil && t.job.isOneRequest
	if b.agenda.add(m); fact.Other > 0 {
		t.hasWritten, t.hasAsked, t.actedAt = t.hasWritten|side, t.hasAsked || !peer.Accepted, max(t.actedAt, now)
		if !m.isSure {
			b.noteAct(t.id, m.at.Time)
		}
		t.noteActivity(now)
		t.noteTransferActive(now)
	}
}

func (b *builder) read(t *goroutine, now int64, fact *trace.Fact) {
	g, peer := b.graph, b.Peers[fact.Peer]
	w := &Work{Edge: Edge{Kind: Transfer, To: b.point(t, now), Task: g.newTask()}, Spot: t.spot(), Depth: len(t.frames)}
	m := moment{kind: reads, at: w.To, object: fact.Object, slot: fact.Value, other: fact.Other, work: w}
	// Where a descriptor blocks, as standard input does, the wait is the system call itself.
	wait := t.call
	if t.awaited == fact.Object {
		wait = t.wait
	}
	if t.wait, t.call, t.awaited = Nowhere, Nowhere, 0; wait != Nowhere && g.At(wait).To >= g.floor && g.At(wait).Ending == Plain {
		s := g.segments.Change(int64(wait))
		s.Ending, s.detail = Delivered, int64(w.Task)
	}
	isAnswer := !peer.Accepted && !t.dispatches && fact.Object != t.home && (t.hasAsked || t.job != nil && t.job.stream != fact.Object)
	isGreeting := !peer.Accepted && fact.Value == 0
	t.converses = t.converses || isAnswer
	if m.isSure = isAnswer || t.root != nil; !m.isSure && fact.Other > 0 {
		if b.beginTransfer(t, w); !isGreeting {
			t.home = fact.Object
		}
		w.IsInbound = !peer.Dialed
		w.stream, w.isReply = fact.Object, peer.Dialed && g.Where(t.runs).Name != httpConnection+"readLoop"
	}
	b.agenda.add(m)
}

// noteTransferActive is for a write, or the end of a call. What follows the last of those may only be a wait for more.
func (t *goroutine) noteTransferActive(now int64) {
	if t.job != nil && t.job.Kind == Transfer {
		t.job.LastActive = now
	}
}

func (b *builder) beginTransfer(t *goroutine, w *Work) {
	b.graph.add(t, w.To.Time, b.busy, Arrived, int64(w.Task))
	b.awaitJob(t, w.To.Time)
	t.job, w.isJob, w.LastActive = w, true, w.To.Time
	t.chooseTask()
}

// useStream takes a Told or a Heard.
func (b *builder) useStream(t *goroutine, now int64, fact *trace.Fact) {
	m := moment{kind: tells, at: b.point(t, now), task: t.task, object: fact.Object, slot: fact.Value, shared: fact.Flag}
	if fact.Kind == trace.Told {
		t.actedAt = max(t.actedAt, now)
		b.agenda.add(m)
	} else if t.root == nil {
		m.kind, m.work = hears, &Work{Edge: Edge{Kind: Transfer, To: m.at, Task: b.graph.newTask()}, Spot: t.spot(), Depth: len(t.frames)}
		if t.job != nil {
			m.work.stream = t.job.stream
		}
		t.dispatches = t.dispatches || m.work.stream != 0
		m.work.IsCall, m.work.IsDispatched = !fact.Flag, m.work.stream != 0 && fact.Value != 0
		b.beginTransfer(t, m.work)
		b.agenda.add(m)
	}
}

// peerName says who is at the other end of a wait for the network.
func peerName(peer trace.Peer) string {
	switch {
	case peer.Kind == "":
		return ""
	case peer.Kind == "pipe":
		return "a pipe"
	case peer.Accepted && peer.Kind == "tcp":
		return "a client"
	case peer.Name == "" && peer.Kind == "tcp":
		return "a TCP socket"
	case peer.Name == "":
		return "a Unix socket"
	case peer.Accepted:
		return "a client of " + peer.Name
	}
	return peer.Name
}
