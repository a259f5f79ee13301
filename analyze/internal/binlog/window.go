package binlog

import (
	"os"

	"github.com/instrument/instrument/analyze/internal/trace"
	"github.com/instrument/instrument/runtime/logformat"
)

// OpenWindow is Open for one who will read little but the window. If the log has
// an index, only the chunks that the window needs are checked now. Damage
// elsewhere then goes unsaid, and fails a pass that meets it.
func OpenWindow(path string, window trace.Window) (trace.Log, error) {
	l, err := open(path, checkOnUse)
	if err == nil {
		if l.isSound(window) {
			return l, nil
		}
		_ = l.Close()
	}
	return Open(path)
}

// isSound reports whether a pass over the window will meet no damage that opening missed.
func (l *log) isSound(window trace.Window) bool {
	if !l.unchecked {
		return !l.running || !l.process.Damaged
	}
	file, err := os.Open(l.process.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	plan, _ := l.plan(file, window)
	if plan == nil {
		return false
	}
	for _, chunks := range plan.lanes {
		if verify(file, chunks, checkAll) != nil {
			return false
		}
		for i := range chunks {
			if !chunks[i].intact {
				return false
			}
		}
	}
	return true
}

// narrow makes r read no more than the window needs.
func (r *reader) narrow(window trace.Window) (err error) {
	r.window = r.spanOf(window)
	if r.plan, err = r.log.plan(r.file, window); r.plan == nil {
		return err
	}
	view := *r.log
	r.log, view.lanes = &view, r.plan.lanes
	if !r.plan.outline {
		return nil
	}
	view.from, view.to = r.window.from-min(r.window.from, 1), max(r.window.to, r.window.to+1)
	view.introduced, view.interrupted = map[uint64]trace.Goroutine{}, map[uint64]bool{}
	for i, chunks := range view.lanes {
		if view.lanes[i], err = view.clipLane(r.file, chunks); err != nil {
			return err
		}
	}
	r.entering = r.plan.openAt(r.window.from)
	return nil
}

func (r *reader) isOutline() bool { return r.plan != nil && r.plan.outline }

// enterOutlined opens a goroutine's calls that began before the window.
func (r *reader) enterOutlined(b *trace.Batch, calls []call) {
	from, g := len(b.Events), r.newGoroutine(calls[0].who)
	for _, c := range calls {
		g.last = max(g.last, c.from)
		r.enter(b, g, trace.Enter, c.site)
	}
	endRun(b, g, from)
	r.active[g.ID] = g
}

// closePlanned ends the calls that are open when the planned events of g end.
func (r *reader) closePlanned(b *trace.Batch, g *goroutine) {
	from, calls := len(b.Events), r.plan.crossing[g.ID]
	switch {
	case r.plan.outline:
		for i := len(calls) - 1; i >= 0; i-- {
			if c := calls[i]; int(c.depth) == len(g.stack)-1 && (c.to > r.window.to || c.exit == trace.Unfinished) {
				g.last = max(g.last, c.to)
				r.exit(b, g, c.exit, c.site)
			}
		}
	case r.plan.isUnfinished(g.ID):
		g.last = max(g.last, r.last)
		r.exitAll(b, g, trace.Unfinished)
	}
	r.exitAll(b, g, trace.Cut)
	endRun(b, g, from)
}

// isPast reports whether nothing more can matter to the window, once a run begins at that time.
func (r *reader) isPast(time uint64) bool { return time > r.window.to && len(r.active) == 0 }

// skipRun returns the words after the events of one run.
func skipRun(words []uint32) []uint32 {
	for i := 0; i < len(words); i++ {
		if words[i]>>logformat.DeltaBits == 0 {
			kind, body := splitLong(words[i:])
			if kind == 0 || kind == logformat.Switch {
				return words[i:]
			}
			i += len(body)
		}
	}
	return nil
}
