package session

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/instrument/instrument/cmd/instrument/internal/cli"
	"github.com/instrument/instrument/cmd/instrument/internal/reading"
	"github.com/instrument/instrument/cmd/instrument/internal/terminal"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/views"
	"github.com/instrument/instrument/internal/render/text"
	"github.com/instrument/instrument/internal/table"
)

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
	analysis, err := logs.Analyze(views.Options{CommandLine: true})
	if err != nil {
		return err
	}
	analysis = analysis.AdvisedBy(s.Adviser)
	if !s.quiet {
		s.Call.Warnf("%s", s.headline(analysis.Processes(), paths, wall))
		defer s.suggestBudget(analysis.Processes())
	}
	if s.report {
		return reading.WriteText(ctx, s.Call.Stdout, analysis)
	}
	summary, err := summaryOf(ctx, analysis)
	if err != nil {
		return err
	}
	return text.Write(s.Call.Stderr, summary, text.Style{Color: terminal.WantsColor(s.Call.Stderr)})
}

// summaryOf returns the summary view, less what the headline has said.
func summaryOf(ctx context.Context, analysis *engine.Analysis) (*table.Document, error) {
	analysis, err := analysis.With(views.Options{Views: []string{views.Summary}, CommandLine: true, Progress: analysis.Options().Progress})
	if err != nil {
		return nil, err
	}
	result, err := analysis.Compute(ctx, engine.Request{Layout: &views.Layout{Fold: true}})
	if err != nil {
		return nil, err
	}
	report, doc := result.Report, result.Document
	summary := &table.Document{Warnings: doc.Warnings}
	if len(report.Functions) > 0 {
		summary.Sections = []table.Section{{Tables: doc.Sections[0].Tables}}
		summary.Notes = []string{`"instrument report" shows the whole run.`}
	} else {
		summary.Notes = doc.Notes // which say what wildcards passed over
		for _, section := range doc.Sections {
			withRows := slices.DeleteFunc(section.Tables, func(t *table.Table) bool { return t.Len() == 0 && !t.Prose })
			summary.Sections = append(summary.Sections, table.Section{Tables: withRows})
		}
	}
	return summary, nil
}

func (s *Session) headline(processes []model.Process, paths []string, wall []time.Duration) string {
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
