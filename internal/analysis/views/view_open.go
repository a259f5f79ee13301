package views

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/table"
)

// maxOpenRows is the display cap on one stack.
const maxOpenRows = 40

func openView() view { return view{name: "open", needs: []need{needHangs}, totals: openTables} }

func openTables(p *presenter) []*table.Table {
	tables := append(p.hangTables(p.limit(maxSections), "-all"), p.stackTables()...)
	if len(p.report.Outside) > 0 {
		tables = append(tables, p.outsideTable())
	} else if len(p.report.Open) > 0 && !p.Hooked() {
		last := tables[len(tables)-1]
		last.Notes = append(last.Notes, p.whyNoStates()...)
	}
	if slices.ContainsFunc(p.Sources, func(s *calls.Source) bool { return s.ActivitiesLost }) {
		last := tables[len(tables)-1]
		last.Notes = append(last.Notes, "The log had no room to follow every goroutine, so some may be missing here. Raise INSTRUMENT_LIMIT to keep more.")
	}
	return tables
}

func (p *presenter) stackTables() []*table.Table {
	if len(p.report.Open) == 0 {
		if !slices.ContainsFunc(p.Processes, func(p model.Process) bool { return p.Timed() }) {
			return remark("open calls", "Only trace and time mode record which calls are open.")
		}
		if len(p.report.Filters) > 0 {
			return remark("open calls", "No open call passes the filters.")
		}
		return remark("open calls", "No goroutine was inside a selected function when the log ends.")
	}
	groups := p.likeStacks()
	shown := model.First(cmp.Or(p.options.Top, p.limit(maxSections)), groups)
	var tables []*table.Table
	for _, like := range shown {
		tables = append(tables, p.openTable(like))
	}
	if rest := len(groups) - len(shown); rest > 0 {
		last := tables[len(tables)-1]
		last.Notes = append(last.Notes, fmt.Sprintf("%s left out; -all without -top shows every one.", table.Plural(rest, "more stack")))
	}
	return tables
}

// likeStacks groups the goroutines that are inside the same calls, if caps apply.
// A panic comes first, and then whatever has been stuck for longest.
func (p *presenter) likeStacks() [][]model.OpenStack {
	stacks := slices.Clone(p.report.Open)
	slices.SortStableFunc(stacks, func(a, b model.OpenStack) int {
		if a.Panicked != b.Panicked {
			return map[bool]int{true: -1, false: 1}[a.Panicked]
		}
		return cmp.Compare(b.Calls[len(b.Calls)-1].Duration, a.Calls[len(a.Calls)-1].Duration)
	})
	var groups [][]model.OpenStack
	index := map[string]int{}
	for _, stack := range stacks {
		key := fmt.Append(nil, stack.Process, stack.Panicked, stack.Origin, stack.State, stack.At, stack.Stuck)
		for _, call := range stack.Calls {
			key = fmt.Append(key, " ", call.Index)
		}
		if i, ok := index[string(key)]; ok && p.capped {
			groups[i] = append(groups[i], stack)
		} else {
			index[string(key)], groups = len(groups), append(groups, []model.OpenStack{stack})
		}
	}
	return groups
}

type openLine struct {
	model.OpenCall
	level int
}

func (p *presenter) openTable(like []model.OpenStack) *table.Table {
	stack := like[0]
	title := "open in " + p.goroutineTitle(p.Sources[stack.Process], stack.Goroutine, 0, stack.Origin)
	if stack.Panicked {
		title += ", when it panicked"
	} else if stack.State != "" {
		title += ": " + describeActivity(stack.Activity)
	}
	var lines []openLine
	for i, call := range stack.Calls {
		if !p.capped || i < maxOpenRows/2 || i >= len(stack.Calls)-maxOpenRows/2 {
			lines = append(lines, openLine{call, i})
		}
	}
	t := indentedTable(p, title, lines, func(l *openLine) int { return l.level },
		column[openLine]{"since", table.Time, func(l *openLine) table.Cell { return table.Int(l.Start) }},
		column[openLine]{"for", table.Duration, func(l *openLine) table.Cell { return table.Int(l.Duration) }},
		column[openLine]{"owner", table.Text, func(l *openLine) table.Cell { return siteOwnerCell(l.Site) }},
		column[openLine]{"name", table.Name, func(l *openLine) table.Cell { return siteNameCell(l.Site) }},
		column[openLine]{"source", table.Text, func(l *openLine) table.Cell { return position(l.File, l.Line) }},
	)
	if omitted := len(stack.Calls) - len(lines); omitted > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s in the middle left out; -all shows them.", table.Plural(omitted, "call")))
	}
	if len(stack.Holders) > 0 {
		t.Notes = append(t.Notes, describeHolders(stack.Holders))
	}
	if len(like) > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s inside the same calls%s, for no longer; -all shows each.", table.Plural(len(like)-1, "more goroutine"), map[bool]string{true: " and state"}[stack.State != ""]))
	}
	return t
}

func describeActivity(a model.Activity) string {
	if !a.For.Measured {
		return a.State
	}
	text := fmt.Sprintf("in state %s for %s", a.State, table.FormatDuration(a.For.Value))
	if a.At != nil {
		text += " at " + a.At.String()
	}
	if a.Stuck != "" {
		text += ", stuck (" + string(a.Stuck) + ")"
	}
	return text
}

func describeHolders(holders []model.Holder) string {
	first := holders[0]
	text := fmt.Sprintf("What it waits for is held by goroutine %d, which took it at %s", first.Goroutine, first.At)
	if first.Ended {
		text += " and has ended"
	}
	if len(holders) > 1 {
		text += ", and by others"
	}
	return text + "."
}

// An outsideLine is some like goroutines, of which the first has waited longest.
type outsideLine struct {
	model.OutsideGoroutine
	count int64
}

func (p *presenter) outsideTable() *table.Table {
	var lines []outsideLine
	index := map[string]int{}
	for _, g := range descending(p.report.Outside, func(g *model.OutsideGoroutine) int64 { return g.For.Value }) {
		key := fmt.Sprint(g.Process, g.Origin, g.Runs, g.State, g.At, g.Stuck)
		if i, ok := index[key]; ok && p.capped {
			lines[i].count++
		} else {
			index[key], lines = len(lines), append(lines, outsideLine{g, 1})
		}
	}
	return rankedTable(p, "goroutines in no selected function", maxSections, lines,
		column[outsideLine]{"for", table.Duration, func(l *outsideLine) table.Cell { return l.For.Cell() }},
		column[outsideLine]{"state", table.Text, func(l *outsideLine) table.Cell { return table.String(l.State) }},
		column[outsideLine]{"stuck", table.Text, func(l *outsideLine) table.Cell { return table.String(string(l.Stuck)) }},
		column[outsideLine]{"at", table.Text, func(l *outsideLine) table.Cell {
			if l.At == nil {
				return table.Cell{}
			}
			return table.String(l.At.String())
		}},
		column[outsideLine]{"runs", table.Name, func(l *outsideLine) table.Cell { return p.nameCell(l.Runs) }},
		column[outsideLine]{"goroutine", table.Text, func(l *outsideLine) table.Cell {
			title := p.goroutineTitle(p.Sources[l.Process], l.Goroutine, 0, l.Origin)
			if l.count > 1 {
				title += ", and " + table.FormatCount(l.count-1) + " more for no longer"
			}
			return table.String(title)
		}},
	)
}
