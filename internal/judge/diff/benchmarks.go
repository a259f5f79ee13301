package diff

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// Package testing gives a slower benchmark fewer iterations, each its own number. So each
// benchmark is compared by itself, for one iteration, and the rest of the run as it is.

// A Benchmark compares one that both sides ran.
type Benchmark struct {
	Name       string  `json:"name"` // as in Row.Benchmark
	Iterations *Change `json:"iterations"`
	Time       *Change `json:"iteration_ns"` // on its timer, with the probes' cost
}

type benchmarkID struct{ pkg, name string }

var procsEnding = regexp.MustCompile(`-\d+$`)

func (id benchmarkID) String() string { return strings.TrimPrefix(id.pkg+"."+id.name, ".") }

// isNamed takes a name with or without its package, or that of a benchmark above it.
func (id benchmarkID) isNamed(spelling string) bool {
	return slices.ContainsFunc([]string{id.name, procsEnding.ReplaceAllString(id.name, "")}, func(name string) bool {
		for at := range len(id.pkg) + 2 {
			whole := id.pkg + "." + name + "/"
			if (at == 0 || at == len(id.pkg)+1 || whole[at-1] == '/') && strings.HasPrefix(whole[at:], spelling+"/") && at+len(spelling) > len(id.pkg) {
				return true
			}
		}
		return false
	})
}

func (s *Side) benchmarks() (ids []benchmarkID) {
	seen := map[benchmarkID]bool{}
	for _, r := range s.runs {
		for _, b := range r.Benchmarks {
			if id := (benchmarkID{b.Package, b.Name}); !seen[id] && (s.onlyBenchmark == "" || id.isNamed(s.onlyBenchmark)) {
				ids, seen[id] = append(ids, id), true
			}
		}
	}
	return ids
}

func (s *Side) lacksIterations() bool {
	return slices.ContainsFunc(s.processes, func(p model.Process) bool {
		return p.Bench != "" && !p.Benchmarked && p.Mode != model.ModeBaseline
	})
}

func (s *Side) whyNoIterations() string {
	return s.name + ` was given -bench, but holds no iterations, which "instrument test" records once the tests have passed; ` +
		"record it again, or name with -per a function that each iteration calls"
}

// fixedIterations reports whether both sides were told to make the same number of iterations.
func (p *pair) fixedIterations() bool {
	flags := func(p model.Process) string { return p.Bench }
	before := p.sides[0].distinct(flags)
	return len(before) == 1 && strings.HasSuffix(before[0], "x") && slices.Equal(before, p.sides[1].distinct(flags))
}

// split returns the parts that are compared one by one, which without benchmarks is the pair itself.
// It adds to the pair's doubts what it cannot compare.
func (p *pair) split(c *Comparison) (parts []*pair) {
	before, after := p.sides[0].benchmarks(), p.sides[1].benchmarks()
	if p.unit != "" {
		return []*pair{p}
	}
	for _, side := range p.sides {
		if side.lacksIterations() {
			if !p.fixedIterations() {
				p.doubts = append(p.doubts, side.whyNoIterations()+".")
			}
			return []*pair{p}
		}
	}
	shared := lists.Where(after, func(id benchmarkID) bool { return slices.Contains(before, id) })
	if len(shared) == 0 {
		if len(before)+len(after) > 0 {
			p.doubts = append(p.doubts, fmt.Sprintf("%s and %s have no benchmark in common.", p.sides[0].name, p.sides[1].name))
		}
		return []*pair{p}
	}
	if i := slices.IndexFunc(p.sides[1].filters, func(f string) bool { return countsEvents(f) && !strings.HasPrefix(f, "-root ") }); i >= 0 {
		p.doubts = append(p.doubts, fmt.Sprintf("It is not known how many of a benchmark's iterations %s keeps.", p.sides[1].filters[i]))
	}
	label := func(id benchmarkID) string { return id.name }
	if slices.ContainsFunc(slices.Concat(before, after), func(id benchmarkID) bool { return id.pkg != shared[0].pkg }) {
		label = benchmarkID.String
	}
	for i, ids := range [][]benchmarkID{before, after} {
		if alone := lists.Where(ids, func(id benchmarkID) bool { return !slices.Contains(shared, id) }); len(alone) > 0 {
			c.Warnings = append(c.Warnings, fmt.Sprintf("Only %s has %s, which no gate judges.", p.sides[i].name, andMore(label(alone[0]), len(alone)-1)))
		}
	}
	for _, id := range shared {
		part := p.part(func(r *run) *run { return p.inBenchmark(r, id) })
		part.benchmark = label(id)
		part.scaleBy("iteration of " + part.benchmark)
		parts = append(parts, part)
	}
	c.Notes = append(c.Notes, "A benchmark's figures are for one iteration, and leave out what it does while its timer is stopped or before that is reset.")
	if p.sides[1].onlyBenchmark != "" {
		return parts
	}
	return append(parts, p.part(outsideBenchmarks))
}

// part returns the pair with other runs. Of may return nil, to leave a run out.
func (p *pair) part(of func(*run) *run) *pair {
	part := &pair{whole: p, ambiguous: p.ambiguous, scale: scale{typical: 1}}
	for i, side := range p.sides {
		narrowed := *side
		narrowed.runs = lists.Where(lists.Map(side.runs, of), func(r *run) bool { return r != nil })
		part.sides[i] = &narrowed
	}
	part.timed = len(part.sides[0].timedRuns()) > 0 && len(part.sides[1].timedRuns()) > 0
	return part
}

func (p *pair) inBenchmark(whole *run, id benchmarkID) *run {
	i := slices.IndexFunc(whole.Benchmarks, func(b model.Benchmark) bool { return b.Package == id.pkg && b.Name == id.name })
	if i < 0 {
		return nil
	}
	b := &whole.Benchmarks[i]
	if b.Iterations <= 0 || b.Rounds <= 0 {
		p.doubts = append(p.doubts, id.name+" was stopped before it had counted its iterations.")
		return nil
	}
	r := whole.with(b.Functions)
	r.per, r.rounds, r.elapsed = float64(b.Iterations), float64(b.Rounds), float64(b.Elapsed)
	return r
}

func outsideBenchmarks(whole *run) *run {
	rest, elapsed := slices.Clone(whole.Functions), whole.elapsed
	at := map[identity]*model.RunTotals{}
	for i := range rest {
		at[identityOf(rest[i])] = &rest[i]
	}
	for _, b := range whole.Benchmarks {
		elapsed -= float64(b.Elapsed)
		for _, t := range slices.Concat(b.Functions, b.Untimed) {
			if from := at[identityOf(t)]; from != nil {
				subtract(from, &t)
			}
		}
	}
	r := whole.with(slices.DeleteFunc(rest, func(t model.RunTotals) bool { return t.Calls.Value == 0 }))
	r.elapsed = max(0, elapsed)
	return r
}

func subtract(from, t *model.RunTotals) {
	for figure, part := range map[*model.Figure]model.Figure{
		&from.Calls: t.Calls, &from.Total: t.Total, &from.Self: t.Self,
		&from.SelfAllocs: t.SelfAllocs, &from.SelfBytes: t.SelfBytes, &from.Allocs: t.Allocs, &from.Bytes: t.Bytes,
	} {
		figure.Value = max(0, figure.Value-part.Value)
	}
	for state, time := range t.States.Time {
		from.States.Time[state] = max(0, from.States.Time[state]-time)
	}
}

// with returns a run of only these calls. A function keeps its p99 if they are
// nearly all that it has, since a log has one histogram for each function.
func (r *run) with(functions []model.RunTotals) *run {
	const nearlyAll = 0.999
	part := *r
	part.Run = model.Run{Functions: slices.Clone(functions)}
	wholes := map[identity]model.RunTotals{}
	for _, t := range r.Functions {
		wholes[identityOf(t)] = t
	}
	for i, t := range functions {
		part.Functions[i].P99 = model.Figure{}
		if whole := wholes[identityOf(t)]; float64(t.Calls.Value) >= nearlyAll*float64(whole.Calls.Value) {
			part.Functions[i].P99 = whole.P99
		} else if whole.P99.Measured && t.Calls.Value > 0 {
			part.mixed = append(part.mixed, identityOf(t))
		}
		t.Name, t.Total, t.P99, t.Allocs, t.Bytes = "", model.Figure{}, model.Figure{}, model.Figure{}, model.Figure{}
		part.Owners = append(part.Owners, t)
	}
	part.Owners = renameTotals(part.Owners, nil)
	for i := range part.Owners {
		part.Owners[i].Allocs, part.Owners[i].Bytes = model.Figure{}, model.Figure{}
	}
	return &part
}

func (p *pair) asBenchmark() Benchmark {
	iterations := func(r *run) float64 { return r.per }
	return Benchmark{p.benchmark, newChange(lists.Map(p.sides[0].runs, iterations), lists.Map(p.sides[1].runs, iterations)), p.elapsed}
}

func (c *Comparison) benchmarkTable() *table.Table {
	t := &table.Table{View: "diff", Title: "Benchmarks", Notes: []string{"The times are those of one iteration, with the probes' cost."}, Columns: []table.Column{
		{Name: "old iterations", Kind: table.Count}, {Name: "new iterations", Kind: table.Count},
		{Name: "old time", Kind: table.Duration}, {Name: "new time", Kind: table.Duration}, {Name: "change", Kind: table.Change}, {Name: "name", Kind: table.Name},
	}}
	whole := func(e Estimate) table.Cell { return table.Int(int64(math.Round(e.Median))) }
	for _, b := range c.Benchmarks {
		t.Add(whole(b.Iterations.Old), whole(b.Iterations.New), whole(b.Time.Old), whole(b.Time.New), ratioCell(b.Time), table.String(b.Name))
	}
	return t
}
