package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// This file holds what the views of states and allocations share.

// descending returns a copy of rows, with the largest value first.
func descending[T any](rows []T, value func(*T) int64) []T {
	return slices.SortedStableFunc(slices.Values(rows), func(a, b T) int { return cmp.Compare(value(&b), value(&a)) })
}

// functionsBy returns the functions that have states, by the view's own value unless the options chose an order.
func (p *presenter) functionsBy(value func(*model.Function) int64) []model.Function {
	rows := lists.Where(p.sums.Rows.Functions, func(f model.Function) bool { return f.States.Measured })
	if p.options.choseSort() {
		return rows
	}
	return descending(rows, value)
}

// whyNoStates says why some or all calls have no states.
func (p *presenter) whyNoStates() []string {
	if notes := p.claimNotes(summary.HookNotes(p.report)); len(notes) > 0 {
		return notes
	}
	if !p.hasMode(model.ModeTrace, model.ModeTime) {
		return []string{"Only trace and time mode record states and allocations."}
	}
	return []string{"States and allocations are unknown: the log was recorded without hooks in the Go runtime."}
}

// withoutStates is the table of a view that has no rows with states.
func (p *presenter) withoutStates(title string) []*table.Table {
	if p.Hooked() && len(p.sums.Rows.Functions) == 0 {
		return p.nothing(title)
	}
	return []*table.Table{{Title: title, Notes: p.whyNoStates()}}
}

// claimNotes takes notes of the report out of the document's, so that they can stand beside their figures.
func (p *presenter) claimNotes(notes []string) []string {
	p.claimed = append(p.claimed, notes...)
	return notes
}

// lacksTime reports whether a process's own sums cover time that its calls' figures do not.
func (p *presenter) lacksTime() bool {
	return slices.ContainsFunc(p.Processes, func(process model.Process) bool { return process.Truncated || process.PauseCount > 0 })
}

func (p *presenter) collectorNote() []string {
	var all model.Collection
	for _, process := range p.Processes {
		gc := &process.GC
		all.Cycles, all.CycleTime = all.Cycles+gc.Cycles, all.CycleTime+gc.CycleTime
		all.Pauses, all.PauseTime, all.LongestPause = all.Pauses+gc.Pauses, all.PauseTime+gc.PauseTime, max(all.LongestPause, gc.LongestPause)
	}
	if all.Cycles == 0 && all.Pauses > 0 {
		return []string{fmt.Sprintf("The garbage collector never ran, but the world stopped for %s in %s, as it does for runtime.GOMAXPROCS or ReadMemStats; that counts as gc.",
			table.FormatDuration(all.PauseTime), table.Plural(all.Pauses, "pause"))}
	} else if all.Cycles == 0 {
		return []string{"The garbage collector never ran."}
	}
	subject := "The"
	if p.lacksTime() {
		subject = "In the whole run, of which the figures above are a part, the"
	}
	return []string{fmt.Sprintf(subject+" garbage collector ran %s, for %s. The world stopped for %s in %s, the longest %s.",
		table.Plural(all.Cycles, "time"), table.FormatDuration(all.CycleTime),
		table.FormatDuration(all.PauseTime), table.Plural(all.Pauses, "pause"), table.FormatDuration(all.LongestPause))}
}

// isIdle reports whether a function's calls are mostly idleness.
func isIdle(f *model.Figures) bool {
	return max(f.Idle, f.IdleTotal) > max(f.Total.Value, f.Self.Value)/2
}

// IdleMark is what a row says of a function that waited for work, or else empty.
func IdleMark(f *model.Figures) string {
	switch {
	case isIdle(f):
		return "idle"
	case f.Idle > f.Self.Value/2:
		return "partly idle"
	}
	return ""
}

// splitIdle divides the waits. A report has only the sum of the idle ones, which is
// taken from the states that can be idle, the largest first. Sleep comes last,
// since a call that is idle in it is idle in all the others.
func splitIdle(u *model.Usage) (held, idle [model.StateCount]int64) {
	held, left := u.States.Time, u.Idle
	held[model.Running] = 0
	forWork := descending([]model.State{model.Channel, model.Network, model.Sync}, func(s *model.State) int64 { return held[*s] })
	for _, state := range append(forWork, model.Sleep, model.Syscall) {
		idle[state] = min(left, held[state])
		held[state], left = held[state]-idle[state], left-idle[state]
	}
	return held, idle
}

// mainStates names the states that have a tenth of the time or more.
func mainStates(times [model.StateCount]int64) table.Cell {
	states := model.AllStates()
	sum := lists.Sum(states, func(s model.State) int64 { return times[s] })
	var parts []string
	for _, state := range descending(states, func(s *model.State) int64 { return times[*s] }) {
		if share := float64(times[state]) / float64(sum); share >= 0.95 {
			parts = append(parts, state.String())
		} else if share >= 0.1 {
			parts = append(parts, fmt.Sprintf("%s %.0f%%", state, 100*share))
		}
	}
	return table.String(strings.Join(parts, ", "))
}

// timedCalls is how many calls a function's time and allocations are of.
func timedCalls(f *model.Function) int64 { return f.Calls.Value - f.Lost }

func usageColumn(name string, kind table.Kind, value func(*model.Usage) int64) column[model.Function] {
	return column[model.Function]{name, kind, func(f *model.Function) table.Cell { return table.Int(value(&f.Usage)) }}
}

func perCallColumn(name string, kind table.Kind, value func(*model.Usage) int64) column[model.Function] {
	return column[model.Function]{name, kind, func(f *model.Function) table.Cell {
		if timedCalls(f) <= 0 {
			return table.Cell{}
		}
		return table.Int(value(&f.Usage) / timedCalls(f))
	}}
}

// callsColumn stands beside times and allocations, so it counts only the calls that those are of.
func callsColumn() column[model.Function] {
	return column[model.Function]{"calls", table.Count, func(f *model.Function) table.Cell { return table.Cell{Int: timedCalls(f), Valid: f.Calls.Measured} }}
}

func ownerColumn() column[model.Function] {
	return column[model.Function]{ownerHeading, table.Text, func(f *model.Function) table.Cell { return siteOwnerCell(f.Site) }}
}

func functionColumn() column[model.Function] {
	return column[model.Function]{"function", table.Name, func(f *model.Function) table.Cell { return siteNameCell(f.Site) }}
}

func packageColumn() column[model.Group] {
	return column[model.Group]{"package", table.Name, func(g *model.Group) table.Cell { return table.String(g.Package) }}
}
