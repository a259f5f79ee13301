package views

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/table"
)

func memoryView() view {
	return view{name: "memory", inSheets: true, sort: "bytes", applies: hasStates, totals: memoryTables}
}

func memoryTables(p *presenter) []*table.Table {
	const title = "memory"
	functions := p.functionsBy(func(f *model.Function) int64 { return f.SelfBytes.Value })
	if len(functions) == 0 {
		return p.withoutStates(title)
	}
	functions = slices.DeleteFunc(functions, func(f model.Function) bool { return f.Allocs.Value+f.SelfAllocs.Value == 0 })
	if len(functions) == 0 {
		return remark(title, "None of the functions allocated on the heap.")
	}
	t := rankedTable(p, title, maxTotalRows, functions,
		callsColumn(),
		usageColumn("self bytes", table.Bytes, func(u *model.Usage) int64 { return u.SelfBytes.Value }),
		column[model.Function]{"self%", table.Share, func(f *model.Function) table.Cell {
			return table.Ratio(f.SelfBytes.Value, p.report.Usage.SelfBytes.Value)
		}},
		usageColumn("self allocs", table.Count, func(u *model.Usage) int64 { return u.SelfAllocs.Value }),
		usageColumn("bytes", table.Bytes, func(u *model.Usage) int64 { return u.Bytes.Value }),
		usageColumn("allocs", table.Count, func(u *model.Usage) int64 { return u.Allocs.Value }),
		column[model.Function]{"bytes/call", table.Bytes, func(f *model.Function) table.Cell {
			return table.Cell{Int: f.Bytes.Value / max(1, timedCalls(f)), Valid: timedCalls(f) > 0}
		}},
		column[model.Function]{"allocs/call", table.Number, func(f *model.Function) table.Cell { return table.Ratio(f.Allocs.Value, timedCalls(f)) }},
		ownerColumn(), functionColumn(),
		column[model.Function]{"note", table.Text, func(f *model.Function) table.Cell {
			return table.String(map[bool]string{true: "inlinable"}[f.Inlinable])
		}},
	)
	t.Notes = slices.Concat(t.Notes, []string{"These are objects allocated on the heap, freed since or not. The columns without self include callees."},
		p.collectorNote(), p.claimNotes(summary.EscapeNote(p.Selection, p.report)))
	return []*table.Table{t}
}
