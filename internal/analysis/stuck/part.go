package stuck

import (
	"cmp"
	"context"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
)

// A Part fills in Report.Hangs, and the holders and verdicts in Report.Open and Report.Outside.
type Part struct {
	sel       *calls.Selection
	diagnoses []*diagnosis // parallel to the sources; nil where nothing is suspect
}

// New returns a part for a summary. A hang is a fact of the whole process, so filters hide none.
func New(sel *calls.Selection) *Part { return &Part{sel: sel} }

// Read does nothing, since the part needs events that the shared reading leaves out.
func (p *Part) Read(context.Context) error { return nil }

// Prepare diagnoses each process.
func (p *Part) Prepare(ctx context.Context, _ func(float64)) error {
	// A report on a window is meant to be quick, so it goes without the history.
	wholeLog := p.sel.From == 0 && p.sel.To == 0
	for _, s := range p.sel.Sources {
		d, err := diagnose(ctx, s, wholeLog)
		if err != nil {
			return err
		}
		p.diagnoses = append(p.diagnoses, d)
	}
	return nil
}

// AddTo implements summary.Part.
func (p *Part) AddTo(_ context.Context, report *model.Report) error {
	for i := range report.Open {
		if open := &report.Open[i]; !open.Panicked {
			p.diagnoses[open.Process].annotate(open.Goroutine, &open.Activity)
		}
	}
	for i := range report.Outside {
		outside := &report.Outside[i]
		p.diagnoses[outside.Process].annotate(outside.Goroutine, &outside.Activity)
	}
	for _, d := range p.diagnoses {
		if d != nil {
			report.Hangs = append(report.Hangs, d.hangs()...)
		}
	}
	slices.SortStableFunc(report.Hangs, func(a, b model.Hang) int {
		return cmp.Or(gravity(&b)-gravity(&a), cmp.Compare(b.Affected(), a.Affected()), cmp.Compare(b.For, a.For))
	})
	p.diagnoses = nil
	return nil
}

// gravity puts what is proven first, and a leak that holds nobody up last.
func gravity(h *model.Hang) int {
	switch {
	case h.Kind != model.Leak && h.Proven:
		return 2
	case h.Kind != model.Leak || len(h.Behind) > 0:
		return 1
	}
	return 0
}

func (d *diagnosis) annotate(id uint64, activity *model.Activity) {
	if d == nil {
		return
	}
	if g := d.find(id); g != nil {
		activity.Holders, activity.Stuck = d.holdersOf(g).describe(d.Source), d.verdict(g)
	}
}
