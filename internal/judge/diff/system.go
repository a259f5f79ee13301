package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
)

// Nobody in a team wrote os.ReadFile, so its calls belong to whoever made them. Where the logs
// name the callers, a system function gets a row for each owner that calls it, under that owner.

// billSystemCalls returns the sides with each system function's figures moved to its callers' owners.
func billSystemCalls(before, after *Side) (_, _ *Side) {
	// The new side comes last, so that a caller has its new owner on both sides.
	sites := before.sitesByName()
	maps.Copy(sites, after.sitesByName())
	runs := slices.Concat(before.runs, after.runs)
	owners, unknown := map[string]map[identity]bool{}, map[string]bool{}
	for _, r := range runs {
		named := map[string]int64{}
		for _, call := range r.SystemCalls {
			if owners[call.Name] == nil {
				owners[call.Name] = map[identity]bool{}
			}
			owners[call.Name][identityOf(billed(call, sites))], named[call.Name] = true, named[call.Name]+call.Calls.Value
		}
		for _, f := range r.Functions {
			unknown[f.Name] = unknown[f.Name] || named[f.Name] != f.Calls.Value
		}
	}
	// A benchmark's figures have no callers, so they can move only as a whole.
	benchmarked := slices.ContainsFunc(runs, func(r *run) bool { return len(r.Benchmarks) > 0 })
	maps.DeleteFunc(owners, func(name string, rows map[identity]bool) bool { return unknown[name] || benchmarked && len(rows) > 1 })
	if len(owners) == 0 {
		return before, after
	}
	whole := !before.lacksRows() && !after.lacksRows()
	return before.withBilled(owners, sites, whole), after.withBilled(owners, sites, whole)
}

func (s *Side) sitesByName() map[string]*model.Site {
	sites := map[string]*model.Site{}
	for _, report := range s.reports {
		for _, f := range report.Functions {
			sites[f.Name] = f.Site
		}
	}
	return sites
}

// lacksRows reports whether the side was saved with a filter that hides functions.
func (s *Side) lacksRows() bool {
	return slices.ContainsFunc(s.reports, func(r *model.Report) bool {
		return slices.ContainsFunc(r.Filters, func(filter string) bool { return !countsEvents(filter) })
	})
}

// billed gives a system call the owner of its caller, if that is application code.
func billed(call model.CallerTotals, sites map[string]*model.Site) model.RunTotals {
	if caller := sites[call.Caller]; caller != nil && !caller.System {
		call.Project, call.Author = caller.Project, caller.Author
	}
	return call.RunTotals
}

// withBilled replaces the row of each function in owners by those rows. If both sides
// are whole, -project and -author keep a team's system calls along with its own functions.
func (s *Side) withBilled(owners map[string]map[identity]bool, sites map[string]*model.Site, whole bool) *Side {
	out := *s
	out.runs, out.shown, out.shownSites, out.billed = nil, maps.Clone(s.shown), slices.Clone(s.shownSites), owners
	own := s.sitesByName()
	for name, rows := range owners {
		if own[name] == nil {
			continue
		}
		id := identity{name, own[name].Project, own[name].Author}
		delete(out.shown, id)
		for row := range rows {
			site := *own[name]
			site.Project, site.Author = row.project, row.author
			if s.shown[id] != nil || whole && s.keepsForOwner(own[name], &site) {
				out.show(&site)
			}
		}
	}
	for _, r := range s.runs {
		out.runs = append(out.runs, r.withBilled(owners, sites))
	}
	return &out
}

// keepsForOwner reports whether the filters on names keep a function, and those on owners keep the owner.
func (s *Side) keepsForOwner(function, owner *model.Site) bool {
	named, _ := s.byName.Keeps(function) // a bad pattern was refused when the side was read
	owned, _ := s.byOwner.Keeps(owner)
	return named && owned && len(s.byOwner.Flags()) > 0
}

func (r *run) withBilled(owners map[string]map[identity]bool, sites map[string]*model.Site) *run {
	out := *r
	out.Functions, out.Owners, out.Benchmarks = nil, slices.Clone(r.Owners), slices.Clone(r.Benchmarks)
	p99 := map[string]model.Figure{}
	for _, f := range r.Functions {
		if owners[f.Name] == nil {
			out.Functions = append(out.Functions, f)
			continue
		}
		if len(owners[f.Name]) == 1 { // a log has one histogram for all of a function's calls
			p99[f.Name] = f.P99
		}
		if i := slices.IndexFunc(out.Owners, func(t model.RunTotals) bool { return identityOf(t) == identity{"", f.Project, f.Author} }); i >= 0 {
			subtract(&out.Owners[i], &f)
		}
	}
	for _, call := range r.SystemCalls {
		if owners[call.Name] == nil {
			continue
		}
		row := billed(call, sites)
		row.P99 = p99[row.Name]
		out.Functions = append(out.Functions, row)
		if row.Project != call.Project || row.Author != call.Author { // the caller's total holds these already
			row.Total, row.Allocs, row.Bytes = model.Figure{}, model.Figure{}, model.Figure{}
		}
		row.Name, row.P99 = "", model.Figure{}
		out.Owners = append(out.Owners, row)
	}
	out.Functions, out.Owners = renameTotals(out.Functions, nil), renameTotals(out.Owners, nil)
	move := func(rows []model.RunTotals) []model.RunTotals {
		rows = slices.Clone(rows)
		for i := range rows {
			for owner := range owners[rows[i].Name] {
				rows[i].Project, rows[i].Author = owner.project, owner.author
			}
		}
		return rows
	}
	for i, b := range r.Benchmarks {
		out.Benchmarks[i].Functions, out.Benchmarks[i].Untimed = move(b.Functions), move(b.Untimed)
	}
	return &out
}

// blameCallers serves the system functions whose callers the figures do not name, as in time mode. Each
// is put down to the innermost application function whose callees' time rose by half as much or more.
func (p *pair) blameCallers() {
	inCallees := func(r *Row) float64 { return r.Total.delta() - r.Self.delta() }
	for _, row := range p.functions {
		if !row.system || p.sides[1].billed[row.Name] != nil || row.Total.delta() <= 0 {
			continue
		}
		for _, other := range p.functions {
			if !other.system && other.Total != nil && inCallees(other) >= row.Total.delta()/2 &&
				(row.suspect == nil || other.Total.New.Median < row.suspect.Total.New.Median) {
				row.suspect = other
			}
		}
		if row.suspect == nil || !slices.Contains([]Status{MoreCalls, Slower, Appeared}, row.Status) {
			continue
		}
		row.Caller = cmp.Or(row.Caller, row.suspect.Name)
		for _, owner := range p.owners {
			if owner.Status == Same && owner.Project == row.suspect.Project && owner.Author == row.suspect.Author {
				owner.Status = CallsSystem
			}
		}
	}
}

// hiddenSystemDoubts keeps a gate on one team from passing while it cannot tell whose extra system calls it hides.
func (p *pair) hiddenSystemDoubts() []string {
	after := p.sides[1]
	sites := after.sitesByName()
	for _, name := range slices.Sorted(maps.Keys(sites)) {
		site := sites[name]
		if !site.System || after.billed[name] != nil || after.shown[identity{name, site.Project, site.Author}] != nil || len(after.byOwner.Flags()) == 0 {
			continue
		}
		calls := p.change(p.sides[0].runs, after.runs, func(r *run) float64 { return r.callsOf(name) })
		calls.judgeCount(1)
		if named, _ := after.byName.Keeps(site); named && calls.Significant && calls.delta() > 0 {
			return []string{name + " has more calls, and the logs do not say whose they are; record in trace mode, or -hide it."}
		}
	}
	return nil
}
