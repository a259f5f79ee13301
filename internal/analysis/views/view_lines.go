package views

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

const (
	maxLines = 25
	// fewSamples is where a share's margin of error falls to five points.
	fewSamples = 400
)

func linesTables(p *presenter) []*table.Table {
	whole, lines := p.report.Profile, p.sums.Rows.Lines
	switch {
	case whole == nil:
		return remark(Lines, "The log has no lines: they need trace or time mode with hooks, or -sample, and a log of format 3 for waits and bytes.")
	case len(lines) == 0 && len(p.report.Filters) > 0:
		return remark(Lines, "No line passes the filters.")
	case len(lines) == 0:
		return remark(Lines, "No line waited, or was caught by a sample.")
	}
	displayCap := maxLines
	if p.layout.AllSamples {
		displayCap = len(lines)
	}
	t := rankedTable(p, Lines, displayCap, lines,
		p.lineFigure("cpu", table.Duration, func(l *model.Line) model.Figure { return l.CPU }),
		column[model.Line]{"cpu%", table.Share, func(l *model.Line) table.Cell {
			if l.CPU.Value == 0 && p.layout.Fold {
				return table.Cell{}
			}
			return table.Ratio(l.CPU.Value, programCPU(whole))
		}},
		p.lineFigure("waited", table.Duration, func(l *model.Line) model.Figure { return model.Figure{Value: l.HeldUp(), Measured: l.Wait.Measured} }),
		p.lineFigure("idle", table.Duration, func(l *model.Line) model.Figure { return model.Figure{Value: l.Idle, Measured: l.Wait.Measured} }),
		p.lineFigure("bytes", table.Bytes, func(l *model.Line) model.Figure { return l.Bytes }),
		p.lineFigure("live", table.Bytes, func(l *model.Line) model.Figure { return l.Live }),
		p.lineFigure("peak", table.Bytes, func(l *model.Line) model.Figure { return l.Peak }),
		positionColumn(), p.lineFunctionColumn(),
		column[model.Line]{"note", table.Text, func(l *model.Line) table.Cell { return lineMarks(l, true) }},
	)
	t.Notes = slices.Concat(t.Notes, []string{"A line includes what it calls in the standard library. Waits are exact, and summed over goroutines; " +
		"the rest is estimated from samples. -sort takes cpu, wait, bytes and live."}, p.cpuNotes(), p.heapNotes(), p.coverageNotes())
	return []*table.Table{t}
}

// lineFigure leaves a 0 blank for people, since most lines have only one kind of cost.
func (p *presenter) lineFigure(name string, kind table.Kind, figure func(*model.Line) model.Figure) column[model.Line] {
	return column[model.Line]{name, kind, func(l *model.Line) table.Cell {
		f := figure(l)
		return table.Cell{Int: f.Value, Valid: f.Measured && (f.Value != 0 || !p.layout.Fold)}
	}}
}

func positionColumn() column[model.Line] {
	return column[model.Line]{"line", table.Text, func(l *model.Line) table.Cell { return position(l.File, l.Line) }}
}

func (p *presenter) lineFunctionColumn() column[model.Line] {
	short := names.NewShortener(lists.Map(p.sums.Rows.Lines, func(l model.Line) string { return names.Package(l.Function) }))
	return column[model.Line]{"function", table.Name, func(l *model.Line) table.Cell {
		return table.Cell{Text: l.Function, Short: short.Name(names.Package(l.Function), l.Function), Valid: true}
	}}
}

func lineMarks(l *model.Line, withStates bool) table.Cell {
	var marks []string
	if withStates && l.Wait.Value > 0 {
		held, idle := splitIdle(&model.Usage{States: l.States, Idle: l.Idle})
		marks = append(marks, cmp.Or(mainStates(held).Text, mainStates(idle).Text))
	}
	marks = slices.Concat(marks, when(l.Growth != nil, "grows"), when(l.AllocsAtMost && l.Bytes.Value > 0, "probes may cause bytes"))
	return table.String(strings.Join(marks, "; "))
}

// programCPU is the whole of which a line's CPU is a share: what a profile of the plain program would hold.
func programCPU(whole *model.Profile) int64 { return whole.CPU.Value + whole.RuntimeCPU }

// cpuNotes say what the samples leave out, and how far they can be trusted.
func (p *presenter) cpuNotes() []string {
	whole := p.report.Profile
	if !whole.CPU.Measured {
		return []string{"No CPU samples were taken; -sample sets their rate."}
	}
	spent := func(time int64, where string) []string {
		return when(time > 0, "%s %s", table.FormatDuration(time), where)
	}
	parts := slices.Concat(spent(whole.CollectorCPU, "in the background collector"), spent(whole.RuntimeCPU-whole.CollectorCPU, "in the scheduler"),
		spent(whole.ProbeCPU, "in probes (not in the shares)"), spent(whole.UnsampledCPU.Value, "that no sample covers"))
	return slices.Concat(when(len(parts) > 0, "CPU time at no line: %s.", strings.Join(parts, ", ")), p.marginNote(), lostSamplesNote(p.report.Samples))
}

func lostSamplesNote(samples *model.Samples) []string {
	return when(samples.Lost > 0, "The profiler lost %s.", table.Plural(samples.Lost, "sample"))
}

func (p *presenter) marginNote() []string {
	n := p.report.Profile.Samples
	if n == 0 {
		return []string{"No CPU sample fell on a line."}
	}
	// Two standard errors, at a share of one half.
	return when(n < fewSamples, "With only %s, a share may be off by %.0f points.", table.Plural(n, "CPU sample"), 100/math.Sqrt(float64(n)))
}

// coverageNotes say which part of the run the lines are of, if not of all.
func (p *presenter) coverageNotes() []string {
	whole, lost := p.report.Profile, &p.report.Profile.Unplaced
	return slices.Concat(
		when(whole.Partial, "CPU, waits and allocated bytes by line are only those of the time whose events were kept; live bytes are of the whole run."),
		when(p.HasPlaces() && slices.ContainsFunc(p.Sources, func(s *calls.Source) bool { return !s.HasPlaces }),
			"Some of the %d logs have no lines for waits and bytes.", len(p.Sources)),
		when(lost.CPU.Value+lost.Bytes.Value > 0 || lost.Wait.Value > whole.Wait.Value/100,
			"The line is unknown for %s of CPU, %s of waits and %s.", table.FormatDuration(lost.CPU.Value), table.FormatDuration(lost.Wait.Value), table.FormatBytes(lost.Bytes.Value)),
		when(lost.Live.Value > 0, "The line is unknown for about %s of the live bytes.", table.FormatBytes(lost.Live.Value)),
		when(p.To != 0, "Lines count only what is inside the window, and no wait outside all selected calls that ended after -to."),
		when(p.Depth > 0 || p.Min > 0, "-depth and -min do not apply to lines."),
		when(len(p.Goroutines) > 0 && slices.ContainsFunc(p.Sources, func(s *calls.Source) bool { return len(s.Sampling.Samples) > 0 }),
			"Samples that were taken without hooks have no goroutine, so -goroutine does not apply to them."))
}
