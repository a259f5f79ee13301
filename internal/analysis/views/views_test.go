package views

import (
	"testing"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/read/logs"
	"github.com/instrument/instrument/internal/read/tracetest"
	"github.com/instrument/instrument/internal/table"
)

func TestViewsGetTheDataThatTheyDeclareAndShareIt(t *testing.T) {
	counting := view{
		name: "edges", needs: model.Edges,
		totals: func(p *presenter) []*table.Table { return remark("edges", "%d", len(p.report.Edges)) },
	}
	log := tracetest.NewLog(7)
	log.Go(1, 0).Call(0, 10, "main.f").Call(10, 20, "main.g")
	sel, err := calls.NewInput(logs.Join(log), false).Select(calls.Query{})
	if err != nil {
		t.Fatal(err)
	}
	composer := Composer{&presenter{views: []view{counting, counting}}}
	made, err := summary.Make(t.Context(), sel, summary.Request{Parts: composer.Parts(sel, 0)})
	if err != nil {
		t.Fatal(err)
	}
	tables := composer.Document(made).Sections[0].Tables
	if len(tables) != 2 || tables[0].Notes[0] != "2" || tables[1].Notes[0] != "2" {
		t.Errorf("got %d tables, the first with %q; want two that each say 2", len(tables), tables[0].Notes)
	}
}
