package views

import (
	"fmt"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

// The display caps on the samples view.
const (
	maxSampledFunctions = 25
	maxSampledLines     = 30
)

func samplesTables(p *presenter) []*table.Table {
	samples := p.report.Samples
	if samples == nil {
		return remark("samples", "No process was sampled; record with -sample 100, or INSTRUMENT_SAMPLE=100.")
	}
	share := func(f *model.SampledFunction) table.Cell { return table.Ratio(f.Samples, samples.Application) }
	displayCap := maxSampledFunctions
	if p.layout.AllSamples {
		displayCap = len(samples.Functions)
	}
	t := rankedTable(p, "samples", displayCap, samples.Functions,
		column[model.SampledFunction]{"samples", table.Count, func(f *model.SampledFunction) table.Cell { return table.Int(f.Samples) }},
		column[model.SampledFunction]{"share", table.Share, share},
		column[model.SampledFunction]{"", table.Bar, share},
		column[model.SampledFunction]{"with callees", table.Share, func(f *model.SampledFunction) table.Cell { return table.Ratio(f.Within, samples.Application) }},
		column[model.SampledFunction]{"function", table.Name, func(f *model.SampledFunction) table.Cell { return p.nameCell(f.Name) }},
	)
	t.Notes = append(t.Notes, fmt.Sprintf("%s of application code, at %s. Left out: %s in system code, %s in the scheduler and collector, %s in probes.",
		table.Plural(samples.Application, "sample"), p.samplingRate(samples.Hz), table.FormatCount(samples.System), table.FormatCount(samples.Runtime), table.FormatCount(samples.Probes)))
	noted(t, lostSamplesNote(samples),
		when(len(p.options.Goroutines) > 0 && !p.HasPlaces() || p.options.Depth > 0 || p.options.Min > 0,
			"A sample has no call depth or duration, and without hooks no goroutine, so those filters do not apply here."),
		when(p.report.Profile.Partial, "The samples are only those of the time whose events were kept."),
		when(samples.Application > 0 && samples.Application < enoughSamples, "With so few samples, the order is mostly chance."))
	if lines := p.sampledLines(samples); lines.Len() > 0 {
		return []*table.Table{t, lines}
	}
	return []*table.Table{t}
}

// samplingRate gives the rate that was reached, if that is clearly not the one asked for: a kernel may tick more slowly.
func (p *presenter) samplingRate(asked int) string {
	const leastSamples = 50 // to tell a rate by
	samples := p.report.Samples
	taken, cpu, due := float64(samples.Application+samples.System+samples.Runtime+samples.Probes+samples.Lost), 0.0, 0.0
	for _, s := range p.Sources {
		if seconds := float64(s.UserTime+s.SystemTime) / 1e9; s.Ended && p.report.Profile.UnsampledCPU.Measured {
			cpu, due = cpu+seconds, due+seconds*float64(s.Sampling.Hz)
		}
	}
	if due < leastSamples || taken > 0.85*due {
		return fmt.Sprint(asked, " Hz")
	}
	return fmt.Sprintf("%.0f Hz of CPU time, though %d Hz was asked for", taken/cpu, asked)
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
		if all += len(f.Lines); p.options.Top == 0 || i < p.options.Top {
			for _, line := range f.Lines {
				rows = append(rows, row{line, f})
			}
		}
	}
	rows = model.First(p.limit(maxSampledLines), descending(rows, func(r *row) int64 { return r.Samples }))
	share := func(r *row) table.Cell { return table.Ratio(r.Samples, samples.Application) }
	t := tableOf(p, "samples by line", rows,
		column[row]{"samples", table.Count, func(r *row) table.Cell { return table.Int(r.Samples) }},
		column[row]{"share", table.Share, share},
		column[row]{"", table.Bar, share},
		column[row]{"function", table.Name, func(r *row) table.Cell { return p.nameCell(r.function.Name) }},
		column[row]{"line", table.Text, func(r *row) table.Cell { return position(r.File, r.Line) }},
	)
	return noted(t,
		when(len(rows) < all && p.options.Top > 0, "The hottest %d lines of those functions, of %d in all; -all without -top shows every one.", len(rows), all),
		when(len(rows) < all && p.options.Top == 0, "The hottest %d of %s; -all without -top shows every one.", len(rows), table.Plural(all, "line")))
}
