package views

import (
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// The display caps on tables of totals.
const (
	maxTotalRows     = 50
	maxGoroutineRows = 10
)

func goroutineFunctionsTables(p *presenter, g *totals.GoroutineGroup) []*table.Table {
	// The only goroutine's table would repeat the totals.
	if p.brief && g.Tree != nil || p.layout.Fold && p.sections == 1 && len(p.Sources) == 1 && g.Source.LostCalls == 0 {
		return nil
	}
	functions := p.sums.Functions(g)
	if len(functions) == 0 {
		return nil
	}
	traced, _ := g.Times(p.Selection)
	return []*table.Table{p.functionTable(functions, traced, maxGoroutineRows)}
}

func functionsTables(p *presenter) []*table.Table {
	functions := lists.Where(p.report.Functions, func(f model.Function) bool { return f.Calls.Measured })
	if len(functions) == 0 {
		return p.nothing("functions")
	}
	rows := maxTotalRows
	if p.brief {
		rows = briefTotalRows
	}
	t := p.functionTable(functions, p.report.Traced.Value, rows)
	var short, unfinished, partial bool
	for _, f := range p.idleLast(functions)[:t.Len()] {
		short, unfinished, partial = short || f.TooShort, unfinished || f.Unfinished.Value > 0, partial || f.Partial > 0
	}
	throttled := slices.ContainsFunc(functions[:t.Len()], func(f model.Function) bool { return f.Throttled != "" })
	if !p.options.Stable {
		noted(t, when(short, "too short: calls average under %d probes' cost, so their count is exact but their times are rough.", totals.ShortCallProbes),
			when(unfinished, "unfinished: still running when the log ends, and timed until then, for total, self and max alone."),
			when(throttled, "throttled: times are of the timed calls alone. If counted, calls is exact over all goroutines; if off, it is a lower bound."),
			when(partial, "partial: the log holds only a part of the call, which counts for total and self alone."))
	}
	if p.options.Sort == "allocs" || p.options.Sort == "bytes" {
		t.Notes = append(t.Notes, p.doubtNote()...)
	}
	return []*table.Table{t}
}

func (p *presenter) nothing(title string) []*table.Table {
	switch {
	case len(p.report.Filters) > 0:
		return remark(title, "No call passes the filters.")
	case !slices.ContainsFunc(p.Processes, func(p model.Process) bool { return p.Mode != model.ModeBaseline }):
		return nil
	case slices.ContainsFunc(p.Processes, func(p model.Process) bool { return p.Interruption() != "" }):
		return remark(title, `No call was recorded; "instrument ctl" resumes a process, or widens its selection.`)
	}
	return remark(title, `No selected function was called; "instrument list" shows which ones have probes.`)
}

func (p *presenter) functionTable(functions []model.Function, traced int64, displayCap int) *table.Table {
	figures := func(f *model.Function) *model.Figures { return &f.Figures }
	return rankedTable(p, "functions", displayCap, p.idleLast(functions), append(figureColumns(p, traced, figures),
		ownerColumn(),
		column[model.Function]{"function", table.Name, func(f *model.Function) table.Cell { return bareNameCell(f.Site) }},
		column[model.Function]{"note", table.Text, func(f *model.Function) table.Cell { return p.marks(&f.Figures, f.System, f.Throttled) }},
	)...)
}

// idleLast moves idle functions to the end, unless the options chose the order or the rows.
func (p *presenter) idleLast(functions []model.Function) []model.Function {
	if !p.isForPeople() || p.options.choseSort() || p.options.Top > 0 {
		return functions
	}
	return descending(functions, func(f *model.Function) int64 {
		if isIdle(&f.Figures) {
			return 0
		}
		return 1
	})
}

func packagesTables(p *presenter) []*table.Table {
	return p.groupRowsTable("packages", p.report.Packages, packageColumn())
}

func ownersTables(p *presenter) []*table.Table {
	return p.groupRowsTable("owners", p.report.Owners,
		column[model.Group]{"project", table.Name, func(g *model.Group) table.Cell { return table.String(g.Project) }},
		column[model.Group]{"author", table.Text, func(g *model.Group) table.Cell { return table.String(g.Author) }})
}

func (p *presenter) groupRowsTable(title string, groups []model.Group, labels ...column[model.Group]) []*table.Table {
	if len(groups) == 0 {
		return p.nothing(title)
	}
	columns := append(figureColumns(p, p.report.Traced.Value, func(g *model.Group) *model.Figures { return &g.Figures }),
		column[model.Group]{"functions", table.Count, func(g *model.Group) table.Cell { return table.Int(int64(g.Functions)) }})
	columns = append(append(columns, labels...),
		column[model.Group]{"note", table.Text, func(g *model.Group) table.Cell { return p.marks(&g.Figures, false, g.Throttled) }})
	return []*table.Table{rankedTable(p, title, maxTotalRows, groups, columns...)}
}

func figureColumns[T any](p *presenter, traced int64, figures func(*T) *model.Figures) []column[T] {
	of := func(name string, kind table.Kind, figure func(*model.Figures) model.Figure) column[T] {
		return column[T]{name, kind, func(row *T) table.Cell { return figure(figures(row)).Cell() }}
	}
	columns := []column[T]{
		of("calls", table.Count, func(f *model.Figures) model.Figure { return f.Calls }),
		of("total", table.Duration, func(f *model.Figures) model.Figure { return f.Total }),
		of("self", table.Duration, func(f *model.Figures) model.Figure { return f.Self }),
		{"self%", table.Share, func(row *T) table.Cell {
			if self := figures(row).Self; self.Measured {
				return table.Ratio(self.Value, traced)
			}
			return table.Cell{}
		}},
		of("min", table.Duration, func(f *model.Figures) model.Figure { return f.Min }),
		of("max", table.Duration, func(f *model.Figures) model.Figure { return f.Max }),
		of("average", table.Duration, func(f *model.Figures) model.Figure { return f.Avg }),
		of("p50", table.Duration, func(f *model.Figures) model.Figure { return f.P50 }),
		of("p99", table.Duration, func(f *model.Figures) model.Figure { return f.P99 }),
	}
	if !p.options.Stable && p.sums.ListsSamples() {
		columns = append(columns, of("samples", table.Count, func(f *model.Figures) model.Figure { return f.Samples }))
	}
	// On a terminal there is room only for the one that the rows are sorted by.
	running, sortedBy := model.RunningName(p.Processes), p.options.Sort
	if sortedBy == "cpu" {
		sortedBy = running
	}
	return append(columns, slices.DeleteFunc([]column[T]{
		of(running, table.Duration, (*model.Figures).CPU),
		of("wait", table.Duration, (*model.Figures).Wait),
		of("allocs", table.Count, func(f *model.Figures) model.Figure { return f.Allocs }),
		of("bytes", table.Bytes, func(f *model.Figures) model.Figure { return f.Bytes }),
	}, func(c column[T]) bool { return p.options.Stable || p.layout.Fold && c.name != sortedBy })...)
}

func (p *presenter) marks(f *model.Figures, system bool, throttled string) table.Cell {
	count := func(n int64, what string) []string {
		if n <= 0 { // the usual case, in which nothing need be spelled
			return nil
		}
		return []string{table.FormatCount(n) + " " + what}
	}
	lost, idle := "without events", IdleMark(f)
	if throttled != "" {
		lost = "not timed"
	}
	marks := slices.Concat(when(system, "system"), when(throttled != "", "throttled: %s", throttled), count(f.Panicked, "panicked"))
	// Whether a goroutine gets to return before the process exits is a race.
	if !p.options.Stable {
		marks = slices.Concat(marks, when(idle != "", "%s", idle),
			count(f.Unfinished.Value, "unfinished"), count(f.Partial, "partial"), count(f.Lost, lost), when(f.TooShort, "too short"))
	}
	return table.String(strings.Join(marks, ", "))
}
