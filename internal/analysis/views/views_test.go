package views

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/table"
)

// A stepCount reports the number of events as the traced time.
type stepCount struct {
	sel   *calls.Selection
	steps *atomic.Int64
}

func (c stepCount) Read(ctx context.Context) error {
	return c.sel.Scan(ctx, func(*calls.Source) calls.Collector { return calls.Collector{Collect: c.Collect} })
}

func (c stepCount) AddTo(_ context.Context, r *model.Report) error {
	r.Traced = model.Measured(c.steps.Load())
	return nil
}

func (c stepCount) Collect(in *calls.Stretch) error {
	c.steps.Add(int64(len(in.Kept)))
	return nil
}

func TestViewsGetTheDataThatTheyDeclareAndShareIt(t *testing.T) {
	var steps atomic.Int64
	counting := view{
		name:   "steps",
		needs:  []need{func(_ *presenter, sel *calls.Selection) summary.Part { return stepCount{sel, &steps} }},
		totals: func(p *presenter) []*table.Table { return remark("steps", "%d", p.report.Traced.Value) },
	}
	log := tracetest.NewLog(7)
	log.Go(1, 0).Call(0, 10, "main.f").Call(10, 20, "main.g")
	sel, err := calls.NewInput(logs.Join(log), false).Select(calls.Query{})
	if err != nil {
		t.Fatal(err)
	}
	composer := Composer{&presenter{views: []view{counting, counting}}}
	made, err := summary.Make(t.Context(), sel, summary.Request{Parts: composer.Parts(sel)})
	if err != nil {
		t.Fatal(err)
	}
	tables := composer.Document(made).Sections[0].Tables
	if len(tables) != 2 || tables[0].Notes[0] != "4" || tables[1].Notes[0] != "4" {
		t.Errorf("got %d tables, the first with %q; want two that each say 4", len(tables), tables[0].Notes)
	}
}
