package html

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/critical"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/read/trace"
)

// This file lists the recorded program's requests. A route is all those of one name.

const (
	binsPerDoubling = 4   // the script has the same
	heldRequests    = 500 // about the most that a page holds
	requestsPerAsk  = 200
	requestPieces   = 200 // about the most that a request's path is cut into
)

type request struct {
	Process    int    `json:"process"`
	Goroutine  uint64 `json:"goroutine"`
	Start      int64  `json:"start"`
	End        int64  `json:"end"`
	Duration   int64  `json:"duration"`
	Unfinished bool   `json:"unfinished,omitempty"`
	Stamp      stamp  `json:"stamp"`
}

func slowerFirst(a, b request) int {
	return cmp.Or(cmp.Compare(b.Duration, a.Duration), cmp.Compare(a.Start, b.Start), a.Process-b.Process, cmp.Compare(a.Goroutine, b.Goroutine))
}

// A bin is the requests of one route that took about as long. Bins are even on a log scale.
type bin struct {
	Count   int64     `json:"count"`
	Slowest []request `json:"slowest"`
}

func (b *bin) keep(most int) {
	slices.SortFunc(b.Slowest, slowerFirst)
	b.Slowest = b.Slowest[:min(most, len(b.Slowest))]
}

// routes holds bins by the name of a route, and then by their number.
type routes map[string]map[int]*bin

func (all routes) at(name string, number int) *bin {
	if all[name] == nil {
		all[name] = map[int]*bin{}
	}
	if all[name][number] == nil {
		all[name][number] = new(bin)
	}
	return all[name][number]
}

func (all routes) bins() (bins []*bin) {
	for _, route := range all {
		bins = slices.AppendSeq(bins, maps.Values(route))
	}
	return bins
}

// thin keeps the same number of requests in each bin, and at least one, so that usual requests stay as well as slow ones.
func (all routes) thin(most int) {
	bins, each := all.bins(), 0
	for held := 0; held < most && each < most; each++ {
		for _, b := range bins {
			if len(b.Slowest) > each {
				held++
			}
		}
	}
	for _, b := range bins {
		b.keep(each)
	}
}

// findRoutes counts the requests that are wanted, and keeps so many of each bin.
func findRoutes(ctx context.Context, sel *calls.Selection, each int, wanted func(name string, bin int, r request) bool) (routes, error) {
	query, all := sel.Query, routes{}
	query.Requests, query.Only = true, nil
	sel, err := sel.Select(query)
	if err != nil || !sel.HasRequests() || !sel.Traced() {
		return nil, err
	}
	err = sel.Scan(ctx, func(s *calls.Source) calls.Collector {
		c := &routeCollector{sel, s, each, wanted, map[int32]string{}, routes{}, all}
		return calls.Collector{Collect: c.Collect, Finish: c.Finish}
	})
	return all, err
}

type routeCollector struct {
	sel      *calls.Selection
	source   *calls.Source
	each     int
	wanted   func(name string, bin int, r request) bool // nil wants all
	names    map[int32]string                           // by site, as the page spells them
	own, all routes
}

func (c *routeCollector) Collect(in *calls.Stretch) error {
	for i := range in.Events {
		s := &in.Events[i]
		if !s.IsExit() || s.Flags&calls.Counted == 0 || !c.sel.Sites[s.Site].Request || !c.sel.Traits[s.Site].Shown || s.Partial() {
			continue
		}
		if c.names[s.Site] == "" {
			c.names[s.Site] = printable(c.sel.Sites[s.Site].Name)
		}
		name, number := c.names[s.Site], int(binsPerDoubling*math.Log2(float64(max(0, s.Total)+1)))
		r := request{c.source.Index, in.ID, s.Start, s.Time, s.Total, s.Kind == trace.Unfinished, stampOf(c.source, s.Start)}
		if c.wanted == nil || c.wanted(name, number, r) {
			b := c.own.at(name, number)
			if b.Count, b.Slowest = b.Count+1, append(b.Slowest, r); len(b.Slowest)/2 > c.each {
				b.keep(c.each)
			}
		}
	}
	return nil
}

func (c *routeCollector) Finish() error {
	for name, route := range c.own {
		for number, own := range route {
			b := c.all.at(name, number)
			b.Count, b.Slowest = b.Count+own.Count, append(b.Slowest, own.Slowest...)
			b.keep(c.each)
		}
	}
	return nil
}

// addRoutes lists requests. A saved page also needs their paths, since it has no server to ask.
func (g *gathered) addRoutes(ctx context.Context, sel *calls.Selection, all, saved bool) (err error) {
	each := heldRequests
	if all {
		each = math.MaxInt
	}
	if g.routes, err = findRoutes(ctx, sel, each, nil); err != nil {
		return err
	}
	if !all {
		g.routes.thin(heldRequests)
	}
	if !saved {
		return nil
	}
	var spans []model.Span
	for _, b := range g.routes.bins() {
		for _, r := range b.Slowest {
			spans = append(spans, model.Span{Process: r.Process, Goroutine: r.Goroutine, Start: r.Start})
		}
	}
	return critical.RequestPaths(ctx, sel, spans, requestPieces/2, func(r model.Span, pieces []model.PathPiece) {
		call := timeline.Hit{Process: r.Process, Goroutine: r.Goroutine, Start: r.Start, End: r.End}
		g.requestPaths = append(g.requestPaths, criticalPath{call, spellPieces(pieces)})
	})
}

// answerRequests gives the requests of a bin that follow one of them.
func answerRequests(ctx context.Context, e *edition, q *question) (any, error) {
	found, err := findRoutes(ctx, e.analysis.Selection(), requestsPerAsk, func(name string, bin int, r request) bool {
		return name == q.Text && bin == q.Bin && slowerFirst(q.After, r) < 0
	})
	if b := found[q.Text][q.Bin]; b != nil {
		return b.Slowest, err
	}
	return []request{}, err
}

// answerRequestPath finds a request by its stamp, so the page may know it from an earlier edition.
func answerRequestPath(ctx context.Context, e *edition, q *question) (any, error) {
	sel := e.analysis.Selection()
	now, found := timeOf(sel.Sources, q.Call.Process, q.Stamp)
	if !found {
		return nil, nil
	}
	span := model.Span{Process: now.Process, Goroutine: q.Call.Goroutine, Start: now.Start, End: now.Start + max(0, q.Call.End-q.Call.Start)}
	return pathAnswer(critical.RequestPath(ctx, sel, span, requestPieces))
}
