package model

// A Run is the part of a report's totals that one of its runs gave, which is
// what it takes to tell a change from noise.
type Run struct {
	Functions []RunTotals `json:"functions"`
	Owners    []RunTotals `json:"owners"`

	Benchmarks []Benchmark `json:"benchmarks,omitempty"`
	// SystemCalls splits the rows of system functions by caller. It takes trace mode.
	SystemCalls []CallerTotals `json:"system_calls,omitempty"`
	Lines       []RunLine      `json:"lines,omitempty"`
}

// A RunLine is what a comparison needs of a Line, in one run.
type RunLine struct {
	Place
	Offset  int   `json:"offset,omitempty"` // as in Line
	CPU     int64 `json:"cpu_ns,omitempty"`
	Blocked int64 `json:"blocked_ns,omitempty"` // see Costs.Blocked
	Idle    bool  `json:"idle,omitempty"`       // most of that is for the next piece of work
	Bytes   int64 `json:"bytes,omitempty"`      // 0 if probes may have caused them
}

func (l *Line) inRun() RunLine {
	line := RunLine{Place: l.Place, Offset: l.Offset, CPU: l.CPU.Value, Blocked: l.Blocked()}
	if line.Idle = l.Idle > line.Blocked/2; !l.AllocsAtMost {
		line.Bytes = l.Bytes.Value
	}
	return line
}

// CallerTotals are the figures of the calls that one caller made of a function.
type CallerTotals struct {
	Caller string `json:"caller"`
	RunTotals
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
	for i := range r.Lines {
		if line := r.Lines[i].inRun(); line.CPU+line.Blocked+line.Bytes > 0 {
			run.Lines = append(run.Lines, line)
		}
	}
	if r.System != nil {
		run.SystemCalls = r.systemCalls()
	}
	return run
}

func (r *Report) systemCalls() (calls []CallerTotals) {
	sites, self := map[string]*Site{}, map[[2]string]int64{}
	for _, f := range r.Functions {
		sites[f.Name] = f.Site
	}
	for _, c := range r.System.Callers {
		self[[2]string{c.Caller, c.Name}] = c.Time
	}
	for _, e := range r.Edges {
		if s := sites[e.Callee]; s != nil && s.System {
			calls = append(calls, CallerTotals{e.Caller, RunTotals{
				Name: s.Name, Project: s.Project, Author: s.Author,
				Calls: Measured(e.Calls), Total: Measured(e.Total), Self: Measured(self[[2]string{e.Caller, e.Callee}]), Usage: e.Usage,
			}})
		}
	}
	return calls
}
