package binlog

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/read/trace"
)

// A resume is a stretch that starts inside calls whose entries are not in the log.
// Their sites come from their exits, or else from the goroutine's final stack.
type resume struct {
	stretchHead
	who    trace.Goroutine
	sites  []uint32 // innermost first
	starts []uint64 // parallel to sites; 0 for a call that was not long
	early  bool     // nothing is missing between the start of the window and this stretch
}

// bridgeGap ends what was open before a gap in g's events, and opens what is open after it.
func (r *reader) bridgeGap(b *trace.Batch, g *goroutine, head stretchHead) {
	r.exitAll(b, g, trace.Cut)
	if g.last != 0 {
		r.unknownUntil(b, g, head.time)
	}
	g.hidden, g.last = head.depth, max(g.last, head.time)
	if r.learned != nil {
		g.resume = &resume{stretchHead: head, who: g.Goroutine}
		r.learned.resumes[head.stretchKey] = g.resume
	} else if known := r.resumes[head.stretchKey]; known != nil {
		r.reopen(b, g, known)
	}
}

func (r *reader) reopen(b *trace.Batch, g *goroutine, known *resume) {
	for _, site := range slices.Backward(known.sites) {
		r.enter(b, g, trace.Resume, site)
	}
	g.hidden = known.depth - uint32(len(known.sites))
}

func (e *events) earlyResumes() []*resume {
	early := slices.DeleteFunc(slices.Collect(maps.Values(e.resumes)), func(known *resume) bool { return !known.early })
	slices.SortFunc(early, func(a, b *resume) int { return cmp.Compare(a.goroutine, b.goroutine) })
	return slices.CompactFunc(early, func(a, b *resume) bool { return a.goroutine == b.goroutine })
}

func (r *reader) resumeEarly(b *trace.Batch, known *resume) {
	from, g := len(b.Events), r.newGoroutine(known.who)
	r.arrive(b, g)
	g.next, g.last = known.number, r.from
	r.reopen(b, g, known)
	endStretch(b, g, from)
	r.active[g.ID] = g
}

// isAsLeft reports whether the events so far have brought g to its final state.
func (r *reader) isAsLeft(g *goroutine) bool {
	final := r.goroutines[g.ID]
	return final != nil && final.stretch+1 == g.next && len(final.frames) == len(g.stack)+int(g.hidden)
}

// closeAtEnd ends the calls that are open when g's events end.
func (r *reader) closeAtEnd(b *trace.Batch, g *goroutine) {
	from, kind, final := len(b.Events), trace.Cut, r.goroutines[g.ID]
	isAsLeft := r.isAsLeft(g)
	if final == nil && len(g.stack) == 0 && g.hidden == 0 { // it is here only for everyone
		isAsLeft = !r.unreliable && r.status.Stopped == 0
	}
	switch {
	case r.unreliable && !isAsLeft:
	case r.isIsland:
		r.leaveIsland(b, g)
	case r.status.Stopped != 0 && (!isAsLeft || r.interrupted[g.ID]):
		r.unknownUntil(b, g, min(r.to, r.last))
	default:
		r.goOnToEnd(b, g)
		kind = trace.Unfinished
	}
	for depth, start := range g.starts {
		c := call{span{r.clock.ticks(start), g.last}, g.Goroutine, uint32(depth), g.stack[depth], kind, true}
		r.learned.leftOpen = append(r.learned.leftOpen, c)
	}
	r.exitAll(b, g, kind)
	endStretch(b, g, from)
}

// A lesson is what one pass over a log that lacks events finds out.
type lesson struct {
	resumes   map[stretchKey]*resume
	entries   []int64               // by site
	lastKinds map[uint64]trace.Kind // of the last event of each goroutine that has a final state
	// When events stop at the limit, the calls that are open then have neither exits
	// nor, once the process has gone on, frames. So the index cannot know them.
	leftOpen []call
}

func (e *events) learn() (*lesson, error) {
	r, err := e.newReader(trace.Window{})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	learned := &lesson{resumes: map[stretchKey]*resume{}, entries: make([]int64, len(e.sites)), lastKinds: map[uint64]trace.Kind{}}
	r.learned = learned
	for b := new(trace.Batch); ; {
		if err := r.Read(b); errors.Is(err, io.EOF) {
			return learned, nil
		} else if err != nil {
			return nil, err
		}
		for _, stretch := range b.Stretches {
			if e.goroutines[stretch.Goroutine.ID] != nil {
				learned.lastKinds[stretch.Goroutine.ID] = b.Events[stretch.To-1].Kind
			}
		}
		for _, event := range b.Events {
			if event.Kind == trace.Enter {
				learned.entries[event.Index]++
			}
		}
	}
}

// followStarts keeps g.starts parallel to g.stack, given the events of a stretch.
func (g *goroutine) followStarts(events []trace.Event) {
	for i := range events {
		switch events[i].Kind.Role() {
		case trace.Opens:
			g.starts = append(g.starts, events[i].Time)
		case trace.Closes:
			g.starts = g.starts[:len(g.starts)-1]
		case trace.Annotates, trace.Observes:
		}
	}
}

// completeResumes adds what the final stacks say of the calls that were open where events resume.
func (e *events) completeResumes(seen map[uint64]trace.Kind) {
	if e.from != 0 && !e.process.Damaged {
		hasStretches := map[uint64]bool{} // even if they gave no event, being inside calls that were not yet known
		for _, known := range e.resumes {
			// A live log's lanes end at different times, but none before the header's last stamp.
			isFirst := !e.running || (e.hasIslands() || len(e.islands) > 0) && known.time <= e.status.Last.Ticks
			known.early, hasStretches[known.goroutine] = isFirst && known.depth > 0, true
		}
		for id, final := range e.goroutines {
			head := stretchHead{stretchKey{id, final.stretch + 1}, e.from, uint32(len(final.frames))}
			if _, hasEvents := seen[id]; !hasEvents && head.depth > 0 {
				seen[id] = trace.Unfinished
				if !hasStretches[id] {
					e.resumes[head.stretchKey] = &resume{stretchHead: head, who: final.Goroutine, early: true}
				}
			}
		}
	}
	for _, known := range e.resumes {
		e.addUnfinished(known)
	}
}

// addUnfinished adds the calls that were open at the resume and never ended.
func (e *events) addUnfinished(known *resume) {
	final := e.goroutines[known.goroutine]
	if final == nil {
		return
	}
	n := 0
	for n < len(final.frames) && uint32(n+len(known.sites)) < known.depth && final.frames[n].Start <= known.time {
		n++
	}
	for _, frame := range slices.Backward(final.frames[:n]) {
		known.sites, known.starts = append(known.sites, frame.Site), append(known.starts, frame.Start)
	}
}

// listResumed returns trace.Process.Resumed.
func (e *events) listResumed() (calls []trace.ResumedCall) {
	for _, one := range append(slices.Clone(e.islands), island{resumes: e.resumes}) {
		for _, known := range one.resumes {
			depth := int32(0)
			for i, site := range slices.Backward(known.sites) {
				if !e.sites.isCall(e.sites.index(site)) {
					continue
				}
				if start := known.starts[i]; start != 0 {
					lost := trace.Interval{From: e.clock.time(start), To: e.clock.time(known.time)}
					calls = append(calls, trace.ResumedCall{Goroutine: known.goroutine, Depth: depth, Interval: lost})
				}
				depth++
			}
		}
	}
	slices.SortFunc(calls, func(a, b trace.ResumedCall) int {
		return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(a.Goroutine, b.Goroutine), cmp.Compare(a.Depth, b.Depth))
	})
	return calls
}
