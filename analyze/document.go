package analyze

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/table"
)

// A Layout says how much of each goroutine a Document holds.
type Layout struct {
	// Fold keeps the document short, unless Options.All is set: repeated calls
	// fold, like goroutines group, and long tables are cut. The tables say so.
	// Without it every goroutine has a section, and every call a row.
	Fold bool
	// TotalsOnly leaves out the goroutines' sections.
	TotalsOnly bool
	// If not 0, only the MaxGoroutines busiest goroutines get sections, and each
	// lists at most MaxCalls stamps. The document says what was left out.
	MaxGoroutines, MaxCalls int
}

// A page is what views make their tables from.
type page struct {
	*Analysis
	layout   Layout
	capped   bool // display caps apply
	report   *Report
	lanes    []*lane // like ones grouped, if capped
	sections int     // how many lanes get a section
}

// Document computes the views that the options name: a section for each
// goroutine or group of them, then one of totals.
func (a *Analysis) Document(ctx context.Context, layout Layout) (*table.Document, error) {
	_, doc, err := a.ReportAndDocument(ctx, 0, layout)
	return doc, err
}

// ReportAndDocument is Report and Document in one reading of the logs. The report has no Goroutines.
func (a *Analysis) ReportAndDocument(ctx context.Context, detail Detail, layout Layout) (*Report, *table.Document, error) {
	p := &page{Analysis: a, layout: layout, capped: layout.Fold && !a.options.All}
	for _, v := range a.options.views() {
		detail |= v.detail
	}
	plan, err := p.plan(ctx, detail)
	if err != nil {
		return nil, nil, err
	}
	if p.report, p.lanes, err = a.summarize(ctx, detail, plan); err != nil {
		return nil, nil, err
	}
	doc := &table.Document{Title: p.title(), Facts: p.facts(plan), Warnings: p.report.Warnings, Notes: p.report.Notes}
	if a.options.Stable {
		doc.Warnings = nil // they name files
	}
	if plan.own != nil {
		p.addGoroutines(doc)
	}
	totals := table.Section{Name: "Totals", Title: "all goroutines"}
	if !a.Traced() {
		totals.Title = ""
	}
	for _, v := range a.options.views() {
		if v.totals != nil {
			totals.Tables = append(totals.Tables, v.claim(v.totals(p))...)
		}
	}
	if len(totals.Tables) > 0 {
		doc.Sections = append(doc.Sections, totals)
	}
	doc.Notes = append(doc.Notes, p.modeNotes()...)
	return p.report, doc, nil
}

func (p *page) plan(ctx context.Context, detail Detail) (lanePlan, error) {
	wanted := detail&Goroutines != 0 || !p.layout.TotalsOnly &&
		slices.ContainsFunc(p.options.views(), func(v view) bool { return v.goroutine != nil })
	if !wanted {
		return lanePlan{brief: p.capped}, nil
	}
	plan := lanePlan{own: everyGoroutine, brief: p.capped}
	if p.options.shows("calls") && !p.layout.TotalsOnly {
		if plan.maxCalls = p.layout.MaxCalls; plan.maxCalls == 0 {
			plan.maxCalls = math.MaxInt
		}
		if p.capped {
			plan.maxCalls, plan.fold = maxListedCalls, true
		}
	}
	switch {
	case p.capped:
		plan.byOrigin = true
		plan.own = func(_ *source, _ uint64, earlier int) bool { return earlier < maxUngrouped }
	case p.layout.MaxGoroutines > 0 && !p.options.Stable:
		chosen, err := p.busiest(ctx, p.layout.MaxGoroutines)
		plan.own = func(s *source, id uint64, _ int) bool { return chosen[goroutineKey{s.index, id}] }
		return plan, err
	}
	return plan, nil
}

func (p *page) title() string {
	if p.options.Stable {
		return ""
	}
	if args := p.processes[0].Args; len(p.processes) == 1 && len(args) > 0 {
		return clip(strings.Join(append([]string{filepath.Base(args[0])}, args[1:]...), " "), 100)
	}
	var programs []string
	for _, s := range p.sources {
		programs = append(programs, s.program())
	}
	slices.Sort(programs)
	return clip(strings.Join(slices.Compact(programs), ", "), 100)
}

func (s *source) program() string {
	if len(s.Args) == 0 {
		return filepath.Base(s.Path)
	}
	return filepath.Base(s.Args[0])
}

func clip(text string, length int) string {
	if runes := []rune(text); len(runes) > length {
		return string(runes[:length-1]) + "…"
	}
	return text
}

func (p *page) facts(plan lanePlan) []table.Fact {
	if p.options.Stable {
		return nil
	}
	var facts []table.Fact
	add := func(label string, kind table.Kind, value table.Cell) {
		facts = append(facts, table.Fact{Label: label, Kind: kind, Value: value})
	}
	var modes []string
	var calls, lost, goroutines int64
	for _, process := range p.processes {
		modes, calls, lost = append(modes, process.Mode), calls+process.Calls, lost+process.LostCalls
	}
	for _, l := range p.lanes {
		goroutines += int64(l.goroutines)
	}
	slices.Sort(modes)
	modes = slices.Compact(modes)
	if len(p.processes) == 1 {
		add("pid", table.ID, table.Int(int64(p.processes[0].PID)))
	} else {
		add("processes", table.Count, table.Int(int64(len(p.processes))))
		add("runs", table.Count, table.Int(int64(p.runs)))
	}
	add("mode", table.Text, table.String(strings.Join(modes, ", ")))
	add("elapsed", table.Duration, table.Int(p.report.Elapsed()))
	if !slices.Equal(modes, []string{modeBaseline}) {
		add("calls", table.Count, table.Int(calls))
	}
	if lost > 0 {
		add("without events", table.Count, table.Int(lost))
	}
	if plan.own != nil && goroutines > 0 {
		add("goroutines", table.Count, table.Int(goroutines))
	}
	return facts
}

// Elapsed is the time during which any of the processes ran.
func (r *Report) Elapsed() int64 {
	var elapsed, covered int64
	for _, process := range r.Processes {
		end := process.Offset + process.Elapsed
		elapsed += max(0, end-max(covered, process.Offset))
		covered = max(covered, end)
	}
	return elapsed
}

// modeNotes say what these logs cannot show.
func (p *page) modeNotes() []string {
	var notes []string
	count := map[string]int{}
	unended := 0
	for _, process := range p.processes {
		if count[process.Mode]++; !process.Ended {
			unended++
		}
	}
	for _, mode := range []string{modeTime, modeCount} {
		if count[mode] > 0 && p.options.shows("calls") {
			notes = append(notes, fmt.Sprintf("A log in %s mode has totals only; -mode trace records each goroutine's calls.", mode))
		}
	}
	if count[modeBaseline] > 0 {
		notes = append(notes, "In baseline mode the probes are off, and only elapsed time is recorded.")
	}
	switch {
	case unended == 0 || p.options.Stable:
	case len(p.processes) == 1:
		notes = append(notes, "The log has no end: the process crashed, was killed or still runs. Times go to its last stamp.")
	default:
		notes = append(notes, fmt.Sprintf("%d of the logs have no end: the process crashed, was killed or still runs. Times go to its last stamp.", unended))
	}
	return notes
}
