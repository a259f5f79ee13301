package calls

import (
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
)

// A Query says which calls a pass is about, and how they are timed. The zero
// Query takes every call, less the probes' cost.
type Query struct {
	Filter
	Raw bool // leave the probes' cost in durations
	// Only, if not nil, says by site whose events may be kept. Unlike the filter
	// it hides no row of the totals.
	Only []bool
	// Outline and Landmarks are as in trace.Window. In an outline, the durations of
	// calls that cross From or To are wrong.
	Outline, Landmarks bool
	// Requests is as in trace.Window. Select sets it if a root names requests.
	Requests bool
	// Numbered counts each log's entries and notes, from 1, in a pass that is in order.
	// No filter may change a number, so the whole log is read, whatever the window.
	Numbered bool
	// Progress, if set, is told now and then what share of a pass is done. Calls do not overlap.
	Progress func(share float64)
	// Rider, if set, collects from a Replayer's reading what it would from a Scan. It can have no
	// Observe or Placer, and the query must have neither Goroutines nor To.
	Rider NewCollector
}

// Narrows reports whether totals cover only a part of the run.
func (q *Query) Narrows() bool {
	return len(q.Goroutines) > 0 || len(q.Roots) > 0 || q.From != 0 || q.To != 0
}

// Timing chooses between the recorder's two sums of some calls.
func (q *Query) Timing(raw, net trace.Timing) trace.Timing {
	if q.Raw {
		return raw
	}
	return net
}

// NeedsEvents names a filter in use that only time stamps can serve.
func (q *Query) NeedsEvents() string {
	switch {
	case len(q.Goroutines) > 0:
		return "-goroutine"
	case len(q.Roots) > 0:
		return "-root"
	case q.From != 0:
		return "-from"
	case q.To != 0:
		return "-to"
	case q.Depth != 0:
		return "-depth"
	}
	return ""
}

// A Selection is a query applied to an input. It is never changed, so passes over it may overlap.
type Selection struct {
	*Input
	Query
	Traits []Traits // parallel to Sites
	groups int      // packages and owners, which share one numbering
}

// Traits are what the inner loops need to know about a site.
type Traits struct {
	pkg, owner int32
	Shown      bool // the filters on names and owners keep it
	Root       bool
	System     bool
}

// Select applies a query. It reads no event, and fails only if a pattern takes too long.
func (in *Input) Select(query Query) (*Selection, error) {
	sel := &Selection{Input: in, Query: query}
	groups := map[model.SiteKey]int32{}
	group := func(key model.SiteKey) int32 {
		if _, ok := groups[key]; !ok {
			groups[key] = int32(len(groups))
		}
		return groups[key]
	}
	for _, site := range in.Sites {
		shown, err := query.Keeps(site)
		if err != nil {
			return nil, err
		}
		sel.Traits = append(sel.Traits, Traits{
			pkg: group(model.SiteKey{Name: model.PackageOf(site)}), owner: group(model.SiteKey{Project: site.Project, Author: site.Author}),
			Shown: shown, System: site.System,
		})
	}
	sel.groups = len(groups)
	for _, root := range query.Roots {
		for _, site := range in.named(root) {
			sel.Traits[site.Index].Root, sel.Requests = true, sel.Requests || site.Request
		}
	}
	return sel, nil
}
