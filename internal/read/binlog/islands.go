package binlog

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// A recording that keeps slow calls is a row of islands: stretches of time in which no
// lane lacks an event. The last is read like any flight recording, and is the log's own
// from and to. Each earlier one is read as a log of its own, whose events stop at its end.

// An island is one of the earlier ones. Events count if from < time < to.
type island struct {
	from, to uint64
	resumes  map[stretchKey]*resume
	open     map[uint64]*finalState // at its end, if that is the end of a snapshot
}

func (h *header) hasIslands() bool { return h.has(logformat.KeepsSlow) && h.has(logformat.Wrapped) }

// islandsBetween returns the islands that end by to, and the start of the time after the last hole.
func islandsBetween(holes []span, to uint64) (islands []island, from uint64) {
	slices.SortFunc(holes, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for _, hole := range holes {
		if end := min(hole.from, to); end > from+1 {
			islands = append(islands, island{from: from, to: end})
		}
		from = max(from, hole.to)
	}
	return islands, from
}

// viewOf returns the events as if the log held one island alone.
func (e *events) viewOf(one *island) (*events, error) {
	file, err := e.source.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	known := *e.facts
	known.status.Stopped, known.goroutines = one.to, one.open
	return events{facts: &known, source: e.source, lanes: e.unclipped, resumes: one.resumes, isIsland: true}.clipped(file, one.from, one.to)
}

// learnIslands finds the calls that are open as each begins, and adds their entries to those of
// the last. It goes backwards, since a call that spans an island is named only where it ends.
func (e *events) learnIslands(entries []int64) error {
	if len(e.islands) == 0 {
		return nil
	}
	later := laterCalls{}
	later.addOpen(e.goroutines)
	later.add(e.resumes)
	for i := range slices.Backward(e.islands) {
		view, err := e.viewOf(&e.islands[i])
		if err != nil {
			return err
		}
		learned, err := view.learn()
		if err != nil {
			return err
		}
		for site, n := range learned.entries {
			entries[site] += n
		}
		later.addOpen(view.goroutines)
		later.add(learned.resumes)
		if view.resumes = learned.resumes; view.goroutines != nil {
			view.completeResumes(learned.lastKinds)
		}
		for _, known := range learned.resumes {
			known.early = view.from != 0 && known.depth > 0 && !e.process.Damaged
			later.complete(known)
		}
		e.islands[i].resumes = learned.resumes
	}
	return nil
}

// laterCalls are calls that end on a later island, or never.
type laterCalls map[level]logformat.Frame

func (later laterCalls) addOpen(goroutines map[uint64]*finalState) {
	for id, final := range goroutines {
		for depth, frame := range final.frames {
			later[level{id, uint32(depth)}] = frame
		}
	}
}

func (later laterCalls) add(resumes map[stretchKey]*resume) {
	for _, known := range resumes {
		for i, start := range known.starts {
			if start != 0 {
				later[level{known.goroutine, known.depth - 1 - uint32(i)}] = logformat.Frame{Start: start, Site: known.sites[i]}
			}
		}
	}
}

// complete names the calls around those that end on the island. It stops at one that
// ends between islands, whose time must not pass for its caller's.
func (later laterCalls) complete(known *resume) {
	for uint32(len(known.sites)) < known.depth {
		frame, ok := later[level{known.goroutine, known.depth - 1 - uint32(len(known.sites))}]
		if !ok || frame.Start > known.time {
			return
		}
		known.sites, known.starts = append(known.sites, frame.Site), append(known.starts, frame.Start)
	}
}

// An islandReader reads one island after another.
type islandReader struct {
	*events
	window  trace.Window
	wanted  []*island // nil stands for the last
	done    int
	current *reader
	leftAt  map[uint64]uint64
}

func (e *events) newIslandReader(window trace.Window) *islandReader {
	r, ticks := &islandReader{events: e, window: window, leftAt: map[uint64]uint64{}}, e.spanOf(window)
	for i := range e.islands {
		if one := &e.islands[i]; ticks.overlaps(span{one.from, one.to}) {
			r.wanted = append(r.wanted, one)
		}
	}
	if ticks.to >= e.from {
		r.wanted = append(r.wanted, nil)
	}
	return r
}

func (r *islandReader) Read(b *trace.Batch) error {
	for b.Reset(); r.done < len(r.wanted); r.done++ {
		if r.current == nil {
			if err := r.open(r.wanted[r.done]); err != nil {
				return err
			}
		}
		if err := r.current.Read(b); !errors.Is(err, io.EOF) {
			return err
		}
		if err := r.Close(); err != nil {
			return err
		}
	}
	return io.EOF
}

func (r *islandReader) open(one *island) (err error) {
	view := r.events
	if one != nil {
		if view, err = r.viewOf(one); err != nil {
			return err
		}
	}
	if r.current, err = view.newReader(r.window); err == nil {
		r.current.leftAt = r.leftAt
	}
	return err
}

func (r *islandReader) Progress() float64 {
	if r.current == nil {
		return float64(r.done+1) / float64(len(r.wanted)+1)
	}
	return (float64(r.done+1) + r.current.Progress()) / float64(len(r.wanted)+1)
}

func (r *islandReader) Close() error {
	current := r.current
	if r.current = nil; current == nil {
		return nil
	}
	return current.Close()
}

// noteWaker remembers that a goroutine ran until it woke another. Its next event may be past the island's end.
func (r *reader) noteWaker(id uint64, state logformat.State, ready uint64) {
	// The waker of a goroutine that a timer starts is the one that set the timer.
	if r.isIsland && state != logformat.Sleep {
		if waker := r.active[id]; waker != nil {
			waker.awake = max(waker.awake, ready)
		}
	}
}

// leaveIsland moves g on to the island's end.
func (r *reader) leaveIsland(b *trace.Batch, g *goroutine) {
	g.last = max(g.last, g.awake)
	if r.unknownUntil(b, g, r.to); r.everyone {
		r.leftAt[g.ID] = g.last
	}
}

// arrive says that nothing is known of what g did since it left an earlier island.
func (r *reader) arrive(b *trace.Batch, g *goroutine) {
	if left, ok := r.leftAt[g.ID]; ok {
		delete(r.leftAt, g.ID)
		g.last = left
		r.unknownUntil(b, g, r.from)
	}
}
