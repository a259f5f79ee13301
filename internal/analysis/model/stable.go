package model

import (
	"cmp"
	"slices"
	"strings"
)

// Stabilize removes all that differs from run to run.
func Stabilize(r *Report) {
	*r = Report{
		Schema: r.Schema, Runs: r.Runs, Filters: r.Filters, Notes: r.Notes, Processes: r.Processes,
		Functions: r.Functions, Packages: r.Packages, Owners: r.Owners, Goroutines: r.Goroutines,
	}
	for i, p := range r.Processes {
		r.Processes[i] = Process{Mode: p.Mode, Run: p.Run}
		// Filters may be there to hide the very calls that vary.
		if len(r.Filters) == 0 {
			r.Processes[i].Calls = p.Calls
		}
	}
	slices.SortFunc(r.Processes, func(a, b Process) int {
		return cmp.Or(a.Run-b.Run, strings.Compare(a.Mode, b.Mode), cmp.Compare(a.Calls, b.Calls))
	})
	stabilizeFunctions(r.Functions)
	for _, groups := range [][]Group{r.Packages, r.Owners} {
		for i := range groups {
			groups[i].Figures = Figures{Calls: groups[i].Calls}
		}
	}
}

// StableGoroutine returns what does not differ from run to run. It changes g.Functions.
func StableGoroutine(g Goroutine) Goroutine {
	stabilizeFunctions(g.Functions)
	stable := Goroutine{Functions: g.Functions}
	if g.Origin != nil {
		stable.Origin = &Origin{Location: Location{Function: g.Origin.Function}}
	}
	return stable
}

// CompareStableGoroutines orders goroutines that have no ids by what they did.
func CompareStableGoroutines(a, b Goroutine) int {
	return cmp.Or(strings.Compare(cmp.Or(a.Origin, &Origin{}).Function, cmp.Or(b.Origin, &Origin{}).Function),
		slices.CompareFunc(a.Functions, b.Functions, func(a, b Function) int {
			return cmp.Or(CompareSites(a.Site, b.Site), cmp.Compare(a.Calls.Value, b.Calls.Value))
		}))
}

func stabilizeFunctions(functions []Function) {
	for i, f := range functions {
		site := *f.Site
		site.File, site.Line, site.Literal, site.Inlinable, site.AllocsAtMost, site.Small = "", 0, "", false, false, false
		functions[i] = Function{Site: &site, Figures: Figures{Calls: f.Calls}}
	}
}
