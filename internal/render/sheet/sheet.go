// Package sheet writes a report as a spreadsheet, for Calc or Excel: an
// overview, a sheet for each of each goroutine's views, then the totals.
package sheet

import (
	"context"
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/table"
)

// limits are what a workbook can hold.
type limits struct {
	rows, sheets int
	totalSheets  int // kept free for the overview and the totals

	// Calc's time to open a workbook grows with the square of its sheets, to
	// minutes. These keep it to seconds, and Options.All lifts them.
	goroutines int
	stamps     int // in all sheets together
}

func formatLimits() limits {
	return limits{rows: 1 << 20, sheets: 10000, totalSheets: 100, goroutines: 250, stamps: 1 << 21}
}

// A sheet is rows that are made on demand. The first is frozen.
type sheet struct {
	name   string
	widths []int // in characters
	rows   int
	row    func(i int) []cell // valid until the next call
}

// A cell is text, a number or blank.
type cell struct {
	style
	text   string
	number float64
	link   bool // text is the name of a sheet
}

type style struct {
	format           numberFormat
	indent           int
	bold, wrap, left bool
	header, right    bool
}

// A numberFormat says how a number is shown. Text and blanks have the zero one.
type numberFormat struct {
	numeric          bool
	decimals         int
	grouped, percent bool
}

func (c *cell) isBlank() bool { return !c.format.numeric && c.text == "" }

// layOut returns the sheets of the workbook.
func layOut(ctx context.Context, a *engine.Analysis, most limits) ([]sheet, error) {
	// The summary is for a first look in a terminal; here it would only repeat other sheets.
	if options := a.Options(); slices.Equal(options.Views, views.Defaults()) {
		options.Views = slices.DeleteFunc(views.Defaults(), func(view string) bool { return view == views.Summary })
		var err error
		if a, err = a.With(options); err != nil {
			return nil, err
		}
	}
	layout := views.Layout{MaxGoroutines: (most.sheets - most.totalSheets) / 2, MaxCalls: most.rows - 1}
	var omissions []string
	if shown := a.Options().Views; !a.Options().All && views.ShowGoroutines(shown) {
		counts, err := countStamps(ctx, a)
		if err != nil {
			return nil, err
		}
		if len(counts) > most.goroutines && most.goroutines < layout.MaxGoroutines {
			omissions = append(omissions, fmt.Sprintf("So that the workbook opens quickly, at most %d goroutines have sheets; -all allows %s.",
				most.goroutines, table.FormatCount(int64(layout.MaxGoroutines))))
			layout.MaxGoroutines = most.goroutines
		}
		share := fairShare(counts, layout.MaxGoroutines, most.stamps)
		if slices.Contains(shown, views.Calls) && share < min(layout.MaxCalls, slices.Max(append(counts, 0))) {
			layout.MaxCalls = share
			omissions = append(omissions, fmt.Sprintf("So that the workbook opens quickly, no goroutine lists more than %s stamps; -all allows %s.",
				table.FormatCount(int64(share)), table.FormatCount(int64(most.rows-1))))
		}
	}
	doc, err := a.Document(ctx, layout)
	if err != nil {
		return nil, err
	}
	doc.Notes = append(doc.Notes, omissions...)
	return newBook(doc, most).sheets(), nil
}

// countStamps returns the rows that each goroutine's calls would take.
func countStamps(ctx context.Context, a *engine.Analysis) ([]int, error) {
	var counts []int
	var process *model.Process
	at, exits := map[uint64]int{}, a.Options().Exits
	err := a.Walk(ctx, func(s *model.Stamp) error {
		if s.Process != process {
			process = s.Process
			clear(at)
		}
		if s.Kind == model.Begin {
			at[s.Goroutine.ID], counts = len(counts), append(counts, 0)
		} else if s.Kind != model.Exit || exits {
			counts[at[s.Goroutine.ID]]++
		}
		return nil
	})
	return counts, err
}

// fairShare returns the highest cap under which any n of the counts add up to at most the budget.
func fairShare(counts []int, n, budget int) int {
	counts = slices.Sorted(slices.Values(counts))
	counts = counts[max(0, len(counts)-n):]
	left := budget
	for i, count := range counts {
		if share := left / (len(counts) - i); count > share {
			return max(share, 1)
		}
		left -= count
	}
	return budget
}
