package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/table"
)

// systemSplit returns nil if no system code had probes, or nothing was timed.
func (a *Analysis) systemSplit(sites []*tally) *SystemSplit {
	if !a.hasSystem || !slices.ContainsFunc(sites, func(t *tally) bool { return t.timed > 0 }) {
		return nil
	}
	split := &SystemSplit{Dominant: "application", Calls: []SystemCall{}}
	for _, t := range sites {
		site := a.catalog.sites[t.slot.site()]
		if !site.System {
			split.Application += t.self
			continue
		}
		if split.System += t.self; t.shown {
			split.Calls = append(split.Calls, SystemCall{Name: site.Name, Calls: t.calls, Time: t.self})
		}
	}
	if split.System > split.Application {
		split.Dominant = "system"
	}
	slices.SortFunc(split.Calls, func(a, b SystemCall) int { return cmp.Or(cmp.Compare(b.Time, a.Time), strings.Compare(a.Name, b.Name)) })
	return split
}

const maxSystemRows = 20

func systemView(p *page) []*table.Table {
	const title = "application and system time"
	split := p.report.System
	switch {
	case !p.hasSystem:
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

func (p *page) splitTable(title string, split *SystemSplit) *table.Table {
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

func (p *page) systemCallTable(title string, calls []SystemCall) *table.Table {
	whole := p.report.Traced.Value
	columns := []column[SystemCall]{
		{"calls", table.Count, func(c *SystemCall) table.Cell { return table.Int(c.Calls) }},
		{"time", table.Duration, func(c *SystemCall) table.Cell { return table.Int(c.Time) }},
		{"share", table.Share, func(c *SystemCall) table.Cell { return table.Ratio(c.Time, whole) }},
		{"average", table.Duration, func(c *SystemCall) table.Cell { return Figure{c.Time / max(c.Calls, 1), c.Calls > 0}.Cell() }},
		{"system call", table.Name, func(c *SystemCall) table.Cell { return p.nameCell(c.Name) }},
	}
	if slices.ContainsFunc(calls, func(c SystemCall) bool { return c.Caller != "" }) {
		columns = append(columns, column[SystemCall]{"made by", table.Text, func(c *SystemCall) table.Cell { return p.nameCell(c.Caller) }})
	}
	return rankedTable(p, title, maxSystemRows, calls, columns...)
}

func (p *page) functionSplitTable() *table.Table {
	var lines []splitLine
	for _, f := range p.report.Functions {
		if f.SystemTime.Measured && !f.System {
			lines = append(lines, splitLine{f.nameCell(), f.ownerCell(), f.Total.Value, f.SystemTime.Value})
		}
	}
	return p.splitLines("by function, with all that it calls", "function", lines)
}

func (p *page) goroutineSplitTable() *table.Table {
	var lines []splitLine
	for _, l := range p.byTraced(p.lanes) {
		if traced, system := l.times(p.catalog); l.showsAnything() && (p.capped || !l.pool) {
			lines = append(lines, splitLine{name: table.String(p.laneTitle(l)), total: traced, system: system})
		}
	}
	return p.splitLines("by goroutine", "goroutine", lines)
}

func (p *page) splitLines(title, label string, lines []splitLine) *table.Table {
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
