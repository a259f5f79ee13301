package analyze

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/instrument/instrument/analyze/table"
)

// Report adds up the logs.
func (a *Analysis) Report(ctx context.Context, detail Detail) (*Report, error) {
	var plan lanePlan
	if detail&Goroutines != 0 {
		plan.own = everyGoroutine
	}
	report, lanes, err := a.summarize(ctx, detail, plan)
	if err != nil {
		return nil, err
	}
	if detail&Goroutines != 0 {
		if a.options.Pooled {
			lanes = a.poolLanes(lanes)
		}
		for i, l := range lanes {
			if g := a.goroutine(l); len(g.Functions) > 0 || len(l.tallies) == 0 && !a.options.Stable {
				report.Goroutines = append(report.Goroutines, g)
			}
			lanes[i] = nil // there may be millions
		}
	}
	if a.options.Stable {
		report.stabilize()
	} else if detail&ByRun != 0 && a.runs > 1 {
		err = a.addRuns(ctx, report)
	}
	return report, err
}

func everyGoroutine(*source, uint64, int) bool { return true }

// summarize returns all of a report but its Goroutines, and the lanes by process and id.
func (a *Analysis) summarize(ctx context.Context, detail Detail, plan lanePlan) (*Report, []*lane, error) {
	if detail&Paths != 0 || plan.maxCalls > 0 {
		var err error
		if a, err = a.withTop(ctx); err != nil {
			return nil, nil, err
		}
	}
	var lanes []*lane
	edges, paths, ledger := edgeSet{}, newPathTree(), a.newLedger()
	sites := len(a.catalog.sites)
	err := a.scan(ctx, func(s *source) []collector {
		collectors := []collector{a.newLaner(s, plan, &lanes)}
		if detail&Edges != 0 {
			collectors = append(collectors, &edger{edgeSet{}, edges, make([]*edgeTally, sites)})
		}
		if detail&Paths != 0 {
			collectors = append(collectors, &pather{tree: newPathTree(), result: paths, recent: make([]*pathNode, sites)})
		}
		if a.options.shows("transactions") {
			collectors = append(collectors, a.newBookkeeper(s, ledger))
		}
		return collectors
	})
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(lanes, func(a, b *lane) int {
		return cmp.Or(cmp.Compare(a.source.index, b.source.index), cmp.Compare(a.who.ID, b.who.ID))
	})

	r := &Report{
		Schema: Schema, Runs: a.runs, Compensated: !a.options.Raw && a.probeCost > 0,
		Filters: a.options.filterFlags(), Warnings: a.Warnings(), Notes: a.Notes(),
		Processes: slices.Clone(a.processes), Goroutines: []Goroutine{}, Open: a.openStacks(),
	}
	profile, err := a.profile()
	if err != nil {
		return nil, nil, err
	}
	r.Samples = profile.samples
	a.addTotals(r, a.mergeAll(lanes), profile)
	for _, e := range edges.sorted(a.catalog.sites) {
		a.addEdge(r, e)
	}
	if detail&Paths != 0 {
		r.Paths = append(paths.paths(a.catalog.sites), a.flatPaths()...)
	}
	if a.options.shows("transactions") {
		r.Transactions, err = a.transactions(ctx, ledger, plan.brief)
	}
	return r, lanes, err
}

// mergeAll returns a tally for each slot in use.
func (a *Analysis) mergeAll(lanes []*lane) []*tally {
	var all lane
	for _, l := range lanes {
		for _, t := range l.tallies {
			all.tally(t.slot).merge(t)
		}
	}
	for _, s := range a.sources {
		for _, t := range a.recorded(s) {
			all.tally(t.slot).merge(t)
		}
	}
	return all.tallies
}

// bySite merges each site's slots.
func bySite(tallies []*tally) []*tally {
	var sites lane
	for _, t := range tallies {
		sites.tally(slotOf(t.slot.site(), 0)).merge(t)
	}
	return sites.tallies
}

func (a *Analysis) addTotals(r *Report, slots []*tally, profile *profile) {
	sites := bySite(slots)
	r.Functions = []Function{}
	for _, t := range sites {
		if t.timed > 0 {
			r.Traced = measured(r.Traced.Value + t.self)
		}
		if t.shown {
			r.Functions = append(r.Functions, a.totalFunction(t))
		}
	}
	if hidden := len(sites) - len(r.Functions); hidden > 0 && !a.options.Stable {
		r.Notes = append(r.Notes, fmt.Sprintf("The filters hide %d of %s; the figures of the others are unchanged.", hidden, table.Plural(len(sites), "function")))
	}
	r.Functions = profile.addTo(r.Functions)
	a.options.sortFunctions(r.Functions)
	if top := a.options.Top; top > 0 && len(r.Functions) > top {
		r.Notes = append(r.Notes, fmt.Sprintf("-top keeps the first %d of %s, by %s.", top, table.Plural(len(r.Functions), "function"), a.options.Sort))
		r.Functions = r.Functions[:top]
	}
	r.Packages = a.groups(slots, firstOfPackage, func(s *Site) Group { return Group{Package: s.packageName()} })
	r.Owners = a.groups(slots, firstOfOwner, func(s *Site) Group { return Group{Project: s.Project, Author: s.Author} })
	r.System = a.systemSplit(sites)
}

func (a *Analysis) totalFunction(t *tally) Function {
	figures, buckets := a.figures(t)
	f := Function{Site: a.catalog.sites[t.slot.site()], Figures: figures}
	for _, b := range buckets {
		f.Histogram = append(f.Histogram, Bucket(b))
	}
	if t.longest.Goroutine != 0 {
		f.Longest = new(t.longest)
	}
	return f
}

// groups adds up slots by the group that blank names. Those with the flag are the group's outermost calls.
func (a *Analysis) groups(slots []*tally, flag flags, blank func(*Site) Group) []Group {
	type sum struct {
		tally
		sites map[int32]bool
	}
	sums := map[Group]*sum{}
	for _, t := range slots {
		key := blank(a.catalog.sites[t.slot.site()])
		if sums[key] == nil {
			sums[key] = &sum{sites: map[int32]bool{}}
		}
		s := sums[key]
		s.sites[t.slot.site()] = true
		if t.slot.has(flag) {
			s.merge(t)
		} else {
			s.mergeInner(t)
		}
	}
	groups := []Group{}
	for group, s := range sums {
		// Time mode does not say which of a group's calls were inside each other.
		s.untimed = s.clocked
		group.Functions = len(s.sites)
		if group.Figures, _ = a.figures(&s.tally); s.shown {
			groups = append(groups, group)
		}
	}
	a.options.sortGroups(groups)
	return first(a.options.Top, groups)
}

// laneFunctions returns the lane's rows, before Options.Top.
func (a *Analysis) laneFunctions(l *lane) []Function {
	sites := slices.DeleteFunc(bySite(l.tallies), func(t *tally) bool { return !t.shown })
	functions := make([]Function, len(sites))
	for i, t := range sites {
		functions[i].Site = a.catalog.sites[t.slot.site()]
		functions[i].Figures, _ = a.figures(t)
	}
	a.options.sortFunctions(functions)
	return functions
}

func (a *Analysis) goroutine(l *lane) Goroutine {
	g := l.source.goroutine(l.who)
	g.Start, g.End, g.Functions = l.start, l.end, first(a.options.Top, a.laneFunctions(l))
	g.Traced, g.SystemTime.Value = l.times(a.catalog)
	g.SystemTime.Measured = a.hasSystem
	return g
}

func (a *Analysis) addEdge(r *Report, e *edgeTally) {
	caller, callee := a.catalog.sites[e.caller], a.catalog.sites[e.callee]
	r.Edges = append(r.Edges, Edge{caller.Name, callee.Name, e.calls, e.total})
	if callee.System && r.System != nil {
		r.System.Callers = append(r.System.Callers, SystemCall{caller.Name, callee.Name, e.calls, e.self})
	}
}

// flatPaths returns a path for each function in the logs that have no time stamps.
func (a *Analysis) flatPaths() []Path {
	var tallies []*tally
	for _, s := range a.sources {
		if s.Mode != modeTrace {
			tallies = append(tallies, a.recorded(s)...)
		}
	}
	var paths []Path
	for _, t := range bySite(tallies) {
		if site := t.slot.site(); t.shown && (a.top == nil || a.top[site]) {
			paths = append(paths, Path{-1, a.catalog.sites[site], t.calls, t.self, t.self})
		}
	}
	return paths
}

// withTop returns an analysis that keeps only the stamps of the functions
// within Options.Top, which takes a pass to find.
func (a *Analysis) withTop(ctx context.Context) (*Analysis, error) {
	if a.options.Top == 0 {
		return a, nil
	}
	narrowed := *a
	narrowed.options.Views = nil
	report, _, err := narrowed.summarize(ctx, 0, lanePlan{})
	if err != nil {
		return nil, err
	}
	narrowed.options.Views, narrowed.top = a.options.Views, make([]bool, len(a.catalog.sites))
	for _, f := range report.Functions {
		if f.Index >= 0 {
			narrowed.top[f.Index] = true
		}
	}
	return &narrowed, nil
}
