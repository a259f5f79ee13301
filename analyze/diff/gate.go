package diff

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/instrument/instrument/analyze/internal/names"
	"github.com/instrument/instrument/analyze/table"
)

// Gates are the bounds that no function may exceed. A nil bound is no gate.
type Gates struct {
	MaxCalls, MaxTime *Bound
	// Negligible is the share of the old elapsed time that rises in time may add
	// up to without failing a gate. If it is nil, that is DefaultNegligible.
	Negligible *Bound
}

// DefaultNegligible is a thousandth of the run.
const DefaultNegligible Bound = 0.001

// A Bound is the greatest increase allowed, where 0.1 is +10%.
type Bound float64

// ParseBound reads a bound such as "+10%".
func ParseBound(text string) (Bound, error) {
	number, isPercent := strings.CutSuffix(strings.TrimSpace(text), "%")
	percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !isPercent && percent != 0 || !(percent >= 0) || math.IsInf(percent, 0) {
		return 0, errors.New("want the increase to allow as a percentage, such as +10% or +0%")
	}
	return Bound(percent / 100), nil
}

func (b Bound) String() string { return fmt.Sprintf("%+.6g%%", 100*float64(b)) }

// exceededBy allows for rounding, so that 110 calls for 100 are within +10%.
func (b Bound) exceededBy(c *Change) bool {
	return c.Significant && c.delta() > (float64(b)+1e-12)*c.Old.Median && c.proven > float64(b)
}

// A Failure is a function that exceeds a bound.
type Failure struct {
	Gate    string `json:"gate"` // "-max-calls" or "-max-time"
	Name    string `json:"name"`
	Project string `json:"project"`
	Author  string `json:"author"`
	Reason  string `json:"reason"`
}

func (f Failure) String() string { return f.verdict().String() }

func (f Failure) verdict() table.Verdict {
	return table.Verdict{Outcome: table.Failed, Text: strings.TrimSpace(names.Owner(f.Project, f.Author)+" "+f.Name) + ": " + f.Reason}
}

// Outcome returns the worst outcome of the gates. With no gate it is Passed.
func (c *Comparison) Outcome() table.Outcome {
	switch {
	case len(c.Failures) > 0:
		return table.Failed
	case len(c.Undecided) > 0:
		return table.Undecided
	}
	return table.Passed
}

// Verdicts returns each failure and then each doubt, or one verdict that says that the gates passed.
func (c *Comparison) Verdicts() []table.Verdict {
	var verdicts []table.Verdict
	for _, f := range c.Failures {
		verdicts = append(verdicts, f.verdict())
	}
	for _, doubt := range c.Undecided {
		verdicts = append(verdicts, table.Verdict{Outcome: table.Undecided, Text: doubt})
	}
	if len(verdicts) == 0 && len(c.Gates) > 0 {
		verdicts = append(verdicts, table.Verdict{Outcome: table.Passed, Text: strings.Join(c.Gates, " ")})
	}
	return verdicts
}

// Verdict returns Verdicts as lines.
func (c *Comparison) Verdict() []string {
	var lines []string
	for _, verdict := range c.Verdicts() {
		lines = append(lines, verdict.String())
	}
	return lines
}

func (c *Comparison) judge(gates Gates, p *pair) {
	if gates.MaxCalls != nil {
		c.applyGate("-max-calls", *gates.MaxCalls, p.countDoubts(c.Functions), c.excessCalls)
		c.warnOfNoise("number of calls", *gates.MaxCalls, func(r *Row) *Change { return r.Calls })
	}
	if gates.MaxTime != nil {
		negligible := *cmp.Or(gates.Negligible, new(DefaultNegligible))
		allowance := float64(negligible) * c.Elapsed.Old.Median
		failedEarlier := len(c.Failures)
		c.applyGate("-max-time", *gates.MaxTime, append(p.countDoubts(c.Functions), p.timeDoubts()...), c.excessTime)
		c.Failures = append(c.Failures[:failedEarlier], c.excuseSmallest(c.Failures[failedEarlier:], allowance)...)
		c.warnOfNoise("self time", *gates.MaxTime, func(r *Row) *Change {
			if r.Self.delta() < allowance {
				return nil
			}
			return testedSelf(r)
		})
	}
}

// excuseSmallest drops the smallest rises in time for as long as they add up to
// less than allowance, so that many small ones cannot hide a large one. It says so.
func (c *Comparison) excuseSmallest(failures []Failure, allowance float64) []Failure {
	rises := map[identity]float64{}
	for _, row := range c.Functions {
		rises[identity{row.Name, row.Project, row.Author}] += max(0, row.Self.delta())
	}
	rise := func(f Failure) float64 { return rises[identity{f.Name, f.Project, f.Author}] }
	excused := map[Failure]bool{}
	var sum float64
	var largest string
	for _, f := range slices.SortedStableFunc(slices.Values(failures), func(a, b Failure) int { return cmp.Compare(rise(a), rise(b)) }) {
		if sum+rise(f) >= allowance {
			break
		}
		excused[f], sum, largest = true, sum+rise(f), f.Name
	}
	if len(excused) > 1 {
		largest += fmt.Sprintf(" and %d more", len(excused)-1)
	}
	if len(excused) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("The self time of %s passed the limit, but by adding %s to a run of %s, which fails no gate; -negligible 0 counts every rise.",
			largest, formatTime(sum), formatTime(c.Elapsed.Old.Median)))
	}
	return slices.DeleteFunc(failures, func(f Failure) bool { return excused[f] })
}

func (c *Comparison) applyGate(gate string, bound Bound, doubts []string, excess func(*Row, Bound) string) {
	c.Gates = append(c.Gates, gate+" "+bound.String())
	for _, doubt := range doubts {
		c.Undecided = append(c.Undecided, gate+" cannot be judged. "+doubt)
		c.Warnings = slices.DeleteFunc(c.Warnings, func(w string) bool { return w == doubt })
	}
	if len(doubts) > 0 {
		return
	}
	for _, row := range c.Functions {
		if reason := excess(row, bound); reason != "" {
			c.Failures = append(c.Failures, Failure{gate, row.Name, row.Project, row.Author, reason})
		}
	}
}

func (c *Comparison) excessCalls(row *Row, bound Bound) string {
	var reason string
	switch {
	case row.Status == Appeared:
		reason = "newly called: calls 0 -> " + formatCalls(slices.Max(row.Calls.after))
	case bound.exceededBy(row.Calls):
		reason = "calls " + row.Calls.describe(formatCalls, bound)
	default:
		return ""
	}
	if row.Caller != "" {
		reason += "; see its caller " + row.Caller
	}
	return reason
}

func (c *Comparison) excessTime(row *Row, bound Bound) string {
	if row.Status == Appeared && row.Total != nil {
		return c.excessOfNew(row, bound)
	}
	if !bound.exceededBy(row.Self) {
		return ""
	}
	reason := "self time " + row.Self.describe(formatTime, bound)
	if row.Calls.Significant {
		reason += fmt.Sprintf(", in %s calls instead of %s", formatCalls(row.Calls.New.Median), formatCalls(row.Calls.Old.Median))
	}
	return reason
}

// excessOfNew judges a function that has no old time. Code that only moved into
// it is no regression, so it fails only if the total of another function, or
// the elapsed time, has passed the bound by about as much as it takes.
func (c *Comparison) excessOfNew(row *Row, bound Bound) string {
	explains := func(whole *Change, own float64) bool {
		unexplained := whole.delta() - max(0, own)
		return row.Self.Significant && bound.exceededBy(whole) && unexplained > float64(bound)*whole.Old.Median &&
			row.Total.New.Median >= unexplained/2 && row.Total.New.Median <= whole.New.Median*1.1
	}
	start := "newly called, with self time " + formatTime(row.Self.New.Median)
	var nearest *Row
	for _, other := range c.Functions {
		if other.Status != Appeared && other.Total != nil && explains(other.Total, other.Self.delta()) &&
			(nearest == nil || other.Total.New.Median < nearest.Total.New.Median) {
			nearest = other
		}
	}
	switch {
	case nearest != nil:
		return fmt.Sprintf("%s, while the total of %s went %s", start, nearest.Name, nearest.Total.describe(formatTime, bound))
	case explains(c.Elapsed, 0):
		return fmt.Sprintf("%s, while the elapsed time went %s", start, c.Elapsed.describe(formatTime, bound))
	}
	return ""
}

// warnOfNoise keeps a pass from hiding that the runs were too noisy to tell.
func (c *Comparison) warnOfNoise(figure string, bound Bound, changeOf func(*Row) *Change) {
	var unsure []string
	for _, row := range c.Functions {
		if s := changeOf(row); s != nil && !s.Significant && s.delta() > max(s.floor, float64(bound)*s.Old.Median) {
			unsure = append(unsure, row.Name)
		}
	}
	if len(unsure) > 1 {
		unsure[0] += fmt.Sprintf(" and %d more", len(unsure)-1)
	}
	if len(unsure) > 0 && len(c.Undecided) == 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("The %s of %s rose by more than %v, but the runs vary too much to tell that from noise; more runs would.", figure, unsure[0], bound))
	}
}

// testedSelf returns a row's self time, unless that is too short to test.
func testedSelf(r *Row) *Change {
	if r.Self == nil || r.Self.P == nil {
		return nil
	}
	return r.Self
}

func (c *Change) describe(format func(float64) string, bound Bound) string {
	change := ""
	if c.Ratio != nil {
		change = table.Change.Format(table.Float(*c.Ratio)) + ", "
	}
	return fmt.Sprintf("%s -> %s (%slimit %v)", format(c.Old.Median), format(c.New.Median), change, bound)
}

func formatCalls(n float64) string { return table.FormatCount(int64(math.Round(n))) }
func formatTime(ns float64) string { return table.FormatDuration(int64(math.Round(ns))) }
