package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/analyze/internal/model"
	"github.com/instrument/instrument/analyze/table"
)

// The display caps on the samples view.
const (
	maxSampledFunctions = 25
	maxFunctionsByLine  = 8
	maxLinesOfFunction  = 5
)

// Samples names the view of the CPU profile.
const Samples = "samples"

func samplesView() view { return view{name: Samples, totals: samplesTables} }

func samplesTables(p *presenter) []*table.Table {
	samples := p.report.Samples
	if samples == nil {
		return remark("samples", "No process was sampled; record with -sample 100, or INSTRUMENT_SAMPLE=100.")
	}
	share := func(f *model.SampledFunction) table.Cell { return table.Ratio(f.Samples, samples.Application) }
	t := rankedTable(p, "samples", maxSampledFunctions, samples.Functions,
		column[model.SampledFunction]{"samples", table.Count, func(f *model.SampledFunction) table.Cell { return table.Int(f.Samples) }},
		column[model.SampledFunction]{"share", table.Share, share},
		column[model.SampledFunction]{"", table.Bar, share},
		column[model.SampledFunction]{"with callees", table.Share, func(f *model.SampledFunction) table.Cell { return table.Ratio(f.Within, samples.Application) }},
		column[model.SampledFunction]{"function", table.Name, func(f *model.SampledFunction) table.Cell { return p.nameCell(f.Name) }},
	)
	t.Notes = append(t.Notes, fmt.Sprintf("%s of application code, at %d Hz. Left out: %s in system code, %s in the scheduler and collector, %s in probes.",
		table.Plural(samples.Application, "sample"), samples.Hz, table.FormatCount(samples.System), table.FormatCount(samples.Runtime), table.FormatCount(samples.Probes)))
	if samples.Lost > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("The profiler lost %s.", table.Plural(samples.Lost, "sample")))
	}
	if len(p.options.Goroutines) > 0 || p.options.Depth > 0 || p.options.Min > 0 {
		t.Notes = append(t.Notes, "A sample has no goroutine, call depth or duration, so -goroutine, -depth and -min do not apply here.")
	}
	if lines := p.sampledLines(samples); lines.Len() > 0 {
		return []*table.Table{t, lines}
	}
	return []*table.Table{t}
}

func (p *presenter) sampledLines(samples *model.Samples) *table.Table {
	type row struct {
		model.SampledLine
		function *model.SampledFunction
	}
	var rows []row
	all := 0
	for i := range samples.Functions {
		f := &samples.Functions[i]
		lines := f.Lines
		switch all += len(lines); {
		case p.options.Top > 0 && i >= p.options.Top, p.capped && p.options.Top == 0 && i >= maxFunctionsByLine:
			continue
		case p.capped:
			lines = model.First(maxLinesOfFunction, lines)
		}
		for _, line := range slices.SortedFunc(slices.Values(lines), func(a, b model.SampledLine) int { return a.Line - b.Line }) {
			rows = append(rows, row{line, f})
		}
	}
	share := func(r *row) table.Cell { return table.Ratio(r.Samples, samples.Application) }
	t := tableOf(p, "samples by line", rows,
		column[row]{"samples", table.Count, func(r *row) table.Cell { return table.Int(r.Samples) }},
		column[row]{"share", table.Share, share},
		column[row]{"", table.Bar, share},
		column[row]{"function", table.Name, func(r *row) table.Cell { return p.nameCell(r.function.Name) }},
		column[row]{"line", table.Text, func(r *row) table.Cell { return position(r.File, r.Line) }},
	)
	if len(rows) < all {
		t.Notes = append(t.Notes, fmt.Sprintf("The hottest %d of %s; -all without -top shows every one.", len(rows), table.Plural(all, "line")))
	}
	return t
}
