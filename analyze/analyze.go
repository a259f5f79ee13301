// Package analyze turns logs into figures. It pairs entries with exits, takes
// the probes' own cost out, applies filters, and offers the result in three forms:
//
//   - [Analysis.Report]: typed totals, which are also the JSON format;
//   - [Analysis.Document]: the chosen views, as tables;
//   - [Analysis.Walk]: every time stamp that the filters keep, as a stream.
//
// Times are nanoseconds. Time stamps are as measured, and count from the start
// of the earliest process. Durations are compensated unless Options.Raw is set,
// in such a way that a call's duration is its self time plus its children's durations.
package analyze

import (
	"context"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/read/logs"
)

// Logs are the logs of any number of processes, read as one.
type Logs struct{ set *logs.Set }

// Open opens logs, binary or RTL text, and folders of them. A folder stands
// for the logs directly in it. No call is counted twice, though a log is named
// twice or beside a copy of it.
func Open(paths ...string) (*Logs, error) {
	set, err := logs.Open(paths...)
	if err != nil {
		return nil, err
	}
	return &Logs{set}, nil
}

// Close closes every log.
func (l *Logs) Close() error { return l.set.Close() }

// An Analysis is a set of logs seen through some options. Each of its methods reads the logs anew.
type Analysis struct{ engine *engine.Analysis }

// New checks the options against the logs, which must stay open while the analysis is in use.
func New(logs *Logs, options Options) (*Analysis, error) {
	checked, err := engine.New(logs.set, options)
	if err != nil {
		return nil, err
	}
	return &Analysis{checked}, nil
}

// Report adds up the logs.
func (a *Analysis) Report(ctx context.Context, detail Detail) (*Report, error) {
	return a.engine.Report(ctx, detail)
}

// Document computes the views that the options name: a section for each
// goroutine or group of them, and one of totals.
func (a *Analysis) Document(ctx context.Context, layout Layout) (*Document, error) {
	return a.engine.Document(ctx, layout)
}

// Walk calls visit for each stamp that the filters keep, and stops at its first
// error. The Stamp is reused, so visit must copy what it keeps. Calls of visit do not overlap.
//
// Processes come one after another. On each goroutine stamps are in time order,
// and entries and exits nest; different goroutines interleave in roughly time order.
// Memory does not grow with the length of the logs.
func (a *Analysis) Walk(ctx context.Context, visit func(*Stamp) error) error {
	return a.engine.Walk(ctx, visit)
}
