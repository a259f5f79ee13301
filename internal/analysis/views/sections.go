package views

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// The display caps on goroutines.
const (
	maxUngrouped = 12 // with more than this in all, like goroutines group
	maxSections  = 20

	// These hold in a brief report.
	briefSections  = 4
	briefCallRows  = 6
	briefTotalRows = 10
)

// addGoroutines gives each group a section, as far as the caps allow.
func (p *presenter) addGoroutines(doc *table.Document) {
	switch {
	case p.options.Pooled:
		p.groups = Pool(p.Selection, p.groups)
	case p.capped:
		if p.groups = mergeByOrigin(p.groups); slices.ContainsFunc(p.groups, func(g *totals.GoroutineGroup) bool { return g.Count > 1 }) {
			doc.Notes = append(doc.Notes, "Goroutines that one place started for the same function are grouped; -all or -goroutine shows them one by one.")
		}
	}
	if !p.hasSections() {
		return
	}
	if p.brief = p.capped && goroutinesIn(p.groups) > maxUngrouped && slices.Equal(p.options.Views, Defaults()); p.brief {
		doc.Notes = append(doc.Notes, "With so many goroutines their sections are brief; -view calls,functions shows more of each.")
	}
	groups, omitted := p.chooseGroups()
	if omitted > 0 && p.capped {
		doc.Notes = append(doc.Notes, fmt.Sprintf("The sections of %s with less traced time are left out; the totals include them, and -all shows them.", table.Plural(omitted, "goroutine")))
	} else if omitted > 0 {
		doc.Notes = append(doc.Notes, fmt.Sprintf("Only the %d busiest goroutines are shown. The totals include the other %s.", len(groups), table.FormatCount(int64(omitted))))
	}
	for _, g := range groups {
		p.sections += g.Copies
	}
	var copies []int
	for _, g := range groups {
		section := table.Section{Name: p.groupName(g), Title: p.groupTitle(g), Goroutine: true}
		for _, v := range p.views {
			if v.goroutine != nil {
				section.Tables = append(section.Tables, v.claim(v.goroutine(p, g))...)
			}
		}
		if len(section.Tables) > 0 {
			doc.Sections, copies = append(doc.Sections, section), append(copies, g.Copies)
		}
	}
	if p.options.Stable {
		doc.Sections = sortSections(doc.Sections, copies)
	}
}

func goroutinesIn(groups []*totals.GoroutineGroup) int {
	return lists.Sum(groups, func(g *totals.GoroutineGroup) int { return g.Count })
}

// chooseGroups returns the groups that get a section, and how many goroutines a cap left out.
func (p *presenter) chooseGroups() (chosen []*totals.GoroutineGroup, omitted int) {
	for _, g := range p.groups {
		switch {
		case g.Rest && !p.capped && !p.options.Pooled:
			omitted += g.Count
		case g.ShowsAnything():
			chosen = append(chosen, g)
		}
	}
	most := maxSections
	if p.brief {
		most = briefSections
	}
	if !p.capped || len(chosen) <= most {
		return chosen, omitted
	}
	ranked := p.byTraced(chosen)
	return lists.Where(chosen, func(g *totals.GoroutineGroup) bool { return slices.Contains(ranked[:most], g) }), omitted + goroutinesIn(ranked[most:])
}

// byTraced returns a copy of groups, with the most traced time first.
func (p *presenter) byTraced(groups []*totals.GoroutineGroup) []*totals.GoroutineGroup {
	traced := map[*totals.GoroutineGroup]int64{}
	for _, g := range groups {
		if traced[g], _ = g.Times(p.Selection); p.brief && g.First.ID == 1 {
			traced[g] = math.MaxInt64 // a reader looks for the main goroutine
		}
	}
	return slices.SortedStableFunc(slices.Values(groups), func(a, b *totals.GoroutineGroup) int { return cmp.Compare(traced[b], traced[a]) })
}

// mergeByOrigin merges the groups of each process and likeness, if there are many goroutines.
func mergeByOrigin(groups []*totals.GoroutineGroup) []*totals.GoroutineGroup {
	if len(groups) <= maxUngrouped {
		return groups
	}
	type likeness struct {
		process int
		totals.Likeness
	}
	alike := lists.Groups(groups, func(g *totals.GoroutineGroup) likeness { return likeness{g.Source.Index, totals.LikenessOf(g.First)} })
	return lists.Map(alike, func(like []*totals.GoroutineGroup) *totals.GoroutineGroup {
		if len(like) == 1 {
			return like[0]
		}
		return totals.Merge(like)
	})
}

func (p *presenter) groupName(g *totals.GoroutineGroup) string {
	name := fmt.Sprint("g", g.First.ID)
	if len(p.Sources) > 1 {
		name = fmt.Sprintf("p%d %s%s", g.Source.PID, name, p.onHost(g.Source))
	}
	if g.Count > 1 {
		name += fmt.Sprintf(" +%d", g.Count-1)
	}
	return name
}

func (p *presenter) groupTitle(g *totals.GoroutineGroup) string {
	if p.options.Stable {
		if g.Rest {
			return strings.Replace(stableTitle(g), "goroutine", "goroutines", 1) + ", pooled"
		}
		return stableTitle(g)
	}
	from := calls.OriginOf(g.First.Origin)
	if g.Count == 1 {
		return p.goroutineTitle(g.Source, g.First.ID, g.First.Parent, from)
	}
	if from != nil && from.Test != "" {
		from.Test = totals.LikenessOf(g.First).Test + "/..."
	}
	return p.processPrefix(g.Source) + fmt.Sprintf("%s like goroutine %d", table.Plural(g.Count, "goroutine"), g.First.ID) + p.startedBy(0, from)
}

func (p *presenter) goroutineTitle(s *calls.Source, id, parent uint64, from *model.Origin) string {
	title := p.processPrefix(s) + fmt.Sprint("goroutine ", id)
	if id == 1 && from == nil {
		return title + " (main)"
	}
	return title + p.startedBy(parent, from)
}

func (p *presenter) processPrefix(s *calls.Source) string {
	if len(p.Sources) == 1 {
		return ""
	}
	return fmt.Sprintf("%s, pid %d%s: ", s.Program(), s.PID, p.onHost(s))
}

func (p *presenter) startedBy(parent uint64, from *model.Origin) string {
	if from != nil && from.Test != "" {
		return " (" + from.Test + ")"
	}
	runs, text := "", ""
	if from != nil && from.Wrapper != "" {
		runs = " (" + names.Brief(from.Wrapper) + " with " + names.Brief(from.Runs) + ")"
	} else if from != nil && from.Runs != "" {
		runs = " (" + names.Brief(from.Runs) + ")"
	}
	if parent != 0 {
		text = fmt.Sprint(" by goroutine ", parent)
	}
	if from != nil {
		asker := from.Asker()
		text += fmt.Sprintf(" in %s (%s:%d)", names.Brief(asker.Function), path.Base(asker.File), asker.Line)
	}
	if text == "" {
		return ""
	}
	return runs + ", started" + text
}
