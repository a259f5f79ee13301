package binlog

import (
	"io"
	"maps"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// events is the last stage's result: all that a pass needs. Passes share it, and do not change it.
type events struct {
	*facts
	source   source
	lanes    [][]chunk
	from, to uint64 // events count if from < time < to, in ticks

	introduced  map[uint64]trace.Goroutine // by stretches before from
	interrupted map[uint64]bool            // the goroutines whose last stretch goes on past to
	resumes     map[stretchKey]*resume
	leftOpen    []call // if events stopped, the calls that were open then

	islands   []island  // before from
	unclipped [][]chunk // the lanes, for the islands
	isIsland  bool      // this is a view of one
}

// readEvents also returns the totals, with the calls that have no events counted as lost.
func readEvents(file io.ReaderAt, from source, f *facts, stored *layout) (*events, []trace.Totals, error) {
	all := events{facts: f, source: from, lanes: stored.lanes, islands: slices.Clone(stored.islands), unclipped: stored.lanes}
	e, err := all.clipped(file, stored.from, stored.to)
	if err != nil || f.status.Mode != logformat.Trace || !e.areIncomplete() && !f.running {
		return e, slices.Clone(f.process.Totals), err
	}
	totals, err := e.bridgeGaps()
	return e, totals, err
}

func (e *events) areIncomplete() bool {
	return e.process.Damaged || e.from != 0 || e.status.Stopped != 0 || e.has(logformat.TotalsLost)
}

// areUnreliable reports whether the events may disagree with the stacks and the index.
func (e *events) areUnreliable() bool { return e.process.Damaged || shortfall(e.facts) != "" }

// bridgeGaps finds the calls that are open where events resume, and counts the lost ones.
func (e *events) bridgeGaps() ([]trace.Totals, error) {
	learned, err := e.learn()
	if err != nil {
		return nil, err
	}
	e.resumes, e.leftOpen = learned.resumes, learned.leftOpen
	if err := e.learnIslands(learned.entries); err != nil {
		return nil, err
	}
	e.completeResumes(learned.lastKinds)
	all := slices.Clone(e.process.Totals)
	for site, n := range learned.entries {
		totals := &all[site]
		// The counters of a running process are ahead of its events.
		if totals.Calls = max(totals.Calls, n); !e.areIncomplete() {
			totals.Calls = n
		}
		totals.Lost = totals.Calls - n
	}
	// A goroutine that went on past the last event has no events to say what it left open.
	for id, final := range e.goroutines {
		if e.status.Stopped != 0 && learned.lastKinds[id] != trace.Unfinished {
			for _, frame := range final.frames {
				all[frame.Site].Unfinished++
			}
		}
	}
	return all, nil
}

// withLosses returns the process, with all that its events lack.
func withLosses(e *events, totals []trace.Totals) trace.Process {
	p := e.process
	for id := range totals {
		if !e.sites.isCall(uint32(id)) {
			totals[id] = trace.Totals{}
		}
		p.LostCalls += totals[id].Lost
	}
	p.Totals, p.Truncated, p.Resumed = totals, p.Truncated || e.areIncomplete(), e.listResumed()
	// To a gate, counts that may be short are damage, whatever their cause.
	p.Shortfall, p.Damaged = shortfall(e.facts), e.areUnreliable()
	kept := windowsOf(e.islands, e.from, e.to)
	for i, one := range e.islands {
		p.Overwritten = append(p.Overwritten, trace.Interval{From: e.clock.time(one.to), To: e.clock.time(kept[i+1].from)})
	}
	if kept[0].from != 0 {
		p.Unkept = append(p.Unkept, trace.Interval{To: e.clock.time(kept[0].from)})
	}
	p.Unkept = append(p.Unkept, p.Overwritten...)
	if e.status.Stopped != 0 {
		p.Unkept = append(p.Unkept, trace.Interval{From: e.clock.time(e.status.Stopped), To: p.Elapsed})
	}
	return p
}

// clipped returns a copy that has only the events between two times.
func (e events) clipped(file io.ReaderAt, from, to uint64) (_ *events, err error) {
	introduced := map[uint64]trace.Goroutine{}
	maps.Copy(introduced, e.introduced)
	e.from, e.to, e.lanes, e.introduced, e.interrupted = from, to, slices.Clone(e.lanes), introduced, map[uint64]bool{}
	for i, chunks := range e.lanes {
		if e.lanes[i], err = e.clipLane(file, chunks); err != nil {
			return nil, err
		}
	}
	return &e, nil
}

// clipLane drops the events outside the window.
func (e *events) clipLane(file io.ReaderAt, chunks []chunk) ([]chunk, error) {
	var kept []chunk
	var buffer []uint32
	for i, c := range chunks {
		end := uint64(math.MaxUint64 - 1) // no event of c is later
		if i+1 < len(chunks) {
			end = chunks[i+1].Start
		}
		switch {
		case end <= e.from || c.Start >= e.to:
			continue
		case c.partial || e.from != 0 && c.Start <= e.from || end >= e.to:
			words, err := c.read(file, &buffer)
			if err != nil {
				return nil, err
			}
			c.words = e.clip(words)
			c.length = len(c.words)
		}
		kept = append(kept, c)
	}
	return kept, nil
}

// clip returns a copy of a chunk's whole events inside the window. A stretch that
// began before the window gets a new Switch, with the depth that it had reached.
func (e *events) clip(words []uint32) []uint32 {
	kept := []uint32{}
	var stretch stretchHead
	var writer uint64
	for s := range rawEvents(words) {
		if s.time >= e.to {
			e.interrupted[writer] = e.interrupted[writer] || s.kind != logformat.Switch
			break
		}
		if s.kind == logformat.Switch {
			writer = parseSwitch(s.words[1:]).goroutine
		}
		if s.time > e.from {
			if len(kept) == 0 && s.kind != logformat.Switch {
				// The time since the event before would count from the window's start, which is
				// later. Format 1 keeps that shift, so that what was stored from it stays the same.
				if e.version >= logformat.Version2 {
					stretch.time, s.words = s.time, s.withoutDelta()
				}
				kept = stretch.words()
			}
			kept = append(kept, s.words...)
			continue
		}
		switch kind, isCall := callKind(s.kind); {
		case s.kind == logformat.Switch:
			stretch = parseSwitch(s.words[1:])
			e.introduced[stretch.goroutine] = e.who(s.words[1:])
		case isCall && kind.IsEntry():
			stretch.depth++
		case isCall:
			stretch.depth -= min(stretch.depth, 1)
		}
		stretch.time = s.time
	}
	return kept
}
