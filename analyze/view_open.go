package analyze

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/instrument/instrument/analyze/internal/trace"
	"github.com/instrument/instrument/analyze/table"
)

func (a *Analysis) openStacks() []OpenStack {
	var stacks []OpenStack
	for _, s := range a.sources {
		for _, stack := range s.Open {
			id := stack.Goroutine.ID
			if ids := a.options.Goroutines; len(ids) > 0 && !slices.Contains(ids, id) {
				continue
			}
			if calls := a.openCalls(s, stack.Frames); len(calls) > 0 {
				stacks = append(stacks, OpenStack{s.index, s.PID, id, origin(stack.Goroutine.Origin), stack.Panicked, calls})
			}
		}
	}
	slices.SortStableFunc(stacks, func(a, b OpenStack) int { return cmp.Or(a.Process-b.Process, cmp.Compare(a.Goroutine, b.Goroutine)) })
	return stacks
}

func (a *Analysis) openCalls(s *source, frames []trace.Frame) []OpenCall {
	f := &a.options.Filter
	if len(f.Roots) > 0 {
		root := slices.IndexFunc(frames, func(frame trace.Frame) bool { return a.catalog.traits[s.sites[frame.Site]].root })
		if root < 0 {
			return nil
		}
		frames = frames[root:]
	}
	var calls []OpenCall
	for _, frame := range first(f.Depth, frames) {
		site := s.sites[frame.Site]
		call := OpenCall{a.catalog.sites[site], frame.Start + s.offset, max(0, s.Elapsed-frame.Start)}
		overlaps := call.Start+call.Duration >= int64(f.From) && (f.To == 0 || call.Start <= int64(f.To))
		if a.catalog.traits[site].shown && overlaps && call.Duration >= int64(f.Min) {
			calls = append(calls, call)
		}
	}
	return calls
}

// maxOpenRows is the display cap on one stack.
const maxOpenRows = 40

func openView(p *page) []*table.Table {
	if len(p.report.Open) == 0 {
		if !slices.ContainsFunc(p.processes, func(p Process) bool { return p.Mode == modeTrace || p.Mode == modeTime }) {
			return remark("open calls", "Only trace and time mode record which calls are open.")
		}
		if len(p.report.Filters) > 0 {
			return remark("open calls", "No open call passes the filters.")
		}
		return remark("open calls", "No goroutine was inside a selected function when the log ends.")
	}
	groups := p.likeStacks()
	shown := first(p.options.Top, groups)
	if p.capped && p.options.Top == 0 {
		shown = first(maxSections, groups)
	}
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
func (p *page) likeStacks() [][]OpenStack {
	stacks := slices.Clone(p.report.Open)
	slices.SortStableFunc(stacks, func(a, b OpenStack) int {
		if a.Panicked != b.Panicked {
			return map[bool]int{true: -1, false: 1}[a.Panicked]
		}
		return cmp.Compare(b.Calls[len(b.Calls)-1].Duration, a.Calls[len(a.Calls)-1].Duration)
	})
	var groups [][]OpenStack
	index := map[string]int{}
	for _, stack := range stacks {
		key := fmt.Append(nil, stack.Process, stack.Panicked, stack.Origin)
		for _, call := range stack.Calls {
			key = fmt.Append(key, " ", call.Index)
		}
		if i, ok := index[string(key)]; ok && p.capped {
			groups[i] = append(groups[i], stack)
		} else {
			index[string(key)], groups = len(groups), append(groups, []OpenStack{stack})
		}
	}
	return groups
}

type openLine struct {
	OpenCall
	level int
}

func (l *openLine) indent() int { return l.level }

func (p *page) openTable(like []OpenStack) *table.Table {
	stack := like[0]
	title := "open in " + p.goroutineTitle(p.sources[stack.Process], stack.Goroutine, 0, stack.Origin)
	if stack.Panicked {
		title += ", when it panicked"
	}
	var lines []openLine
	for i, call := range stack.Calls {
		if !p.capped || i < maxOpenRows/2 || i >= len(stack.Calls)-maxOpenRows/2 {
			lines = append(lines, openLine{call, i})
		}
	}
	t := tableOf(p, title, lines,
		column[openLine]{"since", table.Time, func(l *openLine) table.Cell { return table.Int(l.Start) }},
		column[openLine]{"for", table.Duration, func(l *openLine) table.Cell { return table.Int(l.Duration) }},
		column[openLine]{"owner", table.Text, func(l *openLine) table.Cell { return l.ownerCell() }},
		column[openLine]{"name", table.Name, func(l *openLine) table.Cell { return l.nameCell() }},
		column[openLine]{"source", table.Text, func(l *openLine) table.Cell { return position(l.File, l.Line) }},
	)
	if omitted := len(stack.Calls) - len(lines); omitted > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s in the middle left out; -all shows them.", table.Plural(omitted, "call")))
	}
	if len(like) > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s inside the same calls, for no longer; -all shows each.", table.Plural(len(like)-1, "more goroutine")))
	}
	return t
}

func position(file string, line int) table.Cell {
	if file == "" {
		return table.Cell{}
	}
	text := fmt.Sprintf("%s:%d", file, line)
	return table.Cell{Text: text, Short: path.Base(text), Valid: true}
}
