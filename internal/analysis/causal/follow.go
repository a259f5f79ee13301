package causal

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/paged"
)

// historyMemory is how much of a log's history stays in memory.
const historyMemory = 96 << 20

// Follow tells a visitor of the requests of a selection: the outermost calls of its roots
// that its window and its goroutines keep. No other filter matters. It takes one pass, from
// the start of each log, since what a request waited for may have begun long before it.
func Follow(ctx context.Context, sel *calls.Selection, visitor Visitor) error {
	return newPass(sel, visitor).followAll(ctx)
}

// PathOf returns the critical path of one call, in time order, with pieces folded as by
// Request.Pieces. It reads as little as it can around the call. The call is the outermost
// on its goroutine that has the span's start and end; if there is none, the error is ErrNoSuchCall.
func PathOf(ctx context.Context, sel *calls.Selection, call model.Span, least int64) (pieces []model.PathPiece, err error) {
	if call.Process < 0 || call.Process >= len(sel.Sources) {
		return nil, ErrNoSuchCall
	}
	if sel, err = sel.Select(calls.Query{Raw: sel.Raw}); err != nil {
		return nil, err
	}
	found, source := false, sel.Sources[call.Process]
	p := newPass(sel, Visitor{Request: func(r *Request) error {
		if found = r.End == call.End && !r.Partial; !found {
			return nil
		}
		pieces = r.Pieces(least)
		return io.EOF
	}})
	p.only = &call
	const margin = 10e6 // time for the goroutines that the call waited for to have had an event
	near := trace.Window{From: call.Start - (call.End - call.Start) - margin, To: max(1, call.End)}.Shift(-source.Offset)
	err = p.follow(ctx, source, near)
	isUnknown := func(piece model.PathPiece) bool { return piece.State == unknown.String() }
	if err == nil && near.From > 0 && source.Hooked && slices.ContainsFunc(pieces, isUnknown) {
		err = p.follow(ctx, source, trace.Window{To: near.To})
	}
	if err == nil && !found {
		err = ErrNoSuchCall
	}
	return pieces, err
}

// ErrNoSuchCall says that the log does not hold the whole of a call.
var ErrNoSuchCall = errors.New("the log holds no whole call with that goroutine, start and end")

// A pass is what the followers of all logs share.
type pass struct {
	*calls.Selection
	Visitor
	only *model.Span // if set, the one request, whatever its function
	// wants, if set, chooses at its entry whether a request is wanted.
	wants      func(*Request) bool
	names      nameTable
	serial     int64
	unreceived int64 // Sends of wanted requests for which no Receive was found

	// Tests lower these.
	memory, maxQueued int
	leastDigested     uint8
}

func newPass(sel *calls.Selection, visitor Visitor) *pass {
	return &pass{
		Selection: sel, Visitor: visitor, names: nameTable{numbers: map[string]int32{}},
		memory: historyMemory, maxQueued: MaxQueued, leastDigested: leastDigested,
	}
}

func (p *pass) followAll(ctx context.Context) error {
	for _, s := range p.Sources {
		if s.Mode != model.ModeTrace {
			continue
		}
		if err := p.follow(ctx, s, trace.Window{}); err != nil {
			return err
		}
	}
	return nil
}

// A follower reads one log. It writes each goroutine's events into the history as they
// come, and puts off what needs other goroutines until all have been read that far.
// Its times are on the common clock.
type follower struct {
	*pass
	*history
	owners
	queues
	walker
	gaps   gaps
	source *calls.Source
	sites  []siteInfo // as the log numbers them
	// busy is the state outside waits: running, or unknown in a log without hooks.
	busy State
	// infersStarts takes a first event for a start. With hooks, a Start may be missing only because it came earlier.
	infersStarts bool

	origins  map[*trace.Origin]int32 // names
	spare    []*goroutine
	busyLive int            // the goroutines that retireIdle last left
	exits    []calls.Timing // those of the batch that are still to come

	// Every event before settled has been read.
	settled, recentStart int64
	sinceFloor           int // events
}

type siteInfo struct {
	name           int32
	isRoot, isBody bool
}

func (p *pass) follow(ctx context.Context, s *calls.Source, window trace.Window) error {
	f := &follower{
		pass: p, history: newHistory(p.memory), source: s, busy: unknown, origins: map[*trace.Origin]int32{}, settled: always, recentStart: always,
		owners: owners{scopes: paged.New[scope](p.memory / 8), requests: map[int64]*Request{}},
		queues: queues{backlog: backlog[sending]{}, forgotten: map[string]int{}, pairsUntil: always}, gaps: gapsOf(s),
		walker: walker{digests: digests{byLast: map[int64]digest{}}},
	}
	defer f.close()
	defer f.scopes.Close()
	if f.infersStarts = !s.Hooked || !s.Truncated && len(f.gaps) == 0 && window.From == 0; s.Hooked {
		f.busy = running
	}
	for i, index := range s.SiteIndex {
		isBody := i < len(s.Sites) && s.Sites[i].Class == trace.LoopBody
		f.sites = append(f.sites, siteInfo{p.names.number(p.Sites[index].Name), p.Traits[index].Root && !isBody, isBody})
	}
	window.Everyone = true
	var stopped bool
	err := p.Replay(ctx, s, window, func(b *calls.TimedBatch) error {
		err := f.read(b)
		stopped = err != nil
		return err
	})
	if err != nil || stopped {
		return err
	}
	for _, g := range f.live {
		f.endWorks(g, 0, max(g.now, s.Elapsed+s.Offset), false)
	}
	if err := f.settle(math.MaxInt64); err != nil && err != io.EOF {
		return err
	}
	f.forgetAll()
	return nil
}

func (f *follower) read(b *calls.TimedBatch) error {
	// Settling often keeps the part of the history that walks need in the processor's cache.
	const runsAtOnce, enoughRuns = 128, 32
	f.exits = b.Exits
	for runs := range slices.Chunk(b.Runs, runsAtOnce) {
		// Runs come in order of their start, which may be a little before their
		// first event. So it takes several to be sure that a time has been passed.
		earlier := f.recentStart
		f.recentStart = math.MaxInt64
		for i := range runs {
			events := b.Events[runs[i].From:runs[i].To]
			if i >= len(runs)-enoughRuns {
				f.recentStart = min(f.recentStart, events[0].Time+f.source.Offset)
			}
			f.readRun(f.goroutineOf(runs[i].Goroutine, &events[0], b.Details), events, &b.Batch)
			f.sinceFloor += len(events)
		}
		passed := f.recentStart
		if len(runs) < enoughRuns {
			passed = min(passed, earlier)
		}
		if err := f.catchUp(passed); err != nil {
			return err
		}
	}
	return nil
}

// catchUp deals with all before a time, and forgets what that makes needless.
func (f *follower) catchUp(passed int64) error {
	if !f.source.Hooked {
		f.retireIdle()
	}
	// In a damaged log, only a goroutine's next event tells that none are missing. So
	// as many moments are put off as memory allows, or more of each path would be unknown.
	if f.source.Damaged {
		const mostPutOff = 1 << 17
		if len(f.moments) < mostPutOff {
			return nil
		}
		passed = min(passed, f.moments[len(f.moments)/2].Time+1)
	}
	if err := f.settle(max(f.settled, passed)); err != nil {
		return err
	}
	if f.sinceFloor >= 8*len(f.requests) {
		f.floor, f.sinceFloor = f.oldestNeeded(), 0
	}
	if f.To != 0 && f.settled > int64(f.To) && len(f.requests) == 0 {
		return io.EOF
	}
	return nil
}

// goroutineOf begins a goroutine's history, if this is its first event.
func (f *follower) goroutineOf(who trace.Goroutine, first *trace.Event, details []trace.Detail) *goroutine {
	g := f.liveOne(who.ID)
	if g != nil {
		return g
	}
	if n := len(f.spare) - 1; n >= 0 {
		g, f.spare = f.spare[n], f.spare[:n]
	} else {
		g = new(goroutine)
	}
	*g = goroutine{id: who.ID, runs: f.nameOf(who), now: always, skips: g.skips[:0], frames: g.frames[:0], works: g.works[:0]}
	f.live[who.ID] = g
	now := first.Time + f.source.Offset
	if first.Kind != trace.Start {
		g.last = *f.latest.At(int64(g.id))
	}
	switch {
	case first.Kind == trace.Start:
		pause := &details[first.Index].Pause
		if created := now - pause.Duration(); pause.Waker != 0 {
			f.add(g, created, unknown, woken, int64(pause.Waker))
			f.noteStart(g, now, End{pause.Waker, created}, who.Origin)
		} else {
			f.add(g, created, unknown, plain, 0)
		}
	case g.last != 0: // without hooks, it was last seen leaving its outermost call
		last := f.segments.At(g.last)
		g.now, g.born, g.scope = last.to, last.scope, last.scope
	case first.Kind == trace.Wait:
		f.add(g, now-details[first.Index].Pause.Duration(), unknown, plain, 0)
	default:
		f.add(g, now, unknown, plain, 0)
		if f.infersStarts && who.Parent != 0 && first.Kind != trace.Resume {
			f.noteStart(g, now, End{who.Parent, now}, who.Origin)
		}
	}
	return g
}

func (f *follower) nameOf(who trace.Goroutine) int32 {
	if calls.IsMain(who) {
		return f.names.number(model.InProgram(f.source.MainPackage, "main.main"))
	}
	name, known := f.origins[who.Origin]
	if !known {
		text := "(unnamed goroutine)"
		if o := who.Origin; o != nil {
			text = names.Clean(cmp.Or(o.Runs, o.Entry, o.Function))
			// Time outside all calls cannot be that of a selected function.
			if o.Wrapper != "" && slices.ContainsFunc(f.source.Sites, func(site trace.Site) bool { return site.Name == text }) {
				text = o.Wrapper
			}
			text = model.InProgram(f.source.MainPackage, text)
		}
		name = f.names.number(text)
		f.origins[who.Origin] = name
	}
	return name
}

func (f *follower) readRun(g *goroutine, events []trace.Event, b *trace.Batch) {
	ended := false
	for _, e := range events {
		now := e.Time + f.source.Offset
		if len(g.works) > 0 {
			f.endWorkAtGap(g, now)
		}
		switch e.Kind {
		case trace.Enter, trace.Resume:
			f.enter(g, now, e)
		case trace.Return, trace.Panic, trace.Goexit, trace.Unfinished, trace.Cut:
			f.exit(g, now, e.Kind)
		case trace.Wait, trace.Start:
			f.wait(g, now, &b.Details[e.Index].Pause, e.Kind == trace.Start)
		case trace.End:
			f.run(g, now)
			f.endWorks(g, 0, now, false)
			ended = true
		case trace.Message:
			if r := g.request; r != nil && !r.hasMessage && len(g.frames) == g.rootDepth+1 {
				r.Message, r.hasMessage = b.Notes[e.Index].Text, true
			}
		case trace.Send:
			f.run(g, now)
			f.noteSend(g, now, b.Notes[e.Index].Text)
		case trace.Receive:
			f.noteReceive(g, now, &b.Notes[e.Index])
		case trace.Overhead, trace.Allocate, trace.Stopped:
		}
	}
	if ended && len(g.frames) == 0 {
		f.retire(g)
		f.spare = append(f.spare, g)
	}
}

// retireIdle is for a log without hooks, where nothing says whether a goroutine outside all calls will be heard of again.
func (f *follower) retireIdle() {
	const mostIdle = 1 << 15
	if len(f.live) < 2*f.busyLive+mostIdle {
		return
	}
	for _, g := range f.live {
		if len(g.frames) == 0 && len(g.works) == 0 {
			f.add(g, g.now, f.busy, plain, 0) // which keeps its scope
			f.retire(g)
		}
	}
	f.busyLive = len(f.live)
}

// run moves a goroutine on to a time, over no wait.
func (f *follower) run(g *goroutine, until int64) { f.spend(g, until, f.busy) }

func (f *follower) enter(g *goroutine, now int64, e trace.Event) {
	f.run(g, now)
	site, depth := &f.sites[e.Index], len(g.frames)
	if n := len(g.works) - 1; n >= 0 && g.works[n].source == e.Index && g.works[n].depth == depth {
		f.endWorks(g, depth, now, !g.works[n].isActive)
	}
	g.frames = append(g.frames, frame{name: site.name, site: e.Index, start: now})
	if g.request != nil || !f.isRequest(g, site, now) {
		return
	}
	f.serial++
	g.request, g.rootDepth = &Request{
		Span:   model.Span{Process: f.source.Index, PID: f.source.PID, Goroutine: g.id, Start: now},
		Serial: f.serial, Root: f.Sites[f.source.SiteIndex[e.Index]], Partial: e.Kind == trace.Resume, follower: f,
	}, depth
	g.request.wanted = f.wants == nil || f.wants(g.request)
	f.requests[f.serial] = g.request
	g.rescope()
}

func (f *follower) isRequest(g *goroutine, site *siteInfo, now int64) bool {
	if f.only != nil {
		return now == f.only.Start && g.id == f.only.Goroutine && !site.isBody
	}
	return site.isRoot && (f.To == 0 || now <= int64(f.To)) && (len(f.Goroutines) == 0 || slices.Contains(f.Goroutines, g.id))
}

func (f *follower) exit(g *goroutine, now int64, kind trace.Kind) {
	depth := len(g.frames) - 1
	call := g.frames[depth]
	var timing calls.Timing
	if !f.sites[call.site].isBody {
		timing, f.exits = f.exits[0], f.exits[1:]
	}
	if g.request != nil {
		f.add(g, now, f.busy, returning, now-call.start-call.children-timing.Self)
	} else {
		f.run(g, now)
	}
	if g.frames = g.frames[:depth]; depth > 0 {
		g.frames[depth-1].children += now - call.start
	}
	if len(g.works) > 0 {
		f.endWorks(g, depth+1, now, kind != trace.Unfinished && kind != trace.Cut)
		if n := len(g.works) - 1; n >= 0 && g.works[n].source != call.site {
			g.noteActivity(now)
		}
	}
	if r := g.request; r != nil && depth == g.rootDepth {
		r.End, r.Duration, r.last, r.wanted = now, timing.Total, g.last, r.wanted && now >= int64(f.From)
		r.Unfinished, r.Partial = kind == trace.Unfinished, r.Partial || kind == trace.Cut
		f.moments = append(f.moments, moment{role: requestEnds, End: End{g.id, now}, request: r, depth: int32(depth)})
		g.request = nil
		g.rescope()
	}
}

func (f *follower) wait(g *goroutine, now int64, pause *trace.Pause, isStart bool) {
	began := now - pause.Duration()
	f.run(g, began)
	if ready := began + pause.Blocked; pause.Waker != 0 && !isStart && ready > g.now {
		f.add(g, ready, State(pause.State), woken, int64(pause.Waker))
	} else {
		f.spend(g, ready, State(pause.State))
	}
	f.spend(g, now-pause.Runnable, State(trace.GC))
	f.spend(g, now, runnable)
}
