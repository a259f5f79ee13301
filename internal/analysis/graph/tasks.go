package graph

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file says where each kind of task begins and ends.

func (g *Graph) newTask() TaskID {
	g.taskCount++
	return g.taskCount
}

// start begins the task of a goroutine that is known to start at a moment.
func (b *builder) start(t *goroutine, m moment) {
	m.task = b.graph.newTask()
	t.born = m.task
	t.chooseTask()
	b.agenda.add(m)
}

// beginCall makes a root call of the goroutine's innermost one.
func (b *builder) beginCall(t *goroutine, now int64, entry trace.Event) {
	b.graph.rootCount++
	t.lastWait, t.question = lastWait{}, question{askedAt: now}
	t.root = &Call{
		Span: model.Span{Process: b.Index, PID: b.PID, Goroutine: t.id, Start: now},
		Task: -b.graph.rootCount, Site: b.graph.sel.Sites[b.SiteIndex[entry.Index]], Depth: len(t.frames) - 1, Partial: entry.Kind == trace.Resume,
	}
	if t.root.Site.Request { // requests are grouped by their names
		t.root.Message, t.root.hasMessage = t.root.Site.Name, true
	}
	if b.talks && b.visitor.Entered != nil {
		b.agenda.add(moment{kind: callBegins, at: b.point(t, now), call: t.root, task: t.task})
	}
	t.chooseTask()
	b.visitor.Began(t.root)
}

func (b *builder) endCall(t *goroutine, now int64, exit trace.Kind, duration int64) {
	c := t.root
	c.End, c.Duration, c.Last = now, duration, t.last
	c.Unfinished, c.Partial = exit == trace.Unfinished, c.Partial || exit == trace.Cut
	b.agenda.add(moment{kind: callEnds, at: b.point(t, now), call: c})
	t.root = nil
	t.chooseTask()
}

// note takes a Send or a Receive.
func (b *builder) note(t *goroutine, now int64, kind trace.Kind, note *trace.Note) {
	g := b.graph
	if g.options.Follows != nil && !g.options.Follows(note.Text, now) {
		return
	}
	if kind == trace.Send {
		g.spend(t, now, b.busy)
		t.noteActivity(now)
		t.actedAt = max(t.actedAt, now)
		b.agenda.add(moment{kind: sends, at: b.point(t, now), task: t.task, key: note.Text})
		return
	}
	w := &Work{
		Edge: Edge{Kind: Handoff, To: b.point(t, now), Task: g.newTask(), Key: note.Text, IsMarked: true},
		Spot: t.spot(), Depth: max(0, len(t.frames)-1), LastActive: now, frames: len(t.frames), nextGap: b.gaps.wholeUntil(now),
	}
	// The call that holds the Receive is part of the work, unless it only fetches the value for its caller.
	if note.Site != 0 && w.frames > 0 {
		w.frames, w.fetcher = w.frames-1, t.frames[w.frames-1].site
	}
	g.add(t, now, b.busy, Received, int64(w.Task))
	b.endWorks(t, w.frames, now, false)
	t.works = append(t.works, w)
	t.chooseTask()
	b.agenda.add(moment{kind: receives, at: w.To, work: w})
}

// noteActivity moves on the end of the work that the goroutine is directly in.
func (t *goroutine) noteActivity(now int64) {
	if n := len(t.works) - 1; n >= 0 && t.works[n].frames == len(t.frames) {
		t.works[n].LastActive, t.works[n].isActive = now, true
	}
}

// endWorks ends the works that need at least so many open calls. Unless they are known to have been
// active until now, they last were at their last call or Send, since the rest may be a wait for more.
func (b *builder) endWorks(t *goroutine, frames int, now int64, activeUntilNow bool) {
	for n := len(t.works) - 1; n >= 0 && t.works[n].frames >= frames; n-- {
		w := t.works[n]
		if t.works, w.End, w.Last = t.works[:n], now, t.last; activeUntilNow {
			w.LastActive = now
		}
		b.agenda.add(moment{kind: workEnds, at: b.point(t, now), work: w})
	}
	t.chooseTask()
}

// endWorkAtGap ends the work that a goroutine is directly in, if it may since have received other work unseen.
func (b *builder) endWorkAtGap(t *goroutine, now int64) {
	if w := t.works[len(t.works)-1]; now > w.nextGap && w.frames >= len(t.frames) {
		b.endWorks(t, w.frames, max(w.nextGap, w.LastActive), false)
	}
}
