package diff

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/table"
)

// markGross marks the times that have too few runs for a test, but changed by more than noise is likely to: they
// doubled or halved, by a good part of the run, and not by waiting for a CPU. No gate acts on that.
func (p *pair) markGross(row *Row) {
	if !row.hasTooFewRuns() {
		return
	}
	const leastGross = 2e6
	least := max(row.Self.floor, leastGross/p.typical, grossShare*min(p.elapsed.Old.Median, p.elapsed.New.Median))
	keptOff := math.Abs(row.States[model.Descheduled.String()].delta() + row.States[model.Runnable.String()].delta())
	for _, c := range []*Change{row.CPU, row.Self, row.Total, row.Wait} {
		if c == nil {
			continue
		}
		twofold := slices.Min(c.after) > 2*slices.Max(c.before) || slices.Min(c.before) > 2*slices.Max(c.after)
		c.gross = twofold && math.Abs(c.delta()) > least && (c == row.CPU || keptOff < math.Abs(c.delta())/2 || row.CPU != nil && row.CPU.gross)
	}
}

// standsOut reports whether a figure changed beyond noise, as far as the runs can tell.
func (c *Change) standsOut() bool { return c != nil && (c.Significant || c.gross) }

// headline says what got slower and what allocates more, or failing that what else changed.
func (c *Comparison) headline() string {
	sentences := slices.DeleteFunc([]string{c.slowerSentence(), c.bytesSentence()}, func(s string) bool { return s == "" })
	if len(sentences) == 0 {
		sentences = append(sentences, c.otherSentence())
	}
	if slices.ContainsFunc(c.Functions, (*Row).hasTooFewRuns) {
		sentences = append(sentences, fmt.Sprintf("With fewer than %d runs a side, only a time that doubled or halved counts.", MinRuns))
	}
	return strings.Join(sentences, " ")
}

// largest returns the function whose figure moved most in one direction, beyond noise, or nil.
func (c *Comparison) largest(direction float64, of func(*Row) *Change) (found *Row) {
	for _, row := range c.Functions {
		if change := of(row); change.standsOut() && change.delta()*direction > 0 && (found == nil || math.Abs(change.delta()) > math.Abs(of(found).delta())) {
			found = row
		}
	}
	return found
}

func (c *Comparison) firstRise(figure string) *Rise {
	if i := slices.IndexFunc(c.Rises, func(r Rise) bool { return r.Figure == figure }); i >= 0 {
		return &c.Rises[i]
	}
	return nil
}

func (c *Comparison) slowerSentence() string {
	cpu, wait := c.firstRise("cpu_ns"), c.firstRise("wait_ns")
	computes, slower := c.largest(1, runningTime), c.largest(1, selfTime)
	// Whoever waits for slower code waits longer too, and several may, so computing is the likelier cause.
	explains := func(rise *Change) bool { return wait == nil || rise.delta() >= wait.Change.delta()/4 }
	switch {
	case cpu != nil && (explains(cpu.Change) || computes != nil && explains(computes.CPU)):
		return c.riseSentence(cpu, "got slower: its CPU time", table.Duration, computes)
	case computes != nil && explains(computes.CPU):
		return computes.sentence("got slower: its running time", computes.CPU, table.Duration)
	case wait != nil:
		return c.riseSentence(wait, "got slower: its waiting", table.Duration, slower)
	case slower != nil:
		return slower.sentence("got slower: its self time", slower.Self, table.Duration)
	}
	return ""
}

func (c *Comparison) bytesSentence() string {
	row := c.largest(1, selfBytes)
	if rise := c.firstRise("bytes"); rise != nil {
		return c.riseSentence(rise, "allocates more: its bytes", table.Bytes, row)
	} else if row != nil {
		return row.sentence("allocates more: its bytes", row.SelfBytes, table.Bytes)
	} else if row = c.largest(1, selfAllocs); row != nil {
		return row.sentence("allocates more: its objects", row.SelfAllocs, table.Count)
	}
	return ""
}

func (c *Comparison) otherSentence() string {
	if row := c.largest(1, callCount); row != nil {
		return row.sentence("is called more: its calls", row.Calls, table.Count)
	} else if row := c.largest(-1, selfTime); row != nil {
		return "Nothing got slower. " + row.sentence("got faster: its self time", row.Self, table.Duration)
	} else if row := c.largest(-1, callCount); row != nil {
		return row.sentence("is called less: its calls", row.Calls, table.Count)
	} else if changed := countChanged(c.Functions); changed > 0 {
		return fmt.Sprintf("%s changed; see below.", table.Plural(changed, "function"))
	} else if !slices.ContainsFunc(c.Functions, func(r *Row) bool { return r.Self != nil }) {
		return "No function's calls changed."
	}
	return "Nothing changed beyond noise."
}

func movement(c *Change, kind table.Kind) string {
	return "went from " + c.spell(kind, c.Old.Median) + " to " + c.spell(kind, c.New.Median)
}

func (r *Row) sentence(what string, c *Change, kind table.Kind) string {
	if r.Benchmark != "" {
		what += " in " + r.Benchmark
	}
	return fmt.Sprintf("%s %s %s. Its owner is %s.", cmp.Or(r.short, r.Name), what, movement(c, kind), names.Owner(r.Project, r.Author))
}

// riseSentence gives an unselected function its package, and the selected one whose own figure rose most, if any did.
func (c *Comparison) riseSentence(rise *Rise, what string, kind table.Kind, risen *Row) string {
	function := rise.At.Function
	whose := "It is in " + path.Dir(rise.At.File)
	if i := slices.IndexFunc(c.Functions, func(r *Row) bool { return r.Name == function || r.Name == literalNumber.ReplaceAllString(function, "") }); i >= 0 {
		whose = "Its owner is " + names.Owner(c.Functions[i].Project, c.Functions[i].Author)
	} else if risen != nil {
		whose += fmt.Sprintf("; of the selected functions %s rose most, whose owner is %s", cmp.Or(risen.short, risen.Name), names.Owner(risen.Project, risen.Author))
	}
	return fmt.Sprintf("%s %s %s, most of all at %s:%d. %s.", names.Brief(function), what, movement(rise.Change, kind), path.Base(rise.At.File), rise.At.Line, whose)
}
