package critical

import (
	"context"
	"errors"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/requests"
)

// RequestPath is [PathOf] for a request, cut into about so many parts. The span may come from an earlier reading
// of a live log: its start may then be off by a few ticks of the clock, and the request may have gone on since.
func RequestPath(ctx context.Context, sel *calls.Selection, span model.Span, parts int64) ([]model.PathPiece, error) {
	const startSlack, endSlack = 100, 1e6
	sel, err := sel.Select(calls.Query{Raw: sel.Raw, Requests: true})
	if err != nil {
		return nil, err
	}
	want := wanted{
		begins: func(site int32, time int64) bool {
			return sel.Sites[site].Request && max(time-span.Start, span.Start-time) <= startSlack
		},
		pieces: func(f *Finder, r *requests.Request) []model.PathPiece { return f.Pieces(r, r.Duration/parts) },
	}
	span.End += endSlack
	pieces, err := want.follow(ctx, sel, span)
	if errors.Is(err, ErrNoSuchCall) {
		source := sel.Sources[span.Process]
		span.End = source.Offset + source.Elapsed + endSlack
		return want.follow(ctx, sel, span)
	}
	return pieces, err
}

// RequestPaths tells of the paths of many requests, which are given by process, goroutine and start.
// It takes a pass, and one more for each level of those that served others among them.
func RequestPaths(ctx context.Context, sel *calls.Selection, spans []model.Span, parts int64, tell func(model.Span, []model.PathPiece)) error {
	sel, err := sel.Select(calls.Query{Raw: sel.Raw, Requests: true})
	for err == nil && len(spans) > 0 {
		isWanted := map[model.Span]bool{}
		for _, span := range spans {
			isWanted[span] = true
		}
		spans = nil
		t := requests.NewTracker(sel, graph.Options{})
		t.IsRoot = func(site int32, entry graph.Point) bool {
			return sel.Sites[site].Request && isWanted[model.Span{Process: entry.Goroutine.Process, Goroutine: entry.Goroutine.ID, Start: entry.Time}]
		}
		finder := NewFinder(t)
		err = t.Follow(ctx, requests.Visitor{
			Request: func(r *requests.Request) error {
				if !r.Partial {
					tell(r.Span, finder.Pieces(r, r.Duration/parts))
				}
				return nil
			},
			Nested: func(r *requests.Request) {
				spans = append(spans, model.Span{Process: r.Process, Goroutine: r.Goroutine, Start: r.Start})
			},
		})
		t.Close()
	}
	return err
}
