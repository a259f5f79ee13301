package analyze

import (
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/table"
)

// The display caps on tables of totals.
const (
	maxTotalRows     = 50
	maxGoroutineRows = 10
)

func goroutineFunctionsView(p *page, l *lane) []*table.Table {
	// The only goroutine's table would repeat the totals.
	if p.layout.Fold && p.sections == 1 && len(p.sources) == 1 && l.source.LostCalls == 0 {
		return nil
	}
	functions := p.laneFunctions(l)
	if len(functions) == 0 {
		return nil
	}
	traced, _ := l.times(p.catalog)
	return []*table.Table{p.functionTable(functions, traced, maxGoroutineRows)}
}

func functionsView(p *page) []*table.Table {
	functions := slices.DeleteFunc(slices.Clone(p.report.Functions), func(f Function) bool { return !f.Calls.Measured })
	if len(functions) == 0 {
		return p.nothing("functions")
	}
	t := p.functionTable(functions, p.report.Traced.Value, maxTotalRows)
	var short, unfinished, partial bool
	for _, f := range functions[:t.Len()] {
		short, unfinished, partial = short || f.TooShort, unfinished || f.Unfinished.Value > 0, partial || f.Partial > 0
	}
	explain := func(marked bool, note string) {
		if marked && !p.options.Stable {
			t.Notes = append(t.Notes, note)
		}
	}
	explain(short, fmt.Sprintf("too short: calls average under %d probes' cost, so their count is exact but their times are rough.", shortCallProbes))
	explain(unfinished, "unfinished: still running when the log ends, and timed until then.")
	explain(partial, "partial: the log holds only a part of the call, which counts for total and self alone.")
	return []*table.Table{t}
}

func (p *page) nothing(title string) []*table.Table {
	switch {
	case len(p.report.Filters) > 0:
		return remark(title, "No call passes the filters.")
	case !slices.ContainsFunc(p.processes, func(p Process) bool { return p.Mode != modeBaseline }):
		return nil
	}
	return remark(title, `No selected function was called; "instrument list" shows which ones have probes.`)
}

func (p *page) functionTable(functions []Function, traced int64, displayCap int) *table.Table {
	figures := func(f *Function) *Figures { return &f.Figures }
	return rankedTable(p, "functions", displayCap, functions, append(figureColumns(p, traced, figures),
		column[Function]{"owner", table.Text, func(f *Function) table.Cell { return f.ownerCell() }},
		column[Function]{"function", table.Name, func(f *Function) table.Cell { return f.nameCell() }},
		column[Function]{"note", table.Text, func(f *Function) table.Cell { return p.marks(&f.Figures, f.System) }},
	)...)
}

func packagesView(p *page) []*table.Table {
	return p.groupTable("packages", p.report.Packages,
		column[Group]{"package", table.Name, func(g *Group) table.Cell { return table.String(g.Package) }})
}

func ownersView(p *page) []*table.Table {
	return p.groupTable("owners", p.report.Owners,
		column[Group]{"project", table.Name, func(g *Group) table.Cell { return table.String(g.Project) }},
		column[Group]{"author", table.Text, func(g *Group) table.Cell { return table.String(g.Author) }})
}

func (p *page) groupTable(title string, groups []Group, labels ...column[Group]) []*table.Table {
	if len(groups) == 0 {
		return p.nothing(title)
	}
	columns := append(figureColumns(p, p.report.Traced.Value, func(g *Group) *Figures { return &g.Figures }),
		column[Group]{"functions", table.Count, func(g *Group) table.Cell { return table.Int(int64(g.Functions)) }})
	columns = append(append(columns, labels...),
		column[Group]{"note", table.Text, func(g *Group) table.Cell { return p.marks(&g.Figures, false) }})
	return []*table.Table{rankedTable(p, title, maxTotalRows, groups, columns...)}
}

func figureColumns[T any](p *page, traced int64, figures func(*T) *Figures) []column[T] {
	of := func(name string, kind table.Kind, figure func(*Figures) Figure) column[T] {
		return column[T]{name, kind, func(row *T) table.Cell { return figure(figures(row)).Cell() }}
	}
	columns := []column[T]{
		of("calls", table.Count, func(f *Figures) Figure { return f.Calls }),
		of("total", table.Duration, func(f *Figures) Figure { return f.Total }),
		of("self", table.Duration, func(f *Figures) Figure { return f.Self }),
		{"self%", table.Share, func(row *T) table.Cell {
			if self := figures(row).Self; self.Measured {
				return table.Ratio(self.Value, traced)
			}
			return table.Cell{}
		}},
		of("min", table.Duration, func(f *Figures) Figure { return f.Min }),
		of("max", table.Duration, func(f *Figures) Figure { return f.Max }),
		of("average", table.Duration, func(f *Figures) Figure { return f.Avg }),
		of("p50", table.Duration, func(f *Figures) Figure { return f.P50 }),
		of("p99", table.Duration, func(f *Figures) Figure { return f.P99 }),
	}
	if !p.options.Stable {
		columns = append(columns, of("samples", table.Count, func(f *Figures) Figure { return f.Samples }))
	}
	return columns
}

func (p *page) marks(f *Figures, system bool) table.Cell {
	var marks []string
	add := func(n int64, what string) {
		if n > 0 {
			marks = append(marks, table.FormatCount(n)+" "+what)
		}
	}
	if system {
		marks = append(marks, "system")
	}
	add(f.Panicked, "panicked")
	// Whether a goroutine gets to return before the process exits is a race.
	if !p.options.Stable {
		add(f.Unfinished.Value, "unfinished")
		add(f.Partial, "partial")
		add(f.Lost, "without events")
		if f.TooShort {
			marks = append(marks, "too short")
		}
	}
	return table.String(strings.Join(marks, ", "))
}
