package model

// A Run is the part of a report's totals that one of its runs gave, which is
// what it takes to tell a change from noise.
type Run struct {
	Functions []RunTotals `json:"functions"`
	Owners    []RunTotals `json:"owners"`

	Benchmarks []Benchmark `json:"benchmarks,omitempty"`
}

// RunTotals are the figures of a function, or without a Name of an owner, in one run.
type RunTotals struct {
	Name    string `json:"name,omitempty"`
	Project string `json:"project"`
	Author  string `json:"author"`
	Calls   Figure `json:"calls,omitzero"`
	Total   Figure `json:"total_ns,omitzero"`
	Self    Figure `json:"self_ns,omitzero"`
	P99     Figure `json:"p99_ns,omitzero"`
	Usage
}

// AsRun returns the totals of r as those of a single run.
func (r *Report) AsRun() Run {
	run := Run{Functions: []RunTotals{}, Owners: []RunTotals{}, Benchmarks: r.Benchmarks}
	for _, f := range r.Functions {
		run.Functions = append(run.Functions, RunTotals{f.Name, f.Project, f.Author, f.Calls, f.Total, f.Self, f.P99, f.Usage})
	}
	for _, g := range r.Owners {
		run.Owners = append(run.Owners, RunTotals{"", g.Project, g.Author, g.Calls, g.Total, g.Self, g.P99, g.Usage})
	}
	return run
}
