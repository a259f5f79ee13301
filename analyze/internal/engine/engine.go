package engine

import (
	"context"
	"time"

	"github.com/instrument/instrument/analyze/internal/calls"
	"github.com/instrument/instrument/analyze/internal/logs"
	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/internal/summary"
	"github.com/instrument/instrument/analyze/internal/totals"
	"github.com/instrument/instrument/analyze/internal/views"
)

// An Analysis is a set of logs seen through some options. The public
// analyze.Analysis has the same underlying type, so that a renderer gets here by
// a conversion: (*engine.Analysis)(a).
type Analysis struct {
	logs      *logs.Set
	options   views.Options
	selection *calls.Selection
}

// New checks the options against the logs, which must stay open while the analysis is in use.
func New(from *logs.Set, options views.Options) (*Analysis, error) {
	from, window, err := from.Choose(calls.ChoiceOf(&options.Filter))
	if err != nil {
		return nil, err
	}
	options.From, options.To = time.Duration(window.From), time.Duration(window.To)
	options.FromMoment, options.ToMoment = logs.Moment{}, logs.Moment{}
	if err := views.Normalize(&options); err != nil {
		return nil, err
	}
	sel, err := calls.NewInput(from, options.MergePrograms).Select(calls.Query{Filter: options.Filter, Raw: options.Raw, Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	if err := views.CheckLogs(&options, sel); err != nil {
		return nil, err
	}
	return &Analysis{from, options, sel}, nil
}

// Logs returns the logs that the analysis reads.
func (a *Analysis) Logs() *logs.Set { return a.logs }

// Options returns the options, with defaults filled in.
func (a *Analysis) Options() views.Options { return a.options }

// Selection returns the logs under the options' filter. Its Scan runs a pass for any collectors.
func (a *Analysis) Selection() *calls.Selection { return a.selection }

// TopSelection is Selection, but keeps only the steps of the functions within
// Options.Top. If that is set, finding them takes a pass.
func (a *Analysis) TopSelection(ctx context.Context) (*calls.Selection, error) {
	if a.options.Top == 0 {
		return a.selection, nil
	}
	made, err := summary.Make(ctx, a.selection, summary.Request{Ranking: a.ranking()})
	if err != nil {
		return nil, err
	}
	return summary.Only(a.selection, made.Report.Functions)
}

func (a *Analysis) ranking() totals.Ranking {
	return totals.Ranking{Sort: a.options.Sort, Top: a.options.Top, Stable: a.options.Stable}
}

// Walk calls visit for each kept stamp, as analyze.Analysis.Walk documents.
func (a *Analysis) Walk(ctx context.Context, visit func(*model.Stamp) error) error {
	sel, err := a.TopSelection(ctx)
	if err != nil {
		return err
	}
	return sel.ScanInOrder(ctx, sel.Walker(visit))
}

// Report adds up the logs, and holds all goroutines at once if the detail asks for them.
func (a *Analysis) Report(ctx context.Context, detail model.Detail) (*model.Report, error) {
	result, err := a.Run(ctx, Request{Detail: detail})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	report := result.Report
	if result.Goroutines != nil {
		err = result.Goroutines.Drain(ctx, func(g model.Goroutine) error {
			report.Goroutines = append(report.Goroutines, g)
			return nil
		})
	}
	return report, err
}

// RunReports returns a report for each run, as analyze.Analysis.RunReports documents.
func (a *Analysis) RunReports(ctx context.Context) ([]*model.Report, error) {
	whole, err := a.Report(ctx, 0)
	if err != nil || a.selection.Runs == 1 {
		return []*model.Report{whole}, err
	}
	composer := views.NewComposer(a.options, views.Layout{})
	reports, err := summary.Runs(ctx, a.selection, a.ranking(), whole, func(one *calls.Selection) []summary.Part { return composer.Parts(one) })
	if a.options.Stable {
		for _, report := range reports {
			model.Stabilize(report)
		}
	}
	return reports, err
}
