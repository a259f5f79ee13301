package analyze

import (
	"context"
	"slices"
)

// A Run is the part of a report's totals that one of its runs gave, which is
// what it takes to tell a change from noise.
type Run struct {
	Functions []RunTotals `json:"functions"`
	Owners    []RunTotals `json:"owners"`
}

// RunTotals are the figures of a function, or without a Name of an owner, in one run.
type RunTotals struct {
	Name    string `json:"name,omitempty"`
	Project string `json:"project"`
	Author  string `json:"author"`
	Calls   Figure `json:"calls,omitzero"`
	Total   Figure `json:"total_ns,omitzero"`
	Self    Figure `json:"self_ns,omitzero"`
}

// AsRun returns the totals of r as those of a single run.
func (r *Report) AsRun() Run {
	run := Run{Functions: []RunTotals{}, Owners: []RunTotals{}}
	for _, f := range r.Functions {
		run.Functions = append(run.Functions, RunTotals{f.Name, f.Project, f.Author, f.Calls, f.Total, f.Self})
	}
	for _, g := range r.Owners {
		run.Owners = append(run.Owners, RunTotals{"", g.Project, g.Author, g.Calls, g.Total, g.Self})
	}
	return run
}

// addRuns fills r.ByRun, which takes another pass over the logs.
func (a *Analysis) addRuns(ctx context.Context, r *Report) error {
	shown := map[siteKey]bool{}
	for _, f := range r.Functions {
		shown[siteKey{f.Name, f.Project, f.Author}], shown[siteKey{"", f.Project, f.Author}] = true, true
	}
	hidden := func(t RunTotals) bool { return !shown[siteKey{t.Name, t.Project, t.Author}] }
	for i := range a.runs {
		one := a.onlyRun(i)
		one.options.Views = nil
		report, err := one.Report(ctx, 0)
		if err != nil {
			return err
		}
		run := report.AsRun()
		r.ByRun = append(r.ByRun, Run{slices.DeleteFunc(run.Functions, hidden), slices.DeleteFunc(run.Owners, hidden)})
	}
	return nil
}
