package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/analyze"
	"github.com/instrument/instrument/analyze/table"
	"github.com/instrument/instrument/analyze/text"
	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/cmd/instrument/internal/terminal"
)

// The summary's tables are cut at these many rows.
const summaryPackages, summaryFunctions = 5, 10

// summarize says what a session recorded. wall is how long each run took, seen from outside.
func (s *Session) summarize(ctx context.Context, paths []string, wall []time.Duration) error {
	if len(paths) == 0 {
		cause := "the program never started its recorder, or could not create the file"
		if s.Tests {
			cause = "no test binary ran"
		}
		return fmt.Errorf("%s elapsed, and no log was written: %s", describeElapsed(wall), cause)
	}
	if s.quiet && !s.report {
		return nil
	}
	logs, err := reading.Open(s.Call, paths...)
	if err != nil {
		return fmt.Errorf("%s elapsed; %w", describeElapsed(wall), err)
	}
	defer logs.Close()
	analysis, err := logs.Analyze(analyze.Options{})
	if err != nil {
		return err
	}
	if !s.quiet {
		s.Call.Warnf("%s", s.headline(analysis.Processes(), paths, wall))
	}
	if s.report {
		return reading.WriteText(ctx, s.Call.Stdout, analysis)
	}
	report, err := analysis.Report(ctx, 0)
	if err != nil {
		return err
	}
	return text.Write(s.Call.Stderr, summaryOf(report), text.Style{Color: terminal.WantsColor(s.Call.Stderr)})
}

func (s *Session) headline(processes []analyze.Process, paths []string, wall []time.Duration) string {
	var calls int64
	var elapsed []time.Duration
	ended := true
	for _, p := range processes {
		calls += p.Calls
		ended = ended && p.Ended
		elapsed = append(elapsed, make([]time.Duration, max(0, p.Run+1-len(elapsed)))...)
		if took := time.Duration(p.Elapsed); s.Tests {
			elapsed[p.Run] += took
		} else {
			elapsed[p.Run] = max(elapsed[p.Run], took)
		}
	}
	if !ended && !s.Tests { // such a log stops at its last event
		elapsed = wall
	}
	facts := []string{describeElapsed(elapsed) + " elapsed"}
	if mode := processes[0].Mode; mode == "baseline" {
		facts = append(facts, "probes off")
	} else {
		facts = append(facts, fmt.Sprintf("%s in %s mode", table.Plural(int(calls), "call"), mode))
	}
	where := "log " + cli.Relative(paths[0])
	if len(paths) > 1 {
		where = fmt.Sprintf("%d logs in %s", len(paths), cli.Relative(filepath.Dir(paths[0])))
	}
	return text.Escape(strings.Join(facts, ", ") + "; " + where)
}

// describeElapsed gives the median of several runs, with their range.
func describeElapsed(runs []time.Duration) string {
	spell := func(d time.Duration) string { return table.FormatDuration(d.Nanoseconds()) }
	if len(runs) == 1 {
		return spell(runs[0])
	}
	return fmt.Sprintf("%d runs, median %s (%s to %s)", len(runs), spell(median(runs)), spell(slices.Min(runs)), spell(slices.Max(runs)))
}

func median(values []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func summaryOf(report *analyze.Report) *table.Document {
	doc := &table.Document{Warnings: report.Warnings}
	if len(report.Functions) == 0 {
		return doc
	}
	var packages, functions []summaryRow
	for _, group := range report.Packages {
		packages = append(packages, summaryRow{group.Package, group.Figures})
	}
	for _, f := range report.Functions {
		if f.Calls.Value > 0 {
			functions = append(functions, summaryRow{f.Name, f.Figures})
		}
	}
	byFunction := summaryTable("function", functions, summaryFunctions)
	byFunction.Notes = append(byFunction.Notes, `"instrument report" shows the whole run.`)
	doc.Sections = []table.Section{{Tables: []*table.Table{summaryTable("package", packages, summaryPackages), byFunction}}}
	return doc
}

type summaryRow struct {
	name string
	analyze.Figures
}

// summaryTable keeps the rows with the most time of their own, and the columns that were measured.
func summaryTable(noun string, rows []summaryRow, most int) *table.Table {
	slices.SortStableFunc(rows, func(a, b summaryRow) int {
		return cmp.Or(cmp.Compare(b.Self.Value, a.Self.Value), cmp.Compare(b.Calls.Value, a.Calls.Value))
	})
	t := &table.Table{}
	if len(rows) > most {
		t.Notes = []string{fmt.Sprintf("The first %d of %s.", most, table.Plural(len(rows), noun))}
		rows = rows[:most]
	}
	cells := make([][]table.Cell, len(rows))
	for _, column := range []struct {
		table.Column
		cell func(summaryRow) table.Cell
	}{
		{table.Column{Name: "calls", Kind: table.Count}, func(r summaryRow) table.Cell { return r.Calls.Cell() }},
		{table.Column{Name: "total", Kind: table.Duration}, func(r summaryRow) table.Cell { return r.Total.Cell() }},
		{table.Column{Name: "self", Kind: table.Duration}, func(r summaryRow) table.Cell { return r.Self.Cell() }},
		{table.Column{Name: noun, Kind: table.Name}, func(r summaryRow) table.Cell { return table.String(r.name) }},
	} {
		if !slices.ContainsFunc(rows, func(r summaryRow) bool { return column.cell(r).Valid }) {
			continue
		}
		t.Columns = append(t.Columns, column.Column)
		for i, row := range rows {
			cells[i] = append(cells[i], column.cell(row))
		}
	}
	for _, row := range cells {
		t.Add(row...)
	}
	return t
}
