package totals

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/histogram"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/table"
)

// bySite merges each site's subtotals.
func bySite(subtotals []*subtotal) []*subtotal {
	var sites subtotalSet
	for _, t := range subtotals {
		sites.subtotal(keyOf(t.key.site(), 0)).merge(t)
	}
	return sites.subtotals
}

// AddTo gives a report its functions, packages, owners, system split, samples and lines.
func (m *Sums) AddTo(_ context.Context, r *model.Report) error {
	m.settle()
	for _, s := range m.Sources {
		m.all.merge(recorded(m.Selection, s))
	}
	subtotals := m.all.subtotals
	sites := bySite(subtotals)
	profile, err := newProfile(m.Selection, m.backtraces)
	if err != nil {
		return err
	}
	m.Rows.Lines = profile.rankedLines(m.Sort)
	r.Samples, r.Profile, r.Lines = profile.samples, profile.whole, model.First(m.Top, m.Rows.Lines)
	r.Functions = []model.Function{}
	for _, t := range sites {
		if t.timed > 0 {
			r.Traced = model.Measured(r.Traced.Value + t.self)
		}
		if t.shown {
			r.Functions = append(r.Functions, m.totalFunction(t))
		}
	}
	r.Usage, r.Unknown = wholeUsage(sites)
	if hidden := len(sites) - len(r.Functions); hidden > 0 && !m.Stable {
		r.Notes = append(r.Notes, fmt.Sprintf("The filters hide %d of %s; the figures of the others are unchanged.", hidden, table.Plural(len(sites), "function")))
	}
	if !m.Stable {
		r.Functions = profile.addTo(r.Functions, m.ListsSamples())
	}
	m.sortFunctions(r.Functions)
	m.Rows.Functions = r.Functions
	if top := m.Top; top > 0 && len(r.Functions) > top {
		r.Notes = append(r.Notes, fmt.Sprintf("-top keeps the first %d of %s, by %s.", top, table.Plural(len(r.Functions), "function"), m.Sort))
		r.Functions = r.Functions[:top]
	}
	m.Rows.Packages = m.groupRows(subtotals, calls.FirstOfPackage, func(s *model.Site) model.Group { return model.Group{Package: model.PackageOf(s)} })
	r.Owners = m.groupRows(subtotals, calls.FirstOfOwner, func(s *model.Site) model.Group { return model.Group{Project: s.Project, Author: s.Author} })
	r.Packages, r.Owners = model.First(m.Top, m.Rows.Packages), model.First(m.Top, r.Owners)
	r.System = m.systemSplit(sites)
	return nil
}

// ListsSamples reports whether samples belong among the functions, as a column and as rows of their own. Those
// that hooks take unasked do not, unless they set the order: chance would decide which rows a gate judges.
func (m *Sums) ListsSamples() bool {
	return m.Sort == "samples" || slices.ContainsFunc(m.Sources, func(s *calls.Source) bool { return s.Sampling.Hz > 0 && !s.Sampling.Unasked })
}

// wholeUsage adds up the usage of all sites, and the time whose events are missing.
func wholeUsage(sites []*subtotal) (usage model.Usage, unknown int64) {
	whole := subtotal{usage: new(calls.Usage)}
	for _, t := range sites {
		whole.mergeInner(t)
	}
	if whole.usage.Total, whole.usage.IdleTotal = whole.usage.Self, whole.usage.Idle; whole.timed > 0 && !whole.blind {
		usage = whole.usage.Figures(whole.self)
	}
	return usage, whole.usage.Unknown
}

func (m *Sums) totalFunction(t *subtotal) model.Function {
	figures, buckets := m.figures(t)
	f := model.Function{Site: m.Sites[t.key.site()], Figures: figures, Histogram: lists.Map(buckets, func(b histogram.Bucket) model.Bucket { return model.Bucket(b) })}
	if t.longest.Goroutine != 0 {
		f.Longest = new(t.longest)
	}
	return f
}

// groupRows adds up subtotals by the group that blank names. Those with the flag are the group's outermost calls.
func (m *Sums) groupRows(subtotals []*subtotal, flag calls.Flags, blank func(*model.Site) model.Group) []model.Group {
	type sum struct {
		subtotal
		sites  []int32 // with repeats
		bounds allocationBounds
	}
	sums, all := map[model.Group]*sum{}, allocationBounds{}
	for _, t := range subtotals {
		s := lists.At(sums, blank(m.Sites[t.key.site()]))
		s.sites = append(s.sites, t.key.site())
		s.bounds.add(t.usage)
		all.add(t.usage)
		if t.key.has(flag) {
			s.merge(t)
		} else {
			s.mergeInner(t)
		}
	}
	groups := []model.Group{}
	for group, s := range sums {
		// Time mode does not say which of a group's calls were inside each other.
		s.untimed = s.clocked
		slices.Sort(s.sites)
		for _, site := range slices.Compact(s.sites) {
			group.Functions, group.Throttled = group.Functions+1, max(group.Throttled, m.Sites[site].Throttled)
		}
		if group.Figures, _ = m.figures(&s.subtotal); s.shown {
			if total, ok := s.bounds.exact(all.self); ok && s.untimed && group.States.Measured {
				group.Allocs, group.Bytes = model.Measured(total.Objects), model.Measured(total.Bytes)
			}
			groups = append(groups, group)
		}
	}
	m.sortGroups(groups)
	return groups
}

// allocationBounds encloses what a group allocated with its callees, which time mode does not record.
type allocationBounds struct{ self, largest, sum trace.Allocations }

func (b *allocationBounds) add(u *calls.Usage) {
	if u == nil {
		return
	}
	b.self.Add(u.Self)
	if b.sum.Add(u.Total); u.Total.Objects > b.largest.Objects {
		b.largest = u.Total
	}
}

// exact returns the group's total if the bounds meet, given what all groups allocated.
func (b *allocationBounds) exact(all trace.Allocations) (trace.Allocations, bool) {
	for _, least := range []trace.Allocations{b.self, b.largest} {
		if least == b.sum || least == all {
			return least, true
		}
	}
	return trace.Allocations{}, false
}

// Functions returns the group's rows, before Ranking.Top.
func (m *Sums) Functions(g *GoroutineGroup) []model.Function {
	sites := slices.DeleteFunc(bySite(g.subtotals), func(t *subtotal) bool { return !t.shown })
	functions := make([]model.Function, len(sites))
	for i, t := range sites {
		functions[i].Site = m.Sites[t.key.site()]
		functions[i].Figures, _ = m.figures(t)
	}
	m.sortFunctions(functions)
	return functions
}

// systemSplit returns nil if no system code had probes, or nothing was timed.
func (m *Sums) systemSplit(sites []*subtotal) *model.SystemSplit {
	if !m.HasSystem || !slices.ContainsFunc(sites, func(t *subtotal) bool { return t.timed > 0 }) {
		return nil
	}
	split := &model.SystemSplit{Dominant: "application", Calls: []model.SystemCall{}}
	for _, t := range sites {
		site := m.Sites[t.key.site()]
		if !site.System {
			split.Application += t.self
			continue
		}
		if split.System += t.self; t.shown {
			split.Calls = append(split.Calls, model.SystemCall{Name: site.Name, Calls: t.calls - t.lost, Time: t.self, Avg: average(t.self-t.unfinishedSelf, t.calls-t.lost-t.unfinished)})
		}
	}
	if split.System > split.Application {
		split.Dominant = "system"
	}
	slices.SortFunc(split.Calls, func(a, b model.SystemCall) int {
		return cmp.Or(cmp.Compare(b.Time, a.Time), strings.Compare(a.Name, b.Name))
	})
	return split
}

func average(time, count int64) model.Figure {
	if count <= 0 {
		return model.Figure{}
	}
	return model.Measured(time / count)
}
