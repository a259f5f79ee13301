package analyze

import (
	"context"
	"errors"
	"io"

	"github.com/instrument/instrument/analyze/table"
)

// A Layout says how much of each goroutine a Document holds.
type Layout struct {
	// Fold keeps the document short, unless Options.All is set: repeated calls
	// fold, like goroutines group, and long tables are cut. The tables say so.
	// Without it every goroutine has a section, and every call a row.
	Fold bool
	// TotalsOnly leaves out the goroutines' sections.
	TotalsOnly bool
	// If not 0, only the MaxGoroutines busiest goroutines get sections, and each
	// lists at most MaxCalls stamps. The document says what was left out.
	MaxGoroutines, MaxCalls int
}

// Document computes the views that the options name: a section for each
// goroutine or group of them, then one of totals.
func (a *Analysis) Document(ctx context.Context, layout Layout) (*table.Document, error) {
	return nil, errors.ErrUnsupported
}

// Report adds up the logs.
func (a *Analysis) Report(ctx context.Context, detail Detail) (*Report, error) {
	return nil, errors.ErrUnsupported
}

// ReadReport reads a report that was saved as JSON.
func ReadReport(r io.Reader) (*Report, error) { return nil, errors.ErrUnsupported }

// ViewNames returns what Options.Views may hold.
func ViewNames() []string { return nil }

// SortKeys returns what Options.Sort may be.
func SortKeys() []string { return nil }

type view struct {
	name   string
	stable bool
}

func (o *Options) views() []view { return nil }

func (a *Analysis) withTop(context.Context) (*Analysis, error) { return a, nil }
