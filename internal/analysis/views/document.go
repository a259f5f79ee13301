package views

import (
	"context"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/locks"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/stuck"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/table"
)

// A Layout says how much of each goroutine a Document holds.
type Layout struct {
	// Fold keeps the document short, unless Options.All is set: repeated calls
	// fold, like goroutines group, and long tables are cut. The tables say so.
	// Without it every goroutine has a section, and every call a row.
	Fold bool
	// TotalsOnly leaves out the goroutines' sections.
	TotalsOnly bool
	// AllSamples spares the table of sampled functions the cut, for a reader who can sort it.
	AllSamples bool
	// If not 0, only the MaxGoroutines busiest goroutines get sections, and each
	// lists at most MaxCalls stamps. The document says what was left out.
	MaxGoroutines, MaxCalls int
}

// A Composer says what the views of some options need collected, and then makes their document.
type Composer struct{ p *presenter }

// A presenter is what views make their tables from.
type presenter struct {
	options Options
	views   []view
	layout  Layout
	capped  bool // display caps apply

	// The rest is set after the pass.
	*calls.Selection
	report   *model.Report
	sums     *totals.Sums
	made     *summary.Summary
	groups   []*totals.GoroutineGroup // like ones merged, if capped
	brief    bool                     // it is the default report of many goroutines
	sections int                      // how many groups get a section
	owner    string                   // of every site, if the document says so once
	claimed  []string                 // notes of the report that stand beside a table
}

// NewComposer takes normalized options.
func NewComposer(options Options, layout Layout) Composer {
	return Composer{&presenter{options: options, views: named(options.Views), layout: layout, capped: layout.Fold && !options.All}}
}

// Parts returns those that find some details, and the details that the views need besides.
func (c Composer) Parts(sel *calls.Selection, detail model.Detail) (parts []summary.Part) {
	for _, v := range c.p.views {
		detail |= v.needs
	}
	add := func(finds model.Detail, newPart func() summary.Part) {
		if detail&finds != 0 {
			parts = append(parts, newPart())
		}
	}
	add(model.Edges, func() summary.Part { return totals.NewEdges(sel) })
	add(model.Paths, func() summary.Part { return totals.NewPaths(sel) })
	add(model.Hangs, func() summary.Part { return stuck.New(sel) })
	add(model.Locks, func() summary.Part { return locks.New(sel) })
	add(model.Requests, func() summary.Part { return totals.NewRequests(sel, c.p.options.Sort) })
	add(model.Bands, func() summary.Part { return transactionsPart(c.p, sel) })
	add(model.CriticalPaths, func() summary.Part { return pathPart(c.p, sel) })
	return parts
}

// Plan says how the views need goroutines grouped; with byGoroutine they are
// told apart whatever the views. Layout.MaxGoroutines makes it take a pass.
func (c Composer) Plan(ctx context.Context, sel *calls.Selection, byGoroutine bool) (plan totals.Plan, err error) {
	p := c.p
	if !byGoroutine && !p.hasSections() && !slices.ContainsFunc(p.views, func(v view) bool { return v.byGoroutine }) {
		return totals.Plan{Grouping: totals.Together}, nil
	}
	switch {
	case p.capped:
		plan.Grouping, plan.FirstApart = totals.ByOrigin, maxUngrouped
	case p.options.Stable:
		plan.Grouping = totals.Alike
	case p.layout.MaxGoroutines > 0:
		plan.Grouping = totals.Chosen
		plan.Chosen, err = totals.Busiest(ctx, sel, p.layout.MaxGoroutines)
	default:
		plan.Grouping = totals.Apart
	}
	for _, v := range p.views {
		if v.plan != nil && p.hasSections() {
			v.plan(p, &plan)
		}
	}
	return plan, err
}

// ShowsOnlyPaths reports whether the document has no use for the totals, but in its heading and notes. The note of Options.Top counts samples' rows.
func (c Composer) ShowsOnlyPaths() bool {
	return slices.Equal(c.p.options.Views, []string{pathName}) && c.p.options.Top == 0
}

func (p *presenter) hasSections() bool {
	return !p.layout.TotalsOnly && ShowGoroutines(p.options.Views)
}

// Document makes a section for each goroutine or group of them, and one of totals,
// which comes first if people are to read it. The summary must have been made with c's Parts and Plan.
func (c Composer) Document(made *summary.Summary) *table.Document {
	p := c.p
	p.Selection, p.report, p.sums, p.groups = made.Sums.Selection, made.Report, made.Sums, made.Sums.Groups
	p.made, p.owner = made, p.onlyOwner()
	doc := &table.Document{Title: p.title(), Facts: p.facts(), Warnings: p.report.Warnings, Notes: slices.Clone(p.report.Notes)}
	if p.options.Stable {
		doc.Warnings = nil // they name files
	}
	if p.sums.Plan.Grouping != totals.Together {
		p.addGoroutines(doc)
	}
	whole := table.Section{Name: "Totals"}
	if p.Traced() {
		whole.Title = "all goroutines"
	}
	for _, v := range p.views {
		if v.leads {
			whole.Tables = append(v.claim(v.totals(p)), whole.Tables...)
		} else if v.totals != nil {
			whole.Tables = append(whole.Tables, v.claim(v.totals(p))...)
		}
		if v.notes != nil {
			doc.Notes = append(doc.Notes, v.notes(p)...)
		}
	}
	whole.Tables = append(findingsTables(p.report), whole.Tables...)
	if len(whole.Tables) > 0 && p.isForPeople() {
		doc.Sections = slices.Insert(doc.Sections, 0, whole)
	} else if len(whole.Tables) > 0 {
		doc.Sections = append(doc.Sections, whole)
	}
	if p.layout.Fold { // then it is beside whatever shows allocations
		p.claimNotes(summary.EscapeNote(p.Selection, p.report))
	}
	doc.Notes = slices.DeleteFunc(append(doc.Notes, p.modeNotes()...), func(note string) bool { return slices.Contains(p.claimed, note) })
	return doc
}

// isForPeople is false where programs read the document, and want the same shape every time.
func (p *presenter) isForPeople() bool { return p.layout.Fold && !p.options.Stable }
