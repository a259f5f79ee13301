package html

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/engine"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/timeline"
	"github.com/instrument/instrument/internal/render/internal/stacks"
	"github.com/instrument/instrument/internal/table"
)

// Options say what a report's page holds besides the analysis.
type Options struct {
	Start string // the name of the tab to show first; empty leaves the choice to the page
	// Fleeting says that the next run deletes the logs, which the page then adds where it names them.
	Fleeting bool
	// Advise, if set, is called while the page is made, and its tab follows
	// the views'. What it analyzes with the given context shares the page's reading of
	// the logs, so it must ask for one thing at a time.
	Advise func(context.Context) (Advice, error)
}

// Write writes the page of an analysis. Unless its options say All, a large run
// is thinned to keep the page small, and the page says how.
func Write(ctx context.Context, w io.Writer, a *engine.Analysis, options Options) error {
	if a.Options().Stable {
		return errors.New("a page shows times, so it cannot be stable")
	}
	budget := timeline.Standard()
	if a.Options().All {
		budget = timeline.Unlimited()
	}
	return write(ctx, w, a, options, budget)
}

func write(ctx context.Context, w io.Writer, a *engine.Analysis, options Options, budget timeline.Budget) error {
	g, err := gather(ctx, a, options, &budget)
	if err != nil {
		return err
	}
	p := newReportPage(a, g)
	if g.timeline != nil {
		if err := p.addTimeline(g.timeline); err != nil {
			return err
		}
	}
	p.addOtherTabs(a, g, options)
	return p.write(w, offlineScript())
}

func newReportPage(a *engine.Analysis, g *gathered) *page {
	doc := *g.document
	if a.Options().From != 0 || a.Options().To != 0 {
		doc.Facts = factsOfRange(slices.Clone(doc.Facts), a.Options().Filter, g.report)
	}
	p := newPage(&doc)
	p.Model = newModel(a, g.report)
	p.Model.addFunctionPages(a.Selection(), g.report, g.slowest)
	return p
}

// factsOfRange labels the figures that are the whole run's, and adds the range and its number of calls.
func factsOfRange(facts []table.Fact, filter calls.Filter, report *model.Report) []table.Fact {
	for i, f := range facts {
		if f.Kind != table.Text && !slices.Contains([]string{"pid", "processes", "runs", "goroutines"}, f.Label) {
			facts[i].Label = "whole run: " + f.Label
		}
	}
	var calls int64
	for _, f := range report.Functions {
		calls += f.Calls.Value
	}
	end := "the end"
	if filter.To != 0 {
		end = filter.To.String()
	}
	return append(facts, table.Fact{Label: "range", Value: table.String(filter.From.String() + " to " + end)},
		table.Fact{Label: "calls in range", Kind: table.Count, Value: table.Int(calls)})
}

// addOtherTabs adds all that follow the timeline.
func (p *page) addOtherTabs(a *engine.Analysis, g *gathered, options Options) {
	m := p.Model
	if m.Fleeting = options.Fleeting; p.Timeline {
		p.addFlameGraph(g, a.Options().All)
		m.addInclusive(a, g.report)
		m.addOpenCalls(g.report, g.document.Sections)
		m.addCriticalPaths(g.report.Path)
		if len(a.Options().Roots) > 0 && len(timelineQuery(a, p.Served).Roots) == 0 {
			p.Notes = append(p.Notes, "The timeline also shows what ran outside -root, since those calls wait for other goroutines. The figures leave it out.")
		}
	} else {
		p.Notes = append(p.Notes, whyNoTimeline(a))
	}
	m.addLines(g.stacks)
	m.Routes, m.RequestPaths = g.routes, g.requestPaths
	p.addFindings(a.Selection(), g)
	if m.Functions > 0 || len(g.stacks) > 0 {
		p.Tabs = append(p.Tabs, tab{ID: "functions", Name: "Functions"})
	}
	sections := slices.Clone(g.document.Sections)
	if g.advice.Tab.Name != "" {
		sections = append(sections, g.advice.Tab)
	}
	p.addTabs(append(sections, processSection(a)), a.Options().All)
	p.chooseStart(options.Start, a.Options().Views[0], "findings", "timeline", "functions")
}

func (p *page) addTimelineTab() {
	p.Timeline, p.Tabs = true, append(p.Tabs, tab{ID: "timeline", Name: "Timeline"})
}

func (p *page) addTimeline(t *timeline.Timeline) error {
	packed, err := t.Pack(timeline.Page{Number: p.Model.number, Spell: printable})
	if err != nil {
		return err
	}
	p.addTimelineTab()
	p.Model.Timeline = t
	// Base64 needs no escaping, which would take longer than all the rest.
	p.Events = template.HTML(`<script id="events" type="text/plain">` + base64.StdEncoding.EncodeToString(packed) + `</script>`)
	spellOrigins(t)
	p.Facts = slices.DeleteFunc(p.Facts, func(f fact) bool { return f.Label == "goroutines" })
	label := "goroutines"
	if p.Model.From != 0 || p.Model.To != 0 {
		label += " in range"
	}
	p.Facts = append(p.Facts, fact{label, table.FormatCount(t.Goroutines.Of)})
	if p.Model.From > 0 && (t.Goroutines.Of > 1 || t.Arrows > 0) {
		p.Notes = append(p.Notes, "Nothing before -from is known to the arrows: only a goroutine that hooks saw created since then has one, "+
			"and a key that was sent more than once may be paired with a later Send.")
	}
	p.sayLimits(t)
	return nil
}

func spellOrigins(t *timeline.Timeline) {
	for i, g := range t.Groups {
		if g.Origin != nil {
			origin := *g.Origin
			origin.Function, origin.File, origin.Entry = printable(origin.Function), printable(origin.File), printable(origin.Entry)
			origin.Runs, origin.Wrapper, origin.Test = printable(origin.Runs), printable(origin.Wrapper), printable(origin.Test)
			origin.AskedBy.Function, origin.AskedBy.File = printable(origin.AskedBy.Function), printable(origin.AskedBy.File)
			t.Groups[i].Origin = &origin
		}
	}
}

func (p *page) sayLimits(t *timeline.Timeline) {
	portion := func(of timeline.Portion) string {
		return table.FormatCount(of.Kept) + " of " + table.FormatCount(of.Of)
	}
	if t.Calls.Thinned() {
		threshold := table.FormatDuration(t.Threshold + t.Threshold/200) // so that rounding cannot promise too much
		p.Limits = append(p.Limits, fmt.Sprintf("The timeline holds %s calls one by one: all that measured %s or more, and the longest of each function. "+
			"The others are previews. The tables count every call.", portion(t.Calls), threshold))
	}
	if t.Goroutines.Thinned() {
		p.Limits = append(p.Limits, fmt.Sprintf("%s goroutines have a lane of their own; the others' calls are in their group's shared lane.", portion(t.Goroutines)))
	}
	if t.Omitted > 0 {
		p.Limits = append(p.Limits, fmt.Sprintf("%s calls are nested too deep, or spread over too many rows, to have a preview.", table.FormatCount(t.Omitted)))
	}
	if t.Messages.Thinned() {
		p.Limits = append(p.Limits, fmt.Sprintf("The timeline holds %s messages, evenly spaced among each function's.", portion(t.Messages)))
	}
	if t.ArrowEnds.Thinned() {
		p.Limits = append(p.Limits, fmt.Sprintf("The timeline holds %s ends of arrows.", portion(t.ArrowEnds)))
	}
	if t.WaitThreshold > 0 {
		p.Limits = append(p.Limits, fmt.Sprintf("Waits under %s are previews, or left out where a lane shows no running time.", table.FormatDuration(t.WaitThreshold)))
	}
	if t.Stops.Thinned() {
		p.Limits = append(p.Limits, fmt.Sprintf("The %s stops of the world are too many to draw.", table.FormatCount(t.Stops.Of)))
	}
}

func (p *page) addFlameGraph(g *gathered, all bool) {
	paths := g.report.Paths
	if len(paths) == 0 {
		return
	}
	p.Tabs = append(p.Tabs, tab{ID: "flame", Name: "Flame graph"})
	limit := maxPaths
	if all {
		limit = math.MaxInt
	}
	m := p.Model
	m.Weights = weightsOf(paths, model.RunningName(g.report.Processes))
	if m.Paths = flameRows(paths, m.Weights, m.number, limit); len(paths) > limit {
		p.FlameLimit = fmt.Sprintf("The page holds the widest %s of %s boxes; -all keeps every one.",
			table.FormatCount(int64(len(p.Model.Paths))), table.FormatCount(int64(len(paths))))
	}
	if sampled := sampledPaths(g.stacks); len(sampled) > 0 {
		weights := []weight{{Name: "samples", of: m.Weights[0].of}}
		m.Stacks = flameRows(sampled, weights, m.numberOfFrame, limit)
		if m.Weights = append(m.Weights, weights...); len(sampled) > limit {
			p.FlameLimit += " Of the sampled stacks it holds only the widest; -all keeps every one."
		}
	}
	if slices.Max(stacks.Depths(paths)) >= model.MaxPathDepth {
		p.FlameLimit += fmt.Sprintf(" Calls nested deeper than %d levels are added to the last row.", model.MaxPathDepth)
	}
}

func whyNoTimeline(a *engine.Analysis) string {
	switch {
	case !a.Traced():
		return "There is no timeline or flame graph, since only -mode trace records time stamps."
	case slices.ContainsFunc(a.Processes(), func(p model.Process) bool { return p.Calls > p.LostCalls }):
		return "There is no timeline, since the filters keep no time stamp."
	}
	return "There is no timeline, since no selected function left a time stamp."
}

func (p *page) addTabs(sections []table.Section, all bool) {
	limit := maxRows
	if all {
		limit = 0
	}
	seen := map[string]int{}
	for _, s := range sections {
		// A tab keeps its ID when a later edition adds another.
		seen[s.Name]++
		p.Tabs = append(p.Tabs, tab{
			ID: fmt.Sprintf("view%x-%d", s.Name, seen[s.Name]), Name: capitalized(printable(s.Name)),
			Sections: newSections([]table.Section{s}, limit),
		})
	}
}

// chooseStart opens the page at the first of these tabs that it has, or else at its last.
func (p *page) chooseStart(names ...string) {
	for _, name := range names {
		if i := slices.IndexFunc(p.Tabs, func(t tab) bool { return strings.EqualFold(t.Name, name) }); i >= 0 {
			p.Start = p.Tabs[i].ID
			return
		}
	}
	p.Start = p.Tabs[len(p.Tabs)-1].ID
}
