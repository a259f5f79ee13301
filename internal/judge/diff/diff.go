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

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
)

// Schema is the version of Comparison's JSON form. Keys may be added without a new version.
const Schema = 1

// MinRuns is how many runs each side needs before a change in time is judged.
const MinRuns = 4

// A Comparison is how the new version differs from the old.
type Comparison struct {
	Schema   int      `json:"schema"`
	Headline string   `json:"headline,omitempty"` // sentences: what got slower or allocates more, where, and whose it is
	Old      Summary  `json:"old"`
	New      Summary  `json:"new"`
	Filters  []string `json:"filters,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	// Per is the function by whose calls every figure but p99 is divided, if there is one.
	Per        string      `json:"per,omitempty"`
	Benchmarks []Benchmark `json:"benchmarks,omitempty"`

	Elapsed *Change `json:"elapsed_ns,omitempty"` // summed over a run's processes
	// Functions and Owners have those that changed first, by the change in self time.
	// Each benchmark has rows of its own, and those for the rest of the run come last.
	Functions []*Row `json:"functions"`
	Owners    []*Row `json:"owners"`
	// Rises are by figure, and then largest first.
	Rises []Rise `json:"rises,omitempty"`

	Gates     []string  `json:"gates,omitempty"` // as flags, such as "-max-time +10%"
	Failures  []Failure `json:"failures,omitempty"`
	Undecided []string  `json:"undecided,omitempty"` // sentences: why a gate could not be judged

	wall    *Change // Elapsed, with processes that ran side by side counted once
	running string  // what tables call the time running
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
	// CallsSystem is an owner whose own figures are the same, but whose callees' time rose along with a system function's.
	CallsSystem Status = "more system time"
)

// A Row compares one function, or all those of one project and author.
type Row struct {
	Name    string `json:"name,omitempty"` // empty for an owner
	Project string `json:"project"`
	Author  string `json:"author"`
	Status  Status `json:"status"`
	// Benchmark is set if the figures are for one iteration of it.
	Benchmark string `json:"benchmark,omitempty"`

	Calls *Change `json:"calls"`
	// The times are nil unless both sides measured time.
	Total *Change `json:"total_ns,omitempty"`
	Self  *Change `json:"self_ns,omitempty"`
	P99   *Change `json:"p99_ns,omitempty"` // of one call; nil for an owner
	Usage

	// Caller makes more of the extra calls than any other function does, if the logs say so.
	Caller string `json:"caller,omitempty"`

	short   string
	system  bool
	suspect *Row    // the function that a system function's rise is put down to; see blameCallers
	elapsed float64 // of what its figures are part of, on the old side
	outside bool    // of the benchmarks that other rows are for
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
	calm          *Change   // of CPU time: only the runs in which the function was never descheduled, if that leaves out some
	floor         float64   // the least difference in time that a probe can tell
	// proven caps the ratio that a gate may act on, where only a test of part of
	// the evidence found the change.
	proven  float64
	divided bool // by iterations or calls
	gross   bool // see markGross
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
	whole := newPair(billSystemCalls(alignLiterals(before, after), after))
	if c.Per = after.perFunction; c.Per != "" {
		whole.scaleBy("call of " + c.Per)
		c.Notes = append(c.Notes, "Figures are divided by the calls of "+c.Per+".")
	}
	whole.compare(1)
	whole.findCallers(whole.functions)
	whole.doubts = append(whole.countDoubts(whole.functions), whole.hiddenSystemDoubts()...)
	parts := whole.split(c)
	c.Functions, c.Owners, c.Elapsed = []*Row{}, []*Row{}, whole.elapsed
	c.wall = whole.timeChange(func(r *run) float64 { return r.wall })
	for _, part := range parts {
		if part != whole {
			part.compare(len(parts))
		}
		part.blameCallers()
		if part.benchmark != "" {
			c.Benchmarks = append(c.Benchmarks, part.asBenchmark())
		}
		c.Functions, c.Owners = append(c.Functions, part.functions...), append(c.Owners, part.owners...)
	}
	if len(c.Functions) == 0 && len(whole.doubts) == 0 {
		whole.doubts = []string{"No selected function was called while a benchmark's timer ran."}
	}
	slices.SortStableFunc(c.Functions, changedFirst)
	slices.SortStableFunc(c.Owners, changedFirst)
	c.Warnings = slices.Concat(whole.warnings(), merged, c.Warnings)
	c.Warnings = append(c.Warnings, whole.clockDoubts()...)
	c.Notes = slices.Concat(c.Notes, whole.usageNotes(), whole.clockNotes())
	c.running = model.RunningName(whole.processes())
	whole.findRises(c)
	c.Headline = c.headline()
	c.judge(gates, whole, parts)
	return c
}

// Nothing returns a comparison with no rows, and a note that says why.
func Nothing(before, after, why string) *Comparison {
	return &Comparison{Schema: Schema, Old: Summary{Name: before}, New: Summary{Name: after}, Notes: []string{why}, Functions: []*Row{}, Owners: []*Row{}}
}

// A pair is the two sides or one part of both, and what they can be compared in.
type pair struct {
	sides     [2]*Side
	whole     *pair                  // that it is a part of, or nil
	benchmark string                 // that the part is, if it is one
	timed     bool                   // both measured time
	ambiguous map[string]bool        // names that have several owners on one side
	doubts    []string               // why no gate can be judged
	unlike    [model.StateCount]bool // the states that mean one thing on one side, and another on the other
	scale

	functions, owners []*Row
	elapsed           *Change
}

func (p *pair) processes() []model.Process {
	return slices.Concat(p.sides[0].processes, p.sides[1].processes)
}

// compare fills in the rows of one of so many parts.
func (p *pair) compare(parts int) {
	for state := range model.StateCount {
		p.unlike[state] = !p.comparesState(state)
	}
	p.elapsed = p.timeChange(func(r *run) float64 { return r.elapsed })
	judgeTimes([]*Change{p.elapsed}, parts)
	p.functions = p.rows(parts, func(r *run) []model.RunTotals { return r.Functions })
	p.owners = p.rows(parts, func(r *run) []model.RunTotals { return r.Owners })
}

func newPair(before, after *Side) *pair {
	p := &pair{sides: [2]*Side{before, after}, ambiguous: map[string]bool{}, scale: scale{typical: 1}}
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
func (p *pair) key(t model.RunTotals) string {
	if p.ambiguous[t.Name] {
		return t.Name + "\x00" + t.Project + "\x00" + t.Author
	}
	return t.Name
}

func (p *pair) rows(parts int, totalsOf func(*run) []model.RunTotals) []*Row {
	sites := map[string]*model.Site{}
	figures := map[*run]map[string]model.RunTotals{}
	for _, side := range p.sides {
		for _, r := range side.runs {
			figures[r] = map[string]model.RunTotals{}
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
	var totals, selves, running, tails []*Change
	for _, key := range slices.Sorted(maps.Keys(sites)) {
		site := sites[key]
		row := &Row{
			Name: site.Name, Project: site.Project, Author: site.Author, Benchmark: p.benchmark, short: site.Short, system: site.System,
			elapsed: p.elapsed.Old.Median, outside: p.whole != nil && p.benchmark == "",
		}
		of := func(r *run) model.RunTotals { return figures[r][key] }
		row.Calls = p.change(p.sides[0].runs, p.sides[1].runs, func(r *run) float64 { return float64(of(r).Calls.Value) })
		row.Calls.judgeCount(len(sites) * parts)
		p.allowForUneven(row.Calls)
		if p.timed {
			row.Self = p.timeChange(func(r *run) float64 { return float64(of(r).Self.Value) })
			row.Self.floor += probeDoubt * p.probeCost() * max(row.Calls.Old.Median, row.Calls.New.Median)
			selves = append(selves, row.Self)
			// Time mode has no total for an owner.
			if row.Total = p.measuredChange(of, func(t *model.RunTotals) model.Figure { return t.Total }); row.Total != nil {
				row.Total.floor, totals = row.Self.floor, append(totals, row.Total)
			}
		}
		if row.Usage = p.usage(of, row.Calls, len(sites)*parts); row.CPU != nil {
			row.CPU.floor, running = row.Self.floor, append(running, row.CPU)
		}
		if row.P99 = p.p99(of); row.P99 != nil {
			tails = append(tails, row.P99)
		}
		rows = append(rows, row)
	}
	for _, changes := range [][]*Change{totals, selves, running, tails} {
		judgeTimes(changes, parts)
	}
	for _, row := range rows {
		row.Status = row.status()
		p.markGross(row)
	}
	slices.SortStableFunc(rows, byChange)
	return rows
}

// p99 returns nil for an owner, and unless some run of each side has the figure.
func (p *pair) p99(totalsOf func(*run) model.RunTotals) *Change {
	var values [2][]float64
	for i, side := range p.sides {
		known := false
		for _, r := range side.timedRuns() {
			t := totalsOf(r)
			values[i], known = append(values[i], float64(t.P99.Value)), known || t.P99.Measured && t.Name != ""
		}
		if !known {
			return nil
		}
	}
	c := newChange(values[0], values[1])
	c.floor = leastTail + tailDoubt*c.Old.Median
	return c
}

func changedFirst(a, b *Row) int {
	switch {
	case (a.Status == Same) == (b.Status == Same):
		return 0
	case a.Status == Same:
		return 1
	}
	return -1
}

func byChange(a, b *Row) int {
	return cmp.Or(changedFirst(a, b),
		cmp.Compare(math.Abs(b.Self.delta()), math.Abs(a.Self.delta())),
		cmp.Compare(math.Abs(b.Calls.delta()), math.Abs(a.Calls.delta())))
}

// timeChange compares a time over the runs that measured time, or else over all.
func (p *pair) timeChange(value func(*run) float64) *Change {
	before, after := p.sides[0].runs, p.sides[1].runs
	if p.timed {
		before, after = p.sides[0].timedRuns(), p.sides[1].timedRuns()
	}
	c := p.change(before, after, value)
	c.floor = leastTime / p.typical
	return c
}

// measuredChange is timeChange for one figure of a row. It returns nil if a run timed the row, but lacks that figure.
func (p *pair) measuredChange(totalsOf func(*run) model.RunTotals, figure func(*model.RunTotals) model.Figure) *Change {
	measured := true
	c := p.timeChange(func(r *run) float64 {
		t := totalsOf(r)
		f := figure(&t)
		measured = measured && (f.Measured || !t.Self.Measured)
		return float64(f.Value)
	})
	if !measured {
		return nil
	}
	return c
}

// change compares a figure that adds up over a run.
func (p *pair) change(before, after []*run, value func(*run) float64) *Change {
	divided := func(r *run) float64 { return value(r) / r.divisor() }
	c := newChange(lists.Map(before, divided), lists.Map(after, divided))
	c.divided = p.unit != ""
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
	case r.CPU != nil && r.CPU.Significant && r.CPU.delta() > 0: // on a busy machine, self time is too noisy to show it
		return Slower
	}
	return Same
}

// findCallers names, for each function with more calls, the caller that makes most of the extra ones.
func (p *pair) findCallers(rows []*Row) {
	extra := map[string]map[string]float64{}
	for i, side := range p.sides {
		units := lists.Sum(side.runs, (*run).divisor)
		for _, report := range side.reports {
			if len(report.Edges) == 0 {
				return
			}
			for _, edge := range report.Edges {
				if extra[edge.Callee] == nil {
					extra[edge.Callee] = map[string]float64{}
				}
				extra[edge.Callee][edge.Caller] += float64(2*i-1) * float64(edge.Calls) / units
			}
		}
	}
	sites := p.sides[1].sitesByName()
	for _, row := range rows {
		most := 0.0
		for _, caller := range slices.Sorted(maps.Keys(extra[row.Name])) {
			if site := sites[caller]; p.sides[1].billed[row.Name] != nil && (site == nil || site.Project != row.Project || site.Author != row.Author) {
				continue
			}
			if n := extra[row.Name][caller]; n > most && caller != row.Name && (row.Status == MoreCalls || row.Status == Appeared) {
				row.Caller, most = caller, n
			}
		}
	}
}
