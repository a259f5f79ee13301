package diff

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// A gate is the rule of one flag.
type gate struct {
	flag   string
	bound  *Bound
	figure string // in words
	of     func(*Row) *Change
	doubts func(*pair) []string            // beyond those that every gate has
	excess func(*pair, *Row, Bound) string // why a function fails, or ""
	// cost is how much time a function's rise adds to the run. It is nil if the figure is no time.
	cost func(*Row) float64
}

const cpuFlag = "-max-cpu"

func (g Gates) list() []gate {
	return []gate{
		{"-max-calls", g.MaxCalls, "number of calls", callCount, func(*pair) []string { return nil }, (*pair).excessCalls, nil},
		{"-max-allocs", g.MaxAllocs, "allocations", selfAllocs, (*pair).allocationDoubts, (*pair).excessAllocs, nil},
		{"-max-bytes", g.MaxBytes, "allocated bytes", selfBytes, (*pair).allocationDoubts, (*pair).excessBytes, nil},
		{"-max-time", g.MaxTime, "self time", selfTime, (*pair).timeDoubts, (*pair).excessTime, func(r *Row) float64 { return r.Self.delta() }},
		{cpuFlag, g.MaxCPU, "running time", runningTime, (*pair).cpuDoubts, (*pair).excessCPU, func(r *Row) float64 { return r.CPU.delta() }},
		{"-max-p99", g.MaxP99, "p99", p99, (*pair).p99Doubts, (*pair).excessP99, func(r *Row) float64 { return r.P99.delta() * r.Calls.New.Median }},
	}
}

func callCount(r *Row) *Change   { return r.Calls }
func selfTime(r *Row) *Change    { return r.Self }
func runningTime(r *Row) *Change { return r.CPU }
func p99(r *Row) *Change         { return r.P99 }

func (c *Comparison) judge(gates Gates, whole *pair, parts []*pair) {
	negligible := *cmp.Or(gates.Negligible, new(DefaultNegligible))
	for _, g := range gates.list() {
		if g.bound == nil {
			continue
		}
		c.Gates = append(c.Gates, g.flag+" "+g.bound.String())
		doubts := slices.Concat(whole.doubts, g.doubts(whole))
		for i := 0; i < len(parts) && len(doubts) == 0; i++ {
			doubts = g.doubts(parts[i])
		}
		for _, doubt := range doubts {
			c.Undecided = append(c.Undecided, g.flag+" cannot be judged. "+doubt)
			c.Warnings = slices.DeleteFunc(c.Warnings, func(w string) bool { return w == doubt })
		}
		if len(doubts) > 0 {
			continue
		}
		for _, part := range parts {
			length := part.elapsed.Old.Median
			if g.flag == cpuFlag {
				length *= whole.sides[0].busyShare()
			}
			c.apply(g, part, length, float64(negligible)*length)
		}
	}
}

// busyShare is how much of the elapsed time the side had a processor, or 1 if that is
// unknown. Waits and a busy machine make a run longer, but no rise in running time smaller.
func (s *Side) busyShare() float64 {
	cpu, elapsed := s.cpuTime(), lists.Sum(s.processes, func(p model.Process) int64 { return p.Elapsed })
	if cpu <= 0 || cpu >= elapsed {
		return 1
	}
	return float64(cpu) / float64(elapsed)
}

// apply judges one part of that length, in which rises in time may add up to allowance.
func (c *Comparison) apply(g gate, p *pair, length, allowance float64) {
	var failed []*Row
	reasons := map[*Row]string{}
	for _, row := range p.functions {
		if reasons[row] = g.excess(p, row, *g.bound); reasons[row] != "" {
			failed = append(failed, row)
		}
	}
	if g.cost != nil {
		failed = c.excuseSmallest(g, p, failed, length, allowance)
	}
	for _, row := range failed {
		failure := Failure{Gate: g.flag, Name: row.Name, Project: row.Project, Author: row.Author, Benchmark: row.Benchmark, Reason: reasons[row] + p.perUnit()}
		if caller := row.suspect; caller != nil {
			failure.Project, failure.Author = caller.Project, caller.Author
			failure.Reason += "; put down to " + caller.Name + ", whose callees' time rose with it"
		}
		failure.Reason += c.placeOf(g.flag, row.Name)
		c.Failures = append(c.Failures, failure)
	}
	c.sayWhatPassed(g, p, allowance)
}

func (p *pair) perUnit() string {
	if p.unit == "" {
		return ""
	}
	return ", per " + p.unit
}

// excuseSmallest drops the smallest rises in time for as long as they add up to
// less than allowance, so that many small ones cannot hide a large one. It says so.
func (c *Comparison) excuseSmallest(g gate, p *pair, failed []*Row, length, allowance float64) []*Row {
	excused := map[*Row]bool{}
	var sum float64
	var largest string
	for _, row := range slices.SortedStableFunc(slices.Values(failed), func(a, b *Row) int { return cmp.Compare(g.cost(a), g.cost(b)) }) {
		if sum+max(0, g.cost(row)) >= allowance {
			break
		}
		excused[row], sum, largest = true, sum+max(0, g.cost(row)), row.Name
	}
	if len(excused) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("The %s of %s passed the limit, but by adding %s to a run of %s%s, which fails no gate; -negligible 0 counts every rise.",
			g.figure, andMore(largest, len(excused)-1), formatTime(sum), formatTime(length), p.perUnit()))
	}
	return slices.DeleteFunc(failed, func(row *Row) bool { return excused[row] })
}

// sayWhatPassed keeps a pass from hiding a rise that could not be told from noise.
func (c *Comparison) sayWhatPassed(g gate, p *pair, allowance float64) {
	var unsure, slight []string
	for _, row := range p.functions {
		switch s := g.of(row); {
		case s == nil || s.Significant || s.delta() <= float64(*g.bound)*s.Old.Median:
		case g.cost != nil && (s.P == nil || g.cost(row) < allowance):
		case s.delta() > s.floor:
			unsure = append(unsure, row.Name)
		case g.cost == nil && s != row.Calls && !p.uneven && row.Status != Appeared:
			slight = append(slight, row.Name)
		}
	}
	if len(unsure) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("The %s of %s rose by more than %v%s, but the runs vary too much to tell that from noise; more runs would.",
			g.figure, andMore(unsure[0], len(unsure)-1), *g.bound, p.perUnit()))
	}
	if len(slight) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("The %s of %s rose by more than %v%s, but by no more than the runtime, pools and maps allocate by chance; %d runs a side that agree would tell.",
			g.figure, andMore(slight[0], len(slight)-1), *g.bound, p.perUnit(), MinRuns))
	}
}

func andMore(first string, more int) string {
	if more == 0 {
		return first
	}
	return fmt.Sprintf("%s and %d more", first, more)
}

func (p *pair) excessCalls(row *Row, bound Bound) string {
	var reason string
	switch {
	case row.Status == Appeared:
		reason = "newly called: calls 0 -> " + row.Calls.spell(table.Count, slices.Max(row.Calls.after))
	case bound.exceededBy(row.Calls):
		reason = "calls " + row.Calls.describe(table.Count, bound)
	default:
		return ""
	}
	if row.Caller != "" && row.suspect == nil {
		reason += "; see its caller " + row.Caller
	}
	return reason
}

func (p *pair) excessTime(row *Row, bound Bound) string {
	if row.Status == Appeared && row.Total != nil {
		return p.excessOfNew(row, bound)
	}
	if !bound.exceededBy(row.Self) {
		return ""
	}
	return "self time " + row.Self.describe(table.Duration, bound) + row.inOtherCalls()
}

// excessCPU fails a new function as excessTime does, provided that it added running time.
func (p *pair) excessCPU(row *Row, bound Bound) string {
	switch {
	case row.CPU == nil || !bound.exceededBy(row.CPU):
		return ""
	case row.Status != Appeared || row.Total == nil:
		return "running time " + row.CPU.describe(table.Duration, bound) + row.inOtherCalls()
	case min(p.sum(runningTime), 2*row.CPU.delta()) < row.Self.delta()/2:
		return ""
	}
	return p.excessOfNew(row, bound)
}

// excessP99 passes a new function, whose time is in the p99 of its callers.
func (p *pair) excessP99(row *Row, bound Bound) string {
	if row.P99 == nil || row.Status == Appeared || !bound.exceededBy(row.P99) {
		return ""
	}
	return "p99 " + row.P99.describe(table.Duration, bound)
}

func (r *Row) inOtherCalls() string {
	if !r.Calls.Significant {
		return ""
	}
	return fmt.Sprintf(", in %s calls instead of %s", r.Calls.spell(table.Count, r.Calls.New.Median), r.Calls.spell(table.Count, r.Calls.Old.Median))
}

// excessOfNew judges a function that has no old time. Code that only moved into
// it is no regression, so it fails only if the total of another function, or
// the elapsed time, has passed the bound by about as much as it takes.
func (p *pair) excessOfNew(row *Row, bound Bound) string {
	explains := func(whole *Change, own float64) bool {
		unexplained := whole.delta() - max(0, own)
		return row.Self.Significant && bound.exceededBy(whole) && unexplained > float64(bound)*whole.Old.Median &&
			row.Total.New.Median >= unexplained/2 && row.Total.New.Median <= whole.New.Median*1.1
	}
	start := "newly called, with self time " + formatTime(row.Self.New.Median)
	var nearest *Row
	for _, other := range p.functions {
		if other.Status != Appeared && other.Total != nil && explains(other.Total, other.Self.delta()) &&
			(nearest == nil || other.Total.New.Median < nearest.Total.New.Median) {
			nearest = other
		}
	}
	switch {
	case nearest != nil:
		return fmt.Sprintf("%s, while the total of %s went %s", start, nearest.Name, nearest.Total.describe(table.Duration, bound))
	case explains(p.elapsed, 0):
		return fmt.Sprintf("%s, while the elapsed time went %s", start, p.elapsed.describe(table.Duration, bound))
	}
	return ""
}

func (c *Change) describe(kind table.Kind, bound Bound) string {
	change := ""
	if c.Ratio != nil {
		change = table.Change.Format(table.Float(*c.Ratio)) + ", "
	}
	return fmt.Sprintf("%s -> %s (%slimit %v)", c.spell(kind, c.Old.Median), c.spell(kind, c.New.Median), change, bound)
}

// spell formats one of c's values. A count that has been divided has a fraction.
func (c *Change) spell(kind table.Kind, value float64) string {
	if kind == table.Count && c.divided {
		kind = table.Number
	}
	return kind.Format(figureCell(value))
}

func formatTime(ns float64) string { return table.Duration.Format(figureCell(ns)) }
