package html

import (
	"context"
	"runtime"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/table"
)

// gathered is all that a report's page needs from the logs.
type gathered struct {
	report   *model.Report
	document *table.Document
	timeline *timeline.Timeline // nil if there is no time stamp to show
	slowest  timeline.Slowest
	stacks   []stack
	advice   Advice

	routes       routes
	requestPaths []criticalPath
}

// gather computes the parts of a page side by side, so that they share the timeline's two passes.
// Without a budget it makes no timeline.
func gather(ctx context.Context, a *engine.Analysis, options Options, budget *timeline.Budget) (*gathered, error) {
	var g gathered
	jobs := []calls.Job{func(ctx context.Context) error { return g.addViews(ctx, a) }, func(ctx context.Context) error {
		sel, err := a.TopSelection(ctx)
		if err == nil {
			g.slowest, err = timeline.FindSlowest(ctx, sel)
		}
		return err
	}, func(ctx context.Context) error {
		return g.addRoutes(ctx, a.Selection(), a.Options().All, budget != nil)
	}}
	if a.Traced() && budget != nil {
		jobs = append(jobs, func(ctx context.Context) (err error) {
			ranking := totals.Ranking{Sort: a.Options().Sort, Top: a.Options().Top}
			g.timeline, err = timeline.Build(ctx, a.Selection().Input, timeline.Request{Query: timelineQuery(a, false), Ranking: ranking, Budget: *budget})
			return err
		})
	}
	if options.Advise != nil {
		jobs = append(jobs, func(ctx context.Context) (err error) {
			g.advice, err = options.Advise(ctx)
			runtime.GC() // or the timeline's memory would come on top of what the rules left
			return err
		})
	}
	return &g, calls.Together(ctx, jobs...)
}

// timelineQuery drops the -root filter if the page shows critical paths, which lead to goroutines outside the roots.
func timelineQuery(a *engine.Analysis, served bool) calls.Query {
	query := a.Selection().Query
	if served || a.Options().Slowest > 0 {
		query.Roots = nil
	}
	return query
}

// addViews gives the document a section, named for its view, for each view that
// the options name or that has rows. The script draws the calls and the functions.
func (g *gathered) addViews(ctx context.Context, e *engine.Analysis) error {
	asked := e.Options().Views
	shown := views.Overview(e.Selection(), asked)
	result, err := e.Compute(ctx, engine.Request{
		Detail: model.Paths | model.Edges, Layout: &views.Layout{Fold: true, TotalsOnly: true, AllSamples: true}, Views: shown,
	})
	if err != nil {
		return err
	}
	g.report, g.document = result.Report, result.Document
	if g.stacks, err = stacksOf(e.Selection(), g.report); err != nil {
		return err
	}
	byView := map[string][]*table.Table{}
	for _, section := range g.document.Sections {
		for _, t := range section.Tables {
			byView[t.View] = append(byView[t.View], t)
		}
	}
	g.document.Sections = nil
	for _, view := range shown {
		// That sampling found nothing is worth knowing.
		wanted := slices.Contains(asked, view) || view == views.Samples && g.report.Samples != nil
		if wanted || slices.ContainsFunc(byView[view], func(t *table.Table) bool { return t.Len() > 0 }) {
			g.document.Sections = append(g.document.Sections, table.Section{Name: view, Tables: byView[view]})
		}
	}
	return nil
}
