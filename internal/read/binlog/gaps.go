package binlog

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// A resume is a run that starts inside calls whose entries are not in the log.
// Their sites come from their exits, or else from the goroutine's final stack.
type resume struct {
	runHead
	who    trace.Goroutine
	sites  []uint32 // innermost first
	starts []uint64 // of those that exits gave, if they were long, and else 0
	early  bool     // nothing is missing between the start of the window and this run
}

// bridgeGap ends what was open before a gap in g's events, and opens what is open after it.
func (r *reader) bridgeGap(b *trace.Batch, g *goroutine, head runHead) {
	r.exitAll(b, g, trace.Cut)
	if g.last != 0 {
		r.unknownUntil(b, g, head.time)
	}
	g.hidden, g.last = head.depth, max(g.last, head.time)
	if r.learning {
		g.resume = &resume{runHead: head, who: g.Goroutine}
		r.resumes[head.runKey] = g.resume
	} else if known := r.resumes[head.runKey]; known != nil {
		r.reopen(b, g, known)
	}
}

func (r *reader) reopen(b *trace.Batch, g *goroutine, known *resume) {
	for _, site := range slices.Backward(known.sites) {
		r.enter(b, g, trace.Resume, site)
	}
	g.hidden = known.depth - uint32(len(known.sites))
}

func (l *log) earlyResumes() []*resume {
	early := slices.DeleteFunc(slices.Collect(maps.Values(l.resumes)), func(known *resume) bool { return !known.early })
	slices.SortFunc(early, func(a, b *resume) int { return cmp.Compare(a.goroutine, b.goroutine) })
	return slices.CompactFunc(early, func(a, b *resume) bool { return a.goroutine == b.goroutine })
}

func (r *reader) resumeEarly(b *trace.Batch, known *resume) {
	from, g := len(b.Events), r.newGoroutine(known.who)
	r.arrive(b, g)
	g.next, g.last = known.number, r.from
	r.reopen(b, g, known)
	endRun(b, g, from)
	r.active[g.ID] = g
}

// closeAtEnd ends the calls that are open when g's events end.
func (r *reader) closeAtEnd(b *trace.Batch, g *goroutine) {
	from, kind, final := len(b.Events), trace.Cut, r.goroutines[g.ID]
	isAsLeft := final != nil && final.run+1 == g.next && len(final.frames) == len(g.stack)+int(g.hidden)
	if final == nil && len(g.stack) == 0 && g.hidden == 0 { // it is here only for everyone
		isAsLeft = !r.process.Damaged && r.status.Stopped == 0
	}
	switch {
	case r.process.Damaged && !isAsLeft:
	case r.isIsland:
		r.leaveIsland(b, g)
	case r.status.Stopped != 0 && (!isAsLeft || r.interrupted[g.ID]):
		r.unknownUntil(b, g, min(r.to, r.last))
	default:
		r.goOnToEnd(b, g)
		kind = trace.Unfinished
	}
	if r.learning {
		r.noteLeftOpen(g, kind)
	}
	r.exitAll(b, g, kind)
	endRun(b, g, from)
}

// countLosses makes the learning pass, if any events are missing.
func (l *log) countLosses() error {
	p := &l.process
	p.Truncated = p.Damaged || l.from != 0 || l.status.Stopped != 0 || l.status.Flags&logformat.TotalsLost != 0
	if l.status.Mode != logformat.Trace || !p.Truncated && !l.running {
		return nil
	}
	entries, seen, err := l.learn()
	if err == nil {
		err = l.learnIslands(entries)
	}
	if err != nil {
		return err
	}
	for site, n := range entries {
		totals := &p.Totals[site]
		// The counters of a running process are ahead of its events.
		if totals.Calls = max(totals.Calls, n); !p.Truncated {
			totals.Calls = n
		}
		totals.Lost = totals.Calls - n
		p.LostCalls += totals.Lost
	}
	if l.from != 0 && !p.Damaged {
		hasRuns := map[uint64]bool{} // even if they gave no event, being inside calls that were not yet known
		for _, known := range l.resumes {
			// A live log's lanes end at different times, but none before the header's last stamp.
			isFirst := !l.running || l.hasIslands() && known.time <= l.status.Last.Ticks
			known.early, hasRuns[known.goroutine] = isFirst && known.depth > 0, true
		}
		for id, final := range l.goroutines {
			head := runHead{runKey{id, final.run + 1}, l.from, uint32(len(final.frames))}
			if _, hasEvents := seen[id]; !hasEvents && head.depth > 0 {
				seen[id] = trace.Unfinished
				if !hasRuns[id] {
					l.resumes[head.runKey] = &resume{runHead: head, who: final.Goroutine, early: true}
				}
			}
		}
	}
	for _, known := range l.resumes {
		l.addUnfinished(known)
	}
	// A goroutine that went on past the last event has no events to say what it left open.
	for id, final := range l.goroutines {
		if l.status.Stopped != 0 && seen[id] != trace.Unfinished {
			for _, frame := range final.frames {
				p.Totals[frame.Site].Unfinished++
			}
		}
	}
	return nil
}

// learn fills in l.resumes. It returns the entries in the log by site, and the kind
// of the last event of each goroutine that has a final state.
func (l *log) learn() (entries []int64, seen map[uint64]trace.Kind, err error) {
	r, err := l.newReader(trace.Window{})
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	r.learning, l.resumes = true, map[runKey]*resume{}
	entries, seen = make([]int64, len(l.process.Sites)), map[uint64]trace.Kind{}
	for b := new(trace.Batch); ; {
		if err := r.Read(b); errors.Is(err, io.EOF) {
			return entries, seen, nil
		} else if err != nil {
			return nil, nil, err
		}
		for _, run := range b.Runs {
			if l.goroutines[run.Goroutine.ID] != nil {
				seen[run.Goroutine.ID] = b.Events[run.To-1].Kind
			}
		}
		for _, event := range b.Events {
			if event.Kind == trace.Enter {
				entries[event.Index]++
			}
		}
	}
}

// addUnfinished adds the calls that were open at the resume and never ended.
func (l *log) addUnfinished(known *resume) {
	final := l.goroutines[known.goroutine]
	if final == nil {
		return
	}
	n := 0
	for n < len(final.frames) && uint32(n+len(known.sites)) < known.depth && final.frames[n].Start <= known.time {
		n++
	}
	for _, frame := range slices.Backward(final.frames[:n]) {
		known.sites = append(known.sites, frame.Site)
	}
}
