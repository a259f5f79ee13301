package views

import (
	"fmt"
	"slices"

	"github.com/instrument/instrument/internal/analysis/calls"
	"github.com/instrument/instrument/internal/analysis/critical"
	"github.com/instrument/instrument/internal/analysis/graph"
	"github.com/instrument/instrument/internal/analysis/latency"
	"github.com/instrument/instrument/internal/analysis/model"
	"github.com/instrument/instrument/internal/analysis/names"
	"github.com/instrument/instrument/internal/analysis/summary"
	"github.com/instrument/instrument/internal/table"
)

// The display caps on the path view.
const (
	maxStepRows = 12
	pathParts   = 100 // pieces of a single path below one such part of it are folded
)

const pathName = "path"

// pathPart also serves the transactions view, which needs less.
func pathPart(p *presenter, sel *calls.Selection) summary.Part {
	options := latency.PathOptions{Comparison: p.comparison(), Parts: int64(p.limit(pathParts)), IfHooked: true}
	if slices.Contains(p.options.Views, pathName) {
		options.IfHooked, options.Slowest = false, p.options.Slowest
	}
	return latency.NewPaths(sel.OrRequests(), options)
}

func pathTables(p *presenter) []*table.Table {
	whole := p.report.Path
	subject := p.rootsText(whole.Roots)
	if whole.AllCalls == 0 {
		return remark("critical path of "+subject, "The logs hold no whole call of it that passes the filters.")
	}
	tables := p.pathGroupTables(whole, subject)
	tables[0].Notes = slices.Concat(tables[0].Notes, incompleteNotes(whole.Unfinished, whole.Partial, ""), p.unknownNotes(whole), unreceivedNotes(whole))
	tables[0].Notes = slices.Concat(tables[0].Notes, nestedNotes(whole.Nested), peerNotes(whole))
	if len(whole.Groups) == 1 && whole.Groups[0].Message == "" {
		tables[0].Notes = append(tables[0].Notes, noMessagesNote)
	} else if p.showsGroups(len(whole.Groups)) {
		tables = append(tables[:1], p.pathGroupsTable(whole.Groups))
		for i := range shownGroups(p, whole.Groups) {
			group := &whole.Groups[i]
			if group.AllCalls > 0 {
				tables = append(tables, p.pathGroupTables(group, groupText(group.Message))...)
			}
		}
	}
	for i := range whole.Slowest {
		tables = append(tables, p.callPathTable(i+1, &whole.Slowest[i]))
	}
	return tables
}

// pathGroupTables starts with a table whose title is the answer.
func (p *presenter) pathGroupTables(g *model.CriticalPath, subject string) []*table.Table {
	tables := []*table.Table{p.stepTable(p.pathSentence(g, subject), &g.PathSum)}
	if g.Median != nil && (g.Percentile != 0 || g.Tail || g.AllCalls >= leastToCompare) {
		tables = append(tables, p.pathExcessTable(g))
		if len(g.Causes) > 1 {
			tables = append(tables, p.causesTable(g))
		}
	} else {
		tables[0].Notes = append(tables[0].Notes, p.wakerNotes(g)...)
	}
	// A worker goes on for a moment after each reply.
	if later := g.HandedOn; later != nil && (!p.capped || later.Total >= g.Total/pathParts) {
		t := p.stepTable(fmt.Sprintf("handed on by %s, and not waited for", table.Plural(later.Calls, "call")), later)
		t.Notes = append(t.Notes, "This came after the calls had returned, so it is no part of their duration.")
		tables = append(tables, t)
	}
	return tables
}

// leastToCompare is how many calls make the slowest tenth worth showing unasked.
const leastToCompare = 10

func (p *presenter) pathSentence(g *model.CriticalPath, subject string) string {
	calls, average := table.Plural(g.Calls, "call"), table.FormatDuration(g.Total/g.Calls)
	if g.Percentile != 0 {
		calls += fmt.Sprintf(" (of %s) at or above p%v", table.FormatCount(g.AllCalls), g.Percentile)
	}
	if g.Calls > 1 {
		average += " on average"
	} else if g.Percentile == 0 {
		calls = "call"
	}
	sentence := fmt.Sprintf("%s: the %s took %s", subject, calls, average)
	if len(g.Steps) > 0 {
		top := g.Steps[0]
		sentence += fmt.Sprintf(", and %.0f%% of that was %s", 100*float64(top.Time)/float64(g.Total), p.stepText(&top.PathPlace))
		if top.Elsewhere > top.Time/2 && top.State != critical.Queued.String() && top.Program == "" {
			sentence += ", on another goroutine"
		}
	}
	return sentence + "."
}

// stepName is for a name that may be no site's.
func (p *presenter) stepName(name string) table.Cell {
	cell := siteNameCell(p.siteNamed(name))
	if cell.Short == "" && name != "" {
		cell.Short = names.Brief(name)
	}
	return cell
}

func (p *presenter) stepTable(title string, sum *model.PathSum) *table.Table {
	steps := visible(p, sum.Steps, sum.Total, func(s *model.PathStep) int64 { return s.Time })
	t := rankedTable(p, title, maxStepRows, steps,
		column[model.PathStep]{"time", table.Duration, func(s *model.PathStep) table.Cell { return table.Int(s.Time) }},
		column[model.PathStep]{"share", table.Share, func(s *model.PathStep) table.Cell { return table.Ratio(s.Time, sum.Total) }},
		column[model.PathStep]{"per call", table.Duration, func(s *model.PathStep) table.Cell { return table.Int(s.Time / sum.Calls) }},
		column[model.PathStep]{"state", table.Text, func(s *model.PathStep) table.Cell { return stateCell(&s.PathPlace) }},
		column[model.PathStep]{"program", table.Text, func(s *model.PathStep) table.Cell { return programCell(&s.PathPlace) }},
		column[model.PathStep]{"function", table.Name, func(s *model.PathStep) table.Cell { return p.stepName(s.Name) }},
		column[model.PathStep]{"goroutine", table.Text, func(s *model.PathStep) table.Cell {
			switch s.Elsewhere {
			case 0:
				return table.String("own")
			case s.Time:
				return table.String("another")
			}
			return table.String(fmt.Sprintf("%.0f%% another", min(99, max(1, 100*float64(s.Elsewhere)/float64(s.Time)))))
		}},
		column[model.PathStep]{"at", table.Text, func(s *model.PathStep) table.Cell { return table.String(stepPlace(&s.PathPlace)) }},
	)
	return noted(t, p.stepNotes(sum))
}

func (p *presenter) pathExcessTable(g *model.CriticalPath) *table.Table {
	slow, median := g.Slow.Total/g.Slow.Calls, g.Median.Total/g.Median.Calls
	who := "the slowest tenth"
	if g.Percentile != 0 {
		who = fmt.Sprintf("the band from p%v", g.Percentile)
	} else if g.Tail {
		who = "the tail of " + table.Plural(g.Slow.Calls, "call")
	}
	excess := visible(p, g.Excess, slow-median, func(e *model.PathExcess) int64 { return e.Extra })
	gap := grossGap(slow-median, g.Excess, func(e *model.PathExcess) int64 { return e.Extra })
	t := rankedTable(p, "what "+who+" waits for that the median does not, on any goroutine", maxExcessRows/2, excess,
		column[model.PathExcess]{"extra", table.Duration, func(e *model.PathExcess) table.Cell { return table.Int(e.Extra) }},
		column[model.PathExcess]{"of gap", table.Share, func(e *model.PathExcess) table.Cell { return gapShare(e.Extra, gap) }},
		column[model.PathExcess]{"slow", table.Duration, func(e *model.PathExcess) table.Cell { return table.Int(e.Slow) }},
		column[model.PathExcess]{"median", table.Duration, func(e *model.PathExcess) table.Cell { return table.Int(e.Median) }},
		column[model.PathExcess]{"state", table.Text, func(e *model.PathExcess) table.Cell { return stateCell(&e.PathPlace) }},
		column[model.PathExcess]{"program", table.Text, func(s *model.PathExcess) table.Cell { return programCell(&s.PathPlace) }},
		column[model.PathExcess]{"function", table.Name, func(e *model.PathExcess) table.Cell { return p.stepName(e.Name) }},
		column[model.PathExcess]{"at", table.Text, func(e *model.PathExcess) table.Cell { return table.String(stepPlace(&e.PathPlace)) }},
	)
	if len(g.Excess) > 0 && slow > median {
		top := g.Excess[0]
		t.Answer = fmt.Sprintf("A slow call took %s against the median's %s, and %.0f%% of the gap was %s.",
			table.FormatDuration(slow), table.FormatDuration(median), 100*float64(top.Extra)/float64(gap), p.stepText(&top.PathPlace))
		if g.Tail && len(g.Causes) > 1 { // their average may be like none of them
			t.Answer = p.causesSentence(g)
		}
		t.Notes = append(t.Notes, t.Answer)
	}
	return noted(t, p.wakerNotes(g))
}

func (p *presenter) pathGroupsTable(groups []model.CriticalPath) *table.Table {
	t := tableOf(p, p.groupsTitle(), groups,
		column[model.CriticalPath]{"calls", table.Count, func(g *model.CriticalPath) table.Cell { return table.Int(g.Calls) }},
		column[model.CriticalPath]{"time", table.Duration, func(g *model.CriticalPath) table.Cell { return table.Int(g.Total) }},
		column[model.CriticalPath]{"average", table.Duration, func(g *model.CriticalPath) table.Cell {
			return table.Cell{Int: g.Total / max(1, g.Calls), Valid: g.Calls > 0}
		}},
		column[model.CriticalPath]{p.groupHeading(), table.Text, func(g *model.CriticalPath) table.Cell { return table.String(groupText(g.Message)) }},
	)
	return noted(t, groupNotes(p, groups))
}

func (p *presenter) callPathTable(rank int, call *model.CallPath) *table.Table {
	title := fmt.Sprintf("slowest %d: %s", rank, table.FormatDuration(call.Duration))
	if call.Unfinished {
		title += " and unfinished"
	}
	if title += " in " + p.stepName(call.Name).Short; call.Message != "" && call.Message != call.Name {
		title += " (" + call.Message + ")"
	}
	title += fmt.Sprintf(", on %sgoroutine %d", p.processPrefix(p.Sources[call.Process]), call.Goroutine)
	t := tableOf(p, title, call.Steps,
		column[model.PathPiece]{"time", table.Time, func(s *model.PathPiece) table.Cell { return table.Int(s.Start) }},
		column[model.PathPiece]{"duration", table.Duration, func(s *model.PathPiece) table.Cell { return table.Int(s.Time) }},
		column[model.PathPiece]{"goroutine", table.ID, func(s *model.PathPiece) table.Cell {
			return table.Cell{Int: int64(s.Goroutine), Valid: s.Goroutine != 0}
		}},
		column[model.PathPiece]{"state", table.Text, pieceStateCell},
		column[model.PathPiece]{"program", table.Text, func(s *model.PathPiece) table.Cell { return programCell(&s.PathPlace) }},
		column[model.PathPiece]{"function", table.Name, func(s *model.PathPiece) table.Cell {
			if s.Folded > 0 {
				return table.String("(" + table.Plural(s.Folded, "short step") + ")")
			}
			return p.stepName(s.Name)
		}},
		column[model.PathPiece]{"at", table.Text, func(s *model.PathPiece) table.Cell { return table.String(stepPlace(&s.PathPlace)) }},
	)
	if slices.ContainsFunc(call.Steps, func(s model.PathPiece) bool { return s.Folded > 0 }) {
		t.Notes = append(t.Notes, fmt.Sprintf("Steps below %d%% of the call are folded; -all shows them.", 100/pathParts))
	}
	return t
}

// unknownNotes say why a path has steps in an unknown state.
func (p *presenter) unknownNotes(whole *model.CriticalPath) []string {
	var unknown int64
	for _, step := range whole.Steps {
		if step.State == "unknown" {
			unknown += step.Time
		}
	}
	switch {
	case slices.ContainsFunc(p.Processes, func(p model.Process) bool { return !p.Hooked }):
		return []string{"Without hooks in the Go runtime a log has no states or wake-ups, so a path leaves its goroutine only for a reply that it receives. " +
			"-view transactions -slowest 1 shows the work that a call started or sent elsewhere."}
	case unknown > 0:
		return []string{fmt.Sprintf("For %s the log lacks the events of the goroutine that the path is on, so the state is unknown.", table.FormatDuration(unknown))}
	}
	return nil
}

func unreceivedNotes(whole *model.CriticalPath) []string {
	if whole.Unreceived == 0 {
		return nil
	}
	text := fmt.Sprintf("No receive was found for %s of these calls, so any work that followed is not shown. A key must print the same at both ends, with no gap in the log between them",
		table.Plural(whole.Unreceived, "send"))
	if whole.Unreceived >= graph.MaxQueued/2 {
		text += fmt.Sprintf(", and at most %s sends may wait at once", table.FormatCount(graph.MaxQueued))
	}
	return []string{text + "."}
}
