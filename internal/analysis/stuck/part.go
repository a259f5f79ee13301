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
	diagnoses []*diagnosis // by process
}

// New returns a part for a summary. A hang is a fact of the whole process, so filters hide none.
func New(sel *calls.Selection) *Part { return &Part{sel: sel} }

// Read does nothing, since the part needs events that the shared reading leaves out, and most logs need none.
func (p *Part) Read(context.Context) error { return nil }

// AddTo diagnoses each process. The shared reading is over by then, so the two do not add up in memory.
func (p *Part) AddTo(ctx context.Context, report *model.Report) error {
	// A report on a window is meant to be quick, so it goes without the history.
	wholeLog := p.sel.From == 0 && p.sel.To == 0
	p.diagnoses = make([]*diagnosis, len(p.sel.Sources))
	for i, s := range p.sel.Sources {
		var err error
		if p.diagnoses[i], err = diagnose(ctx, s, wholeLog); err != nil {
			return err
		}
	}
	for _, d := range p.diagnoses {
		if d != nil {
			report.Hangs = append(report.Hangs, d.hangs()...)
		}
	}
	slices.SortStableFunc(report.Hangs, func(a, b model.Hang) int {
		return cmp.Or(gravity(&b)-gravity(&a), cmp.Compare(b.Affected(), a.Affected()), cmp.Compare(b.For, a.For))
	})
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

// Annotate adds the holders and the verdict to a goroutine's activity, after AddTo.
func (p *Part) Annotate(process int, id uint64, activity *model.Activity) {
	d := p.diagnoses[process]
	if d == nil {
		return
	}
	if g := d.find(id); g != nil {
		activity.Holders, activity.Stuck = d.holdersOf(g).describe(d.Source), d.verdict(g)
	}
}
