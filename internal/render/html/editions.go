package html

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/table"
)

// This file keeps the editions that pages show, and leads from one to the next.

const (
	maxHeld = 3                // editions besides the current one and the next; each takes a survey's memory
	holdFor = 30 * time.Minute // after a page last asked, so that a hold outlasts a reload or a cut in the network
)

func (v *Viewer) publish(e *edition) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.current != nil {
		v.older = append(v.older, v.current)
	}
	v.editions++
	v.current, e.number = e, v.editions
	for _, p := range e.analysis.Processes() {
		v.wasLive[p.Log] = v.wasLive[p.Log] || p.Live
	}
}

// dropOlder comes before each renewal. It keeps at most so many editions: those that pages held last.
func (v *Viewer) dropOlder(most int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	slices.SortStableFunc(v.older, func(a, b *edition) int { return b.held.Compare(a.held) })
	for last := len(v.older) - 1; last >= 0 && (last >= most || time.Since(v.older[last].held) > holdFor); last-- {
		old := v.older[last]
		v.older = slices.Delete(v.older, last, last+1)
		sharesLogs := func(e *edition) bool { return e.users == old.users }
		if !sharesLogs(v.current) && !slices.ContainsFunc(v.older, sharesLogs) {
			v.work.Go(func() { _ = old.close() })
		}
	}
}

// find returns the edition with this number, or else the current one. The caller holds v.mu.
func (v *Viewer) find(number int) *edition {
	if at := slices.IndexFunc(v.older, func(e *edition) bool { return e.number == number }); at >= 0 {
		return v.older[at]
	}
	return v.current
}

// borrow is find for an edition that stays open until users.Done is called.
func (v *Viewer) borrow(number int) *edition {
	v.mu.Lock()
	defer v.mu.Unlock()
	e := v.find(number)
	e.users.Add(1)
	return e
}

// A status is what the page asks for while there may be a newer edition.
type status struct {
	Edition int      `json:"edition"` // the one that the page is to show
	Failure string   `json:"failure,omitempty"`
	Ended   []string `json:"ended,omitempty"` // a sentence for each process that ended while the viewer ran
}

// status begins a new edition if the page follows a live process, and keeps the page's own if it holds that.
func (v *Viewer) status(q *question) status {
	v.mu.Lock()
	defer v.mu.Unlock()
	if q.Follow && v.current.model.Live && !v.busy && time.Now().After(v.rested) && v.ctx.Err() == nil {
		v.busy = true
		v.work.Go(func() { v.renew(nil) })
	}
	s := status{Edition: v.current.number}
	if e := v.find(q.Edition); q.Hold && e.number == q.Edition {
		s.Edition, e.held = e.number, time.Now()
	}
	if v.failure != nil {
		s.Failure = printable(v.failure.Error())
	}
	for _, p := range v.current.analysis.Processes() {
		if v.wasLive[p.Log] && !p.Live {
			how := "ended after " + table.FormatDuration(p.Elapsed)
			if !p.Ended {
				how = "was killed or crashed; its log ends at " + table.FormatDuration(p.Elapsed)
			}
			s.Ended = append(s.Ended, fmt.Sprintf("The process %s %d %s.", printable(program(p)), p.PID, how))
		}
	}
	return s
}

// A stamp is a moment in the recorder's own terms. Each reading of a live log sets its clock anew, which moves
// every time a little, but an event's stamp stays. So a call is known by its goroutine, its level and its start's stamp.
type stamp struct {
	PID   int   `json:"pid"`
	Ticks int64 `json:"ticks"` // since the process began, so that a script's numbers can hold it
}

// answerStamp gives the stamp of a call's start.
func answerStamp(_ context.Context, e *edition, q *question) (any, error) {
	sources := e.analysis.Selection().Sources
	if q.Call.Process < 0 || q.Call.Process >= len(sources) {
		return nil, errBadQuestion
	}
	return stampOf(sources[q.Call.Process], q.Call.Start), nil
}

func stampOf(s *calls.Source, time int64) stamp {
	ticks := time - s.Offset
	if s.Clock != nil {
		ticks = int64(s.Clock.Ticks(ticks) - s.Clock.Ticks(0))
	}
	return stamp{s.PID, ticks}
}

// answerTime is the reverse of answerStamp, to within a tick. It gives nothing if the process is not in this edition.
func answerTime(_ context.Context, e *edition, q *question) (any, error) {
	if hit, found := timeOf(e.analysis.Selection().Sources, q.Call.Process, q.Stamp); found {
		return hit, nil
	}
	return nil, nil
}

// timeOf tries the process at an index first, since processes on several machines may share an id.
func timeOf(sources []*calls.Source, at int, when stamp) (_ timeline.Hit, found bool) {
	if at < 0 || at >= len(sources) || sources[at].PID != when.PID {
		at = slices.IndexFunc(sources, func(s *calls.Source) bool { return s.PID == when.PID })
	}
	if at < 0 {
		return timeline.Hit{}, false
	}
	s, start := sources[at], when.Ticks
	if s.Clock != nil {
		start = s.Clock.Time(s.Clock.Ticks(0) + uint64(start))
	}
	return timeline.Hit{Process: at, Start: s.Offset + start}, true
}
