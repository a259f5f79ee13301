package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/latency"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/table"
)

// The display caps on the transactions view.
const (
	maxExcessRows = 12
	maxTreeRows   = 60
)

// branchRows is enough of each branch to pick its maxTreeRows longest calls from.
const branchRows = 2000

func transactionsPart(p *presenter, sel *calls.Selection) summary.Part {
	return latency.NewTransactions(sel.OrRequests(), p.comparison(), p.options.Slowest, p.limit(branchRows))
}

func transactionsTables(p *presenter) []*table.Table {
	whole := p.report.Transactions
	title := "transactions: calls of " + p.rootsText(whole.Roots)
	if whole.Count == 0 {
		return remark(title, "The logs hold no whole call of it that passes the filters.")
	}
	tables := p.transactionGroupTables(title, whole, p.report.Path)
	if len(whole.Groups) == 1 && whole.Groups[0].Message == "" {
		tables[0].Notes = append(tables[0].Notes, noMessagesNote)
	} else if p.showsGroups(len(whole.Groups)) {
		tables = append(tables[:1], p.transactionGroupsTable(whole.Groups))
		for i := range shownGroups(p, whole.Groups) {
			group := &whole.Groups[i]
			if group.Count > 0 {
				tables = append(tables, p.transactionGroupTables("transactions: "+groupText(group.Message), group, p.pathOfGroup(group.Message))...)
			}
		}
	}
	for i := range whole.Slowest {
		tables = append(tables, p.treeTable(i+1, &whole.Slowest[i]))
	}
	return tables
}

func (p *presenter) pathOfGroup(message string) *model.CriticalPath {
	if whole := p.report.Path; whole != nil {
		if i := slices.IndexFunc(whole.Groups, func(g model.CriticalPath) bool { return g.Message == message }); i >= 0 {
			return &whole.Groups[i]
		}
	}
	return nil
}

func (p *presenter) transactionGroupTables(title string, t *model.Transactions, path *model.CriticalPath) []*table.Table {
	head := &table.Table{Title: title, Columns: []table.Column{
		{Name: "count", Kind: table.Count}, {Name: "min", Kind: table.Duration}, {Name: "average", Kind: table.Duration}, {Name: "max", Kind: table.Duration},
	}}
	finished := t.Count > t.Unfinished
	head.Add(table.Int(t.Count), table.Cell{Int: t.Min, Valid: finished}, table.Cell{Int: t.Avg, Valid: finished}, table.Int(t.Max))
	head.Notes = append(incompleteNotes(t.Unfinished, t.Partial, ", for max and the bands alone"), nestedNotes(t.Nested)...)
	tables := []*table.Table{head, p.bandTable(t)}
	if path != nil && path.Median != nil && p.Hooked() {
		tables = append(tables, p.pathExcessTable(path))
	}
	if t.MedianBand < len(t.Bands)-1 {
		tables = append(tables, p.excessTable(t))
	}
	return tables
}

func (p *presenter) transactionGroupsTable(groups []model.Transactions) *table.Table {
	t := tableOf(p, p.groupsTitle(), groups,
		column[model.Transactions]{"count", table.Count, func(g *model.Transactions) table.Cell { return table.Int(g.Count) }},
		column[model.Transactions]{"average", table.Duration, func(g *model.Transactions) table.Cell { return table.Cell{Int: g.Avg, Valid: g.Count > g.Unfinished} }},
		column[model.Transactions]{"max", table.Duration, func(g *model.Transactions) table.Cell { return table.Cell{Int: g.Max, Valid: g.Count > 0} }},
		column[model.Transactions]{p.groupHeading(), table.Text, func(g *model.Transactions) table.Cell { return table.String(groupText(g.Message)) }},
	)
	return noted(t, groupNotes(p, groups))
}

func (p *presenter) bandTable(t *model.Transactions) *table.Table {
	median, slowest := &t.Bands[t.MedianBand], &t.Bands[len(t.Bands)-1]
	title := "bands of ten percent"
	if t.Percentile != 0 {
		title = "the median tenth, and the band"
	}
	return tableOf(p, title, t.Bands,
		column[model.Band]{"band", table.Name, func(b *model.Band) table.Cell {
			label := fmt.Sprintf("%d-%d%%", b.From, b.To)
			if b == median {
				label += " (median)"
			} else if t.Percentile != 0 {
				label = fmt.Sprintf("%v-100%%", t.Percentile)
			}
			return table.String(label)
		}},
		column[model.Band]{"count", table.Count, func(b *model.Band) table.Cell { return table.Int(b.Count) }},
		column[model.Band]{"from", table.Duration, func(b *model.Band) table.Cell { return table.Int(b.Min) }},
		column[model.Band]{"to", table.Duration, func(b *model.Band) table.Cell { return table.Int(b.Max) }},
		column[model.Band]{"average", table.Duration, func(b *model.Band) table.Cell { return table.Int(b.Avg) }},
		column[model.Band]{"", table.Bar, func(b *model.Band) table.Cell { return table.Ratio(b.Avg, slowest.Avg) }},
	)
}

func (p *presenter) excessTable(t *model.Transactions) *table.Table {
	gap := t.Bands[len(t.Bands)-1].Avg - t.Bands[t.MedianBand].Avg
	gross := grossGap(gap, t.Excess, func(e *model.Excess) int64 { return e.Extra })
	out := rankedTable(p, "what the slowest band spends that the median band does not", maxExcessRows, t.Excess,
		column[model.Excess]{"extra", table.Duration, func(e *model.Excess) table.Cell { return table.Int(e.Extra) }},
		column[model.Excess]{"of gap", table.Share, func(e *model.Excess) table.Cell { return gapShare(e.Extra, gross) }},
		column[model.Excess]{"slowest", table.Duration, func(e *model.Excess) table.Cell { return table.Int(e.Slow) }},
		column[model.Excess]{"median", table.Duration, func(e *model.Excess) table.Cell { return table.Int(e.Median) }},
		column[model.Excess]{"slowest calls", table.Number, func(e *model.Excess) table.Cell { return table.Float(e.SlowCalls) }},
		column[model.Excess]{"median calls", table.Number, func(e *model.Excess) table.Cell { return table.Float(e.MedianCalls) }},
		column[model.Excess]{"function", table.Name, func(e *model.Excess) table.Cell { return siteNameCell(e.Site) }},
		column[model.Excess]{"system call made by", table.Text, func(e *model.Excess) table.Cell { return p.nameCell(e.Caller) }},
	)
	out.Notes = append(out.Notes, "Self time and calls for one transaction, on average, on its own goroutine.")
	if len(t.Excess) > 0 && gap > 0 && t.Excess[0].Extra > 0 {
		cause := t.Excess[0]
		where := cause.Short
		if cause.Caller != "" {
			where += ", called by " + p.Short[cause.Caller]
		}
		out.Answer = fmt.Sprintf("The slowest band takes %s longer, and %.0f%% of that is in %s.",
			table.FormatDuration(gap), 100*float64(cause.Extra)/float64(gross), where)
		out.Notes = append(out.Notes, out.Answer)
	}
	return out
}

// grossGap is what the shares of a gap are of. Where some rows took less in the slow calls, the others add up to more than the gap.
func grossGap[T any](gap int64, rows []T, extra func(*T) int64) int64 {
	var sum int64
	for i := range rows {
		sum += max(0, extra(&rows[i]))
	}
	return max(gap, sum)
}

// gapShare is empty for a row that took less in the slow calls.
func gapShare(extra, gross int64) table.Cell {
	if extra < 0 {
		return table.Cell{}
	}
	return table.Ratio(extra, gross)
}

type treeLine struct {
	model.Call
	branch *model.Branch
	heads  bool // it is the branch's first line
}

func (p *presenter) treeTable(rank int, t *model.Transaction) *table.Table {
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
	title := fmt.Sprintf("slowest %d: %s, on %sgoroutine %d", rank, table.FormatDuration(t.Duration), p.processPrefix(p.Sources[t.Process]), t.Goroutine)
	out := indentedTable(p, title, lines, func(l *treeLine) int { return l.Depth },
		column[treeLine]{"time", table.Time, func(l *treeLine) table.Cell { return table.Int(l.Start) }},
		column[treeLine]{"duration", table.Duration, func(l *treeLine) table.Cell { return l.Duration.Cell() }},
		column[treeLine]{"goroutine", table.ID, func(l *treeLine) table.Cell { return table.Int(int64(l.branch.Goroutine)) }},
		column[treeLine]{"owner", table.Text, func(l *treeLine) table.Cell { return ownerCell(l.Project, l.Author) }},
		column[treeLine]{"name", table.Name, func(l *treeLine) table.Cell {
			line := callLine{site: p.siteNamed(l.Name)}
			if !l.Duration.Measured {
				line.sign = noteSign
			}
			return line.nameCell()
		}},
		column[treeLine]{p.groupHeading(), table.Text, func(l *treeLine) table.Cell {
			return table.String(strings.TrimSpace(l.Message + " " + bracket(
				when(l.heads && l.branch.Link == "go", "started by goroutine %d", l.branch.From),
				when(l.heads && l.branch.Link == "arrow", "sent by goroutine %d", l.branch.From),
				when(l.heads && l.branch.Link == "network", "written by goroutine %d", l.branch.From),
				when(l.heads && l.branch.Program != "", "in %s, process %d", l.branch.Program, l.branch.PID),
				when(l.Clipped, "clipped"))))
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
