package analyze

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/internal/trace"
	"github.com/instrument/instrument/analyze/table"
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
	duration Figure
	calls    Figure // of a folded line
	level    int
	site     *Site
	sign     string // before the name: RTL's marks for a message and an exit
	message  string
}

const (
	noteSign = "| "
	exitSign = "} "
)

func (l *callLine) nameCell() table.Cell {
	return table.Cell{Text: strings.TrimSpace(l.sign + l.site.Name), Short: strings.TrimSpace(l.sign + l.site.Short), Valid: true}
}

func callsView(p *page, l *lane) []*table.Table {
	if l.tree != nil && !p.listsWell(l) {
		return p.foldedCalls(l.tree)
	}
	if len(l.listing.rows) == 0 {
		return nil
	}
	t := callTable(p, l.listing.rows, func(row *listed) callLine { return p.listedLine(l.listing, row) })
	if omitted := l.listing.omitted; omitted > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("Only the first %s fit; %s more are left out.", table.Plural(t.Len(), "stamp"), table.FormatCount(omitted)))
	}
	return []*table.Table{t}
}

// listsWell reports whether a lane's listing is whole, and not mostly repeats.
func (p *page) listsWell(l *lane) bool {
	if l.listing == nil || l.listing.omitted > 0 {
		return false
	}
	rows := len(l.listing.rows)
	return p.options.Exits || rows <= shortListing || rows <= 2*(l.tree.made+len(l.listing.texts)) && rows*p.sections <= 2*callRowBudget
}

func callTable[T any](p *page, rows []T, line func(*T) callLine) *table.Table {
	return tableOf(p, "calls", rows,
		column[T]{"time", table.Time, func(r *T) table.Cell { return table.Int(line(r).time) }},
		column[T]{"duration", table.Duration, func(r *T) table.Cell { return line(r).duration.Cell() }},
		column[T]{"calls", table.Count, func(r *T) table.Cell { return line(r).calls.Cell() }},
		column[T]{"owner", table.Text, func(r *T) table.Cell { return line(r).site.ownerCell() }},
		column[T]{"name", table.Name, func(r *T) table.Cell { return new(line(r)).nameCell() }},
		column[T]{"message", table.Text, func(r *T) table.Cell { return table.String(line(r).message) }},
	)
}

func (r *listed) indent() int   { return int(r.level) }
func (l *callLine) indent() int { return l.level }

func (a *Analysis) listedLine(from *listing, row *listed) callLine {
	line := callLine{time: row.time, level: int(row.level), site: a.catalog.sites[row.site]}
	switch {
	case row.isNote():
		line.sign, line.message = noteSign, noteText(row.kind, from.texts[row.duration])
		return line
	case row.isExit:
		line.sign = exitSign
	default:
		line.duration = measured(row.duration)
	}
	line.message = bracket(
		mark{row.resumed, "began before this"}, mark{row.kind == trace.Cut, "end not in the log"},
		mark{row.kind == trace.Panic, "panicked"}, mark{row.kind == trace.Goexit, "ended by Goexit"},
		mark{row.kind == trace.Unfinished && !a.options.Stable, "unfinished"})
	return line
}

func noteText(kind trace.Kind, text string) string {
	switch kind {
	case trace.Send:
		return "[send " + text + "]"
	case trace.Receive:
		return "[receive " + text + "]"
	}
	return text
}

type mark struct {
	set  bool
	text string
}

// bracket sets remarks apart from the program's messages, whose column they share.
func bracket(marks ...mark) string {
	var texts []string
	for _, m := range marks {
		if m.set {
			texts = append(texts, m.text)
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

func (p *page) foldedCalls(tree *pathTree) []*table.Table {
	budget := min(max(callRowBudget/max(p.sections, 1), minFoldedRows), maxFoldedRows)
	chosen := heaviest(tree, budget)
	lines := p.foldedLines(nil, &tree.root, chosen)
	if len(lines) == 0 {
		return nil
	}
	t := callTable(p, lines, func(l *callLine) callLine { return *l })
	t.Title = "calls, folded"
	t.Notes = append(t.Notes, fmt.Sprintf("%s folded by call path: time is the first one's, duration their sum. -all lists each.", table.Plural(tree.root.callsWithin(), "call")))
	if hidden := tree.root.callsNotIn(chosen); hidden > 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("No row is shown for %s outside these paths, which took less time.", table.Plural(hidden, "call")))
	}
	return []*table.Table{t}
}

// heaviest picks the nodes with the most time, each with its parent, until their rows fill the budget.
func heaviest(tree *pathTree, budget int) map[*pathNode]bool {
	chosen := map[*pathNode]bool{}
	candidates := slices.Clone(tree.root.children)
	for budget > 0 && len(candidates) > 0 {
		node := slices.MaxFunc(candidates, func(a, b *pathNode) int { return cmp.Or(cmp.Compare(a.total, b.total), cmp.Compare(b.first, a.first)) })
		chosen[node], budget = true, budget-1-len(node.notes)
		candidates = append(slices.DeleteFunc(candidates, func(n *pathNode) bool { return n == node }), node.children...)
	}
	return chosen
}

// foldedLines appends what is inside a node, in order of first appearance.
func (p *page) foldedLines(lines []callLine, node *pathNode, chosen map[*pathNode]bool) []callLine {
	level, notes := int(node.depth), node.notes
	addNotes := func(until int64) {
		for ; len(notes) > 0 && notes[0].time <= until; notes = notes[1:] {
			line := callLine{time: notes[0].time, level: level, site: p.catalog.sites[notes[0].site], sign: noteSign, message: noteText(notes[0].kind, notes[0].text)}
			if more := node.noteCount - int64(len(node.notes)); more > 0 && len(notes) == 1 {
				line.message += " [and " + table.Plural(more, "more message") + "]"
			}
			lines = append(lines, line)
		}
	}
	for _, child := range slices.SortedStableFunc(slices.Values(node.children), func(a, b *pathNode) int { return cmp.Compare(a.first, b.first) }) {
		if !chosen[child] {
			continue
		}
		addNotes(child.first)
		hidden := child.callsNotIn(chosen)
		lines = append(lines, callLine{
			time: child.first, duration: measured(child.total), calls: measured(child.calls), level: level, site: p.catalog.sites[child.site],
			message: bracket(mark{child.recursive, "recursive"}, mark{child.panicked, "panicked"}, mark{child.unfinished, "unfinished"},
				mark{child.partial, "partial"}, mark{hidden > 0, table.Plural(hidden, "more call") + " inside"}),
		})
		lines = p.foldedLines(lines, child, chosen)
	}
	addNotes(math.MaxInt64)
	return lines
}

// callsNotIn counts the calls inside n that are in no chosen child.
func (n *pathNode) callsNotIn(chosen map[*pathNode]bool) int64 {
	calls := n.below
	for _, child := range n.children {
		if !chosen[child] {
			calls += child.callsWithin()
		}
	}
	return calls
}
