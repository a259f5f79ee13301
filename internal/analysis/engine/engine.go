package engine

import (
	"context"
	"time"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/table"
)

// An Analysis is a set of logs seen through some options. Each of Compute, Report,
// Document and Walk reads the logs anew.
type Analysis struct {
	logs      *logs.Set
	options   views.Options
	selection *calls.Selection
	warn      func(warning string)
	adviser   Adviser
}

// An Adviser returns the findings on an analysis, and their note. It is a job of calls.Together.
type Adviser func(context.Context, *Analysis) ([]model.Advice, string, error)

// OpenFor is logs.Open for analyses with this filter. With From or To it opens large
// logs much faster, because it checks only the events that the filter needs.
// Damage elsewhere goes unsaid, and fails an analysis that reads there.
func OpenFor(filter calls.Filter, paths ...string) (*logs.Set, error) {
	// A transaction reaches into other goroutines, at any time.
	if filter.From == 0 && filter.To == 0 && filter.FromMoment.IsZero() && filter.ToMoment.IsZero() || len(filter.Roots) > 0 {
		return logs.Open(paths...)
	}
	return logs.OpenWindow(calls.ChoiceOf(&filter), paths...)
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
	sel, err := calls.NewInput(from, options.CommandLine).Select(calls.Query{Filter: options.Filter, Raw: options.Raw, Progress: options.Progress})
	if err != nil {
		return nil, err
	}
	if err := views.CheckLogs(&options, sel); err != nil {
		return nil, err
	}
	return &Analysis{from, options, sel, func(string) {}, nil}, nil
}

// With returns an analysis of the same logs through other options.
func (a *Analysis) With(options views.Options) (*Analysis, error) {
	other, err := New(a.logs, options)
	if err != nil {
		return nil, err
	}
	return other.AdvisedBy(a.adviser), nil
}

// AdvisedBy returns the same analysis, but its documents open with findings.
func (a *Analysis) AdvisedBy(adviser Adviser) *Analysis {
	return &Analysis{a.logs, a.options, a.selection, a.warn, adviser}
}

// WarningTo returns the same analysis, but its Warn calls warn.
func (a *Analysis) WarningTo(warn func(warning string)) *Analysis {
	return &Analysis{a.logs, a.options, a.selection, warn, a.adviser}
}

// Warn is for a loss that an export finds as it is written, too late for Warnings.
func (a *Analysis) Warn(warning string) { a.warn(warning) }

// Processes returns one entry a log, earliest first. The caller must not change them.
func (a *Analysis) Processes() []model.Process { return a.selection.Processes }

// Sites returns every function and scope in the logs, hidden ones too, indexed
// by Site.Index. The caller must not change them.
func (a *Analysis) Sites() []*model.Site { return a.selection.Sites }

// Traced reports whether any log was recorded in trace mode, and so has time stamps.
func (a *Analysis) Traced() bool { return a.selection.Traced() }

// Warnings returns a sentence for all that is lost or doubtful. Reports and
// documents hold them too; a format that has no place for them should print them.
func (a *Analysis) Warnings() []string { return summary.Warnings(a.selection) }

// Notes returns sentences on how to read the figures: what was filtered,
// compensated and passed over. Reports and documents hold these, and more.
func (a *Analysis) Notes() []string { return summary.Notes(a.selection, a.options.Stable) }

// Logs returns the logs that the analysis reads.
func (a *Analysis) Logs() *logs.Set { return a.logs }

// Options returns the options, with defaults filled in.
func (a *Analysis) Options() views.Options { return a.options }

// Selection returns the logs under the options' filter. Its Scan runs a pass for any collectors.
func (a *Analysis) Selection() *calls.Selection { return a.selection }

// TopSelection is Selection, but keeps only the events of the functions within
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

// Document computes the views that the options name: a section for each
// goroutine or group of them, and one of totals. That comes last, unless the
// layout folds and the options are not stable.
func (a *Analysis) Document(ctx context.Context, layout views.Layout) (*table.Document, error) {
	result, err := a.Compute(ctx, Request{Layout: &layout})
	if err != nil {
		return nil, err
	}
	return result.Document, nil
}

// Walk calls visit for each stamp that the filters keep, one at a time and process after process.
func (a *Analysis) Walk(ctx context.Context, visit func(*model.Stamp) error) error {
	sel, err := a.TopSelection(ctx)
	if err != nil {
		return err
	}
	return sel.ScanInOrder(ctx, sel.Walker(visit))
}

// Report adds up the logs, and holds all goroutines at once if the detail asks for them.
func (a *Analysis) Report(ctx context.Context, detail model.Detail) (*model.Report, error) {
	result, err := a.Compute(ctx, Request{Detail: detail})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	report := result.Report
	if detail&model.Goroutines != 0 {
		err = result.EachGoroutine(ctx, func(g model.Goroutine) error {
			report.Goroutines = append(report.Goroutines, g)
			return nil
		})
	}
	return report, err
}

// RunReports returns a report for each run, earliest first. All have rows for
// the same functions, those of Report, as far as the run called them.
func (a *Analysis) RunReports(ctx context.Context) ([]*model.Report, error) {
	whole, err := a.Report(ctx, 0)
	if err != nil || a.selection.Runs == 1 {
		return []*model.Report{whole}, err
	}
	reports, err := summary.Runs(ctx, a.selection, a.ranking(), whole, false)
	if a.options.Stable {
		for _, report := range reports {
			model.Stabilize(report)
		}
	}
	return reports, err
}
