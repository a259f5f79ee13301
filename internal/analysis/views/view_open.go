package views

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/lists"
	"github.com/instrument/instrument/internal/table"
)

// maxOpenRows is the display cap on one stack.
const maxOpenRows = 40

func openTables(p *presenter) []*table.Table {
	stacks, outside := p.likeStacks(), p.likeOutside()
	tables := append(p.hangTables(), p.stackTables(stacks)...)
	if len(outside) > 0 {
		tables = append(tables, p.outsideTable(outside))
	} else if len(stacks) > 0 && !p.Hooked() {
		notedBelow(tables, p.whyNoStates())
	}
	return notedBelow(tables, when(slices.ContainsFunc(p.Sources, func(s *calls.Source) bool { return s.ActivitiesLost }),
		"The log had no room to follow every goroutine, so some may be missing here. Raise INSTRUMENT_LIMIT to keep more."))
}

// hangTables words the first causes of stuck goroutines. Each is a title and some sentences.
func (p *presenter) hangTables() []*table.Table {
	if len(p.report.Hangs) == 0 {
		return nil
	}
	tables := lists.Map(model.First(p.limit(maxSections), p.report.Hangs), func(hang model.Hang) *table.Table {
		return &table.Table{Title: p.processPrefix(p.Sources[hang.Process]) + hang.Headline, Notes: slices.Clone(hang.Evidence)}
	})
	rest := len(p.report.Hangs) - len(tables)
	return notedBelow(tables, when(rest > 0, "%s of stuck goroutines left out; -all shows every one.", table.Plural(rest, "more cause")))
}

func (p *presenter) stackTables(groups []alike[model.OpenStack]) []*table.Table {
	if len(groups) == 0 {
		if !p.hasMode(model.ModeTrace, model.ModeTime) {
			return remark("open calls", "Only trace and time mode record which calls are open.")
		}
		if len(p.report.Filters) > 0 {
			return remark("open calls", "No open call passes the filters.")
		}
		return remark("open calls", "No goroutine was inside a selected function when the log ends.")
	}
	tables := lists.Map(model.First(cmp.Or(p.options.Top, p.limit(maxSections)), groups), p.openTable)
	rest := len(groups) - len(tables)
	return notedBelow(tables, when(rest > 0, "%s left out; -all without -top shows every one.", table.Plural(rest, "more stack")))
}

// alike is some goroutines that are shown as one: the first, which has waited longest.
type alike[T any] struct {
	first *T
	count int64
}

// likeness is what like goroutines have in common. Those of a report share their Origin, so its address will do.
type likeness struct {
	process     int
	origin      *model.Origin
	at          model.Place
	state, runs string
	stuck       model.Stuck
	panicked    bool
	calls       string
}

func likenessOf(process int, origin *model.Origin, a *model.Activity) likeness {
	key := likeness{process: process, origin: origin, state: a.State, stuck: a.Stuck}
	if a.At != nil {
		key.at = *a.At
	}
	return key
}

// groupAlike puts goroutines in order, and makes one of those that are alike if caps apply.
func groupAlike[T any](p *presenter, all iter.Seq[T], keyOf func(*T) likeness, compare func(a, b *T) int) (groups []alike[T]) {
	index := map[likeness]int{}
	for row := range all {
		one, key := &row, keyOf(&row)
		at, known := index[key]
		if !known {
			if at, groups = len(groups), append(groups, alike[T]{first: one}); p.capped {
				index[key] = at
			}
		}
		if groups[at].count++; compare(one, groups[at].first) < 0 {
			groups[at].first = one
		}
	}
	slices.SortStableFunc(groups, func(a, b alike[T]) int { return compare(a.first, b.first) })
	return groups
}

// likeStacks groups the goroutines that are inside the same calls, and wait at the same line.
// A panic comes first, then the roots of hangs, and then whatever has lasted longest.
func (p *presenter) likeStacks() []alike[model.OpenStack] {
	keyOf := func(stack *model.OpenStack) likeness {
		var sites []byte
		for _, call := range stack.Calls {
			sites = binary.AppendVarint(sites, int64(call.Index))
		}
		key := likenessOf(stack.Process, stack.Origin, &stack.Activity)
		key.panicked, key.calls = stack.Panicked, string(sites)
		return key
	}
	urgency := func(stack *model.OpenStack) int {
		switch {
		case stack.Panicked:
			return 2
		case stack.Stuck != "" && stack.Stuck != model.Behind:
			return 1
		}
		return 0
	}
	return groupAlike(p, p.made.Open, keyOf, func(a, b *model.OpenStack) int {
		return cmp.Or(urgency(b)-urgency(a), cmp.Compare(b.Calls[len(b.Calls)-1].Duration, a.Calls[len(a.Calls)-1].Duration))
	})
}

type openLine struct {
	model.OpenCall
	level int
}

func (p *presenter) openTable(like alike[model.OpenStack]) *table.Table {
	stack := like.first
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
	if like.count > 1 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s inside the same calls%s, for no longer; -all shows each.", table.Plural(like.count-1, "more goroutine"), map[bool]string{true: " and state"}[stack.State != ""]))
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

type outsideLine = alike[model.OutsideGoroutine]

func (p *presenter) likeOutside() []outsideLine {
	keyOf := func(g *model.OutsideGoroutine) likeness {
		key := likenessOf(g.Process, g.Origin, &g.Activity)
		key.runs = g.Runs
		return key
	}
	return groupAlike(p, p.made.Outside, keyOf, func(a, b *model.OutsideGoroutine) int { return cmp.Compare(b.For.Value, a.For.Value) })
}

func (p *presenter) outsideTable(lines []outsideLine) *table.Table {
	return rankedTable(p, "goroutines in no selected function", maxSections, lines,
		column[outsideLine]{"for", table.Duration, func(l *outsideLine) table.Cell { return l.first.For.Cell() }},
		column[outsideLine]{"state", table.Text, func(l *outsideLine) table.Cell { return table.String(l.first.State) }},
		column[outsideLine]{"stuck", table.Text, func(l *outsideLine) table.Cell { return table.String(string(l.first.Stuck)) }},
		column[outsideLine]{"at", table.Text, func(l *outsideLine) table.Cell {
			if l.first.At == nil {
				return table.Cell{}
			}
			return table.String(l.first.At.String())
		}},
		column[outsideLine]{"runs", table.Name, func(l *outsideLine) table.Cell { return p.nameCell(l.first.Runs) }},
		column[outsideLine]{"goroutine", table.Text, func(l *outsideLine) table.Cell {
			title := p.goroutineTitle(p.Sources[l.first.Process], l.first.Goroutine, 0, l.first.Origin)
			if l.count > 1 {
				title += ", and " + table.FormatCount(l.count-1) + " more for no longer"
			}
			return table.String(title)
		}},
	)
}
