package binlog

import (
	"cmp"
	"errors"
	"io"
	"os"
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
	resumes  map[runKey]*resume
}

func (l *log) hasIslands() bool {
	const both = logformat.KeepsSlow | logformat.Wrapped
	return l.status.Flags&both == both
}

// findIslands needs the lanes in order, and not yet clipped.
func (l *log) findIslands(file io.ReaderAt) error {
	if !l.hasIslands() {
		return nil
	}
	var holes []span
	var buffer []uint32
	for _, chunks := range l.lanes {
		for i := range chunks {
			switch {
			case i == 0 && chunks[i].Serial > 0:
				holes = append(holes, span{0, chunks[i].Start})
			case i > 0 && chunks[i].Serial > chunks[i-1].Serial+1:
				words, err := chunks[i-1].read(file, &buffer)
				if err != nil {
					return err
				}
				holes = append(holes, span{max(chunks[i-1].Start, endOf(words)), chunks[i].Start})
			}
		}
	}
	slices.SortFunc(holes, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for _, hole := range holes {
		if end := min(hole.from, l.to); end > l.from+1 {
			l.islands = append(l.islands, island{from: l.from, to: end})
		}
		l.from = max(l.from, hole.to)
	}
	for i, one := range l.islands {
		next := l.from
		if i+1 < len(l.islands) {
			next = l.islands[i+1].from
		}
		l.process.Overwritten = append(l.process.Overwritten, trace.Interval{From: l.clock.time(one.to), To: l.clock.time(next)})
	}
	l.unclipped = slices.Clone(l.lanes)
	return nil
}

// listUnkept needs the elapsed time.
func (l *log) listUnkept() {
	p, first := &l.process, l.from
	if len(l.islands) > 0 {
		first = l.islands[0].from
	}
	if first != 0 {
		p.Unkept = append(p.Unkept, trace.Interval{To: l.clock.time(first)})
	}
	p.Unkept = append(p.Unkept, p.Overwritten...)
	if l.status.Stopped != 0 {
		p.Unkept = append(p.Unkept, trace.Interval{From: l.clock.time(l.status.Stopped), To: p.Elapsed})
	}
}

// viewOf returns the log as if it held one island alone.
func (l *log) viewOf(one *island) (*log, error) {
	file := l.snapshot
	if file == nil {
		var err error
		if file, err = os.Open(l.process.Path); err != nil {
			return nil, err
		}
		defer file.Close()
	}
	view := *l
	view.from, view.to, view.status.Stopped, view.resumes = one.from, one.to, one.to, one.resumes
	view.isIsland, view.islands, view.goroutines, view.leftOpen = true, nil, nil, nil
	view.introduced, view.interrupted = map[uint64]trace.Goroutine{}, map[uint64]bool{}
	view.lanes = make([][]chunk, len(l.unclipped))
	for i, chunks := range l.unclipped {
		var err error
		if view.lanes[i], err = view.clipLane(file, chunks); err != nil {
			return nil, err
		}
	}
	return &view, nil
}

// learnIslands finds the calls that are open as each begins, and adds their entries to those of
// the last. It goes backwards, since a call that spans an island is named only where it ends.
func (l *log) learnIslands(entries []int64) error {
	if len(l.islands) == 0 {
		return nil
	}
	later := laterCalls{}
	for id, final := range l.goroutines {
		for depth, frame := range final.frames {
			later[level{id, uint32(depth)}] = frame
		}
	}
	later.add(l.resumes)
	for i := range slices.Backward(l.islands) {
		view, err := l.viewOf(&l.islands[i])
		if err != nil {
			return err
		}
		more, _, err := view.learn()
		if err != nil {
			return err
		}
		for site, n := range more {
			entries[site] += n
		}
		later.add(view.resumes)
		for _, known := range view.resumes {
			known.early = view.from != 0 && known.depth > 0 && !l.process.Damaged
			later.complete(known)
		}
		l.islands[i].resumes = view.resumes
	}
	return nil
}

// laterCalls are calls that end on a later island, or never.
type laterCalls map[level]logformat.Frame

func (later laterCalls) add(resumes map[runKey]*resume) {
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
		known.sites = append(known.sites, frame.Site)
	}
}

// An islandReader reads one island after another.
type islandReader struct {
	*log
	window  trace.Window
	wanted  []*island // nil stands for the last
	done    int
	current *reader
	leftAt  map[uint64]uint64
}

func (l *log) newIslandReader(window trace.Window) *islandReader {
	r, ticks := &islandReader{log: l, window: window, leftAt: map[uint64]uint64{}}, l.spanOf(window)
	for i := range l.islands {
		if one := &l.islands[i]; ticks.overlaps(span{one.from, one.to}) {
			r.wanted = append(r.wanted, one)
		}
	}
	if ticks.to >= l.from {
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
	view := r.log
	if one != nil {
		if view, err = r.viewOf(one); err != nil {
			return err
		}
	}
	if r.current, err = view.startPass(r.window); err == nil {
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
