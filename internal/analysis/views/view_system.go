package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

const maxSystemRows = 20

func hasSystemSites(sel *calls.Selection) bool {
	return slices.ContainsFunc(sel.Sites, func(s *model.Site) bool { return s.System })
}

func systemTables(p *presenter) []*table.Table {
	const title = "application and system time"
	split := p.report.System
	switch {
	case !p.HasSystem:
		return remark(title, "No system code had probes; build with -system, or mark functions with the selector option system.")
	case split == nil:
		return remark(title, "No call was timed; that takes trace or time mode.")
	}
	tables := []*table.Table{
		p.splitTable(title, split),
		p.systemCallTable("system calls", split.Calls),
		p.systemCallTable("system calls, by the function that made them", split.Callers),
		p.functionSplitTable(),
		p.goroutineSplitTable(),
	}
	return slices.DeleteFunc(tables, func(t *table.Table) bool { return t.Len() == 0 })
}

// A splitLine divides the time of a function or a goroutine.
type splitLine struct {
	name, owner   table.Cell
	total, system int64
}

func (p *presenter) splitTable(title string, split *model.SystemSplit) *table.Table {
	whole := split.Application + split.System
	t := &table.Table{Title: title, Columns: []table.Column{
		{Name: "time", Kind: table.Duration}, {Name: "share", Kind: table.Share}, {Name: "code", Kind: table.Name}, {Kind: table.Bar},
	}}
	t.Add(table.Int(split.Application), table.Ratio(split.Application, whole), table.String("application"), table.Ratio(split.Application, whole))
	t.Add(table.Int(split.System), table.Ratio(split.System, whole), table.String("system"), table.Ratio(split.System, whole))
	t.Notes = []string{
		fmt.Sprintf("The run is %s-dominant. Times are wall time inside selected functions, summed over goroutines.", split.Dominant),
		"Not seen, and so counted as application time: waits on channels and in select, waits for a CPU, garbage collection, cgo, and unmarked libraries' own system calls.",
	}
	return t
}

func (p *presenter) systemCallTable(title string, rows []model.SystemCall) *table.Table {
	whole := p.report.Traced.Value
	columns := []column[model.SystemCall]{
		{"calls", table.Count, func(c *model.SystemCall) table.Cell { return table.Int(c.Calls) }},
		{"time", table.Duration, func(c *model.SystemCall) table.Cell { return table.Int(c.Time) }},
		{"share", table.Share, func(c *model.SystemCall) table.Cell { return table.Ratio(c.Time, whole) }},
		{"average", table.Duration, func(c *model.SystemCall) table.Cell { return c.Avg.Cell() }},
		{"system call", table.Name, func(c *model.SystemCall) table.Cell { return p.nameCell(c.Name) }},
	}
	if slices.ContainsFunc(rows, func(c model.SystemCall) bool { return c.Caller != "" }) {
		columns = append(columns, column[model.SystemCall]{"made by", table.Text, func(c *model.SystemCall) table.Cell { return p.nameCell(c.Caller) }})
	}
	return rankedTable(p, title, maxSystemRows, rows, columns...)
}

func (p *presenter) functionSplitTable() *table.Table {
	var lines []splitLine
	for _, f := range p.report.Functions {
		if f.SystemTime.Measured && !f.System {
			lines = append(lines, splitLine{siteNameCell(f.Site), siteOwnerCell(f.Site), f.Total.Value, f.SystemTime.Value})
		}
	}
	return p.splitLines("by function, with all that it calls", "function", lines)
}

func (p *presenter) goroutineSplitTable() *table.Table {
	var lines []splitLine
	for _, g := range p.byTraced(p.groups) {
		if traced, system := g.Times(p.Selection); g.ShowsAnything() && (p.capped || !g.Rest) {
			lines = append(lines, splitLine{name: table.String(p.groupTitle(g)), total: traced, system: system})
		}
	}
	return p.splitLines("by goroutine", "goroutine", lines)
}

func (p *presenter) splitLines(title, label string, lines []splitLine) *table.Table {
	columns := []column[splitLine]{
		{"total", table.Duration, func(l *splitLine) table.Cell { return table.Int(l.total) }},
		{"application", table.Duration, func(l *splitLine) table.Cell { return table.Int(l.total - l.system) }},
		{"system", table.Duration, func(l *splitLine) table.Cell { return table.Int(l.system) }},
		{"system%", table.Share, func(l *splitLine) table.Cell { return table.Ratio(l.system, l.total) }},
		{"owner", table.Text, func(l *splitLine) table.Cell { return l.owner }},
		{label, table.Name, func(l *splitLine) table.Cell { return l.name }},
	}
	return rankedTable(p, title, maxSystemRows, lines, columns...)
}
