// Package locks says, for each contended lock, who made others wait and what that holder was doing.
//
// A wait is logged when it ends, and a hold when it is released, each on its own goroutine. So marks.go turns
// events into marks, which a spool sorts by time. ledger.go then goes through them, and
// bills the waiting to whoever held the lock meanwhile. rows.go joins the locks that are taken at the same lines.
//
// Memory grows with the goroutines alive at once, the lines, and the locks that have had a waiter, but not with the events.
package locks

import (
	"context"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/spill/spool"
)

// A Part fills in Report.Locks.
type Part struct {
	sel  *calls.Selection
	rows rows
}

// New returns a part for a summary. Of the filters it honours those on processes and times.
func New(sel *calls.Selection) *Part { return &Part{sel, rows{}} }

// Read does nothing, since the part needs events that the shared reading leaves out.
func (p *Part) Read(context.Context) error { return nil }

// Prepare reads each log.
func (p *Part) Prepare(ctx context.Context, _ func(float64)) error {
	for _, s := range p.sel.Sources {
		if !s.HasPlaces {
			continue
		}
		if s.Mode != model.ModeTrace {
			p.rows.addSums(s)
		} else if err := p.readLog(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (p *Part) readLog(ctx context.Context, s *calls.Source) error {
	var marks spool.Spool
	defer marks.Close()
	m := newMarker(s, &marks)
	if err := s.EachStretch(ctx, trace.Window{Everyone: true, Facts: true}, m.read); err != nil {
		return err
	}
	if m.markEnd(); m.err != nil {
		return m.err
	}
	window := trace.Interval{From: int64(p.sel.From) - s.Offset, To: s.Elapsed}
	if p.sel.To != 0 {
		window.To = min(window.To, int64(p.sel.To)-s.Offset)
	}
	books := &books{Source: s, window: window, contended: m.contended, rows: p.rows, ledgers: map[trace.Object]*ledger{}}
	if err := marks.Drain(ctx, func(time int64, record []byte) error { books.enter(time, decode(record)); return nil }); err != nil {
		return err
	}
	books.close()
	return nil
}

// AddTo implements summary.Part.
func (p *Part) AddTo(_ context.Context, report *model.Report) error {
	report.Locks = p.rows.list()
	return nil
}
