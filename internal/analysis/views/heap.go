package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

const maxHeapLines = 10

// linesBy returns the lines that have any of a figure, the most first.
func (p *presenter) linesBy(value func(*model.Line) int64) []model.Line {
	return descending(lists.Where(p.sums.Rows.Lines, func(l model.Line) bool { return value(&l) > 0 }), value)
}

func allocatedBytes(l *model.Line) int64 { return l.Bytes.Value }

// heapTables are the memory view's estimates by line.
func (p *presenter) heapTables() []*table.Table {
	whole := p.report.Profile
	if whole == nil || !whole.Bytes.Measured {
		return nil
	}
	marks := column[model.Line]{"note", table.Text, func(l *model.Line) table.Cell { return lineMarks(l, false) }}
	allocated := rankedTable(p, "allocated by line, estimated from samples", maxHeapLines, p.linesBy(allocatedBytes),
		intColumn("bytes", table.Bytes, allocatedBytes), shareColumn(allocatedBytes, whole.Bytes.Value),
		intColumn("allocs", table.Count, func(l *model.Line) int64 { return l.Allocs }), positionColumn(), p.lineFunctionColumn(), marks)
	allocated.Notes = slices.Concat(allocated.Notes, p.accountedNote(), p.coverageNotes())

	liveBytes := func(l *model.Line) int64 { return l.Live.Value }
	live := rankedTable(p, "alive by line, estimated from samples", maxHeapLines, p.linesBy(func(l *model.Line) int64 { return max(l.Live.Value, l.Peak.Value) }),
		intColumn("live", table.Bytes, liveBytes), shareColumn(liveBytes, whole.Live.Value),
		intColumn("objects", table.Count, func(l *model.Line) int64 { return l.LiveObjects }),
		intColumn("peak", table.Bytes, func(l *model.Line) int64 { return l.Peak.Value }), positionColumn(), p.lineFunctionColumn(), marks)
	live.Notes = append(live.Notes, p.heapNotes()...)

	type row = model.GoroutineStacks
	stacks := rankedTable(p, "stacks of the goroutines alive at the end", maxHeapLines, whole.GoroutineStacks,
		column[row]{"stacks", table.Bytes, func(r *row) table.Cell { return table.Int(r.Bytes) }},
		column[row]{"goroutines", table.Count, func(r *row) table.Cell { return table.Int(r.Goroutines) }},
		column[row]{"line", table.Text, func(r *row) table.Cell { return position(r.Origin.File, r.Origin.Line) }},
		column[row]{"started by", table.Name, func(r *row) table.Cell {
			if r.Origin.Function == "" {
				return table.String("(the main goroutine)")
			}
			return p.nameCell(r.Origin.Function)
		}})
	return slices.DeleteFunc([]*table.Table{allocated, live, stacks}, func(t *table.Table) bool { return t.Len()+len(t.Notes) == 0 })
}

// accountedNote sets the exact figure of the selected calls beside the estimate of all bytes.
func (p *presenter) accountedNote() []string {
	exact, all := p.report.Usage.SelfBytes.Value, p.report.Profile.Bytes.Value
	if all < enoughBytes {
		return []string{fmt.Sprintf("Under %s, there are too few samples of the heap to rank lines by.", table.FormatBytes(enoughBytes))}
	}
	// A call that overlaps a window counts whole, and a sample only inside it.
	return when(p.From == 0 && p.To == 0, "Selected calls account for %s, counted exactly: %.0f%% of the %s or so that samples show.",
		table.FormatBytes(exact), min(100, 100*float64(exact)/float64(all)), table.FormatBytes(all))
}

// heapNotes give the live memory, and the lines where it grows.
func (p *presenter) heapNotes() []string {
	whole := p.report.Profile
	switch {
	case !whole.Bytes.Measured:
		return nil
	case len(p.Roots)+len(p.Goroutines) > 0:
		return []string{"A collection does not know who allocated, so -root and -goroutine leave out live bytes."}
	case len(whole.Heaps) == 0:
		return []string{"Live bytes are unknown: they are counted at collections, and the log has none from this time."}
	}
	var lastStacks, peakStacks int64
	for _, heap := range whole.Heaps {
		lastStacks, peakStacks = lastStacks+heap.Last.StackBytes, peakStacks+heap.Peak.StackBytes
	}
	last, peak := "the last collection of each process", "the largest"
	if heap := whole.Heaps[0]; len(p.Sources) == 1 {
		last = fmt.Sprintf("the last collection (%s)", table.FormatDuration(heap.Last.Time))
		peak = fmt.Sprintf("the largest (%s)", table.FormatDuration(heap.Peak.Time))
	}
	note := fmt.Sprintf("Alive at %s: about %s, and %s of goroutines' stacks.", last, table.FormatBytes(whole.Live.Value), table.FormatBytes(lastStacks))
	if whole.Peak != whole.Live || peakStacks != lastStacks {
		note += fmt.Sprintf(" At %s: about %s, and %s.", peak, table.FormatBytes(whole.Peak.Value), table.FormatBytes(peakStacks))
	}
	return append([]string{note}, p.growthNotes()...)
}

func (p *presenter) growthNotes() (notes []string) {
	const most = 3
	growing := p.linesBy(func(l *model.Line) int64 {
		if l.Growth == nil {
			return 0
		}
		return l.Growth.To - l.Growth.From
	})
	for _, l := range model.First(most, growing) {
		notes = append(notes, fmt.Sprintf("Live bytes grow at %s: from about %s to %s in %s and %s.", l.Place,
			table.FormatBytes(l.Growth.From), table.FormatBytes(l.Growth.To), table.FormatDuration(l.Growth.Duration), table.Plural(l.Growth.Collections, "collection")))
	}
	return append(notes, when(len(growing) > most, "They grow at %s, marked in -view lines -sort live.", table.Plural(len(growing)-most, "more line"))...)
}
