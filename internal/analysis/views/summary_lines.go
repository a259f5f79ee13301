package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// These are the summary's tables by line, which see all code whatever is selected.

const (
	// With less than this a ranking by samples is rough, and the probes' exact one is better if it names the same functions.
	enoughSamples = 20
	// With less than these it is mere chance.
	leastSamples = 4
	enoughBytes  = 1e6
)

func (p *presenter) hasEnoughSamples() bool {
	whole := p.report.Profile
	return whole != nil && (whole.Samples >= enoughSamples || whole.Samples >= leastSamples && !p.probesSee(sampledCPU))
}

func (p *presenter) hasEnoughBytes() bool {
	return p.report.Profile != nil && p.report.Profile.Bytes.Value >= enoughBytes
}

func (p *presenter) hasWaitsByLine() bool {
	return p.report.Profile != nil && p.report.Profile.Wait.Measured
}

// leadingLines is leaders for rows in order, each of which is a noun.
func (p *presenter) leadingLines(title, noun string, most int, rows []model.Line, by column[model.Line], whole int64, columns ...column[model.Line]) *table.Table {
	name := p.lineFunctionColumn()
	if len(p.views) == 1 { // as in summaryNameColumn
		name.cell = func(l *model.Line) table.Cell { return table.String(l.Function) }
	}
	return shareTable(p, title, noun, rows, worthShowing(p, most, rows, by, whole), by, whole, append(columns, positionColumn(), name)...)
}

func sampledCPU(l *model.Line) int64 { return l.CPU.Value }

// sampledCPUTable has a row for each function, with its hottest line and that line's share.
func (p *presenter) sampledCPUTable() *table.Table {
	var rows []model.Line
	index, hottest := map[string]int{}, map[string]int64{}
	for _, l := range p.linesBy(sampledCPU) {
		if at, ok := index[l.Function]; ok {
			rows[at].Add(&l.Costs)
		} else {
			index[l.Function], hottest[l.Function], rows = len(rows), l.CPU.Value, append(rows, l)
		}
	}
	calls := map[string]table.Cell{}
	for i := range p.sums.Rows.Functions {
		if f := &p.sums.Rows.Functions[i]; f.Throttled != model.ThrottledOff && !p.report.Profile.Partial {
			calls[f.Name] = f.Calls.Cell()
		}
	}
	whole := programCPU(p.report.Profile)
	t := p.leadingLines("where the CPU went: about "+table.FormatDuration(whole)+", from samples", "function", summaryFunctions,
		descending(rows, sampledCPU), intColumn("cpu", table.Duration, sampledCPU), whole,
		column[model.Line]{"calls", table.Count, func(l *model.Line) table.Cell { return calls[l.Function] }},
		column[model.Line]{"hottest", table.Share, func(l *model.Line) table.Cell { return table.Ratio(hottest[l.Function], whole) }})
	if noted(t, p.briefCPUNotes()); !p.hasWaitsByLine() || p.report.Profile.HeldUp() == 0 { // or the next table says it
		noted(t, p.coverageNotes())
	}
	return t
}

// briefCPUNotes say what cpuNotes do, as far as it changes how the shares are to be read.
func (p *presenter) briefCPUNotes() (notes []string) {
	whole := p.report.Profile
	if whole.RuntimeCPU+whole.UnsampledCPU.Value > programCPU(whole)/6 || p.report.Samples.Lost > 0 {
		return p.cpuNotes()
	}
	return p.marginNote()
}

// tooFewSamples explains a CPU table that is of the selected functions alone.
func (p *presenter) tooFewSamples() []string {
	whole := p.report.Profile
	if whole == nil || whole.Samples == 0 {
		return nil
	}
	return []string{fmt.Sprintf("These are the probes' figures: with %s, there are too few to rank lines by.", table.Plural(whole.Samples, "CPU sample"))}
}

func (p *presenter) waitLinesTable() *table.Table {
	waited, whole := func(l *model.Line) int64 { return l.HeldUp() }, p.report.Profile.HeldUp()
	rows := p.linesBy(waited)
	if len(rows) == 0 {
		return remark("where calls waited", "No call was held up.")[0]
	}
	t := p.leadingLines("where calls waited: "+table.FormatDuration(whole)+", summed over goroutines", "line", summaryWaits,
		rows, intColumn("waited", table.Duration, waited), whole, intColumn("waits", table.Count, func(l *model.Line) int64 { return l.Waits }),
		column[model.Line]{"state", table.Text, func(l *model.Line) table.Cell {
			held, _ := splitIdle(&model.Usage{States: l.States, Idle: l.Idle})
			return mainStates(held)
		}})
	return noted(t, p.coverageNotes())
}

func (p *presenter) sampledBytesTable() *table.Table {
	const rows = 3
	whole := p.report.Profile
	sure := func(l *model.Line) int64 {
		if l.AllocsAtMost {
			return 0
		}
		return l.Bytes.Value
	}
	bytes := whole.Bytes.Value - lists.Sum(p.sums.Rows.Lines, func(l model.Line) int64 { return l.Bytes.Value - sure(&l) })
	t := p.leadingLines("who allocated: about "+table.FormatBytes(bytes)+", from samples", "line", rows, p.linesBy(sure),
		intColumn("bytes", table.Bytes, sure), bytes, intColumn("allocs", table.Count, func(l *model.Line) int64 { return l.Allocs }),
		p.lineFigure("live", table.Bytes, func(l *model.Line) model.Figure { return l.Live }))
	return noted(t, p.memoryNotes())
}

func (p *presenter) memoryNotes() (notes []string) {
	if whole := p.report.Profile; p.hasEnoughBytes() && len(whole.Heaps) > 0 {
		notes = []string{fmt.Sprintf("About %s was alive at the last collection; -view memory has more.", table.FormatBytes(whole.Live.Value))}
	}
	return append(notes, p.doubtNote()...)
}

// probesSee reports whether nearly all of a figure is at the lines of functions that were timed throughout.
// Their exact figures then name the same functions as samples would.
func (p *presenter) probesSee(value func(*model.Line) int64) bool {
	timed := map[string]bool{}
	for _, f := range p.sums.Rows.Functions {
		timed[f.Name] = f.States.Measured && f.Throttled == ""
	}
	var seen, all int64
	for _, l := range p.sums.Rows.Lines {
		if all += value(&l); timed[l.Function] {
			seen += value(&l)
		}
	}
	return seen >= all-all/20
}

// mostBytesColumn has the line at which each function allocated most, if samples tell.
func (p *presenter) mostBytesColumn() column[model.Function] {
	lines := map[string]table.Cell{}
	for _, l := range slices.Backward(p.linesBy(allocatedBytes)) {
		if p.hasEnoughBytes() {
			lines[l.Function] = position(l.File, l.Line)
		}
	}
	return column[model.Function]{"most at", table.Text, func(f *model.Function) table.Cell { return lines[f.Name] }}
}

// summaryOfLines is for logs in which no selected call has states.
func (p *presenter) summaryOfLines() (tables []*table.Table) {
	if p.hasEnoughSamples() {
		tables = append(tables, p.sampledCPUTable())
		tables[0].Notes = append(tables[0].Notes, p.claimNotes(summary.HookNotes(p.report))...)
	}
	if p.hasWaitsByLine() {
		tables = append(tables, p.waitLinesTable())
	}
	if p.hasEnoughBytes() {
		tables = append(tables, p.sampledBytesTable())
	}
	return inParagraphs(slices.DeleteFunc(tables, func(t *table.Table) bool { return t.Len() == 0 }))
}
