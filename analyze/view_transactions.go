package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/analyze/table"
)

// The display caps on the transactions view.
const (
	maxExcessRows = 12
	maxTreeRows   = 60
)

func transactionsView(p *page) []*table.Table {
	t, title := p.report.Transactions, "transactions: calls of "+strings.Join(p.options.Roots, ", ")
	if t.Count == 0 {
		return remark(title, "The logs hold no whole call of it that passes the filters.")
	}
	summary := &table.Table{Title: title, Columns: []table.Column{
		{Name: "count", Kind: table.Count}, {Name: "min", Kind: table.Duration}, {Name: "average", Kind: table.Duration}, {Name: "max", Kind: table.Duration},
	}}
	summary.Add(table.Int(t.Count), table.Int(t.Min), table.Int(t.Avg), table.Int(t.Max))
	if t.Unfinished > 0 {
		summary.Notes = append(summary.Notes, fmt.Sprintf("%s unfinished, and timed until the log ends.", table.FormatCount(t.Unfinished)))
	}
	if t.Partial > 0 {
		summary.Notes = append(summary.Notes, fmt.Sprintf("%s left out, being only partly in the log.", table.FormatCount(t.Partial)))
	}
	tables := []*table.Table{summary, p.bandTable(t)}
	if t.MedianBand < len(t.Bands)-1 {
		tables = append(tables, p.excessTable(t))
	}
	for i := range t.Slowest {
		tables = append(tables, p.treeTable(i+1, &t.Slowest[i]))
	}
	return tables
}

func (p *page) bandTable(t *Transactions) *table.Table {
	median, slowest := &t.Bands[t.MedianBand], &t.Bands[len(t.Bands)-1]
	return tableOf(p, "bands of ten percent", t.Bands,
		column[Band]{"band", table.Name, func(b *Band) table.Cell {
			label := fmt.Sprintf("%d-%d%%", b.From, b.To)
			if b == median {
				label += " (median)"
			}
			return table.String(label)
		}},
		column[Band]{"count", table.Count, func(b *Band) table.Cell { return table.Int(b.Count) }},
		column[Band]{"from", table.Duration, func(b *Band) table.Cell { return table.Int(b.Min) }},
		column[Band]{"to", table.Duration, func(b *Band) table.Cell { return table.Int(b.Max) }},
		column[Band]{"average", table.Duration, func(b *Band) table.Cell { return table.Int(b.Avg) }},
		column[Band]{"", table.Bar, func(b *Band) table.Cell { return table.Ratio(b.Avg, slowest.Avg) }},
	)
}

func (p *page) excessTable(t *Transactions) *table.Table {
	gap := t.Bands[len(t.Bands)-1].Avg - t.Bands[t.MedianBand].Avg
	out := rankedTable(p, "what the slowest band spends that the median band does not", maxExcessRows, t.Excess,
		column[Excess]{"extra", table.Duration, func(e *Excess) table.Cell { return table.Int(e.Extra) }},
		column[Excess]{"of gap", table.Share, func(e *Excess) table.Cell { return table.Ratio(e.Extra, gap) }},
		column[Excess]{"slowest", table.Duration, func(e *Excess) table.Cell { return table.Int(e.Slow) }},
		column[Excess]{"median", table.Duration, func(e *Excess) table.Cell { return table.Int(e.Median) }},
		column[Excess]{"slowest calls", table.Number, func(e *Excess) table.Cell { return table.Float(e.SlowCalls) }},
		column[Excess]{"median calls", table.Number, func(e *Excess) table.Cell { return table.Float(e.MedianCalls) }},
		column[Excess]{"function", table.Name, func(e *Excess) table.Cell { return e.nameCell() }},
		column[Excess]{"system call made by", table.Text, func(e *Excess) table.Cell { return p.nameCell(e.Caller) }},
	)
	out.Notes = append(out.Notes, "Self time and calls for one transaction, on average, on its own goroutine.")
	if len(t.Excess) > 0 && gap > 0 && t.Excess[0].Extra > 0 {
		cause := t.Excess[0]
		where := cause.Short
		if cause.Caller != "" {
			where += ", called by " + p.catalog.short[cause.Caller]
		}
		out.Notes = append(out.Notes, fmt.Sprintf("The slowest band takes %s longer, and %.0f%% of that is in %s.",
			table.FormatDuration(gap), 100*float64(cause.Extra)/float64(gap), where))
	}
	return out
}

type treeLine struct {
	Call
	branch *Branch
	heads  bool // it is the branch's first line
}

func (l *treeLine) indent() int { return l.Depth }

func (p *page) treeTable(rank int, t *Transaction) *table.Table {
	var lines []treeLine
	for i := range t.Branches {
		for j, call := range t.Branches[i].Calls {
			lines = append(lines, treeLine{call, &t.Branches[i], j == 0})
		}
	}
	all := len(lines) + int(t.Omitted)
	if p.capped {
		lines = longestLines(lines, maxTreeRows)
	}
	title := fmt.Sprintf("slowest %d: %s, on %sgoroutine %d", rank, table.FormatDuration(t.Duration), p.processPrefix(p.sources[t.Process]), t.Goroutine)
	out := tableOf(p, title, lines,
		column[treeLine]{"time", table.Time, func(l *treeLine) table.Cell { return table.Int(l.Start) }},
		column[treeLine]{"duration", table.Duration, func(l *treeLine) table.Cell { return l.Duration.Cell() }},
		column[treeLine]{"goroutine", table.ID, func(l *treeLine) table.Cell { return table.Int(int64(l.branch.Goroutine)) }},
		column[treeLine]{"owner", table.Text, func(l *treeLine) table.Cell { return ownerCell(l.Project, l.Author) }},
		column[treeLine]{"name", table.Name, func(l *treeLine) table.Cell {
			line := callLine{site: &Site{Name: l.Name, Short: p.catalog.short[l.Name]}}
			if !l.Duration.Measured {
				line.sign = noteSign
			}
			return line.nameCell()
		}},
		column[treeLine]{"message", table.Text, func(l *treeLine) table.Cell {
			return table.String(strings.TrimSpace(l.Message + " " + bracket(
				mark{l.heads && l.branch.Link == "go", fmt.Sprint("started by goroutine ", l.branch.From)},
				mark{l.heads && l.branch.Link == "arrow", fmt.Sprint("sent by goroutine ", l.branch.From)},
				mark{l.Clipped, "clipped"})))
		}},
	)
	if len(lines) < all {
		out.Notes = append(out.Notes, fmt.Sprintf("The longest calls: %d of %s; -all shows the rest.", len(lines), table.Plural(all, "row")))
	}
	return out
}

// longestLines keeps n lines, in their order. A message weighs as much as its
// call, shared among its messages, and no call outweighs its caller, so what is kept is still a tree.
func longestLines(lines []treeLine, n int) []treeLine {
	if len(lines) <= n {
		return lines
	}
	weights, order := make([]int64, len(lines)), make([]int, len(lines))
	type caller struct{ weight, messages int64 }
	var callers []caller
	for i, line := range lines {
		callers = callers[:min(line.Depth, len(callers))]
		order[i], weights[i] = i, line.Duration.Value
		if last := len(callers) - 1; last >= 0 && line.Duration.Measured {
			weights[i] = min(weights[i], callers[last].weight)
		} else if last >= 0 {
			callers[last].messages++
			weights[i] = callers[last].weight / callers[last].messages
		}
		callers = append(callers, caller{weight: weights[i]})
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	var kept []treeLine
	for _, i := range slices.Sorted(slices.Values(order[:n])) {
		kept = append(kept, lines[i])
	}
	return kept
}
