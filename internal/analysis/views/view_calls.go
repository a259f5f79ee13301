package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/totals"
	"github.com/instrument/instrument/internal/read/trace"
	"github.com/instrument/instrument/internal/table"
)

// The display caps on the calls view.
const (
	maxListedCalls = 200 // a longer listing always folds
	shortListing   = 40  // one no longer than this never does
	callRowBudget  = 240 // the rows of all folded trees together
	minFoldedRows  = 15
	maxFoldedRows  = 80
)

// A callLine is one row of the calls view.
type callLine struct {
	time     int64
	duration model.Figure
	calls    model.Figure // of a folded line
	level    int
	site     *model.Site
	sign     string // before the name: RTL's marks for a message and an exit
	message  string
}

const (
	noteSign = "| "
	exitSign = "} "
)

func (l *callLine) nameCell() table.Cell {
	return table.Cell{Text: strings.TrimSpace(l.sign + l.site.Name), Short: strings.TrimSpace(l.sign + siteNameCell(l.site).Short), Valid: true}
}

func planCalls(p *presenter, plan *totals.Plan) {
	plan.Stamps, plan.Exits = cmp.Or(p.layout.MaxCalls, math.MaxInt), p.options.Exits
	if p.capped {
		plan.Stamps, plan.Trees = maxListedCalls, true
	}
}

func callsNotes(p *presenter) []string {
	const note = "A log in %s mode has totals only; -mode trace records each goroutine's calls."
	return slices.Concat(when(p.hasMode(model.ModeTime), note, model.ModeTime), when(p.hasMode(model.ModeCount), note, model.ModeCount))
}

func callsTables(p *presenter, g *totals.GoroutineGroup) []*table.Table {
	if g.Tree != nil && !p.listsWell(g) {
		return p.foldedCalls(g.Tree)
	}
	if len(g.Listing.Rows) == 0 {
		return nil
	}
	t := callTable(p, g.Listing.Rows, func(row *totals.ListedRow) callLine { return listedLine(p.Selection, p.options.Stable, g.Listing, row) })
	omitted := g.Listing.Omitted
	return []*table.Table{noted(t, when(omitted > 0, "Only the first %s fit; %s more are left out.", table.Plural(t.Len(), "stamp"), table.FormatCount(omitted)))}
}

// listsWell reports whether a group's listing is whole, and not mostly repeats.
func (p *presenter) listsWell(g *totals.GoroutineGroup) bool {
	if g.Listing == nil || g.Listing.Omitted > 0 {
		return false
	}
	rows := len(g.Listing.Rows)
	if p.brief && !p.options.Exits {
		return rows <= briefCallRows
	}
	return p.options.Exits || rows <= shortListing || rows <= 2*(g.Tree.Made+len(g.Listing.Texts)) && rows*p.sections <= 2*callRowBudget
}

func callTable[T any](p *presenter, rows []T, line func(*T) callLine) *table.Table {
	return indentedTable(p, "calls", rows, func(r *T) int { return line(r).level },
		column[T]{"time", table.Time, func(r *T) table.Cell { return table.Int(line(r).time) }},
		column[T]{"duration", table.Duration, func(r *T) table.Cell { return line(r).duration.Cell() }},
		column[T]{"calls", table.Count, func(r *T) table.Cell { return line(r).calls.Cell() }},
		column[T]{ownerHeading, table.Text, func(r *T) table.Cell { return siteOwnerCell(line(r).site) }},
		column[T]{"name", table.Name, func(r *T) table.Cell { return new(line(r)).nameCell() }},
		column[T]{"message", table.Text, func(r *T) table.Cell { return table.String(line(r).message) }},
	)
}

func listedLine(sel *calls.Selection, stable bool, from *totals.Listing, row *totals.ListedRow) callLine {
	line := callLine{time: row.Time, level: int(row.Level), site: sel.Sites[row.Site]}
	switch {
	case row.IsNote():
		line.sign, line.message = noteSign, calls.NoteText(row.Kind, from.Texts[row.Duration])
		return line
	case row.IsExit:
		line.sign = exitSign
	default:
		line.duration = model.Measured(row.Duration)
	}
	line.message = bracket(
		when(row.Resumed, "began before this"), when(row.Kind == trace.Cut, "end not in the log"),
		when(row.Kind == trace.Panic, "panicked"), when(row.Kind == trace.Goexit, "ended by Goexit"),
		when(row.Kind == trace.Unfinished && !stable, "unfinished"))
	return line
}

// bracket sets remarks apart from the program's messages, whose column they share.
func bracket(marks ...[]string) string {
	if texts := slices.Concat(marks...); len(texts) > 0 {
		return "[" + strings.Join(texts, ", ") + "]"
	}
	return ""
}

func (p *presenter) foldedCalls(tree *totals.PathTree) []*table.Table {
	budget := min(max(callRowBudget/max(p.sections, 1), minFoldedRows), maxFoldedRows)
	if p.brief {
		budget = briefCallRows
	}
	chosen := heaviest(tree, budget)
	lines := p.foldedLines(nil, &tree.Root, chosen)
	if len(lines) == 0 {
		return nil
	}
	t := callTable(p, lines, func(l *callLine) callLine { return *l })
	t.Title = "calls, folded"
	t.Notes = append(t.Notes, fmt.Sprintf("%s folded by call path: time is the first one's, duration their sum. -all lists each.", table.Plural(tree.Root.CallsWithin(), "call")))
	if hidden := callsNotIn(&tree.Root, chosen); hidden > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("No row is shown for %s outside these paths, which took less time.", table.Plural(hidden, "call")))
	}
	return []*table.Table{t}
}

// heaviest picks the nodes with the most time, each with its parent, until their rows fill the budget.
func heaviest(tree *totals.PathTree, budget int) map[*totals.PathNode]bool {
	chosen := map[*totals.PathNode]bool{}
	candidates := slices.Clone(tree.Root.Children)
	for budget > 0 && len(candidates) > 0 {
		node := slices.MaxFunc(candidates, func(a, b *totals.PathNode) int {
			return cmp.Or(cmp.Compare(a.Total, b.Total), cmp.Compare(b.First, a.First))
		})
		chosen[node], budget = true, budget-1-len(node.Notes)
		candidates = append(slices.DeleteFunc(candidates, func(n *totals.PathNode) bool { return n == node }), node.Children...)
	}
	return chosen
}

// foldedLines appends what is inside a node, in order of first appearance.
func (p *presenter) foldedLines(lines []callLine, node *totals.PathNode, chosen map[*totals.PathNode]bool) []callLine {
	level, notes := int(node.Depth), node.Notes
	addNotes := func(until int64) {
		for ; len(notes) > 0 && notes[0].Time <= until; notes = notes[1:] {
			line := callLine{time: notes[0].Time, level: level, site: p.Sites[notes[0].Site], sign: noteSign, message: calls.NoteText(notes[0].Kind, notes[0].Text)}
			if more := node.NoteCount - int64(len(node.Notes)); more > 0 && len(notes) == 1 {
				line.message += " [and " + table.Plural(more, "more message") + "]"
			}
			lines = append(lines, line)
		}
	}
	for _, child := range slices.SortedStableFunc(slices.Values(node.Children), func(a, b *totals.PathNode) int { return cmp.Compare(a.First, b.First) }) {
		if !chosen[child] {
			continue
		}
		addNotes(child.First)
		hidden := callsNotIn(child, chosen)
		lines = append(lines, callLine{
			time: child.First, duration: model.Measured(child.Total), calls: model.Measured(child.Calls), level: level, site: p.Sites[child.Site],
			message: bracket(when(child.Recursive, "recursive"), when(child.Panicked, "panicked"), when(child.Unfinished, "unfinished"),
				when(child.Partial, "partial"), when(hidden > 0, "%s inside", table.Plural(hidden, "more call"))),
		})
		lines = p.foldedLines(lines, child, chosen)
	}
	addNotes(math.MaxInt64)
	return lines
}

// callsNotIn counts the calls inside n that are in no chosen child.
func callsNotIn(n *totals.PathNode, chosen map[*totals.PathNode]bool) int64 {
	count := n.Below
	for _, child := range n.Children {
		if !chosen[child] {
			count += child.CallsWithin()
		}
	}
	return count
}
