package views

import (
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

const maxEdgeRows = 20

func callersTables(p *presenter) []*table.Table {
	roots := lists.Where(p.sums.Rows.Functions, func(f model.Function) bool { return f.Index >= 0 && p.Traits[f.Index].Root })
	if len(roots) == 0 {
		return remark("callers of "+p.rootsText(nil), "The logs hold no call of it that passes the filters.")
	}
	var tables []*table.Table
	shown := shownGroups(p, roots)
	for i := range shown {
		tables = append(tables, p.callerTable(&shown[i]), p.calleeTable(&shown[i]))
	}
	return notedBelow(tables, when(len(shown) < len(roots), "-root matches %d more functions; -all shows them.", len(roots)-len(shown)))
}

// An edgeLine is an edge, seen from one of its ends.
type edgeLine struct {
	name          table.Cell
	calls         table.Cell
	time          int64
	allocs, bytes model.Figure
}

func (p *presenter) edgeLines(other func(*model.Edge) (name string, wanted bool)) (lines []edgeLine) {
	for i := range p.report.Edges {
		e := &p.report.Edges[i]
		if name, wanted := other(e); wanted {
			lines = append(lines, edgeLine{siteNameCell(p.siteNamed(name)), table.Int(e.Calls), e.Total, e.Allocs, e.Bytes})
		}
	}
	return lines
}

func (p *presenter) callerTable(f *model.Function) *table.Table {
	lines := p.edgeLines(func(e *model.Edge) (string, bool) { return e.Caller, e.Callee == f.Name })
	for i := range lines {
		if !lines[i].name.Valid {
			lines[i].name = table.String("(no selected function)")
		}
	}
	return noted(p.edgeTable("callers of "+siteNameCell(f.Site).Short, "caller", f, lines),
		when(slices.ContainsFunc(lines, func(l edgeLine) bool { return l.time == 0 }), "A recursive call adds no time or allocations: the call around it has them."),
		when(f.Throttled != "" || f.Lost > 0, "Only the calls that were timed have a caller and callees, so these counts are lower bounds."))
}

func (p *presenter) calleeTable(f *model.Function) *table.Table {
	lines := p.edgeLines(func(e *model.Edge) (string, bool) { return e.Callee, e.Caller == f.Name })
	lines = append(lines, edgeLine{name: table.String("(its own code)"), time: f.Self.Value, allocs: f.SelfAllocs, bytes: f.SelfBytes})
	return p.edgeTable("callees of "+siteNameCell(f.Site).Short, "callee", f, descending(lines, func(l *edgeLine) int64 { return l.time }))
}

func (p *presenter) edgeTable(title, heading string, f *model.Function, lines []edgeLine) *table.Table {
	return rankedTable(p, title, maxEdgeRows, lines,
		column[edgeLine]{"calls", table.Count, func(l *edgeLine) table.Cell { return l.calls }},
		column[edgeLine]{"time", table.Duration, func(l *edgeLine) table.Cell { return table.Int(l.time) }},
		column[edgeLine]{"share", table.Share, func(l *edgeLine) table.Cell { return table.Ratio(l.time, f.Total.Value) }},
		column[edgeLine]{"allocs", table.Count, func(l *edgeLine) table.Cell { return l.allocs.Cell() }},
		column[edgeLine]{"bytes", table.Bytes, func(l *edgeLine) table.Cell { return l.bytes.Cell() }},
		column[edgeLine]{heading, table.Name, func(l *edgeLine) table.Cell { return l.name }},
	)
}
