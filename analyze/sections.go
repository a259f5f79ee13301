package analyze

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/table"
)

// The display caps on goroutines.
const (
	maxUngrouped = 12 // with more than this in all, like goroutines group
	maxSections  = 20
)

// addGoroutines gives each lane a section, as far as the caps allow.
func (p *page) addGoroutines(doc *table.Document) {
	switch {
	case p.options.Pooled:
		p.lanes = p.poolLanes(p.lanes)
	case p.capped:
		if p.lanes = groupLanes(p.lanes); slices.ContainsFunc(p.lanes, func(l *lane) bool { return l.goroutines > 1 }) {
			doc.Notes = append(doc.Notes, "Goroutines from the same go statement are grouped; -all or -goroutine shows them one by one.")
		}
	}
	if p.layout.TotalsOnly || !slices.ContainsFunc(p.options.views(), func(v view) bool { return v.goroutine != nil }) {
		return
	}
	lanes, omitted := p.chooseLanes()
	if omitted > 0 && p.capped {
		doc.Notes = append(doc.Notes, fmt.Sprintf("The sections of %s with less traced time are left out; the totals include them, and -all shows them.", table.Plural(omitted, "goroutine")))
	} else if omitted > 0 {
		doc.Notes = append(doc.Notes, fmt.Sprintf("Only the %d busiest goroutines are shown. The totals include the other %s.", len(lanes), table.FormatCount(int64(omitted))))
	}
	p.sections = len(lanes)
	for _, l := range lanes {
		section := table.Section{Name: p.laneName(l), Title: p.laneTitle(l), Goroutine: true}
		for _, v := range p.options.views() {
			if v.goroutine != nil {
				section.Tables = append(section.Tables, v.claim(v.goroutine(p, l))...)
			}
		}
		if len(section.Tables) > 0 {
			doc.Sections = append(doc.Sections, section)
		}
	}
	if p.options.Stable {
		doc.Sections = sortSections(doc.Sections)
	}
}

// chooseLanes returns the lanes that get a section, and how many goroutines a cap left out.
func (p *page) chooseLanes() (chosen []*lane, omitted int) {
	for _, l := range p.lanes {
		switch {
		case l.pool && !p.capped && !p.options.Pooled:
			omitted += l.goroutines
		case l.showsAnything():
			chosen = append(chosen, l)
		}
	}
	if !p.capped || len(chosen) <= maxSections {
		return chosen, omitted
	}
	rest := p.byTraced(chosen)[maxSections:]
	dropped := map[*lane]bool{}
	for _, l := range rest {
		dropped[l], omitted = true, omitted+l.goroutines
	}
	return slices.DeleteFunc(chosen, func(l *lane) bool { return dropped[l] }), omitted
}

// byTraced returns a copy of lanes, with the most traced time first.
func (p *page) byTraced(lanes []*lane) []*lane {
	traced := map[*lane]int64{}
	for _, l := range lanes {
		traced[l], _ = l.times(p.catalog)
	}
	return slices.SortedStableFunc(slices.Values(lanes), func(a, b *lane) int { return cmp.Compare(traced[b], traced[a]) })
}

func (l *lane) showsAnything() bool {
	return l.listing != nil && len(l.listing.rows) > 0 || l.tree != nil && l.tree.root.noteCount > 0 ||
		slices.ContainsFunc(l.tallies, func(t *tally) bool { return t.shown })
}

// groupLanes merges the lanes of each process and go statement, if there are many goroutines.
func groupLanes(lanes []*lane) []*lane {
	if len(lanes) <= maxUngrouped {
		return lanes
	}
	type likeness struct {
		process int
		Location
	}
	var order []likeness
	like := map[likeness][]*lane{}
	for _, l := range lanes {
		key := likeness{l.source.index, goStatement(l.who)}
		if like[key] == nil {
			order = append(order, key)
		}
		like[key] = append(like[key], l)
	}
	var grouped []*lane
	for _, key := range order {
		if len(like[key]) == 1 {
			grouped = append(grouped, like[key][0])
		} else {
			grouped = append(grouped, mergeLanes(like[key]))
		}
	}
	return grouped
}

func (p *page) laneName(l *lane) string {
	name := fmt.Sprint("g", l.who.ID)
	if len(p.sources) > 1 {
		name = fmt.Sprintf("p%d %s", l.source.PID, name)
	}
	if l.goroutines > 1 {
		name += fmt.Sprintf(" +%d", l.goroutines-1)
	}
	return name
}

func (p *page) laneTitle(l *lane) string {
	if p.options.Stable {
		if l.pool {
			return strings.Replace(stableTitle(l), "goroutine", "goroutines", 1) + ", pooled"
		}
		return stableTitle(l)
	}
	if l.goroutines > 1 {
		return p.processPrefix(l.source) + fmt.Sprintf("%s like goroutine %d", table.Plural(l.goroutines, "goroutine"), l.who.ID) + p.startedBy(0, origin(l.who.Origin))
	}
	return p.goroutineTitle(l.source, l.who.ID, l.who.Parent, origin(l.who.Origin))
}

func (p *page) goroutineTitle(s *source, id, parent uint64, from *Origin) string {
	title := p.processPrefix(s) + fmt.Sprint("goroutine ", id)
	if id == 1 && from == nil {
		return title + " (main)"
	}
	return title + p.startedBy(parent, from)
}

func (p *page) processPrefix(s *source) string {
	if len(p.sources) == 1 {
		return ""
	}
	return fmt.Sprintf("%s, pid %d: ", s.program(), s.PID)
}

func (p *page) startedBy(parent uint64, from *Origin) string {
	text := ""
	if parent != 0 {
		text = fmt.Sprint(" by goroutine ", parent)
	}
	if from != nil {
		text += fmt.Sprintf(" in %s (%s:%d)", path.Base(from.Function), path.Base(from.File), from.Line)
	}
	if text == "" {
		return ""
	}
	return ", started" + text
}

type goroutineKey struct {
	process int
	id      uint64
}

// busiest finds the n goroutines with the most traced time, of those that show anything.
func (a *Analysis) busiest(ctx context.Context, n int) (map[goroutineKey]bool, error) {
	traced := map[goroutineKey]int64{}
	err := a.scan(ctx, func(s *source) []collector { return []collector{&timer{s, map[uint64]int64{}, idSet{}, traced}} })
	keys := slices.SortedFunc(maps.Keys(traced), func(a, b goroutineKey) int {
		return cmp.Or(cmp.Compare(traced[b], traced[a]), a.process-b.process, cmp.Compare(a.id, b.id))
	})
	chosen := map[goroutineKey]bool{}
	for _, key := range first(n, keys) {
		chosen[key] = true
	}
	return chosen, err
}

// A timer is the collector for busiest.
type timer struct {
	source *source
	traced map[uint64]int64
	shows  idSet
	result map[goroutineKey]int64
}

func (c *timer) collect(in *stretch) error {
	var self int64
	for i := range in.steps {
		if s := &in.steps[i]; s.isExit() && s.flags&inScope != 0 {
			self += s.self
		}
	}
	if c.traced[in.ID] += self; len(in.kept) > 0 {
		c.shows.add(in.ID)
	}
	return nil
}

func (c *timer) finish() {
	for id, traced := range c.traced {
		if isNew := c.shows.add(id); !isNew {
			c.result[goroutineKey{c.source.index, id}] = traced
		}
	}
}
