package engine

import (
	"cmp"
	"context"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/table"
)

// A Request says all that one pass should compute.
type Request struct {
	Detail model.Detail
	// Layout, if set, asks for the document of the views. The report is then
	// what the views saw: it is not made stable, and has no Goroutines or ByRun. Only with TotalsOnly has it Open and Outside.
	Layout *views.Layout
	// Views, if not nil, takes the place of Options.Views.
	Views []string
}

// A Result is what a pass computed. If the request had the detail Goroutines and no
// Layout, EachGoroutine yields those, of which there may be millions, and it must be closed.
type Result struct {
	*totals.Sums
	Report   *model.Report   // without its Goroutines
	Document *table.Document // if the request had a Layout
}

// Compute answers all of a request in one pass. Further passes are taken only by
// Options.Top with kept events, Options.Slowest, Layout.MaxGoroutines, and ByRun for several runs.
func (a *Analysis) Compute(ctx context.Context, request Request) (*Result, error) {
	composer, err := a.composer(request)
	if err != nil {
		return nil, err
	}
	byGoroutine := request.Detail&model.Goroutines != 0
	pass := summary.Request{Ranking: a.ranking(), Unlisted: request.Layout != nil && !request.Layout.TotalsOnly}
	if request.Layout != nil {
		pass.NoLines = request.Detail == 0 && composer.ShowsOnlyPaths()
		if pass.Plan, err = composer.Plan(ctx, a.selection, byGoroutine); err != nil {
			return nil, err
		}
	} else if byGoroutine && a.options.Stable {
		pass.Plan.Grouping = totals.Alike
	} else if byGoroutine {
		pass.Plan.Grouping = totals.Spooled
	}
	sel := a.selection
	if request.Detail&model.Paths != 0 || pass.Plan.Stamps > 0 {
		if sel, err = a.TopSelection(ctx); err != nil {
			return nil, err
		}
	}
	pass.Parts = composer.Parts(sel, request.Detail)
	if a.adviser != nil && (request.Layout != nil || request.Detail&model.Findings != 0) {
		pass.Parts = append(pass.Parts, &findingsPart{Analysis: a})
	}
	made, err := summary.Make(ctx, sel, pass)
	if err != nil {
		return nil, err
	}

	result := &Result{Sums: made.Sums, Report: made.Report}
	if request.Layout != nil {
		result.Document = composer.Document(made)
		return result, nil
	}
	if a.options.Stable {
		model.Stabilize(result.Report)
	} else if request.Detail&model.ByRun != 0 && sel.Runs > 1 {
		if err := summary.AddRuns(ctx, sel, a.ranking(), result.Report); err != nil {
			made.Sums.Close()
			return nil, err
		}
	}
	if byGoroutine && a.options.Pooled {
		result.Groups = views.Pool(sel, result.Groups)
	}
	return result, nil
}

// A findingsPart lets the adviser share the pass.
type findingsPart struct {
	*Analysis
	findings []model.Advice
	note     string
}

func (p *findingsPart) Read(ctx context.Context) (err error) {
	p.findings, p.note, err = p.adviser(ctx, p.Analysis)
	return err
}

func (p *findingsPart) AddTo(_ context.Context, r *model.Report) error {
	r.Findings, r.FindingsNote = p.findings, p.note
	return nil
}

func (a *Analysis) composer(request Request) (views.Composer, error) {
	options := a.options
	if request.Views != nil {
		options.Views = request.Views
		if err := views.Normalize(&options); err != nil {
			return views.Composer{}, err
		}
	}
	return views.NewComposer(options, *cmp.Or(request.Layout, &views.Layout{})), views.CheckLogs(&options, a.selection)
}
