package binlog

import (
	"errors"
	"slices"

	"github.com/instrument/instrument/internal/logformat"
	"github.com/instrument/instrument/internal/read/trace"
)

// OpenUnchecked is Open, but does not read the chunks of a log that has an index.
// Follow it with Check.
func OpenUnchecked(path string) (trace.Log, error) {
	l, err := openSteadily(path, opening{checksOnUse: true})
	if errors.Is(err, errUnchecked) {
		return Open(path)
	}
	return l, err
}

// Check makes sure of the chunks that a window needs, in a log of any kind. If one
// is damaged it returns the log opened anew, with its losses. Damage elsewhere
// goes unsaid, and fails a pass that meets it.
func Check(opened trace.Log, window trace.Window) (trace.Log, error) {
	l, ok := opened.(*log)
	if !ok || !l.events.source.unchecked || l.events.isSound(window) {
		return opened, nil
	}
	_ = l.Close()
	return Open(l.process.Path)
}

func (e *events) isSound(window trace.Window) bool {
	file, err := e.source.open()
	if err != nil {
		return false
	}
	defer file.Close()
	plan, _ := e.plan(file, window)
	if plan == nil {
		return false
	}
	chunks := slices.Concat(plan.lanes...)
	return verify(file, chunks, checkAll) == nil && !slices.ContainsFunc(chunks, func(c chunk) bool { return !c.intact })
}

// narrow makes r read no more than the window needs.
func (r *reader) narrow(window trace.Window) (err error) {
	r.window = r.spanOf(window)
	if r.plan, err = r.events.plan(r.file, window); r.plan == nil {
		return err
	}
	r.window = r.plan.window
	view := *r.events
	r.events, view.lanes = &view, r.plan.lanes
	if !r.plan.outline {
		return nil
	}
	r.entering = r.plan.openAt(r.window.from)
	r.events, err = view.clipped(r.file, r.window.from-min(r.window.from, 1), max(r.window.to, r.window.to+1))
	return err
}

func (r *reader) isOutline() bool { return r.plan != nil && r.plan.outline }

// enterOutlined opens a goroutine's calls that began before the window.
func (r *reader) enterOutlined(b *trace.Batch, calls []call) {
	from, g := len(b.Events), r.newGoroutine(calls[0].who)
	for _, c := range calls {
		kind := trace.Enter
		if g.last = max(g.last, c.from); c.from == r.plan.resumedAt {
			kind = trace.Resume
		}
		r.enter(b, g, kind, c.site)
	}
	endStretch(b, g, from)
	r.active[g.ID] = g
}

// closePlanned ends the calls that are open when the planned events of g end.
func (r *reader) closePlanned(b *trace.Batch, g *goroutine) {
	from, calls := len(b.Events), r.plan.crossing[g.ID]
	switch {
	case r.plan.outline:
		isInnermost := true
		for i := len(calls) - 1; i >= 0; i-- {
			if c := calls[i]; int(c.depth) == len(g.stack)-1 && (c.to > r.window.to || c.leftOpen) {
				if isInnermost && c.leftOpen && c.to <= r.window.to {
					r.finishOutlined(b, g, c)
				}
				isInnermost = false
				g.last = max(g.last, c.to)
				r.exit(b, g, c.exit, c.site)
			}
		}
	case r.plan.isLeftOpen(g.ID):
		r.closeAtEnd(b, g)
		return
	}
	r.exitAll(b, g, trace.Cut)
	endStretch(b, g, from)
}

// finishOutlined says what g did from its last event to the end of the events, which is in the window.
func (r *reader) finishOutlined(b *trace.Batch, g *goroutine, innermost call) {
	if innermost.exit == trace.Unfinished {
		r.goOnToEnd(b, g)
	} else {
		r.unknownUntil(b, g, innermost.to)
	}
}

// isPast reports whether nothing more can matter to the window, once a stretch begins at that time.
func (r *reader) isPast(time uint64) bool { return time > r.window.to && len(r.active) == 0 }

// skipStretch returns the words after the events of one stretch.
func skipStretch(words []uint32) []uint32 {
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
