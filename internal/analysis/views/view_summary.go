package views

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// The summary is meant to fit on a screen.
const (
	summaryFunctions = 5
	summaryWaits     = 3
	summaryPackages  = 3
	summaryShare     = 1000 // rows with less than one part in so many of their table's whole are left out
)

func summaryTables(p *presenter) []*table.Table {
	if len(p.sums.Rows.Functions) == 0 && len(p.views) == 1 {
		return append(p.nothing(Summary), p.summaryOfLines()...)
	} else if len(p.sums.Rows.Functions) == 0 {
		return p.summaryOfLines()
	}
	whole := &p.report.Usage
	if !whole.States.Measured {
		return append(p.summaryOfLines(), p.summaryWithoutStates()...)
	}
	tables := []*table.Table{
		noted(p.cpuTable(whole), p.packageNote(whole), p.claimNotes(summary.HookNotes(p.report))),
		noted(p.waitTable(whole), p.idleNote(whole)),
	}
	if memory := p.memorySummary(whole); memory != nil {
		tables = append(tables, memory)
	}
	return inParagraphs(tables)
}

// inParagraphs joins the notes of each table, which then take fewer lines.
func inParagraphs(tables []*table.Table) []*table.Table {
	for _, t := range tables {
		if len(t.Notes) > 1 {
			t.Notes = []string{strings.Join(t.Notes, " ")}
		}
	}
	return tables
}

// heldUp is the waiting that is not idleness.
func heldUp(u *model.Usage) int64 { return u.Wait().Value - u.Idle }

// leaders makes a table of the first functions by some figure, and leaves out those that have next to none of it.
func (p *presenter) leaders(title string, most int, by column[model.Function], whole int64, columns ...column[model.Function]) *table.Table {
	value := func(f *model.Function) int64 { return by.cell(f).Int }
	rows := slices.DeleteFunc(descending(p.sums.Rows.Functions, value), func(f model.Function) bool { return value(&f) == 0 })
	return p.functionShares(title, rows, worthShowing(p, most, rows, by, whole), by, whole, columns...)
}

// worthShowing counts the first of some rows in order, less those that have next to none of the figure.
func worthShowing[T any](p *presenter, most int, rows []T, by column[T], whole int64) int {
	kept := len(model.First(cmp.Or(p.options.Top, most), rows))
	for kept > 1 && by.cell(&rows[kept-1]).Int < whole/summaryShare {
		kept--
	}
	return kept
}

// shareTable shows so many of the rows, each of which is a noun. It begins with some figure, and says what the rest have of that.
func shareTable[T any](p *presenter, title, noun string, rows []T, kept int, by column[T], whole int64, columns ...column[T]) *table.Table {
	value := func(row *T) int64 { return by.cell(row).Int }
	rest := lists.Sum(rows[kept:], func(row T) int64 { return value(&row) })
	return noted(tableOf(p, title, rows[:kept], append([]column[T]{by, shareColumn(value, whole)}, columns...)...),
		when(kept < len(rows), "%s in %s.", by.kind.Format(table.Int(rest)), table.Plural(len(rows)-kept, "more "+noun)))
}

func (p *presenter) functionShares(title string, rows []model.Function, kept int, by column[model.Function], whole int64, columns ...column[model.Function]) *table.Table {
	return shareTable(p, title, "function", rows, kept, by, whole, slices.Concat([]column[model.Function]{callsColumn()}, columns, []column[model.Function]{p.summaryNameColumn()})...)
}

func (p *presenter) cpuTable(whole *model.Usage) *table.Table {
	if p.hasEnoughSamples() {
		return p.sampledCPUTable()
	}
	title, inAll := "where the CPU went: ", " in all"
	if !model.HaveThreadClock(p.Processes) {
		title, inAll = "where calls ran: ", " of CPU time in all"
	}
	title += table.FormatDuration(whole.CPU().Value) + " in selected functions"
	if used := summary.CPUTime(p.report); used > 0 && len(p.report.Filters) == 0 && !p.lacksTime() {
		title += ", " + table.FormatDuration(used) + inAll
	}
	cpu := func(u *model.Usage) int64 { return u.CPU().Value }
	rows := slices.DeleteFunc(descending(p.sums.Rows.Functions, func(f *model.Function) int64 { return cpu(&f.Usage) }),
		func(f model.Function) bool { return !f.States.Measured })
	shown := model.First(cmp.Or(p.options.Top, summaryFunctions), rows)
	t := p.functionShares(title, rows, len(shown), usageColumn(model.RunningName(p.Processes), table.Duration, cpu), cpu(whole), perCallColumn("per call", table.Duration, cpu))
	least := int64(totals.ShortCallProbes * p.ProbeCost)
	rough := slices.ContainsFunc(shown, func(f model.Function) bool { return cpu(&f.Usage) < least*timedCalls(&f) })
	return noted(t, p.tooFewSamples(), when(rough, "Under %s a call, times are rough: that is near a probe's own cost.", table.FormatDuration(least)))
}

func (p *presenter) waitTable(whole *model.Usage) *table.Table {
	if p.hasWaitsByLine() {
		return p.waitLinesTable()
	}
	if heldUp(whole) == 0 {
		return remark("where calls waited", "No call was held up.")[0]
	}
	title := "where calls waited: " + table.FormatDuration(heldUp(whole)) + ", summed over goroutines"
	t := p.leaders(title, summaryWaits, usageColumn("waited", table.Duration, heldUp), heldUp(whole), perCallColumn("per call", table.Duration, heldUp),
		column[model.Function]{"state", table.Text, func(f *model.Function) table.Cell { held, _ := splitIdle(&f.Usage); return mainStates(held) }})
	held, _ := splitIdle(whole)
	return noted(t, when(held[model.Network]+held[model.Channel]+held[model.Sync] > heldUp(whole)/2 && len(p.Roots) == 0 && p.Traced(),
		"Short calls that wait for the next request or job may count here too; -root NAME keeps only what is inside NAME."))
}

// idleNote says what the table of waits leaves out, and where most of that is.
func (p *presenter) idleNote(whole *model.Usage) []string {
	var idle int64
	var where string
	if p.hasWaitsByLine() {
		for _, l := range p.linesBy(func(l *model.Line) int64 { return l.Idle }) {
			// The standard library's own goroutines are always waiting for work, and that tells nothing of the program.
			if !l.Standard {
				idle, where = idle+l.Idle, cmp.Or(where, l.String())
			}
		}
	} else {
		idle, where = whole.Idle, descending(p.sums.Rows.Functions, func(f *model.Function) int64 { return f.Idle })[0].Short
	}
	if idle == 0 {
		return nil
	}
	unended := false
	for stack := range p.made.Open {
		if unended = !p.Processes[stack.Process].Ended; unended {
			break
		}
	}
	return append([]string{fmt.Sprintf("Left out is %s of idle waiting for work, most of all in %s.", table.FormatDuration(idle), where)},
		when(unended, "A hang may look the same; -view open says what each goroutine waits on.")...)
}

// memorySummary returns nil if nothing was allocated.
func (p *presenter) memorySummary(whole *model.Usage) *table.Table {
	if p.hasEnoughBytes() && !p.probesSee(allocatedBytes) {
		return p.sampledBytesTable()
	} else if whole.SelfAllocs.Value == 0 {
		return nil
	}
	const rows = 3
	sure := summary.SureAllocations(whole, p.sums.Rows.Functions)
	if sure.Objects == 0 {
		return &table.Table{Title: "who allocated", Notes: p.doubtNote()}
	}
	title := fmt.Sprintf("who allocated: %s in %s", table.FormatBytes(sure.Bytes), table.Plural(sure.Objects, "object"))
	sureBytes := column[model.Function]{"bytes", table.Bytes, func(f *model.Function) table.Cell {
		if f.AllocsAtMost {
			return table.Int(0) // which keeps it from the leaders
		}
		return f.SelfBytes.Cell()
	}}
	t := p.leaders(title, rows, sureBytes, sure.Bytes, usageColumn("allocs", table.Count, func(u *model.Usage) int64 { return u.SelfAllocs.Value }), p.mostBytesColumn())
	return noted(t, p.memoryNotes())
}

// packageNote gives the packages with the most CPU time, if there are several.
func (p *presenter) packageNote(whole *model.Usage) []string {
	cpu, all := map[string]int64{}, whole.CPU().Value
	if p.hasEnoughSamples() {
		all = programCPU(p.report.Profile)
		for _, l := range p.sums.Rows.Lines {
			cpu[path.Dir(l.File)] += l.CPU.Value
		}
	} else {
		for _, g := range p.sums.Rows.Packages {
			cpu[g.Package] += g.CPU().Value
		}
	}
	maps.DeleteFunc(cpu, func(_ string, time int64) bool { return time <= all/100 })
	if len(cpu) < 2 {
		return nil
	}
	var parts []string
	for _, name := range model.First(summaryPackages, descending(slices.Sorted(maps.Keys(cpu)), func(name *string) int64 { return cpu[*name] })) {
		parts = append(parts, fmt.Sprintf("%s %.0f%%", name, 100*float64(cpu[name])/float64(all)))
	}
	return []string{"By package: " + strings.Join(parts, ", ") + "."}
}

// summaryWithoutStates ranks by self time, or else by calls. Beside other views it would only repeat them.
func (p *presenter) summaryWithoutStates() []*table.Table {
	var unknown []string
	if p.report.Traced.Measured {
		unknown = p.whyNoStates()
	}
	if len(p.views) > 1 {
		if unknown == nil {
			return nil
		}
		return []*table.Table{{Notes: unknown}}
	}
	weight := func(f *model.Figures) int64 {
		if p.report.Traced.Measured {
			return f.Self.Value
		}
		return f.Calls.Value
	}
	functions := slices.DeleteFunc(descending(p.sums.Rows.Functions, func(f *model.Function) int64 { return weight(&f.Figures) }),
		func(f model.Function) bool { return f.Calls.Value == 0 })
	const calls, self = 0, 2 // among figureColumns
	byPackage := firstRows(p, "package", summaryFunctions, descending(p.sums.Rows.Packages, func(g *model.Group) int64 { return weight(&g.Figures) }),
		append(figureColumns(p, 0, func(g *model.Group) *model.Figures { return &g.Figures })[calls:self+1], packageColumn())...)
	byFunction := firstRows(p, "function", maxGoroutineRows, functions,
		append(figureColumns(p, 0, func(f *model.Function) *model.Figures { return &f.Figures })[calls:self+1], p.summaryNameColumn())...)
	return []*table.Table{byPackage, noted(byFunction, unknown)}
}

func firstRows[T any](p *presenter, noun string, most int, rows []T, columns ...column[T]) *table.Table {
	t := tableOf(p, "", model.First(cmp.Or(p.options.Top, most), rows), columns...)
	return noted(t, when(t.Len() < len(rows), "The first %d of %s.", t.Len(), table.Plural(len(rows), noun)))
}

// summaryNameColumn has full names if the summary stands alone, as after a run, where its rows have room for them.
func (p *presenter) summaryNameColumn() column[model.Function] {
	c := functionColumn()
	if len(p.views) == 1 {
		c.cell = func(f *model.Function) table.Cell { return table.String(f.Name) }
	}
	return c
}
