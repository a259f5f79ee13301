package causal

import (
	"cmp"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/paged"
)

// owners works out which request each goroutine is working for.
type owners struct {
	scopes     *paged.Array[scope] // from 1
	scopeCount int64
	requests   map[int64]*Request // by serial, those that are open or own something
	moments    []moment           // that are not yet settled
	due        []moment
	order      []place
}

// A scopeID says why a goroutine is doing what it does. It is the negated serial
// of the request that it is inside, or else an index into owners.scopes, or 0.
type scopeID int64

// A scope follows a goroutine's start or a Receive. It is filled in once that moment is settled.
type scope struct {
	owner   int64 // a request's serial, or 0
	sent    End   // of a Receive
	isStart bool
}

// A work is what follows a Receive.
type work struct {
	scope    scopeID
	depth    int    // the calls around it
	source   uint32 // the site that returned what was received, if one did
	received End
	until    int64 // when it was last seen to do something
	isActive bool  // it has made a call or a Send
	gap      int64 // when the next one begins

	key   string
	name  int32 // of the function that it was queued for
	sent  End
	owner *Request
}

// A moment is an event whose meaning depends on other goroutines.
type moment struct {
	role role
	End
	scope   scopeID
	key     string        // of a Send
	creator End           // of a start
	origin  *trace.Origin // likewise
	work    *work
	request *Request // that ends
	depth   int32    // of its call
}

func (g *goroutine) rescope() {
	switch {
	case g.request != nil:
		g.scope = scopeID(-g.request.Serial)
	case len(g.works) > 0:
		g.scope = g.works[len(g.works)-1].scope
	default:
		g.scope = g.born
	}
}

func (o *owners) newScope() scopeID {
	o.scopeCount++
	return scopeID(o.scopeCount)
}

func (f *follower) noteStart(g *goroutine, now int64, creator End, origin *trace.Origin) {
	g.born = f.newScope()
	g.rescope()
	f.moments = append(f.moments, moment{role: goroutineBegins, End: End{g.id, now}, scope: g.born, creator: creator, origin: origin})
}

func (f *follower) noteSend(g *goroutine, now int64, key string) {
	g.noteActivity(now)
	f.moments = append(f.moments, moment{role: sends, End: End{g.id, now}, scope: g.scope, key: key})
}

func (f *follower) noteReceive(g *goroutine, now int64, note *trace.Note) {
	w := &work{scope: f.newScope(), depth: len(g.frames), received: End{g.id, now}, until: now, key: note.Text, name: g.name()}
	if note.Site != 0 && w.depth > 0 {
		w.depth, w.source = w.depth-1, g.frames[w.depth-1].site
	}
	f.add(g, now, f.busy, receiving, int64(w.scope))
	f.endWorks(g, w.depth, now, false)
	g.works, w.gap = append(g.works, w), f.gaps.wholeUntil(now)
	g.rescope()
	f.moments = append(f.moments, moment{role: receives, End: w.received, work: w})
}

// noteActivity moves on the end of the work that the goroutine is directly in.
func (g *goroutine) noteActivity(now int64) {
	if n := len(g.works) - 1; n >= 0 && g.works[n].depth == len(g.frames) {
		g.works[n].until, g.works[n].isActive = now, true
	}
}

// endWorks ends the works with at least so many calls around them. Unless they are known to have
// lasted until now, they end with their last call or Send, since the rest may be a wait for more.
func (f *follower) endWorks(g *goroutine, depth int, now int64, untilNow bool) {
	for n := len(g.works) - 1; n >= 0 && g.works[n].depth >= depth; n-- {
		w := g.works[n]
		if g.works = g.works[:n]; untilNow {
			w.until = now
		}
		f.moments = append(f.moments, moment{role: workEnds, End: End{g.id, now}, work: w})
	}
	g.rescope()
}

// endWorkAtGap ends the work that a goroutine is directly in, if it may since have received other work unseen.
func (f *follower) endWorkAtGap(g *goroutine, now int64) {
	if w := g.works[len(g.works)-1]; now > w.gap && w.depth >= len(g.frames) {
		f.endWorks(g, w.depth, max(w.gap, w.until), false)
	}
}

// settle deals with the moments before a time, up to which every goroutine has been read.
func (f *follower) settle(before int64) error {
	f.settled, f.due = before, f.due[:0]
	f.moments = slices.DeleteFunc(f.moments, func(m moment) bool {
		if m.Time < before {
			f.due = append(f.due, m)
		}
		return m.Time < before
	})
	order := f.order[:0]
	for i := range f.due {
		order = append(order, place{f.due[i].Time, i})
	}
	slices.SortFunc(order, func(x, y place) int {
		if x.time != y.time {
			return cmp.Compare(x.time, y.time)
		}
		a, b := &f.due[x.index], &f.due[y.index]
		return cmp.Or(compareSimultaneous(a.role, a.End, b.role, b.End), x.index-y.index)
	})
	f.order = order
	for _, at := range order {
		if err := f.settleOne(&f.due[at.index]); err != nil {
			return err
		}
	}
	return cmp.Or(f.err(), f.scopes.Err())
}

// A place stands for a moment while they are sorted, being smaller.
type place struct {
	time  int64
	index int
}

func (f *follower) settleOne(m *moment) error {
	switch m.role {
	case goroutineBegins:
		f.settleStart(m)
	case sends:
		f.settleSend(m)
	case receives:
		f.settleReceive(m.work)
	case workEnds:
		return f.settleWork(m.work, m.Time)
	case requestEnds:
		return f.settleRequest(m.request, m.depth)
	case callBegins, starts:
	}
	return nil
}

// ownerOf returns nil once a request's claim on a scope is over.
func (f *follower) ownerOf(id scopeID) *Request {
	if id <= 0 {
		return f.requests[int64(-id)]
	}
	s := f.scopes.At(int64(id))
	if r := f.requests[s.owner]; r != nil && (!s.isStart || !r.ended) {
		return r
	}
	return nil
}

func (f *follower) settleStart(m *moment) {
	if len(f.requests) == 0 || m.creator.Time < f.floor {
		return
	}
	var within scopeID
	switch at := f.seek(m.creator.Goroutine, m.creator.Time); {
	case at > 0:
		within = f.segments.At(at).scope
	case f.live[m.creator.Goroutine] != nil:
		within = f.live[m.creator.Goroutine].scope
	case at == inProgress:
		within = f.segments.At(f.lastOf(m.creator.Goroutine)).scope
	}
	r := f.ownerOf(within)
	if r == nil || r.ended {
		return
	}
	*f.scopes.Change(int64(m.scope)) = scope{owner: r.Serial, isStart: true}
	if f.Claim != nil && r.wanted {
		link := &Link{Kind: Start, Process: r.Process, From: m.creator, To: m.End}
		if m.origin != nil {
			link.Statement = m.origin.Location
		}
		r.started = append(r.started, Claim{Goroutine: m.Goroutine, From: m.Time, Link: link})
	}
}

func (f *follower) settleWork(w *work, end int64) error {
	r := w.owner
	if r == nil {
		return nil
	}
	r.works--
	defer f.release(r)
	if f.Claim != nil && r.wanted {
		link := &Link{Kind: Handoff, Process: r.Process, From: w.sent, To: w.received, Key: w.key}
		// The call that holds the Receive is part of the work, unless it only fetched it.
		depth := w.depth
		if w.source == 0 {
			depth = max(0, depth-1)
		}
		if err := f.Claim(r, Claim{w.received.Goroutine, w.received.Time, end, int32(depth), link}); err != nil {
			return err
		}
	}
	if f.HandedOn == nil || !r.wanted || r.Partial || !r.ended || w.until < r.End {
		return nil
	}
	return f.HandedOn(r, f.stepsAfter(r, w))
}

func (f *follower) settleRequest(r *Request, depth int32) error {
	r.ended = true
	defer f.release(r)
	if !r.wanted {
		return nil
	}
	if f.Claim != nil {
		for _, claim := range append([]Claim{{Goroutine: r.Goroutine, From: r.Start, Depth: depth}}, r.started...) {
			claim.To = r.End
			if err := f.Claim(r, claim); err != nil {
				return err
			}
		}
		r.started = nil
	}
	if f.Request == nil {
		return nil
	}
	return f.Request(r)
}

func (f *follower) release(r *Request) {
	if r.ended && r.sends == 0 && r.works == 0 {
		delete(f.requests, r.Serial)
	}
}

// oldestNeeded returns the earliest time that a walk can still reach.
func (f *follower) oldestNeeded() int64 {
	oldest := f.settled
	for _, r := range f.requests {
		if !r.ended {
			oldest = min(oldest, r.Start)
		} else if r.works > 0 {
			oldest = min(oldest, r.End)
		}
	}
	return max(oldest, f.floor)
}
