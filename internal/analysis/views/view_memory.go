package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

func memoryTables(p *presenter) []*table.Table {
	return append(p.exactMemoryTables(), p.heapTables()...)
}

func (p *presenter) exactMemoryTables() []*table.Table {
	const title = "memory"
	functions := p.functionsBy(func(f *model.Function) int64 { return f.SelfBytes.Value })
	if len(functions) == 0 {
		return p.withoutStates(title)
	}
	functions = slices.DeleteFunc(functions, func(f model.Function) bool { return f.Allocs.Value+f.SelfAllocs.Value == 0 })
	if len(functions) == 0 {
		return remark(title, "None of the functions allocated on the heap.")
	}
	sure, doubtful := lists.Where(functions, func(f model.Function) bool { return !inDoubt(f) }), lists.Where(functions, inDoubt)
	sureBytes := summary.SureAllocations(&p.report.Usage, p.sums.Rows.Functions).Bytes
	selfBytes := usageColumn("self bytes", table.Bytes, func(u *model.Usage) int64 { return u.SelfBytes.Value })
	selfAllocs := usageColumn("self allocs", table.Count, func(u *model.Usage) int64 { return u.SelfAllocs.Value })
	t := rankedTable(p, title, maxTotalRows, sure,
		callsColumn(), selfBytes,
		column[model.Function]{"self%", table.Share, func(f *model.Function) table.Cell { return table.Ratio(f.SelfBytes.Value, sureBytes) }},
		selfAllocs,
		usageColumn("bytes", table.Bytes, func(u *model.Usage) int64 { return u.Bytes.Value }),
		usageColumn("allocs", table.Count, func(u *model.Usage) int64 { return u.Allocs.Value }),
		perCallColumn("bytes/call", table.Bytes, func(u *model.Usage) int64 { return u.Bytes.Value }),
		column[model.Function]{"allocs/call", table.Number, func(f *model.Function) table.Cell { return table.Ratio(f.Allocs.Value, timedCalls(f)) }},
		ownerColumn(), functionColumn(),
	)
	t.Notes = slices.Concat(t.Notes, []string{"These are objects allocated on the heap, freed since or not. The columns without self include callees."},
		p.collectorNote(), p.claimNotes(summary.EscapeNote(p.Selection, p.report)))
	if len(doubtful) == 0 {
		return []*table.Table{t}
	}
	bounds := rankedTable(p, "upper bounds: allocations that probes may have caused", maxTotalRows, doubtful,
		callsColumn(), selfBytes, selfAllocs, ownerColumn(), functionColumn(),
		column[model.Function]{"note", table.Text, func(f *model.Function) table.Cell {
			if f.Inlinable {
				return table.String("inlinable")
			}
			return table.String("calls an inlinable function")
		}},
	)
	bounds.Notes = append(bounds.Notes, "A probe stops inlining, so the plain program may allocate less here, or nothing. Callers' bytes and allocs include these.",
		"For true figures, leave the inlinable functions out of the selector, as wildcards do under -budget.")
	if len(sure) == 0 {
		return []*table.Table{bounds}
	}
	return []*table.Table{t, bounds}
}

func inDoubt(f model.Function) bool { return f.AllocsInDoubt() }

// doubtNote says what a ranking by allocations sets aside, if anything.
func (p *presenter) doubtNote() []string {
	notes := summary.EscapeNote(p.Selection, p.report)
	whole := &p.report.Usage
	if sure := summary.SureAllocations(whole, p.sums.Rows.Functions); sure.Objects < whole.SelfAllocs.Value {
		doubtful := lists.Where(p.sums.Rows.Functions, inDoubt)
		notes = append(notes, fmt.Sprintf("Not ranked: up to %s in %s from %s, which probes may have caused by stopping inlining; see -view memory.",
			table.FormatBytes(whole.SelfBytes.Value-sure.Bytes), table.Plural(whole.SelfAllocs.Value-sure.Objects, "object"), table.Plural(len(doubtful), "function")))
	}
	return p.claimNotes(notes)
}
