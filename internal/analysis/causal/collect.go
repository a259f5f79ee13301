package causal

import (
	"context"
	"maps"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/read/trace"
)

// WindowNote is what to tell the reader of links that were found with -from.
const WindowNote = "Nothing before -from is known to the arrows: a goroutine that was idle until then seems to start later, and a key that was sent more than once may be paired with a later Send."

// Creators are the names of the functions whose go statements started goroutines.
type Creators map[string]bool

// Collector is a calls.NewCollector that fills c.
func (c Creators) Collector(*calls.Source) calls.Collector {
	return &creatorCollector{found: Creators{}, result: c}
}

type creatorCollector struct {
	found, result Creators
	last          *trace.Origin
}

func (c *creatorCollector) Collect(in *calls.Stretch) error {
	if in.Origin != nil && in.Origin != c.last {
		c.found[in.Origin.Function], c.last = true, in.Origin
	}
	return nil
}

func (c *creatorCollector) Finish() error {
	maps.Copy(c.result, c.found)
	return nil
}

// Scan feeds m in one pass over the window of a selection, whatever else that
// filters. The creators come from an earlier pass. If wanted is not nil, it chooses keys.
func (m *Matcher) Scan(ctx context.Context, sel *calls.Selection, creators Creators, wanted func(key string) bool) error {
	window, err := sel.Select(calls.Query{Filter: calls.Filter{From: sel.From, To: sel.To}, Outline: sel.Outline, Progress: sel.Progress})
	if err != nil {
		return err
	}
	return window.Scan(ctx, func(s *calls.Source) calls.Collector {
		c := newEndCollector(m, s)
		c.from, c.to, c.wanted = int64(sel.From), int64(sel.To), wanted
		// An origin has the name that its own log gives to the function.
		c.creators = make([]string, len(sel.Sites))
		for i, site := range s.Sites {
			if creators[site.Name] {
				c.creators[s.SiteIndex[i]] = site.Name
			}
		}
		return c
	})
}

// An endCollector tells a matcher about the steps that can be ends of links.
type endCollector struct {
	matcher  *Matcher
	process  int
	seen     calls.IDSet
	from, to int64 // as in a filter
	wanted   func(key string) bool
	creators []string // by site; without them a start has its tail at the time of its head
}

func newEndCollector(m *Matcher, s *calls.Source) *endCollector {
	return &endCollector{matcher: m, process: s.Index, seen: calls.IDSet{}}
}

func (c *endCollector) Collect(in *calls.Stretch) (err error) {
	if first := &in.Events[0]; c.seen.Add(in.ID) && in.Parent != 0 && first.Kind != trace.Resume && c.inWindow(first.Time) {
		var statement trace.Location
		if in.Origin != nil {
			statement = in.Origin.Location
		}
		err = c.matcher.Start(c.process, End{in.ID, first.Time}, in.Parent, statement)
	}
	for i := 0; i < len(in.Events) && err == nil; i++ {
		switch s := &in.Events[i]; {
		case s.Kind == trace.Send && c.wants(s, in):
			err = c.matcher.Send(c.process, End{in.ID, s.Time}, in.Notes[s.Other].Text)
		case s.Kind == trace.Receive && c.wants(s, in):
			err = c.matcher.Receive(c.process, End{in.ID, s.Time}, in.Notes[s.Other].Text)
		case c.creators != nil && c.creators[s.Site] != "" && s.IsExit():
			err = c.matcher.Call(c.process, End{in.ID, s.Start}, s.Time, c.creators[s.Site])
		}
	}
	return err
}

func (c *endCollector) inWindow(time int64) bool {
	return time >= c.from && (c.to == 0 || time <= c.to)
}

func (c *endCollector) wants(note *calls.Event, in *calls.Stretch) bool {
	return c.inWindow(note.Time) && (c.wanted == nil || c.wanted(in.Notes[note.Other].Text))
}

func (c *endCollector) Finish() error { return nil }
