// Package analyze turns logs into figures. It pairs entries with exits, takes
// the probes' own cost out, applies filters, and offers the result in three forms:
//
//   - [Analysis.Report]: typed totals, which are also the JSON format;
//   - [Analysis.Document]: the chosen views, as tables that any renderer can show;
//   - [Analysis.Walk]: every time stamp that the filters keep, as a stream.
//
// Most types here are aliases; follow one to see its fields and methods.
//
// Times are nanoseconds. Time stamps are as measured, and count from the start
// of the earliest process. Durations are compensated unless Options.Raw is set,
// in such a way that a call's duration is its self time plus its children's durations.
package analyze

import (
	"context"

	"github.com/instrument/instrument/analyze/internal/engine"
	"github.com/instrument/instrument/analyze/internal/summary"
	"github.com/instrument/instrument/analyze/internal/totals"
	"github.com/instrument/instrument/analyze/internal/views"
	"github.com/instrument/instrument/analyze/table"
)

// Options say what to analyze and show. The zero value is the default report.
type Options = views.Options

// An OptionError says that options contradict each other, or name something unknown.
type OptionError = views.OptionError

// A Layout says how much of each goroutine a Document holds.
type Layout = views.Layout

// ViewNames returns what Options.Views may hold.
func ViewNames() []string { return views.Names() }

// DefaultViews returns the views that are shown when Options.Views is empty and nothing else implies one.
func DefaultViews() []string { return views.Defaults() }

// SummaryView names the view that says where the CPU went and where calls waited.
const SummaryView = views.Summary

// SheetViews returns the views that suit a workbook, which has a sheet for each.
func SheetViews() []string { return views.InSheets() }

// SortKeys returns what Options.Sort may be. All but name put the largest first.
func SortKeys() []string { return totals.SortKeys() }

// An Analysis is a set of logs seen through some options. Each of Report,
// Document and Walk reads the logs anew.
type Analysis engine.Analysis

func (a *Analysis) engine() *engine.Analysis { return (*engine.Analysis)(a) }

// New checks the options against the logs, which must stay open while the analysis is in use.
func New(logs *Logs, options Options) (*Analysis, error) {
	a, err := engine.New(logs.set(), options)
	return (*Analysis)(a), err
}

// With returns an analysis of the same logs through other options.
func (a *Analysis) With(options Options) (*Analysis, error) { return New(a.Logs(), options) }

// Options returns the options, with defaults filled in.
func (a *Analysis) Options() Options { return a.engine().Options() }

// Logs returns the logs that the analysis reads.
func (a *Analysis) Logs() *Logs { return (*Logs)(a.engine().Logs()) }

// Processes returns one entry a log, earliest first. The caller must not change them.
func (a *Analysis) Processes() []Process { return a.engine().Selection().Processes }

// Sites returns every function and scope in the logs, hidden ones too, indexed
// by Site.Index. The caller must not change them.
func (a *Analysis) Sites() []*Site { return a.engine().Selection().Sites }

// Traced reports whether any log was recorded in trace mode, and so has time stamps.
func (a *Analysis) Traced() bool { return a.engine().Selection().Traced() }

// Warnings returns a sentence for all that is lost or doubtful. Report and
// Document hold them too; a format that has no place for them should print them.
func (a *Analysis) Warnings() []string { return summary.Warnings(a.engine().Selection()) }

// Notes returns sentences on how to read the figures: what was filtered,
// compensated and passed over. Report and Document hold these, and more.
func (a *Analysis) Notes() []string { return summary.Notes(a.engine().Selection(), a.Options().Stable) }

// Report adds up the logs.
func (a *Analysis) Report(ctx context.Context, detail Detail) (*Report, error) {
	return a.engine().Report(ctx, detail)
}

// RunReports returns a report for each run, earliest first. All have rows for
// the same functions, those of Report, as far as the run called them.
func (a *Analysis) RunReports(ctx context.Context) ([]*Report, error) {
	return a.engine().RunReports(ctx)
}

// Document computes the views that the options name: a section for each
// goroutine or group of them, and one of totals. That comes last, unless the
// layout folds and the options are not stable.
func (a *Analysis) Document(ctx context.Context, layout Layout) (*table.Document, error) {
	_, doc, err := a.ReportAndDocument(ctx, 0, layout)
	return doc, err
}

// ReportAndDocument is Report and Document in one reading of the logs. The report has no Goroutines.
func (a *Analysis) ReportAndDocument(ctx context.Context, detail Detail, layout Layout) (*Report, *table.Document, error) {
	result, err := a.engine().Run(ctx, engine.Request{Detail: detail, Layout: &layout})
	if err != nil {
		return nil, nil, err
	}
	defer result.Close()
	return result.Report, result.Document, nil
}

// Walk calls visit for each stamp that the filters keep, and stops at its first
// error. The Stamp is reused, so visit must copy what it keeps. Calls of visit do not overlap.
//
// Processes come one after another. On each goroutine stamps are in time order,
// and entries and exits nest; different goroutines interleave in roughly time order.
// Memory does not grow with the length of the logs.
func (a *Analysis) Walk(ctx context.Context, visit func(*Stamp) error) error {
	return a.engine().Walk(ctx, visit)
}
