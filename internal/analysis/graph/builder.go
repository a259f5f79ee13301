package graph

import (
	"cmp"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/read/trace"
)

// A builder turns one log's events into segments, and into moments for the agenda.
type builder struct {
	*process
	graph   *Graph
	agenda  *agenda
	visitor *Visitor

	sites    []site                 // as the log numbers them
	origins  map[*trace.Origin]Spot // what the goroutines of each go statement run
	creators map[string]uint64      // numbers, from 1, those of Options.Creators that the log has
	exits    []calls.Timing         // those of the batch that are still to come, if there can be root calls

	// These are for a log with places.
	recentSpots []recentSpot            // by backtrace
	servers     map[trace.Object]uint64 // the goroutine that last took a job from each channel
	askers      map[trace.Object]uint64 // and the one that last sent on each channel of a client of HTTP/1
	httpParts   httpParts

	// infersStarts takes a goroutine's first event for its start. With hooks, a
	// Start event may be missing only because it came before what was read.
	infersStarts bool
	// seesEnds is set if the log says when each goroutine ends.
	seesEnds bool
	spare    []*goroutine
	busyLive int // the number of goroutines that retireIdle last left

	// starts are the times of the latest stretches' first events; see passed.
	starts    [32]int64
	stretches int
}

type site struct {
	spot    Spot
	isBody  bool   // of a range-over-func loop, which is no call
	creator uint64 // as in builder.creators, or 0
}

// open begins a log, of which a window on its own clock will be read.
func (g *Graph) open(s *calls.Source, window trace.Window, a *agenda) *builder {
	p := &process{Source: s, gaps: gapsOf(s), busy: trace.Unknown}
	if g.processes[s.Index] = p; s.Hooked {
		p.busy = trace.Running
	}
	b := &builder{
		process: p, graph: g, agenda: a, visitor: a.matcher.visitor, origins: map[*trace.Origin]Spot{}, creators: map[string]uint64{},
		infersStarts: !s.Hooked || !s.Truncated && len(p.gaps) == 0 && window.From == 0, seesEnds: s.Hooked && window.Everyone,
		sites: make([]site, len(s.SiteIndex)),
	}
	if window.Facts {
		p.hasPlaces = true
		b.recentSpots, b.servers = make([]recentSpot, len(s.Backtraces)), map[trace.Object]uint64{}
		p.talks, b.httpParts, b.askers = s.Talks, httpPartsOf(s.Process), map[trace.Object]uint64{}
	}
	for i, own := range s.Sites {
		selected := g.sel.Sites[s.SiteIndex[i]]
		b.sites[i] = site{spot: g.SpotOf(Where{Source: s, Name: selected.Name, Site: selected}), isBody: own.Class == trace.LoopBody}
		if b.infersStarts && !b.sites[i].isBody && g.options.Creators[model.InProgram(s.MainPackage, own.Name)] {
			b.creators[own.Name] = cmp.Or(b.creators[own.Name], uint64(len(b.creators)+1))
			b.sites[i].creator = b.creators[own.Name]
		}
	}
	return b
}

// passed returns a time before which the log has no more events. Stretches come in order of their
// start, which may be a little before their first event, so it takes several to be sure.
func (b *builder) passed() int64 { return slices.Min(b.starts[:]) + b.Offset }

func (b *builder) point(t *goroutine, time int64) Point {
	return Point{Goroutine{Process: b.Index, ID: t.id}, time}
}

// add takes consecutive events of one goroutine.
func (b *builder) add(who trace.Goroutine, events []trace.Event, batch *trace.Batch) {
	b.starts[b.stretches%len(b.starts)] = events[0].Time
	b.stretches++
	t, ended := b.live.Get(who.ID), false
	if t == nil {
		t = b.introduce(who, events[0], batch.Details)
	}
	for _, e := range events {
		now := e.Time + b.Offset
		if len(t.works) > 0 {
			b.endWorkAtGap(t, now)
		}
		switch e.Kind {
		case trace.Enter, trace.Resume:
			b.enter(t, now, e)
		case trace.Return, trace.Panic, trace.Goexit, trace.Unfinished, trace.Cut:
			b.exit(t, now, e.Kind)
		case trace.Wait, trace.Start:
			b.wait(t, now, &batch.Details[e.Index].Pause, e.Kind == trace.Start)
		case trace.End:
			b.graph.spend(t, now, b.busy)
			b.endWorks(t, 0, now, false)
			b.endJob(t, now)
			ended = true
		case trace.Message:
			if c := t.root; c != nil && !c.hasMessage && len(t.frames) == c.Depth+1 {
				c.Message, c.hasMessage = batch.Notes[e.Index].Text, true
			}
		case trace.Send, trace.Receive:
			b.note(t, now, e.Kind, &batch.Notes[e.Index])
		case trace.Noted:
			if b.hasPlaces {
				b.fact(t, now, &batch.Facts[e.Index])
			}
		case trace.Overhead, trace.Allocate, trace.Stopped, trace.OutsideWait:
		}
	}
	if ended && len(t.frames) == 0 {
		b.retire(t)
		b.spare = append(b.spare, t)
	}
}

// introduce makes a goroutine live, at its first event or its first since it was retired.
func (b *builder) introduce(who trace.Goroutine, first trace.Event, details []trace.Detail) (t *goroutine) {
	if !b.seesEnds {
		b.retireIdle()
	}
	if n := len(b.spare) - 1; n >= 0 {
		t, b.spare = b.spare[n], b.spare[:n]
	} else {
		t = new(goroutine)
	}
	*t = goroutine{id: who.ID, runs: b.spotOf(who), now: Always, skips: t.skips[:0], frames: t.frames[:0], works: t.works[:0], lockWaits: t.lockWaits[:0]}
	b.live.Add(who.ID, t)
	g, now := b.graph, first.Time+b.Offset
	if first.Kind != trace.Start {
		if t.last = *g.retired.At(slotOf(b.Index, t.id)); !calls.IsMain(who) {
			t.hasWritten = servers | clients // as it may have before what is read
		}
	}
	switch {
	case first.Kind == trace.Start:
		pause := &details[first.Index].Pause
		if created := now - pause.Duration(); pause.Waker != 0 {
			g.add(t, created, trace.Unknown, Woken, slotOf(b.Index, pause.Waker))
			b.start(t, moment{kind: starts, at: b.point(t, now), other: pause.Waker, since: created, origin: who.Origin})
		} else {
			g.add(t, created, trace.Unknown, Plain, 0)
		}
	case t.last != Nowhere:
		last := g.At(t.last)
		t.now, t.born, t.task = last.To, last.Task, last.Task
	case first.Kind == trace.Wait:
		g.add(t, now-details[first.Index].Pause.Duration(), trace.Unknown, Plain, 0)
	default:
		g.add(t, now, trace.Unknown, Plain, 0)
		if b.infersStarts && who.Parent != 0 && first.Kind != trace.Resume {
			m := moment{kind: starts, at: b.point(t, now), other: who.Parent, since: now, origin: who.Origin, inferred: true}
			if who.Origin != nil {
				m.creator = b.creators[who.Origin.Function]
			}
			b.start(t, m)
		}
	}
	return t
}

// spotOf returns the spot for a goroutine's time outside all calls.
func (b *builder) spotOf(who trace.Goroutine) Spot {
	if calls.IsMain(who) {
		return b.graph.SpotOf(Where{Source: b.Source, Name: model.InProgram(b.MainPackage, "main.main")})
	}
	spot, known := b.origins[who.Origin]
	if !known {
		text := "(unnamed goroutine)"
		if o := who.Origin; o != nil {
			text = names.Clean(cmp.Or(o.Runs, o.Entry, o.Function))
			// Time outside all calls cannot be that of a selected function.
			if o.Wrapper != "" && slices.ContainsFunc(b.Sites, func(site trace.Site) bool { return site.Name == text }) {
				text = o.Wrapper
			}
			text = model.InProgram(b.MainPackage, text)
		}
		spot = b.graph.SpotOf(Where{Source: b.Source, Name: text})
		b.origins[who.Origin] = spot
	}
	return spot
}

func (b *builder) enter(t *goroutine, now int64, e trace.Event) {
	b.graph.spend(t, now, b.busy)
	site, depth := &b.sites[e.Index], len(t.frames)
	if n := len(t.works) - 1; n >= 0 && t.works[n].fetcher == e.Index && t.works[n].frames == depth {
		b.endWorks(t, depth, now, !t.works[n].isActive)
	}
	t.frames = append(t.frames, frame{spot: site.spot, site: e.Index, start: now})
	if t.job != nil {
		t.job.isActive = true
	}
	if site.creator != 0 {
		b.agenda.add(moment{kind: entersCreator, at: b.point(t, now), creator: site.creator})
	}
	if t.root == nil && b.visitor.IsRoot != nil && !site.isBody && b.visitor.IsRoot(b.SiteIndex[e.Index], b.point(t, now)) {
		b.beginCall(t, now, e)
	}
}

func (b *builder) exit(t *goroutine, now int64, kind trace.Kind) {
	depth := len(t.frames) - 1
	call := t.frames[depth]
	site := &b.sites[call.site]
	var timing calls.Timing
	if !site.isBody && b.visitor.IsRoot != nil {
		timing, b.exits = b.exits[0], b.exits[1:]
	}
	if t.root != nil {
		b.graph.add(t, now, b.busy, Returned, now-call.start-call.children-timing.Self)
	} else {
		b.graph.spend(t, now, b.busy)
	}
	if t.frames = t.frames[:depth]; depth > 0 {
		t.frames[depth-1].children += now - call.start
	}
	if t.job != nil && !t.job.isActive && kind == trace.Return { // the call only fetched the job
		t.job.Depth = depth
	} else if t.job != nil && depth >= t.job.Depth {
		t.noteTransferActive(now)
	}
	if site.creator != 0 {
		b.agenda.add(moment{kind: leavesCreator, at: b.point(t, now), creator: site.creator})
	}
	if len(t.works) > 0 {
		b.endWorks(t, depth+1, now, kind != trace.Unfinished && kind != trace.Cut)
		if n := len(t.works) - 1; n >= 0 && t.works[n].fetcher != call.site {
			t.noteActivity(now)
		}
	}
	if t.root != nil && depth == t.root.Depth {
		b.endCall(t, now, kind, timing.Total)
	}
}

func (b *builder) retire(t *goroutine) {
	*b.graph.retired.Change(slotOf(b.Index, t.id)) = t.last
	b.live.Delete(t.id)
}

// setAside retires a goroutine that has not ended. An empty segment keeps its name and its task.
func (b *builder) setAside(t *goroutine) {
	b.graph.add(t, t.now, b.busy, Plain, 0)
	b.retire(t)
}

// retireIdle bounds memory where nothing says whether a goroutine outside all calls will be heard of again.
func (b *builder) retireIdle() {
	const mostIdle = 1 << 15
	if b.live.Len() < 2*b.busyLive+mostIdle {
		return
	}
	for _, t := range b.live.All {
		if len(t.frames) == 0 && len(t.works) == 0 {
			b.setAside(t)
		}
	}
	b.busyLive = b.live.Len()
}

// close ends the log, and all work that is still going on.
func (b *builder) close() {
	end := b.Elapsed + b.Offset
	for _, t := range b.live.All {
		b.endWorks(t, 0, max(t.now, end), false)
		b.setAside(t) // in its job, in which it may still have woken others
		b.endJob(t, max(t.now, end))
	}
	b.live = calls.IDMap[goroutine]{}
	b.agenda.add(moment{kind: logEnds, at: Point{Goroutine{Process: b.Index}, end}})
	if b.talks { // a broker may keep what it has sent for a process that starts later
		end = math.MaxInt64 - 1
	}
	b.agenda.add(moment{kind: sendsExpire, at: Point{Goroutine{Process: b.Index}, end}})
}
