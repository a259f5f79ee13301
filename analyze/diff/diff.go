// Package diff compares two versions of a program, each recorded once or
// several times, and judges the change against bounds.
//
// A change is blamed on the function whose own time or number of calls changed,
// not on its callers. docs/comparing.md explains the statistics.
package diff

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/instrument/instrument/analyze"
)

// Schema is the version of Comparison's JSON form. Keys may be added without a new version.
const Schema = 1

// MinRuns is how many runs each side needs before a change in time is judged.
const MinRuns = 4

// A Comparison is how the new version differs from the old.
type Comparison struct {
	Schema   int      `json:"schema"`
	Old      Summary  `json:"old"`
	New      Summary  `json:"new"`
	Filters  []string `json:"filters,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	Elapsed *Change `json:"elapsed_ns,omitempty"` // summed over a run's processes
	// Functions and Owners have those that changed first, by the change in self time.
	Functions []*Row `json:"functions"`
	Owners    []*Row `json:"owners"`

	Gates     []string  `json:"gates,omitempty"` // as flags, such as "-max-time +10%"
	Failures  []Failure `json:"failures,omitempty"`
	Undecided []string  `json:"undecided,omitempty"` // sentences: why a gate could not be judged
}

// A Summary says what one side is.
type Summary struct {
	Name  string   `json:"name"`
	Runs  int      `json:"runs"`
	Modes []string `json:"modes"`
}

// A Status says what became of a function or an owner.
type Status string

// The statuses. A row is Same unless its own calls or self time changed by more than noise.
const (
	Same       Status = "same"
	Slower     Status = "slower"
	Faster     Status = "faster"
	MoreCalls  Status = "more calls"
	FewerCalls Status = "fewer calls"
	Appeared   Status = "new"
	Gone       Status = "gone"
)

// A Row compares one function, or all those of one project and author.
type Row struct {
	Name    string `json:"name,omitempty"` // empty for an owner
	Project string `json:"project"`
	Author  string `json:"author"`
	Status  Status `json:"status"`

	Calls *Change `json:"calls"`
	// The times are nil unless both sides measured time.
	Total *Change `json:"total_ns,omitempty"`
	Self  *Change `json:"self_ns,omitempty"`
	Usage

	// Caller makes more of the extra calls than any other function does, if the logs say so.
	Caller string `json:"caller,omitempty"`

	short string
}

// A Change compares one figure.
type Change struct {
	Old Estimate `json:"old"`
	New Estimate `json:"new"`
	// Ratio is 0.1 for +10%, and nil if the old figure is 0.
	Ratio *float64 `json:"change,omitempty"`
	// P is the chance that noise alone makes any of the rows differ this much.
	// It is nil if there are too few runs, if a count never varies, or if a time is too short to tell.
	P           *float64 `json:"p,omitempty"`
	Significant bool     `json:"significant"`

	before, after []float64 // one value a run
	floor         float64   // the least difference in time that a probe can tell
	// proven caps the ratio that a gate may act on, where only a test of part of
	// the evidence found the change.
	proven float64
}

// An Estimate is the median over the runs of one side.
type Estimate struct {
	Median float64 `json:"median"`
	// The 95% confidence interval, which takes six runs.
	Low  *float64 `json:"low,omitempty"`
	High *float64 `json:"high,omitempty"`
}

func (c *Change) delta() float64 {
	if c == nil {
		return 0
	}
	return c.New.Median - c.Old.Median
}

// Compare compares two sides and judges the gates.
func Compare(before, after *Side, gates Gates) *Comparison {
	c := &Comparison{Schema: Schema, Old: before.summary(), New: after.summary(), Filters: after.filters}
	before, after, merged := alignPrograms(before, after)
	pair := newPair(alignLiterals(before, after), after)
	c.Functions = pair.rows(func(r *run) []analyze.RunTotals { return r.Functions })
	c.Owners = pair.rows(func(r *run) []analyze.RunTotals { return r.Owners })
	c.Elapsed = pair.timeChange(func(r *run) float64 { return r.elapsed })
	judgeTimes([]*Change{c.Elapsed})
	pair.findCallers(c.Functions)
	c.Warnings = append(pair.warnings(c), merged...)
	c.Notes = pair.usageNotes()
	c.judge(gates, pair)
	return c
}

// A pair is the two sides, and what they can be compared in.
type pair struct {
	sides     [2]*Side
	timed     bool            // both measured time
	ambiguous map[string]bool // names that have several owners on one side
}

func newPair(before, after *Side) *pair {
	p := &pair{sides: [2]*Side{before, after}, ambiguous: map[string]bool{}}
	p.timed = len(before.timedRuns()) > 0 && len(after.timedRuns()) > 0
	for _, side := range p.sides {
		named := map[string]bool{}
		for id := range side.shown {
			p.ambiguous[id.name] = p.ambiguous[id.name] || named[id.name] || id.name == ""
			named[id.name] = true
		}
	}
	return p
}

// key goes by name alone where it can, so that a new owner makes no new function.
func (p *pair) key(t analyze.RunTotals) string {
	if p.ambiguous[t.Name] {
		return t.Name + "\x00" + t.Project + "\x00" + t.Author
	}
	return t.Name
}

func (p *pair) rows(totalsOf func(*run) []analyze.RunTotals) []*Row {
	sites := map[string]*analyze.Site{}
	figures := map[*run]map[string]analyze.RunTotals{}
	for _, side := range p.sides {
		for _, r := range side.runs {
			figures[r] = map[string]analyze.RunTotals{}
			for _, t := range totalsOf(r) {
				site := side.shown[identityOf(t)]
				if _, taken := figures[r][p.key(t)]; site != nil || !taken {
					figures[r][p.key(t)] = t
				}
				if site != nil && (t.Calls.Value > 0 || t.Total.Value > 0) {
					sites[p.key(t)] = site
				}
			}
		}
	}
	rows := []*Row{}
	var totals, selves []*Change
	for _, key := range slices.Sorted(maps.Keys(sites)) {
		site := sites[key]
		row := &Row{Name: site.Name, Project: site.Project, Author: site.Author, short: site.Short}
		calls := func(r *run) float64 { return float64(figures[r][key].Calls.Value) }
		row.Calls = newChange(valuesOf(p.sides[0].runs, calls), valuesOf(p.sides[1].runs, calls))
		if p.timed {
			row.Self = p.timeChange(func(r *run) float64 { return float64(figures[r][key].Self.Value) })
			row.Self.floor += probeDoubt * p.probeCost() * max(row.Calls.Old.Median, row.Calls.New.Median)
			selves = append(selves, row.Self)
			// Time mode has no total for an owner.
			measured := true
			total := p.timeChange(func(r *run) float64 {
				t := figures[r][key]
				measured = measured && (t.Total.Measured || !t.Self.Measured)
				return float64(t.Total.Value)
			})
			if total.floor = row.Self.floor; measured {
				row.Total, totals = total, append(totals, total)
			}
		}
		row.Usage = p.usage(func(r *run) analyze.RunTotals { return figures[r][key] }, len(sites))
		rows = append(rows, row)
	}
	judgeTimes(totals)
	judgeTimes(selves)
	for _, row := range rows {
		row.Calls.judgeCount(len(rows))
		row.Status = row.status()
	}
	slices.SortStableFunc(rows, byChange)
	return rows
}

func byChange(a, b *Row) int {
	if (a.Status == Same) != (b.Status == Same) {
		if a.Status == Same {
			return 1
		}
		return -1
	}
	return cmp.Or(
		cmp.Compare(math.Abs(b.Self.delta()), math.Abs(a.Self.delta())),
		cmp.Compare(math.Abs(b.Calls.delta()), math.Abs(a.Calls.delta())))
}

func valuesOf(runs []*run, value func(*run) float64) []float64 {
	values := make([]float64, len(runs))
	for i, r := range runs {
		values[i] = value(r)
	}
	return values
}

// timeChange compares a time over the runs that measured time, or else over all.
func (p *pair) timeChange(value func(*run) float64) *Change {
	before, after := p.sides[0].runs, p.sides[1].runs
	if p.timed {
		before, after = p.sides[0].timedRuns(), p.sides[1].timedRuns()
	}
	c := newChange(valuesOf(before, value), valuesOf(after, value))
	c.floor = leastTime
	return c
}

func (p *pair) probeCost() float64 {
	return max(p.sides[0].probeCost, p.sides[1].probeCost)
}

func (r *Row) status() Status {
	called := func(calls []float64) bool { return slices.ContainsFunc(calls, func(n float64) bool { return n > 0 }) }
	switch before, after := called(r.Calls.before), called(r.Calls.after); {
	case !before && after:
		return Appeared
	case before && !after:
		return Gone
	case r.Calls.Significant && r.Calls.delta() > 0:
		return MoreCalls
	case r.Self != nil && r.Self.Significant && r.Self.delta() > 0:
		return Slower
	case r.Calls.Significant:
		return FewerCalls
	case r.Self != nil && r.Self.Significant:
		return Faster
	}
	return Same
}

// findCallers names, for each function with more calls, the caller that makes most of the extra ones.
func (p *pair) findCallers(rows []*Row) {
	extra := map[string]map[string]float64{}
	for i, side := range p.sides {
		if side.edges == nil {
			return
		}
		for _, edge := range side.edges {
			if extra[edge.Callee] == nil {
				extra[edge.Callee] = map[string]float64{}
			}
			extra[edge.Callee][edge.Caller] += float64(2*i-1) * float64(edge.Calls) / float64(len(side.runs))
		}
	}
	for _, row := range rows {
		most := 0.0
		for _, caller := range slices.Sorted(maps.Keys(extra[row.Name])) {
			if n := extra[row.Name][caller]; n > most && caller != row.Name && (row.Status == MoreCalls || row.Status == Appeared) {
				row.Caller, most = caller, n
			}
		}
	}
}
